"""Shows the preflight's checks, and offers to mend what they find."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rich.text import Text

from vulnbench_dagster.cli.prompts import ask, confirm
from vulnbench_dagster.cli.terminal import complain, print_table
from vulnbench_dagster.pipeline.preflight import Check
from vulnbench_dagster.pipeline.remedies import Remedy
from vulnbench_dagster.plumbing.programs import search_path

_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}


def print_checks(title: str, checks: Iterable[Check], *, plain: bool = False) -> None:
    rows = [(Text(each.state, _STYLES[each.state]), each.subject, _detail(each)) for each in checks]
    print_table(("State", "Check", "Detail"), rows, title=title, plain=plain)


def problems(checks: Iterable[Check]) -> list[Check]:
    return [check for check in checks if check.state == "problem"]


def check_and_offer(
    check: Callable[[], Sequence[Check]], knobs: dict[str, Any] | None = None, *, plain: bool = False
) -> Sequence[Check]:
    """Checks again after each round of remedies that the user took.

    `knobs` are those of a launch that follows. Without one, only a lasting remedy is of use.
    """
    offered: list[Remedy] = []
    while True:
        checks = check()
        print_checks("Preflight", checks, plain=plain)
        taken = False
        for each in problems(checks):
            if each.remedy and each.remedy not in offered:
                offered.append(each.remedy)
                taken |= _offer(each.remedy, knobs)
        if not taken:
            return checks


def _offer(remedy: Remedy, knobs: dict[str, Any] | None) -> bool:
    if remedy.command:
        if not confirm(f"Run `{shlex.join(remedy.command)}`?"):
            return False
        # On the user's own terminal: an installer shows its progress, and may ask.
        if code := subprocess.run(remedy.command, env=os.environ | {"PATH": search_path()}).returncode:
            complain(f"It ended with code {code}.")
        return True
    if knobs is None:
        return False
    if remedy.key_variable:
        key = ask(
            f"{remedy.key_variable} for this run only (it is not saved; enter skips):", str, secret=True
        )
        if key:
            os.environ[remedy.key_variable] = key
        return bool(key)
    if is_taken := confirm(f"Set {', '.join(f'{name} to {value}' for name, value in remedy.knobs.items())}?"):
        knobs.update(remedy.knobs)
    return is_taken


def _detail(check: Check) -> str:
    command = check.remedy and check.remedy.command
    return f"{check.detail} To mend it: {shlex.join(command)}" if command else check.detail
