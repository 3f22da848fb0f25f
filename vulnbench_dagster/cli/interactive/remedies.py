"""Shows the preflight's checks, and offers to mend what they find."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from vulnbench_dagster.cli.interactive.choices import Choices
from vulnbench_dagster.cli.interactive.questions import ask, confirm
from vulnbench_dagster.cli.render.terminal import complain, print_table
from vulnbench_dagster.plumbing.programs import search_path

if TYPE_CHECKING:
    from vulnbench_dagster.doctor.checks import Check
    from vulnbench_dagster.doctor.remedies import Remedy

_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}


def print_checks(title: str, checks: Iterable[Check], *, plain: bool = False) -> None:
    rows = [(Text(each.state, _STYLES[each.state]), each.subject, _detail(each)) for each in checks]
    print_table(("State", "Check", "Detail"), rows, title=title, plain=plain)


def problems(checks: Iterable[Check]) -> list[Check]:
    return [check for check in checks if check.state == "problem"]


def check_and_offer(
    check: Callable[[], Sequence[Check]], choices: Choices | None = None, *, plain: bool = False
) -> Sequence[Check]:
    """Checks again after each round of remedies that the user took.

    `choices` are those of a run that follows. Without one, only a lasting remedy is of use.
    """
    offered: list[Remedy] = []
    while True:
        checks = check()
        print_checks("Preflight", checks, plain=plain)
        taken = False
        for each in problems(checks):
            if each.remedy and each.remedy not in offered:
                offered.append(each.remedy)
                taken |= _offer(each.remedy, choices)
        if not taken:
            return checks


def _offer(remedy: Remedy, choices: Choices | None) -> bool:
    if remedy.command:
        if not confirm(f"Run `{shlex.join(remedy.command)}`?"):
            return False
        # On the user's own terminal: an installer shows its progress, and may ask.
        if code := subprocess.run(remedy.command, env=os.environ | {"PATH": search_path()}).returncode:
            complain(f"It ended with code {code}.")
        return True
    if choices is None:
        return False
    if remedy.key_variable:
        key = ask(
            f"{remedy.key_variable} for this run only (it is not saved; enter skips):", str, secret=True
        )
        if key:
            choices.keys[remedy.key_variable] = key
        return bool(key)
    if is_taken := confirm(f"Set {', '.join(f'{name} to {value}' for name, value in remedy.knobs.items())}?"):
        choices.knobs.update(remedy.knobs)
    return is_taken


def _detail(check: Check) -> str:
    command = check.remedy and check.remedy.command
    return f"{check.detail} To mend it: {shlex.join(command)}" if command else check.detail
