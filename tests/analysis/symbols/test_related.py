import re

import pytest

from tests.analysis.symbols.test_index import index_of
from vulnbench_dagster.analysis.symbols.references import References
from vulnbench_dagster.analysis.symbols.related import related_to
from vulnbench_dagster.core.source import SourceFile

# The first file is under review. All that says NEEDED must be shown, and nothing that says UNRELATED.
PROJECTS = {
    "java: a class, an interface's implementation and a property": {
        "web/Page.java": "package web;\nimport lib.Store;\nclass Page { void f(Store s, User u) {\n"
        's.find(lib.Text.trim(q)); Other.escape(q); load("app.properties").get("hash"); } }',
        "lib/Store.java": "package lib;\ninterface Store {\n String find(String q);\n}",
        "lib/Sql.java": "package lib;\nclass Sql implements Store {\n String find(String q) { NEEDED_1(); }\n"
        " void drop() { UNRELATED(); }\n}",
        "lib/Text.java": "package lib;\nclass Text {\n static int LIMIT = NEEDED_2;\n"
        " static String trim(String q) { return cut(q, LIMIT); }\n static void escape() { UNRELATED(); }\n}",
        "far/User.java": "package far;\nclass User { UNRELATED a; }",
        "res/app.properties": "# UNRELATED\nhash=NEEDED_3\ncipher=UNRELATED\n",
    },
    "java: a key that a framework looks up": {
        "A.java": 'class A { @Value("${db.url}") String url; }',
        "application.yml": "db:\n  url: NEEDED_1\n  user: UNRELATED\nweb:\n  url: UNRELATED\n",
    },
    "python: aliases, relative imports, a package that passes a name on, and a template": {
        "app/views.py": "from . import db\nfrom lib import clean as c, unused\nimport os\n"
        "def page(q):\n    return render('page.html', db.find(c(q)), os.run)\n",
        "app/db.py": "def find(q):\n    return _run(q)\n"
        "def _run(q):\n    NEEDED_1\ndef drop():\n    UNRELATED\n",
        "lib/__init__.py": "from .text import clean, unused\n",
        "lib/text.py": "def clean(q):\n    NEEDED_2\ndef unused():\n    UNRELATED\n",
        "other/db.py": "def find(q):\n    UNRELATED\n",
        "app/templates/page.html": "{{ NEEDED_3|safe }}",
    },
    "javascript: require, named and default imports": {
        "routes/a.ts": "import { hash as h } from '../lib/keys'\nimport guard from '../lib/guard.js'\n"
        "const db = require('../db')\nguard(h(db.find(q)))",
        "lib/keys.ts": "export const hash = (s) => NEEDED_1\nexport const sign = UNRELATED",
        "lib/guard.js": "export default function (s) { NEEDED_2 }",
        "db/index.js": "exports.find = (q) => NEEDED_3\nexports.drop = () => UNRELATED",
    },
    "php: an included variable and a global function": {
        "page.php": "<?php require_once ROOT . 'conf/db.php';\ncheck($_GET['a'], $level);",
        "conf/db.php": "<?php\n$level = NEEDED_1;\n$other = UNRELATED;",
        "lib/guards.php": "<?php\nfunction check($a) { NEEDED_2; }\nfunction other() { UNRELATED; }",
    },
    "solidity: an inherited modifier": {
        "src/Bank.sol": 'import "./Owned.sol";\n'
        "contract Bank is Owned { function pay() public onlyOwner {} }",
        "src/Owned.sol": "contract Owned {\n modifier onlyOwner() { NEEDED_1; _; }\n"
        " function f() { UNRELATED; }\n}",
    },
}
CHAIN = {
    "a.py": "from b import near, long\nlong(near())\n",
    "b.py": "def near():\n    return far()\ndef far():\n    return near()\ndef long():\n" + "    pass\n" * 50,
}


def related(files, cap=6000, depth=3, file=None):
    file = file or SourceFile(*next(iter(files.items())))
    return related_to(file, References(index_of(files)), cap=cap, depth=depth)


@pytest.mark.parametrize("name", PROJECTS)
def test_what_a_file_refers_to_is_shown_and_nothing_else(name):
    files = PROJECTS[name]
    shown = "\n".join(line for lines in related(files).lines.values() for line in lines.values())
    assert sorted(re.findall(r"NEEDED_\d|UNRELATED", shown)) == sorted(re.findall(r"NEEDED_\d", str(files)))


@pytest.mark.parametrize(
    ("cap", "depth", "lines", "left_out"),
    [
        (6000, 3, range(1, 56), 0),
        (6000, 1, [1, 2, *range(5, 56)], 0),
        (200, 3, [1, 2, 3, 4], 1),
        (70, 3, [1, 2], 2),
    ],
)
def test_the_nearest_comes_first_and_no_definition_is_cut(cap, depth, lines, left_out):
    found = related(CHAIN, cap, depth)
    assert (sorted(found.lines["b.py"]), found.left_out) == (list(lines), left_out)


def test_a_part_of_a_long_file_is_given_what_the_other_parts_define():
    part = SourceFile("b.py", "def far():\n    return near()\n", first_line=3)
    assert related(CHAIN, file=part).lines == {"b.py": {1: "def near():", 2: "    return far()"}}
