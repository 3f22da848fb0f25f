import random
import re

import pytest

from tests.analysis.programs import PROGRAMS
from vulnbench_dagster.analysis.flow.control import build_scopes
from vulnbench_dagster.analysis.flow.definitions import reaching_definitions
from vulnbench_dagster.analysis.flow.sketch import render_flow
from vulnbench_dagster.analysis.languages import parse
from vulnbench_dagster.analysis.syntax_tree import render_tree


class Flow:
    """A program's graph, asked by source line."""

    def __init__(self, text, grammar):
        self.sources = reaching_definitions(build_scopes(parse(text, grammar).root_node, grammar))

    def step(self, line):
        return [step for step in self.sources if step.line == line][-1]

    def edges(self, line):
        return {(when, to.line if to else "exit") for when, to in self.step(line).edges}

    def origins(self, line, name):
        return {step.line for step in self.sources[self.step(line)].get(name, ())}


def test_the_sketch_of_a_small_function():
    assert render_flow(PROGRAMS["python"], "python").split("\n") == [
        "file, lines 1-8",
        "function, lines 1-7",
        "   1| s1 [entry] def f(request, n):",
        "        defines n, request",
        '   2| s2 value = request.get("id")',
        "        uses request from s1; defines value",
        "   3| s3 [branch] if n > 3:",
        "        uses n from s1; true -> s4; false -> s5",
        '   4| s4 value = "fixed"',
        "        defines value",
        "   5| s5 [loop] while n > 0:",
        "        uses n from s1 s6; true -> s6; false -> s7",
        "   6| s6 n -= 1",
        "        uses n from s1 s6; defines n; -> s5",
        '   7| s7 run(f"ls {value}")',
        "        uses value from s2 s4",
    ]


@pytest.mark.parametrize("grammar", PROGRAMS)
def test_branches_loops_and_definitions_in_each_language(grammar):
    flow, sigil = Flow(PROGRAMS[grammar], grammar), "$" * (grammar == "php")
    assert flow.edges(3) == {("true", 4), ("false", 5)}
    assert flow.edges(5) == {("true", 6), ("false", 7)}
    assert flow.edges(6) == {("", 5)}
    assert flow.edges(7) == {("", "exit")}
    assert flow.origins(2, f"{sigil}request") == {1}
    assert flow.origins(5, f"{sigil}n") == {1, 6}
    assert flow.origins(7, f"{sigil}value") == {2, 4}


@pytest.mark.parametrize(
    ("grammar", "text", "origins"),
    [
        ("python", "v = read()\nv = 1\nuse(v)", {2}),
        ("python", "v = read()\nif a:\n v = 1\nelif b:\n v = 2\nelse:\n v = 3\nuse(v)", {3, 5, 7}),
        ("python", "v = 1\nif a:\n v = read()\n raise E\nuse(v)", {1}),
        ("python", "v = {}\nv['k'] = read()\nuse(v)", {1, 2}),
        ("python", "v = []\nv.append(read())\nv()\nuse(v)", {1, 2}),
        ("python", "v = 1\nf(v=2)\no.v = 3\nuse(v)", {1}),
        ("python", "v = 1\nwith open(p) as v:\n use(v)", {2}),
        ("python", "v = 1\nfor a in b:\n v = 2\n break\nelse:\n v = 3\nuse(v)", {3, 6}),
        ("python", "v = 1\nmatch a:\n case 1:\n  v = 2\n case _:\n  v = 3\nuse(v)", {4, 6}),
        ("python", "v = 1\ntry:\n v = 2\n v = 3\nexcept E:\n use(v)", {1, 3, 4}),
        ("python", "v = 1\ndef f():\n use(v)", {1}),
        ("python", "v = 1\ndef f(v):\n use(v)", {2}),
        ("python", "v = 1\ndef f():\n v = 2\nuse(v)", {1}),
        ("javascript", "let v = 1;\nswitch (a) {\ncase 1: v = 2;\ncase 2: v = 3; break; }\nuse(v)", {1, 4}),
        ("javascript", "let v = 1;\ndo {\nv = 2;\n} while (a);\nuse(v)", {3}),
        ("php", "<?php $v = 1;\nforeach ($a as $k => $v)\nuse_($v);", {2}),
        ("java", "class A { int v;\nvoid f() {\nv += 1;\nuse(v); } }", {3}),
        ("solidity", "contract A { uint[] v;\nfunction f() public {\nv[0] = 1;\nuse(v); } }", {1, 3}),
    ],
)
def test_which_definitions_reach_the_last_line(grammar, text, origins):
    assert Flow(text, grammar).origins(text.count("\n") + 1, "$v" if grammar == "php" else "v") == origins


@pytest.mark.parametrize(
    ("grammar", "text", "line", "edges"),
    [
        ("javascript", "for (i = 0;\ni < 3;\ni++) {\ncontinue; }", 4, {("", 3)}),
        ("javascript", "out: while (a)\nwhile (b)\nbreak out;\nend()", 3, {("", 4)}),
        ("javascript", "out: while (a)\nwhile (b)\ncontinue out;", 3, {("", 1)}),
        ("php", "<?php while ($a)\nwhile ($b)\nbreak 2;\nend();", 3, {("", 4)}),
        ("php", "<?php if ($a)\ndie('no');\nend();", 2, {("", "exit")}),
        (
            "python",
            "def f():\n try:\n  return 1\n finally:\n  c()\n end()",
            3,
            {("", 4), ("on error", 4)},
        ),
        ("python", "while a:\n match b:\n  case 1:\n   break\n more()\nend()", 4, {("", 6)}),
        (
            "solidity",
            "contract A { function f() public {\nrequire(a);\nend(); } }",
            2,
            {("true", 3), ("false", "exit")},
        ),
    ],
)
def test_where_control_goes(grammar, text, line, edges):
    assert Flow(text, grammar).edges(line) == edges


@pytest.mark.parametrize("grammar", PROGRAMS)
def test_damaged_programs_are_still_rendered_with_lines_that_exist(grammar):
    chance = random.Random(grammar)
    tokens = re.findall(r"\w+|\s+|.", PROGRAMS[grammar])
    extras = ["try", "catch", "finally", "switch", "case", "do", "for", "else", "break", "é", "{", ":", "\n"]
    for _ in range(150):
        text = "".join(
            token if chance.random() < 0.9 else chance.choice(["", chance.choice(tokens), *extras])
            for token in tokens
        )
        for rendering in (render_flow(text, grammar), render_tree(text, grammar)):
            lines = map(int, re.findall(r"^ *(\d+)\|", rendering, re.MULTILINE))
            assert all(1 <= line <= text.count("\n") + 1 for line in lines)
