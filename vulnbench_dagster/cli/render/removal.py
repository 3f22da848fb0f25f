"""Shows what `forget` and `prune` would remove, and asks."""

from collections.abc import Callable

from vulnbench_dagster.cli.render.terminal import can_ask, printable, say


def consent(yes: bool) -> Callable[[list[str]], bool]:
    def agrees(items: list[str]) -> bool:
        print(printable("\n  ".join(["To be removed:", *items])), flush=True)
        if yes or not can_ask():
            return yes
        from rich.prompt import Confirm

        return Confirm.ask("Remove these?", default=False)

    return agrees


def conclude(is_done: bool) -> int:
    say("Removed." if is_done else "Nothing was removed. --yes removes without asking.")
    return 0
