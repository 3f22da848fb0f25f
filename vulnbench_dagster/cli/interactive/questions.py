"""Questions in a terminal. Ctrl-C cancels any of them, and so does `q` in a menu."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import questionary
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from vulnbench_dagster.cli.render.terminal import printable
from vulnbench_dagster.core.errors import BadInput, VulnbenchError

T = TypeVar("T")


class Cancelled(VulnbenchError):
    def __init__(self) -> None:
        super().__init__("Cancelled.")


def pick_many(
    question: str, choices: Mapping[T, str], *, checked: Collection[T] = (), at_least_one: bool = True
) -> list[T]:
    """`choices` gives the line to show for each value."""
    menu = questionary.checkbox(
        printable(question),
        [
            questionary.Choice(printable(line), value, checked=value in checked)
            for value, line in choices.items()
        ],
        instruction="(space picks, a picks all, enter confirms, q cancels)",
        validate=lambda picked: bool(picked) or not at_least_one or "Pick at least one, with space.",
    )
    return cast(list[T], _answer(_with_quit(menu)))


def pick_one(question: str, choices: Mapping[T, str]) -> T:
    menu = questionary.select(
        printable(question),
        [questionary.Choice(printable(line), value) for value, line in choices.items()],
        instruction="(enter confirms, q cancels)",
    )
    return cast(T, _answer(_with_quit(menu)))


def confirm(question: str, *, default: bool = False) -> bool:
    return bool(_answer(questionary.confirm(printable(question), default=default, auto_enter=False)))


def ask(question: str, parse: Callable[[str], T], default: str = "", *, secret: bool = False) -> T:
    """Asks until `parse` raises no `BadInput`."""

    def problem(text: str) -> bool | str:
        try:
            parse(text.strip())
        except BadInput as error:
            return printable(error)
        return True

    kind = questionary.password if secret else questionary.text
    prompt = kind(printable(question), default=default, validate=problem, validate_while_typing=False)
    return parse(_answer(prompt).strip())


def ask_folder(question: str, default: Path | None = None) -> Path:
    prompt = questionary.path(
        printable(question),
        default=str(default or ""),
        only_directories=True,
        validate=lambda text: bool(text.strip()) or "Give a folder.",
    )
    return Path(_answer(prompt).strip()).expanduser().resolve()


def _with_quit(menu: questionary.Question) -> questionary.Question:
    @cast(KeyBindings, menu.application.key_bindings).add("q", eager=True)
    def _(event: KeyPressEvent) -> None:
        event.app.exit(exception=KeyboardInterrupt)

    return menu


def _answer(question: questionary.Question) -> Any:
    try:
        return question.unsafe_ask()
    except (KeyboardInterrupt, EOFError):
        raise Cancelled from None
