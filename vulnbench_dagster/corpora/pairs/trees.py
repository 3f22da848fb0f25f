"""Writes the two sides of a pair, so that only the fix's code tells them apart."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.pairs import SIDES
from vulnbench_dagster.core.source import language_of, read_source, write_source
from vulnbench_dagster.corpora.own_code import companions, installed_files
from vulnbench_dagster.corpora.pairs.clones import Change
from vulnbench_dagster.corpora.pairs.files import is_product_code, is_test_or_doc, uncommented
from vulnbench_dagster.corpora.tree import list_files


@dataclass
class Trees:
    files: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    """Those of `files` whose text differs by side."""
    hashes: tuple[list[str], list[str]] = field(default_factory=lambda: ([], []))

    @property
    def digests(self) -> list[str]:
        return [fingerprint(side) for side in self.hashes]


def new_names(changes: Sequence[Change]) -> dict[str, str | None]:
    """What becomes of each changed file. One that git sees as deleted may have one clear successor."""
    names = {change.before: change.after for change in changes if change.before}
    added = [PurePosixPath(each.after) for each in changes if each.after and not each.before]
    gone = [PurePosixPath(old) for old, new in names.items() if not new and is_product_code(old)]
    for part in ("name", "suffix"):
        for old in list(gone):
            heirs = [
                new for new in added if getattr(new, part) == getattr(old, part) and is_product_code(str(new))
            ]
            rivals = [other for other in gone if getattr(other, part) == getattr(old, part)]
            if len(heirs) == len(rivals) == 1:
                names[str(old)] = str(heirs[0])
                added.remove(heirs[0])
                gone.remove(old)
    return names


def write_trees(
    commits: tuple[Path, Path],
    changes: Sequence[Change],
    named: Collection[str],
    hidden: re.Pattern[str],
    folder: Path,
    shared: Path,
) -> Trees:
    """`commits` are the two checkouts, and `named` the files that the pair's locations name.

    Both sides get the same paths: a renamed file keeps its old one, and code that only one commit has is
    in both. Tests, documentation and configuration are those from before the fix.
    """
    (before, after), names = commits, new_names(changes)
    fixed = {old: new for old, new in names.items() if new and (is_product_code(old) or old in named)}
    added = {each.after for each in changes if each.after and not each.before}.difference(names.values())
    added = set(filter(is_product_code, added))
    listed = list_files(before)
    own = set(listed).difference(installed_files(before, listed))
    suffixes = {PurePosixPath(path).suffix for path in fixed if is_product_code(path)}
    code = {path for path in own if language_of(path) or PurePosixPath(path).suffix in suffixes}
    code |= {*named, *own.intersection(fixed), *added}
    others = companions(before, sorted(path for path in own - code if not is_test_or_doc(path)), ())

    trees = Trees()
    for path in sorted({*code, *others}):
        places = [
            (after if path in added else before, path),
            *([(after, fixed[path])] if path in fixed else []),
        ]
        if (hidden.search(path) and path not in named) or any(
            (root / name).is_symlink() for root, name in places
        ):
            continue
        try:
            texts = [read_source(root, name).text for root, name in places]
        except UnitError:
            continue
        if path in fixed or path in added:
            texts = [uncommented(text, path) for text in texts]
        texts = [hidden.sub("ref", text) for text in texts]
        old, new = texts[0], texts[-1]
        (trees.files if path in code else trees.others).append(path)
        trees.changed += [path] * (old != new)
        for side, hashes, text in zip(SIDES, trees.hashes, (old, new), strict=True):
            hashes.append(key := fingerprint(path, text))
            _write(folder / side, path, text, shared / key)
    return trees


def _write(root: Path, path: str, text: str, twin: Path) -> None:
    """The sides of a repository's pairs are nearly the same, so equal files are links to one."""
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(twin, root / path)
    except OSError:
        write_source(root, path, text)
        with suppress(OSError):
            os.link(root / path, twin)
