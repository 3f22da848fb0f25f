"""Lines up the paths of a whole report with known files, by finding the folder that it was made in.

One path alone cannot say whether `tests/app.py` is the labelled `app.py` seen from above, or another
file of that name. The report's other paths can.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from vulnbench_dagster.places.paths import normalise

_ANCHORED = re.compile(r"\s*([/\\~]|file:|[A-Za-z]:|\.\.)")

Fits = dict[str, dict[str, str]]
"""For each reported path, the known file that it would be under each possible prefix."""


def line_up(reported: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """The known file that each reported path means. A path that means none is left out."""
    by_name = defaultdict(list)
    for file in sorted(set(known)):
        plain = normalise(file)
        by_name[posixpath.basename(plain)].append((f"/{plain}", file))

    paths = {path: f"/{normalise(path)}" for path in set(reported)}
    longer: Fits = {}
    shorter: Fits = {}
    for path in paths:
        for plain in (paths[path], f"/{normalise(unquote(path))}"):
            namesakes = by_name.get(posixpath.basename(plain), [])
            roots = {plain.removesuffix(tail): file for tail, file in namesakes if plain.endswith(tail)}
            lost = {tail.removesuffix(plain): file for tail, file in namesakes if tail.endswith(plain)}
            if roots or lost:
                paths[path], longer[path], shorter[path] = plain, roots, lost
                break

    anchored = {path: plain for path, plain in paths.items() if _ANCHORED.match(path)}
    relative = {path: plain for path, plain in paths.items() if path not in anchored}
    found = _below_roots(anchored, longer, share=0) | _below_roots(relative, longer, share=0.5)
    return found or _from_a_subfolder(shorter, bare=all(plain.count("/") == 1 for plain in paths.values()))


def _below_roots(paths: dict[str, str], all_fits: Fits, share: float) -> dict[str, str]:
    """A root must hold more than `share` of the paths, and no root lies inside another."""
    fits = {path: all_fits[path] for path in paths if all_fits.get(path)}
    votes = Counter(root for roots in fits.values() for root in roots)
    held = Counter(folder for plain in paths.values() for folder in _folders(plain))
    # For each folder: how many of the paths inside it fit under each root above it.
    inside = Counter(
        (folder, root) for path, roots in fits.items() for folder in _folders(paths[path]) for root in roots
    )
    chosen: set[str] = set()
    above_chosen: set[str] = set()
    for root in sorted(votes, key=lambda root: (-votes[root], len(root), root)):
        outer = _folders(root)
        is_subfolder = any(inside[root, above] < votes[above] for above in outer)
        is_nested = root in above_chosen or not chosen.isdisjoint(outer)
        if held[root] > share * len(paths) and not is_subfolder and not is_nested:
            chosen.add(root)
            above_chosen.update(outer)
    return {path: file for path, roots in fits.items() for root, file in roots.items() if root in chosen}


def _from_a_subfolder(fits: Fits, bare: bool) -> dict[str, str]:
    """For a report made inside a subfolder, or one of `bare` file names. A tie settles nothing."""
    best = Counter(folder for folders in fits.values() for folder in folders).most_common(2)
    folder = best[0][0] if best and (len(best) == 1 or best[0][1] > best[1][1]) else None
    unique = {path: file for path, files in fits.items() if len(files) == 1 for file in files.values()}
    in_folder = {path: files[folder] for path, files in fits.items() if folder in files}
    return unique | in_folder if bare else in_folder


def _folders(path: str) -> list[str]:
    """The folders above a path, from the top, which is the empty string."""
    return [path[:position] for position, character in enumerate(path) if character == "/"]
