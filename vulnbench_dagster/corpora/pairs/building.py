"""Makes a pair once, from its two commits: its sides, its labels' places and its diff."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.pairs import DIFF_FILE, SIDES
from vulnbench_dagster.core.source import read_source
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.checkout import diff_of
from vulnbench_dagster.corpora.pairs.clones import clone_of
from vulnbench_dagster.corpora.pairs.declared import BadLocation, NoSourceChanged, Pair, UnusablePair
from vulnbench_dagster.corpora.pairs.files import is_product_code, references
from vulnbench_dagster.corpora.pairs.places import FileFix, Span, functions_in, overlaps
from vulnbench_dagster.corpora.pairs.trees import Trees, new_names, write_trees
from vulnbench_dagster.places.paths import normalise
from vulnbench_dagster.places.spellings import file_place

_LAYOUT = 1
"""Raise it when pairs that are already made must be made again."""
_RECORD = "pair.json"
NEIGHBOURS = 3
MOST_UNLABELLED = 20
"""Commits that are far apart differ in hundreds of files that have nothing to do with the fix."""

Place = tuple[str, int, int]
"""A file, a first line and a last."""


class BuiltSide(BaseModel):
    digest: str
    places: list[Place] = []
    methods: list[Place] = []


class Built(BaseModel):
    folder: str
    files: list[str]
    near: list[str]
    others: list[str]
    sides: tuple[BuiltSide, BuiltSide]
    fixed_on: date


def trees_folder(workspace: Workspace) -> Path:
    return workspace.state / "pairs" / "trees"


def folder_name(pair: Pair) -> str:
    """Commits say what the code is, so a repository may move without a pair being made again."""
    key = fingerprint(_LAYOUT, pair.vulnerable, pair.fixed, pair.locations, pair.methods, length=8)
    return f"{pair.id}@{key}"


def build(workspace: Workspace, pair: Pair) -> Built:
    """Raises `CheckoutFailed` or `UnusablePair`."""
    folder = trees_folder(workspace) / folder_name(pair)
    if not (folder / _RECORD).exists():
        with workspace.lock(f"pair-{fingerprint(folder.name)}"):
            if not (folder / _RECORD).exists():
                _make(workspace, pair, folder)
    return Built.model_validate_json((folder / _RECORD).read_bytes())


def _make(workspace: Workspace, pair: Pair, folder: Path) -> None:
    located, methods = _locations(pair), _methods(pair)
    with tempfile.TemporaryDirectory(dir=workspace.folder("pairs", "trees"), prefix=".making-") as scratch:
        before, after, draft = (Path(scratch, name) for name in ("before", "after", "pair"))
        with clone_of(workspace, pair.address) as clone:
            old = clone.fetch(pair.vulnerable)
            new = max(map(clone.fetch, reversed(pair.fixed)), key=clone.committed_at)
            changes, fixed_on = clone.changes(old, new), clone.committed_at(new).date()
            if not changes:
                raise NoSourceChanged("Its two commits hold the same files.")
            for commit, place in ((old, before), (new, after)):
                place.mkdir()
                clone.export(commit, place)
        named, shared = {*located, *methods}, workspace.folder("pairs", "files")
        trees = write_trees((before, after), changes, named, references([old, new]), draft, shared)
        deleted = {path for path, name in new_names(changes).items() if not name}
        if missing := sorted(located.keys() - set(trees.files)):
            raise BadLocation(f"Its location {missing[0]} is no text file of commit {old[:12]}.")
        if located and deleted.issuperset(located):
            raise UnusablePair("The fix deletes the labelled code, so the fixed side has no place to flag.")
        if not trees.changed:
            raise NoSourceChanged("The fix changes no code outside tests and documentation.")
        labelled = [path for path in located or methods or trees.changed if path not in deleted]
        fixes = {path: _fix(draft, path) for path in labelled if path in trees.files}
        sides = _sides(trees, fixes, located, methods)
        marked = list(dict.fromkeys(path for path, _, _ in sides[0].places))
        built = Built(
            folder=folder.name,
            files=trees.files,
            near=_near(trees, marked),
            others=trees.others,
            sides=sides,
            fixed_on=fixed_on,
        )
        shown = [path for path in dict.fromkeys([*marked, *built.near]) if path in trees.changed]
        (draft / DIFF_FILE).write_text("".join(_diff(draft, path) for path in shown), encoding="utf-8")
        (draft / _RECORD).write_text(built.model_dump_json(), encoding="utf-8")
        shutil.rmtree(folder, ignore_errors=True)
        draft.replace(folder)


def _locations(pair: Pair) -> dict[str, list[Span | None]]:
    found = defaultdict(list)
    for text in pair.locations:
        try:
            place = file_place(text)
        except ValueError:
            place = None
        if not place or ".." in normalise(place["file"]).split("/"):
            raise BadLocation(f"Its location {text!r} is no file, file:line or file:first-last.")
        line = place.get("line")
        found[normalise(place["file"])].append((line, place.get("end_line") or line) if line else None)
    return found


def _methods(pair: Pair) -> dict[str, set[str]]:
    found = defaultdict(set)
    for text in pair.methods:
        path, _, name = text.rpartition(":")
        found[normalise(path)].add(name)
    return found


def _fix(folder: Path, path: str) -> FileFix:
    before, after = (folder / side for side in SIDES)
    return FileFix(
        before / path, after / path, read_source(before, path).lines, read_source(after, path).lines
    )


def _sides(
    trees: Trees,
    fixes: dict[str, FileFix],
    located: dict[str, list[Span | None]],
    methods: dict[str, set[str]],
) -> tuple[BuiltSide, BuiltSide]:
    old, new = (BuiltSide(digest=digest) for digest in trees.digests)
    changed: dict[str, list[tuple[Span, Span]]] = {}
    in_methods: dict[str, list[tuple[Span, Span]]] = {}
    for path, fix in fixes.items():
        if beyond := [span for span in located.get(path, ()) if span and span[1] > len(fix.old)]:
            raise BadLocation(
                f"Its location {path}:{beyond[0][1]} is outside the file's {len(fix.old)} lines."
            )
        spans = [span or (1, len(fix.old)) for span in located.get(path, ())]
        changed[path] = [(span, fix.moved(span)) for span in spans] or fix.changed()
        functions = functions_in(fix.old, path)
        touched = {name for name, span in functions if any(overlaps(span, each) for each, _ in fix.changed())}
        names = methods.get(path, touched)
        own = [span for name, span in functions if name in names]
        old.methods += [(path, *span) for span in own]
        new.methods += [(path, *span) for name, span in functions_in(fix.new, path) if name in names]
        if methods and not located:
            in_methods[path] = [
                each for each in changed[path] if any(overlaps(each[0], span) for span in own)
            ]
    for path, moves in (in_methods if any(in_methods.values()) else changed).items():
        old.places += [(path, *span) for span, _ in moves]
        new.places += [(path, *span) for _, span in moves]
    if not old.places:
        raise NoSourceChanged("The fix changes no code that the vulnerable side has.")
    return old, new


def _near(trees: Trees, labelled: Sequence[str]) -> list[str]:
    folders = {folder for path in labelled for folder in PurePosixPath(path).parents}

    def distance(path: str) -> tuple[int, int, str]:
        own = set(PurePosixPath(path).parents)
        return -len(own & folders), len(own - folders), fingerprint(path)

    changed = sorted(set(trees.changed).difference(labelled), key=distance)
    unchanged = set(filter(is_product_code, trees.files)).difference(trees.changed, labelled)
    return sorted({*labelled, *changed[:MOST_UNLABELLED], *sorted(unchanged, key=distance)[:NEIGHBOURS]})


def _diff(folder: Path, path: str) -> str:
    before, after = (folder / side / path for side in SIDES)
    _, mark, hunks = diff_of(before, after, context=3).partition("\n@@ ")
    return f"--- {path}{mark}{hunks}" if mark else ""
