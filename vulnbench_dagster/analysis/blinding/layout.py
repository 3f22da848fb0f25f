"""Which of a target's file and folder names are hints, and the paths shown in their place."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise

from vulnbench_dagster.analysis.blinding.aliases import CASE_FOLDER, Aliases
from vulnbench_dagster.analysis.blinding.vocabulary import (
    COLLECTIONS,
    CONTRACT_CATEGORIES,
    LEVELS,
    hint_in,
    spaced,
)

_NUMBERED_ID = re.compile(r"([A-Za-z][A-Za-z_-]{2,})\d+")
_NUMBERED_FOLDER = re.compile(r"[a-z]+-\d\d")


class Layout:
    """Depends on the names of all the target's files, never on their text or on a sample."""

    def __init__(
        self, top: str, files: Collection[str], case_ids: Collection[str], categories: Collection[str]
    ) -> None:
        self.aliases = Aliases()
        self._case_ids = frozenset(case_ids)
        self._categories = {spaced(category) for category in categories} - {""}
        # By their form, so that a case which the labels leave out is hidden too.
        prefixes = sorted({found[1] for case in case_ids if (found := _NUMBERED_ID.fullmatch(case))})
        self.case_id = re.compile("|".join(rf"{prefix}\d+" for prefix in prefixes) or r"(?!)")
        self.case_prefixes = frozenset(prefix for prefix in prefixes if " " in spaced(prefix))
        self.top_level = {path.partition("/")[0] for path in files}
        stems = {path.rpartition("/")[2].partition(".")[0] for path in files}
        self.levels = LEVELS if "impossible" in stems else frozenset()
        self.hidden: set[str] = set()
        self.neighbours: set[tuple[str, str]] = set()
        """Each hidden name with its parent, and with its child or suffix. They tell a path from a word."""
        for path in files:
            self._survey(top, path)
        self._namesakes = Counter(path.rpartition("/")[2] for path in files if self._is_sorted_contract(path))

    def tells(self, name: str) -> bool:
        return bool(hint_in(name) or name in self._case_ids or self.case_id.match(name))

    def is_category(self, folder: str) -> bool:
        return spaced(folder) in self._categories or bool(_NUMBERED_FOLDER.fullmatch(folder))

    def shown(self, path: str) -> str:
        *folders, file = path.split("/")
        stem, *rest = file.split(".")
        ending = [*map(self._shown_name, rest[:-1]), *rest[-1:]]
        if folders and self.case_id.fullmatch(stem) and self.is_category(folders[-1]):
            last = self.aliases.of_route(folders.pop(), stem)
        elif self._is_sorted_contract(path):
            folder = folders.pop()
            last = f"{CASE_FOLDER}/" + self.aliases.of_name(
                f"{folder}/{stem}" if self._namesakes[file] > 1 else stem
            )
        else:
            last = self._shown_name(stem)
        return "/".join([*map(self._shown_name, folders), ".".join([last, *ending])])

    def without_case_ids(self, text: str) -> str:
        return self.case_id.sub(lambda found: self.aliases.of_case(found[0]), text)

    def _shown_name(self, name: str) -> str:
        return self.aliases.of_name(name) if name in self.hidden else self.without_case_ids(name)

    def _is_sorted_contract(self, path: str) -> bool:
        """A contract that is filed under its kind of bug."""
        if not path.endswith(".sol") or "/" not in path:
            return False
        folder = spaced(path.split("/")[-2])
        return folder in CONTRACT_CATEGORIES or folder in self._categories

    def _survey(self, top: str, path: str) -> None:
        *folders, file = path.split("/")
        names = [top, *folders, *file.split(".")]
        for depth, ((parent, name), (_, child)) in enumerate(pairwise(pairwise(names))):
            if depth >= len(folders):
                # No Solidity code refers to a file's name, and models know published contracts by theirs.
                is_hint = file.endswith(".sol") or name.rpartition("_")[2] in self.levels
            else:
                is_hint = parent in COLLECTIONS or self.is_category(name)
            if name and not self.case_id.fullmatch(name) and (is_hint or self.tells(name)):
                self.hidden.add(name)
                self.neighbours |= {(parent, name), (name, child)}
