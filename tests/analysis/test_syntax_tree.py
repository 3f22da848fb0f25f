import re

import pytest

from tests.analysis.programs import PROGRAMS
from vulnbench_dagster.analysis.languages import grammar_of
from vulnbench_dagster.analysis.syntax_tree import render_tree


def rows(text, grammar):
    return {int(row[:4]): row[5:].strip() for row in render_tree(text, grammar).split("\n")}


@pytest.mark.parametrize(
    ("path", "grammar"),
    [("a/B.java", "java"), ("a.TSX", "tsx"), ("a.ts", "typescript"), ("a.jsx", "javascript"), ("a.go", None)],
)
def test_a_file_is_matched_to_its_grammar(path, grammar):
    assert grammar_of(path) == grammar


def test_a_tree_shows_kinds_fields_and_nesting():
    assert render_tree("if a:\n\n    run(a + 'b c', 1)\n", "python").split("\n") == [
        "   1| (module (if_statement if condition:a",
        "   3|   consequence:(call function:run arguments:(argument_list "
        "(binary_operator left:a operator:+ right:'b c') 1))))",
    ]


@pytest.mark.parametrize("grammar", PROGRAMS)
def test_every_word_is_on_the_row_of_its_source_line(grammar):
    tree = rows(PROGRAMS[grammar], grammar)
    for number, line in enumerate(PROGRAMS[grammar].replace("a remark", "").split("\n"), 1):
        for word in re.findall(r"\w+", line):
            assert word in tree[number]
    assert tree[3].startswith("(if_statement")
    assert "remark" not in tree[1]


def test_punctuation_with_a_meaning_is_kept():
    assert "operator:." in render_tree("<?php echo $a . $b;", "php")
    assert render_tree("a[1:]", "python") != render_tree("a[:1]", "python")


def test_a_string_of_several_lines_cannot_forge_a_row():
    assert list(rows('a = """x\n  99| (call)\n"""\nb = 1', "python")) == [1, 4]


def test_broken_code_keeps_its_words():
    tree = render_tree("class { void ( secret = ", "java")
    assert "ERROR" in tree
    assert "secret" in tree


def test_deep_nesting_needs_no_recursion():
    assert render_tree("x = " + " + ".join(["a"] * 3000), "python").count("binary_operator") == 2999
