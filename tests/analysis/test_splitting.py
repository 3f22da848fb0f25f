from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from vulnbench_dagster.analysis.splitting import parts_of
from vulnbench_dagster.core.source import SourceFile


def test_parts_overlap_and_start_at_a_definition():
    method = "    def run(self):\n        if a:\n            b()\n        return c\n"
    parts = parts_of(SourceFile("a.py", "class A:\n" + method * 100), 1500)
    assert len(parts) > 4
    for before, after in pairwise(parts):
        assert (after.lines[0], before.lines[-1]) == ("    def run(self):", "        return c")
        assert after.first_line <= before.numbered[-1][0]


def test_a_minified_line_is_shown_whole():
    calls = [f"f{number}();" for number in range(2000)]
    parts = parts_of(SourceFile("a.js", "// lib\n" + "".join(calls)), 2000)
    assert all(any(call in part.text for part in parts) for call in calls)
    assert {part.first_line for part in parts[1:]} == {2}


@given(
    st.lists(st.text("ab {}é", max_size=15), min_size=1), st.integers(31, 90), st.sampled_from(["js", "go"])
)
def test_every_line_is_in_a_part_under_its_own_number(lines, cap, suffix):
    file = SourceFile(f"a.{suffix}", "\n".join(lines))
    parts = parts_of(file, cap)
    assert {row for part in parts for row in part.numbered} == set(file.numbered)
    assert all(len(part.text.encode()) <= cap for part in parts)
