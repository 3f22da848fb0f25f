"""The columns of a list of labels, and which of the others cannot be passed over."""

import re
from collections.abc import Collection, Mapping

from vulnbench_dagster.importers.base import Document
from vulnbench_dagster.importers.plain_csv import COLUMNS as REPORT_COLUMNS
from vulnbench_dagster.plumbing.tables import Columns, Table, find_table

_OWN: Columns = {
    "id": ("labelid",),
    "cwe": ("primarycwe",),
    "acceptable_cwes": (),
    "also": (),
    "url": ("endpoint", "route"),
    "method": ("httpmethod",),
    "vulnerable": ("isvulnerable", "real", "isreal", "realvulnerability", "truepositive"),
    "safe": ("issafe", "decoy", "isdecoy", "falsepositive", "isfalsepositive", "notvulnerable"),
    "verdict": (),
    "category": (),
}
COLUMNS: Columns = {
    name: (*REPORT_COLUMNS.get(name, ()), *_OWN.get(name, ())) for name in (*REPORT_COLUMNS, *_OWN)
}

_REMARK = re.compile(r"note|comment|remark", re.IGNORECASE)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_OF_PLACES = re.compile(r"(file|path|line|loc|location|url|uri|endpoint|route|param|parameter|start|end)s?")
_A_PLACE = re.compile(r"(?!https?:).*\.[a-z]\w*(:|#L?)\d+(-L?\d+)?|L\d+(-L?\d+)?", re.IGNORECASE)
_A_CWE = re.compile(r"(cwe[-_ ]?\d+[,;| ]*)+", re.IGNORECASE)
_A_NUMBER = re.compile(r"\d+(\.0|\s*-\s*\d+)?")
_A_JUDGEMENT = re.compile(
    r"true|false|yes|no|[yntfx\u2713\u2714\u2717\u2718]|[tf][pn]"
    r"|((true|false) )?(posi|nega)tive|(un|in)?valid"
    r"|(not|non|un|in)? ?(vuln|vulnerable|safe|secure|real|exploitable|confirmed|(an? )?(bug|issue))"
    r"|decoy|benign|clean|good|bad|fixed|patched|mitigated|rejected|dismissed|false alarm|not supported"
    r"|ignored?|skip(ped)?|excluded?|duplicate|non scoring|out of scope"
)
_OF_TRUTH = re.compile(r"is|has|vuln\w*|safe|real|truth|label|target|expected|valid|verdict|status|[tf]p")


def names_labels(columns: Collection[str]) -> bool:
    return "cwe" in columns and not {"location", "file", "url"}.isdisjoint(columns)


def label_table(document: Document) -> Table | None:
    return None if document.json is not None else find_table(document.text, COLUMNS, names_labels)


def check_unread(
    heading: str, cells: Collection[str], *, places_matter: bool = True, lines_known: bool = True
) -> None:
    """Raises `ValueError` for a column that is not read, and may say what a label is or where."""
    filled = {re.sub(r"[_-](?=[a-z])", " ", cell.lower()): cell for cell in cells if cell}
    if not filled or _REMARK.match(heading):
        return
    words = [word.lower() for word in _WORDS.findall(heading)]
    raw = filled.values()
    is_binary = set(filled) <= {"0", "1"} and (len(filled) == 2 or any(map(_OF_TRUTH.fullmatch, words)))
    is_place = (
        any(map(_OF_PLACES.fullmatch, words))
        or any(map(_A_PLACE.fullmatch, raw))
        or (words and not lines_known and all(map(_A_NUMBER.fullmatch, raw)))
    )
    suspicions: Mapping[str, object] = {
        "whether a label is a real bug; call it `vulnerable`, with true or false in it": (
            any(map(_A_JUDGEMENT.fullmatch, filled)) or (words and is_binary)
        ),
        "where a label is; call it `location`, `file`, `line`, `end_line`, `url` or `also`": (
            places_matter and is_place
        ),
        "which CWEs count; call it `acceptable_cwes`": all(map(_A_CWE.fullmatch, raw)),
    }
    for meaning, applies in suspicions.items():
        if applies:
            name = f"the column {heading!r}" if heading else "a column with no heading"
            raise ValueError(
                f"{name} is not read, and it may say {meaning}. "
                "If it is only a remark, start its name with `note`"
            )
