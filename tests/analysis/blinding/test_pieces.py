import ast
import random

import pytest

from vulnbench_dagster.analysis.blinding.pieces import pieces, without_comments
from vulnbench_dagster.analysis.languages import parse, text_of, walk


def stripped(text, path):
    return "".join(part for _, part in without_comments(text, path))


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("A.java", 'a("http://x/*"); // HINT\n/** HINT\n */ int/*HINT*/b;', 'a("http://x/*");\n\n int b;'),
        ("A.java", 'c = \'"\'; // HINT "\nd = "\\\\"; // HINT', 'c = \'"\';\nd = "\\\\";'),
        ("A.java", 's = """\n  // kept "\n  """; // HINT', 's = """\n  // kept "\n  """;'),
        ("a.sol", "x;\n    // <yes> <report> HINT\n    y('//');", "x;\n\n    y('//');"),
        ("a.sol", "x; /* HINT, never closed\n", "x;\n"),
        ("a.py", '"""HINT\n"""\nx = "#é"  # HINT\n', '\n\nx = "#é"\n'),
        ("a.py", 'def f():\n    """HINT"""\n    return 1\n', "def f():\n\n    return 1\n"),
        ("a.js", "r = /[/*]/; u = `//${a /* HINT */}`; // HINT", "r = /[/*]/; u = `//${a  }`;"),
        ("a.ts", "return /* HINT\n */ x", "return\n x"),
        ("a.tsx", "<a href='//x'>//kept{/* HINT */}</a>", "<a href='//x'>//kept{ }</a>"),
        ("a.php", "<!-- HINT --><?php # HINT ?>a<?php b('#'); // HINT", " <?php  ?>a<?php b('#');"),
        ("a.php", '<?php echo "a<!-- HINT -->b";', '<?php echo "a b";'),
        ("a.go", 's := "//" // HINT\nt := `/*`\n', 's := "//"\nt := `/*`\n'),
        ("a.c", "#include <a.h>\nint a; // HINT\nint b;\n", "#include <a.h>\nint a;\nint b;\n"),
        ("a.rb", "a = '#' # HINT\n", "a = '#'\n"),
        ("a.rs", "/// HINT\nfn a() {}\n", "\nfn a() {}\n"),
        ("a.html", "<p>{{ a }}</p><!-- HINT\n-->{# HINT #}\n", "<p>{{ a }}</p>\n\n"),
    ],
)
def test_comments_go_and_all_else_stays(path, text, expected):
    assert stripped(text, path) == expected


@pytest.mark.parametrize(
    "text",
    [
        'def f():\n    """HINT\n    HINT"""\nx = 1\n',
        'class A:\n    # HINT\n    "HINT"\n    "HINT" "HINT"\nx = 1\n',
        'def f(): """HINT\n"""; return 1\nx = 1\n',
        'if a: "HINT"\nelse: b; "HINT"\nx = 1\n',
    ],
)
def test_python_still_parses_where_a_docstring_was_all_there_was(text):
    shown = stripped(text, "a.py")
    assert "HINT" not in shown
    assert ast.parse(shown).body[-1].lineno == ast.parse(text).body[-1].lineno


def test_a_string_that_runs_code_is_no_docstring():
    assert stripped('f"{run(a)}"\n', "a.py") == 'f"{run(a)}"\n'


def test_the_java_lexer_finds_the_comments_that_the_grammar_finds():
    rng = random.Random(1)
    values = ['"a//b"', '"/*"', "'\\''", "'\"'", '"\\"*/"', "a / b", '"\\\\"']
    gaps = [" ", " // it's \"x\n", " /* ' \n// */ ", "/**/", "\n"]
    for _ in range(200):
        body = "".join(f"f({rng.choice(gaps)}{rng.choice(values)});{rng.choice(gaps)}" for _ in range(6))
        text = f"class A {{ void m() {{ {body} }} }}"
        parsed = [text_of(node) for node in walk(parse(text, "java").root_node) if "comment" in node.type]
        assert [part for kind, part in pieces(text, "A.java") if kind == "comment"] == parsed


@pytest.mark.parametrize("suffix", ["java", "sol", "py", "js", "ts", "php", "go", "html", "rb"])
def test_any_text_keeps_its_lines(suffix):
    rng = random.Random(2)
    bits = [
        "//",
        "/*",
        "*/",
        "#",
        '"',
        "'",
        '"""',
        "`",
        "\\",
        "\n",
        "\n",
        " ",
        "é",
        "a",
        "<?php ",
        "<!--",
        "-->",
    ]
    for _ in range(150):
        text = "".join(rng.choices(bits, k=25))
        assert "".join(part for _, part in pieces(text, f"a.{suffix}")) == text
        assert stripped(text, f"a.{suffix}").count("\n") == text.count("\n")
