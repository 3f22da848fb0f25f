"""The queue as a spreadsheet, out and back."""

import io
from collections import Counter
from pathlib import Path

from pydantic import ValidationError

from vulnbench_dagster.core.claims import Decision
from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.source import source_text
from vulnbench_dagster.importers.fields import line_number, typed_cwes
from vulnbench_dagster.places.paths import normalise
from vulnbench_dagster.plumbing.files import read_bytes
from vulnbench_dagster.plumbing.tables import Table as Sheet
from vulnbench_dagster.plumbing.tables import find_table, truth_value
from vulnbench_dagster.reports.tabular import write_csv
from vulnbench_dagster.review.claims_desk import Case, ClaimsDesk, State
from vulnbench_dagster.review.desk import Answer
from vulnbench_dagster.store.query import Table

_HEADER = ["id", "file", "line", "cwe", "verdict", "note", "code", "findings", "remarks"]
_COLUMNS = {"id": (), "file": ("path",), "line": (), "cwe": (), "verdict": (), "note": ("notes", "comment")}
_WORDS: dict[str, Decision] = {"real": "real", "r": "real", "f": "false", "unsure": "unsure", "u": "unsure"}
_LONGEST_CELL = 30_000  # Excel's limit is a little more
_UNREADABLE = "\ufffd"


def queue_text(desk: ClaimsDesk) -> str:
    """An id ends with its line, by which a corrected line is told from code that has moved since."""
    state, rows = desk.state(), []
    for case in state.open.values():
        card, spot = desk.card_of(case, state), case.spot
        code = [text.strip() for _, text, is_claimed in card.code if is_claimed]
        texts = (
            " | ".join(" ".join(each.split()) for each in part) for part in (code, card.words, card.remarks)
        )
        place = (f"{case.id}@{spot.line}", spot.place, spot.line or None, spot.cwe)
        rows.append((*place, "", "", *(text[:_LONGEST_CELL] for text in texts)))
    write_csv(Table(_HEADER, [], rows), text := io.StringIO())
    # Excel reads a file as UTF-8, and saves it so, only if it starts with this mark.
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"


def holds_new_verdicts(desk: ClaimsDesk, path: Path) -> bool:
    """Whether writing a queue over this file would lose someone's work."""
    if not (path.is_file() and (sheet := _sheet(path))):
        return False
    state = desk.state()
    try:
        return any(answer and not _is_known(state, answer) for _, answer in _answers(desk, sheet, path))
    except BadInput:
        return True


def take_verdicts(desk: ClaimsDesk, path: Path) -> Counter[str]:
    """All of them or none. Returns how many were new, changed, or known already."""
    if not (sheet := _sheet(path)):
        raise BadInput(
            f"{path} is no CSV file with the columns file, line, cwe and verdict. "
            "Save a spreadsheet as CSV, and keep its header."
        )
    counts: Counter[str] = Counter()
    with desk.changing(new_id()) as verdicts:
        state, seen = desk.state(), dict[object, Answer]()
        for line, answer in _answers(desk, sheet, path):
            if not answer:
                continue
            try:
                if seen.setdefault(answer.id or (answer.file, answer.line, answer.cwe), answer) != answer:
                    raise BadInput("An earlier row gives this claim another verdict.")
                if _is_known(state, answer):
                    counts["known"] += 1
                else:
                    desk.apply(answer, state, verdicts)
                    counts["changed" if answer.id in state.decided else "new"] += 1
            except BadInput as error:
                raise BadInput(f"{path}, line {line}: {error} No verdict was taken.") from error
    return counts


def _sheet(path: Path) -> Sheet | None:
    text = source_text(read_bytes(path)).replace("\0", "")
    return find_table(text, _COLUMNS, lambda found: found >= {"file", "line", "cwe", "verdict"})


def _answers(desk: ClaimsDesk, sheet: Sheet, path: Path) -> list[tuple[int, Answer | None]]:
    state = desk.state()
    return list(sheet.parse(path, lambda cells: _answer(desk, state, cells)))


def _answer(desk: ClaimsDesk, state: State, cells: dict[str, str]) -> Answer | None:
    if not (word := cells.get("verdict", "")):
        return None
    file, note = (cells.get(name, "") for name in ("file", "note"))
    if _UNREADABLE in file + note:
        raise ValueError("its text is not UTF-8; save the file as CSV UTF-8")
    file, line, cwes = (
        normalise(file.removeprefix("'")),
        line_number(cells.get("line")),
        typed_cwes(cells.get("cwe", "")),
    )
    if len(cwes) > 1:
        raise ValueError("give one CWE")
    cwe, (id, _, shown_line) = next(iter(cwes), None), cells.get("id", "").partition("@")
    case = _named(desk, state, id) if id else _at(state, file, line or 0, cwe)
    if case and not id:
        line = cwe = None
    elif case:
        claimed = min(case.claimed, key=lambda spot: (desk.id_of(spot) != id, spot), default=case.spot)
        if file != normalise(claimed.place):
            raise ValueError(f"{id} is in {claimed.place}, not in {file}; were the columns sorted apart?")
        moved = claimed.line - (line_number(shown_line) or claimed.line)
        line = line and line + moved
    try:
        return Answer(
            id=case.id if case else "", verdict=_decision(word), note=note, file=file, line=line, cwe=cwe
        )
    except ValidationError as error:
        raise ValueError(explain(error)) from None


def _named(desk: ClaimsDesk, state: State, id: str) -> Case:
    try:
        return desk.case_of(id, state)
    except BadInput as error:
        raise ValueError(f"{error} Delete the row, or empty its verdict") from None


def _at(state: State, file: str, line: int, cwe: int | None) -> Case | None:
    """For a sheet that has lost its ids."""
    cases = {case.spot: case for case in (*state.decided.values(), *state.open.values())} | state.by_spot
    found = [
        case
        for spot, case in cases.items()
        if (normalise(spot.place), spot.line, spot.cwe) == (file, line, cwe)
    ]
    if len(found) > 1:
        raise ValueError("several claims are at this place, so the row needs its id")
    return next(iter(found), None)


def _decision(word: str) -> Decision:
    try:
        return _WORDS.get(word.lower()) or ("real" if truth_value(word) else "false")
    except ValueError:
        raise ValueError(f"the verdict {word!r} is none of real, false and unsure") from None


def _is_known(state: State, answer: Answer) -> bool:
    if not (case := state.decided.get(answer.id)) or not (standing := case.standing):
        return False
    spot = case.spot
    said = (answer.verdict, answer.note or standing.note, answer.line or spot.line, answer.cwe or spot.cwe)
    return said == (standing.verdict, standing.note, spot.line, spot.cwe)
