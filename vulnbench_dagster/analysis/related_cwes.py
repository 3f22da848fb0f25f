"""Which CWEs say nearly the same thing: the rule behind the `related` policy."""

from collections import defaultdict
from functools import cache

from vulnbench_dagster.analysis.cwe_catalog import catalog

# Pairs that tools use for one and the same bug, where the catalog's parent links do not join them.
NEIGHBOURS = (
    (22, 73),  # path traversal; external control of a file name
    (78, 88),  # OS command injection; argument injection
    (256, 312),  # password stored in plain text; sensitive data stored in plain text
    (326, 327),  # weak encryption; broken algorithm
    (330, 338),  # weak random values; weak generator
    (611, 776),  # external entities; entity expansion
    (639, 862),  # access by a user-controlled key; missing authorization
)
# CWE-20 has 22 descendants and CWE-74 has 39.
_BROAD_FROM = 20


@cache
def related(cwe: int) -> frozenset[int]:
    """The CWEs that a finding may name where a label expects `cwe`, that one included."""
    weakness = catalog().get(cwe)
    if weakness is None or weakness.abstraction == "Pillar":
        return frozenset([cwe])
    family = {other for other in (*weakness.parents, *_children()[cwe]) if not is_broad(other)}
    return frozenset({cwe} | family | {other for pair in NEIGHBOURS if cwe in pair for other in pair})


def is_broad(cwe: int) -> bool:
    """True for a CWE that covers so many bugs that naming it says little."""
    abstraction = catalog()[cwe].abstraction
    return abstraction == "Pillar" or (abstraction == "Class" and len(_descendants(cwe)) >= _BROAD_FROM)


@cache
def _descendants(cwe: int) -> frozenset[int]:
    return frozenset(_children()[cwe]).union(*map(_descendants, _children()[cwe]))


@cache
def _children() -> dict[int, list[int]]:
    children = defaultdict(list)
    for weakness in catalog().values():
        for parent in weakness.parents:
            children[parent].append(weakness.id)
    return children
