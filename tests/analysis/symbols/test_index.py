import pytest

from vulnbench_dagster.analysis.symbols.index import SymbolIndex, Use
from vulnbench_dagster.core.source import SourceFile


def index_of(files):
    return SymbolIndex(files, lambda path: SourceFile(path, files[path]))


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.py", "# clean\n@cache\ndef clean(x):\n    clean = 1\n", (2, 4)),
        ("a.py", "class A:\n    clean: int = 1\n", (2, 2)),
        ("A.java", "class A {\n static { int clean; }\n String clean(String s) {\n return s; } }", (3, 4)),
        ("a.js", "\nexports.clean = function (s) {\n  const clean = s\n}", (2, 4)),
        ("a.ts", "export const clean = (s: string) =>\n  s", (1, 2)),
        ("a.php", "<?php\nclass A {\n function clean($s) { $clean = 1; } }", (3, 3)),
        ("a.sol", "contract A {\n modifier clean() { _; } }", (2, 2)),
    ],
)
def test_a_definition_is_found_in_each_language_and_a_local_variable_is_none(path, text, lines):
    found = index_of({path: text, "notes.txt": "def clean(): pass"}).definitions("clean")
    assert [(each.path, each.first_line, each.last_line) for each in found] == [(path, *lines)]


def test_a_use_is_in_code():
    files = {
        "a.py": "def clean(x): pass\n",
        "b.py": "from a import clean\n# clean\nprint('clean')\nclean(clean(1))\n",
        "C.java": "class C {\n void f() { a.clean(); } }",
    }
    assert index_of(files).uses("clean") == [Use("C.java", 2), Use("b.py", 4)]
