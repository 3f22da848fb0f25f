"""Resolves the paths that tools report to the files of a target."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

_ROOT = re.compile(r"^(file:/*)?(/?[A-Za-z]:)?/*")


@lru_cache(maxsize=65_536)
def normalise(path: str) -> str:
    """Forward slashes, with no scheme, drive, leading slash or `./`."""
    return posixpath.normpath(_ROOT.sub("", path.strip().replace("\\", "/")))


class PathIndex:
    """Finds the one known file that a path means, whatever folder either was taken from."""

    def __init__(self, files: Iterable[str]) -> None:
        self._by_name: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._resolved: dict[str, str | None] = {}
        for file in set(files):
            plain = normalise(file)
            self._by_name[posixpath.basename(plain)].append((f"/{plain}", file))

    def resolve(self, path: str) -> str | None:
        """The known file, or None when there is none or several fit equally."""
        if path not in self._resolved:
            self._resolved[path] = self._find(normalise(path)) or self._find(normalise(unquote(path)))
        return self._resolved[path]

    def _find(self, path: str) -> str | None:
        wanted = f"/{path}"
        namesakes = self._by_name.get(posixpath.basename(path), [])
        if tails := [(len(known), file) for known, file in namesakes if wanted.endswith(known)]:
            return max(tails)[1]
        longer = [file for known, file in namesakes if known.endswith(wanted)]
        return longer[0] if len(longer) == 1 else None


def stem(path: str) -> str:
    """The last name of a path, up to its first dot."""
    return path.replace("\\", "/").rpartition("/")[2].partition(".")[0]
