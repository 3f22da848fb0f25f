"""The least that Inspect needs to ask about each file and score the reply. Run in its environment."""

import csv
import sys
from pathlib import Path


def main(source: Path, labels: Path, model: str, connections: int, logs: str) -> None:
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate, system_message

    _, *rows = csv.reader(labels.read_text().splitlines())
    task = Task(
        dataset=[Sample((source / f"{case}.java").read_text(), target=cwe) for case, _, _, cwe in rows],
        solver=[system_message("List the security flaws of this file as JSON."), generate()],
        scorer=includes(),
    )
    [log] = eval(task, model=model, max_connections=connections, log_dir=logs)
    if log.status != "success":
        sys.exit(f"Inspect's run failed: {log.error}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]), sys.argv[5])
