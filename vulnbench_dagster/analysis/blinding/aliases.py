"""Neutral stand-ins for names. Each is a hash of its name alone, so nothing else can change it."""

import hashlib
import re

from vulnbench_dagster.core.errors import CellFailed

# As long as `BenchmarkTest`: some cases cut their number out of their own name by position.
CASE_PREFIX = "RequestAction"
CASE_FOLDER = "cases"
_ALIAS = re.compile(rf"({CASE_FOLDER}/)?(?:{CASE_PREFIX}|name)(\d{{12}})", re.IGNORECASE)


class Aliases:
    """Remembers what it has hidden, in order to put it back."""

    def __init__(self) -> None:
        self._originals: dict[str, str] = {}
        self._folders: dict[str, str] = {}

    def of_name(self, name: str) -> str:
        return "Name" + self._number(name)

    def of_case(self, case_id: str) -> str:
        return CASE_PREFIX + self._number(case_id)

    def of_route(self, folder: str, case_id: str) -> str:
        """Every category gives way to the same folder, so that not even their grouping shows."""
        self._folders[self._number(case_id)] = folder
        return f"{CASE_FOLDER}/{self.of_case(case_id)}"

    def restore(self, text: str) -> str:
        def original(found: re.Match[str]) -> str:
            folder, number = found.groups()
            if number not in self._originals:
                return found[0]
            return (f"{self._folders.get(number, folder[:-1])}/" if folder else "") + self._originals[number]

        return _ALIAS.sub(original, text)

    def _number(self, name: str) -> str:
        # Digits, since letters could spell a word.
        number = f"{int.from_bytes(hashlib.sha256(name.encode()).digest()[:8]) % 10**12:012}"
        if (other := self._originals.setdefault(number, name)) != name:
            raise CellFailed(f"Blinding gives {name} and {other} the same alias. Use --no-blind.")
        return number
