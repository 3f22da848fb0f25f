"""Stored results that are made up, for tests of what is said about results."""

from tests.support.suites import cwe_of
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Finding, Outcome, Unit
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.targets import remember
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.records import of_outcome
from vulnbench_dagster.engine.score import score
from vulnbench_dagster.store.saving import save_evaluation


def file_of(number):
    return f"case_{number:03}.py"


def make_app(folder, name, size):
    """An application with a bug in each odd file, and a decoy in each even one."""
    (source := folder / name).mkdir(parents=True)
    rows = ["id,cwe,location,vulnerable"]
    for number in range(1, size + 1):
        (source / file_of(number)).write_text(f"def page_{number}():\n    pass\n")
        rows.append(f"v{number},{cwe_of(number)},{file_of(number)}:2,{bool(number % 2)}")
    (labels := folder / f"{name}.csv").write_text("\n".join(rows) + "\n")
    return Target(name=name, source=source, ground_truth=labels)


def made_up(workspace, target, name, cases, *, broken=(), only=None, policy=None, **fields):
    """A run that flags these cases, and cannot read the `broken` ones. With None for cases, it fails."""
    remember(workspace, target)
    context = Context(workspace, Settings(policy=policy))
    corpus = context.corpus(target.name)
    files, lost = tuple(map(file_of, only)) if only else corpus.files, set(map(file_of, broken))
    flagged = [number for number in cases or () if file_of(number) in set(files) - lost]
    outcome = Outcome(
        [Finding(file=file_of(number), line=2, cwes=(cwe_of(number),)) for number in flagged],
        [Unit(file, "failed", "down") if file in lost else Unit(file) for file in files],
    )
    variant = {"sample_files": len(files)} if only else {}
    known = {
        "model": None,
        "kind": "model" if fields.get("model") else "scanner",
        "inputs": {"source": "same"},
        "inputs_hash": "same",
        **({"status": "failed", "error": "timed out"} if cases is None else of_outcome(outcome)),
    }
    evaluation = Evaluation(
        target=target.name,
        condition=name,
        variant=fingerprint(variant),
        variant_json=variant,
        is_sample=bool(only),
        scope=files if only else None,
        source_hash=corpus.hash_of(files),
        **known | fields,
    )
    save_evaluation(workspace, evaluation, Outcome() if cases is None else outcome)
    return score(context, evaluation)
