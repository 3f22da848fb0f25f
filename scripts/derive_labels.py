"""Rewrites one of the catalog's label sheets from a checkout of its app.

    python -m scripts.derive_labels juice-shop|dvwa|webgoat CHECKOUT

Juice Shop's and DVWA's labels are derived, by the mappings in `scripts/labels`. WebGoat's are written in
the sheet itself, so only its commit and checksums are renewed: read the changed files first.
"""

import argparse
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import tomlkit

from vulnbench_dagster.core.errors import BadInput, VulnbenchError
from vulnbench_dagster.core.source import language_of, read_source
from vulnbench_dagster.corpora.catalog import FOLDER, catalog
from vulnbench_dagster.corpora.checkout import head
from vulnbench_dagster.corpora.tree import content_hash, list_files
from vulnbench_dagster.places.spellings import parse_place
from vulnbench_dagster.plumbing.files import read_text, write_atomically

MAPPINGS = Path(__file__).parent / "labels"
LEVELS = ("low", "medium", "high", "impossible")

_MARKER = re.compile(r"(?://|#) vuln-code-snippet vuln-line ([\w ]+)$")

Row = dict[str, Any]


def juice_shop(root: Path, mapping: dict[str, Row]) -> Iterator[Row]:
    marked: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for path in list_files(root):
        if (language_of(path) or path.endswith(".yml")) and not path.startswith("test/"):
            for number, line in enumerate(read_source(root, path).lines, 1):
                for challenge in found[1].split() if (found := _MARKER.search(line)) else ():
                    marked[challenge].add((path, number))
    _check_same("challenges", set(marked), {name for flaw in mapping.values() for name in flaw["challenges"]})
    for name, flaw in mapping.items():
        lines = sorted({place for challenge in flaw["challenges"] for place in marked[challenge]})
        yield _row(name, flaw["title"], flaw["cwes"], list(_ranges(lines)))


def dvwa(root: Path, mapping: dict[str, Row]) -> Iterator[Row]:
    modules = {path.parent.name for path in root.glob("vulnerabilities/*/source")}
    _check_same("modules", modules, set(mapping))
    for name, module in mapping.items():
        for level in LEVELS:
            if places := module.get("at", {}).get(level, [f"source/{level}.php"]):
                places = [f"vulnerabilities/{name}/{place}" for place in places]
                row = _row(f"{name}-{level}", f"{module['title']}, {level} level", module["cwes"], places)
                yield row | ({"vulnerable": False} if level == "impossible" else {})


DERIVED = {"juice-shop": juice_shop, "dvwa": dvwa}


def checksums(root: Path, rows: list[Row]) -> dict[str, str]:
    places = [parse_place(place) for row in rows for place in (row["location"], *row.get("also", ()))]
    for place in places:
        if (place["end_line"] or place["line"] or 0) > len(read_source(root, place["file"]).lines):
            raise BadInput(f"A label lies past the end of {place['file']}.")
    return {file: content_hash(root, file) for file in sorted({place["file"] for place in places})}


def sheet(app: str, root: Path) -> str:
    if app in DERIVED:
        document = tomlkit.parse(f"# Derived by `python -m scripts.derive_labels {app}`. Do not edit.\n")
        rows = list(DERIVED[app](root, tomllib.loads(read_text(MAPPINGS / f"{app}.toml"))))
        document.update(model_labelled=True, partial=True, commit=head(root), label=rows)
    else:
        document = tomlkit.parse(read_text(FOLDER / catalog().apps[app].ground_truth))
        document["commit"] = head(root)
    document["checksums"] = checksums(root, document.unwrap()["label"])
    return tomlkit.dumps(document)


def _row(name: str, title: str, cwes: list[int], places: list[str]) -> Row:
    row = {"id": name, "title": title, "cwes": cwes, "location": places[0]}
    return row | ({"also": places[1:]} if places[1:] else {})


def _ranges(lines: list[tuple[str, int]]) -> Iterator[str]:
    """Lines that follow each other are one place."""
    for (path, _), run in groupby(enumerate(lines), lambda each: (each[1][0], each[1][1] - each[0])):
        first, *rest = (number for _, (_, number) in run)
        yield f"{path}:{first}-{rest[-1]}" if rest else f"{path}:{first}"


def _check_same(what: str, in_source: set[str], mapped: set[str]) -> None:
    if odd := in_source ^ mapped:
        raise BadInput(f"The source and the mapping differ in these {what}: {', '.join(sorted(odd))}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("app", choices=[*DERIVED, "webgoat"])
    parser.add_argument("checkout", type=Path)
    arguments = parser.parse_args()
    app = catalog().apps[arguments.app]
    if head(arguments.checkout) != app.commit:
        parser.error(f"{arguments.checkout} is not at the catalog's commit, {app.commit}.")
    try:
        write_atomically(FOLDER / app.ground_truth, sheet(arguments.app, arguments.checkout))
    except VulnbenchError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
