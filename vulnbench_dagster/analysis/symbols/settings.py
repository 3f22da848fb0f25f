"""The entries of a configuration file, by their keys."""

import re
from collections import defaultdict

from vulnbench_dagster.core.source import SourceFile

KEYED = (".properties", ".ini", ".cfg", ".conf", ".toml", ".yml", ".yaml", ".json")

_SECTION = re.compile(r"\[+([^\]]+)\]+\s*")
_ENTRY = re.compile(r"""(\s*)(?:- )?["']?([\w.-]+)["']?\s*[=:]""")


def entries_of(file: SourceFile) -> dict[str, set[int]]:
    """The lines of each entry, and of the headings above it, by its key and by its dotted path."""
    entries: dict[str, set[int]] = defaultdict(set)
    above: list[tuple[int, str, int]] = []
    """The indentation, the key and the line of each entry that is still open."""
    for number, line in file.numbered:
        if section := _SECTION.fullmatch(line):
            above = [(-1, section[1], number)]
            continue
        if entry := _ENTRY.match(line):
            above = [*(each for each in above if each[0] < len(entry[1])), (len(entry[1]), entry[2], number)]
        elif not line[:1].isspace() or line.lstrip()[:1] in ("", "#", "}", "]"):
            continue
        for depth, (indent, key, _) in enumerate(above, 1):
            if indent >= 0:
                for name in (key, ".".join(each[1] for each in above[:depth])):
                    entries[name] |= {number, *(each[2] for each in above)}
    return entries
