from typing import Annotated

from cyclopts import Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import config_of
from vulnbench_dagster.cli.render.terminal import Lines, printable


def command(
    condition: str,
    /,
    *,
    target: str = "demo",
    model: str = "mock",
    file: str | None = None,
    config: str | None = None,
    blind: Annotated[bool | None, Parameter(negative="--no-blind")] = None,
) -> None:
    """Print the exact messages that a cell would send about one file. Sends nothing.

    Parameters
    ----------
    condition
        A condition that uses a model, such as B3.
    target
        A target that the workspace knows.
    model
        Whose stored replies fill the prompts that follow from a reply.
    file
        The file's path from the source folder; by default the first.
    config
        Knobs, as a JSON object.
    blind
        Hide comments and label hints. The default depends on the target.
    """
    prompts = Workspace(progress=Lines()).prompt(
        condition, config=config_of(config), blind=blind, target=target, model=model, file=file
    )
    for number, prompt in enumerate(prompts, 1):
        for message in prompt.messages:
            print(printable(f"=== {prompt.unit}, call {number}, {message.role} ===\n{message.content}"))
