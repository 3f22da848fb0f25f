import pytest

from vulnbench_dagster.analysis.cwe_catalog import catalog
from vulnbench_dagster.analysis.related_cwes import related


@pytest.mark.parametrize(
    ("expected", "reported"),
    [(89, 89), (89, 564), (89, 943), (79, 80), (22, 23), (328, 327), (330, 338), (22, 73), (88, 78)],
)
def test_children_parents_and_neighbours_are_related(expected, reported):
    assert reported in related(expected)


@pytest.mark.parametrize(("expected", "reported"), [(89, 90), (89, 74), (79, 74), (22, 668), (501, 664)])
def test_siblings_grandparents_and_broad_parents_are_not(expected, reported):
    assert reported not in related(expected)


def test_a_pillar_or_a_broad_class_stands_for_no_other_cwe():
    broad = {20, 74, 200} | {cwe for cwe, entry in catalog().items() if entry.abstraction == "Pillar"}
    assert not [cwe for cwe in catalog() if related(cwe) & broad - {cwe}]


def test_a_number_outside_the_catalog_is_only_itself():
    assert related(16) == {16}
