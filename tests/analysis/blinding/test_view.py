import re
import subprocess
import sys

import pytest

from vulnbench_dagster.analysis.blinding.leftovers import leftovers
from vulnbench_dagster.analysis.blinding.view import Blinding
from vulnbench_dagster.core.findings import Finding, UnitError
from vulnbench_dagster.core.source import View

CATEGORIES = ("sqli", "hash", "xss")
CASES = [f"BenchmarkTest{number:05}" for number in range(1, 31)]


def servlet(case, category):
    return f"""/** A case of {category}. */
@WebServlet(value = "/{category}-00/{case}")
public class {case} {{
    String name = request.getParameter("{case}"); // the source
    int cut = "BenchmarkTest".length();
    void log() {{ print("Problem executing hash - TestCase"); header("X-XSS-Protection"); }}
}}
"""


SUITE = {f"code/{case}.java": servlet(case, CATEGORIES[index // 10]) for index, case in enumerate(CASES)}


def blind(root, files, case_ids=(), categories=(), only=None):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return Blinding(root, list(files), case_ids, categories).view(only or files)


def shown(view, path):
    return view.read(view.conceal_unit(path)).text


def everything(view):
    return "\n".join(f"{path}\n{view.read(path).text}" for path in view.files)


@pytest.fixture
def suite(tmp_path):
    return blind(tmp_path, SUITE, CASES, CATEGORIES)


def test_a_case_shows_no_id_category_or_comment(suite):
    assert not re.search(r"BenchmarkTest|sqli|hash|xss|source|case of", everything(suite))
    text = shown(suite, "code/BenchmarkTest00001.java")
    alias = suite.conceal_unit("code/BenchmarkTest00001.java").removeprefix("code/").removesuffix(".java")
    assert text.split("\n")[1:5] == [
        f'@WebServlet(value = "/cases/{alias}")',
        f"public class {alias} {{",
        f'    String name = request.getParameter("{alias}");',
        '    int cut = "RequestAction".length();',
    ]
    assert "X-XSS-Protection" in text


def test_the_order_follows_neither_ids_nor_categories(suite):
    order = [list(SUITE).index(suite.reveal_unit(path)) for path in suite.files]
    assert sorted(order) == list(range(30))
    assert sum(a // 10 != b // 10 for a, b in zip(order, order[1:], strict=False)) > 12  # noqa: RUF007


def test_a_sample_an_edit_or_fewer_labels_change_no_other_file(suite, tmp_path):
    first, second, *_ = SUITE
    before = suite.conceal_unit(first), shown(suite, first)
    edited = SUITE | {second: "class Vulnerable {}", "code/BenchmarkTest00031.java": ""}
    for view in (
        blind(tmp_path, edited, CASES, CATEGORIES),
        blind(tmp_path, SUITE, CASES[1:2], ["xss"], [first]),
    ):
        assert (view.conceal_unit(first), shown(view, first)) == before


def test_an_alert_is_concealed_and_comes_back(suite):
    alert = Finding(
        url="https://localhost/benchmark/xss-00/BenchmarkTest00021?BenchmarkTest00021=%3Cb%3E",
        unit="POST https://localhost/benchmark/xss-00/BenchmarkTest00021",
        parameter="BenchmarkTest00021",
        case_id="BenchmarkTest00021",
        title="Cross Site Scripting",
        message="XSS at /benchmark/xss-00/BenchmarkTest00021",
        cwes=(79,),
    )
    hidden = suite.conceal(alert)
    assert not re.search("BenchmarkTest|xss-00", repr(hidden))
    assert hidden.title == alert.title
    assert hidden.message.startswith("XSS at /benchmark/cases/")
    assert suite.reveal(hidden) == alert


def test_a_quoted_snippet_loses_its_comment(suite):
    line = 'String name = request.getParameter("BenchmarkTest00001"); // the source'
    hidden = suite.conceal(Finding(file="code/BenchmarkTest00001.java", evidence=line))
    assert hidden.evidence.strip() in suite.read(hidden.file).text


def test_the_cap_counts_what_is_shown_and_real_names_open_nothing(suite):
    assert suite.read(suite.files[0], 20).cut_at == 20
    assert suite.read(suite.files[0], len(suite.read(suite.files[0]).text)).cut_at is None
    with pytest.raises(UnitError):
        suite.read("code/BenchmarkTest00001.java")


def test_contracts_leave_their_category_and_findings_return_to_them(tmp_path):
    code = "contract Reentrancy_simple {\n // <yes> <report> REENTRANCY\n function Reentrancy_simple() {} }"
    files = {
        "dataset/reentrancy/reentrancy_simple.sol": code,
        "dataset/reentrancy/0xab.sol": "contract A {}",
        "dataset/unchecked_low_level_calls/0xab.sol": "contract B { function overflowadd() { suicide(a); } }",
    }
    view = blind(tmp_path, files)
    assert len(set(view.files)) == 3
    assert all(re.fullmatch(r"dataset/cases/Name\d+\.sol", path) for path in view.files)
    assert not re.search("(?i)reentran|unchecked|overflow|report", everything(view))
    assert "suicide(a)" in everything(view)
    path = view.conceal_unit("dataset/reentrancy/reentrancy_simple.sol")
    contract, constructor = re.findall(r"Name\d+", view.read(path).text)
    assert contract == constructor
    found = view.reveal(
        Finding(file=path, line=3, contract=contract.lower(), message=f"{contract} pays first")
    )
    assert found == Finding(
        file="dataset/reentrancy/reentrancy_simple.sol",
        line=3,
        contract="Reentrancy_simple",
        message="Reentrancy_simple pays first",
    )


def test_solidity_imports_follow_the_files_and_libraries_keep_their_names(tmp_path):
    vault = """import {Fee} from "./Fee.sol";
import "../common/ERC20.sol";
import "@openzeppelin/token/ERC20.sol";
contract NaiveVault is ReentrancyGuard { function f() nonReentrant { unchecked {} } }"""
    files = {
        "src/case003_desync/NaiveVault.sol": vault,
        "src/case003_desync/Fee.sol": "",
        "src/common/ERC20.sol": "",
    }
    view = blind(tmp_path / "real", files, ["case003"])
    view.copy_to(tmp_path / "copy")
    path = tmp_path / "copy" / view.conceal_unit("src/case003_desync/NaiveVault.sol")
    *own, library = re.findall(r'"(.*)"', path.read_text())
    assert [(path.parent / name).is_file() for name in own] == [True, True]
    assert library == "@openzeppelin/token/ERC20.sol"
    assert "is ReentrancyGuard { function f() nonReentrant { unchecked {} } }" in path.read_text()
    assert not re.search("case003|desync|Naive", everything(view))


def test_modules_and_levels_are_hidden_but_not_the_words_that_they_share(tmp_path):
    index = """<?php $title = 'Vulnerability: Command Injection';
if ($level == 'low') { require "vulnerabilities/exec/source/low.php"; } else { require 'impossible.php'; }
exec('/usr/bin/exec'); header('Content-Type: text/javascript');"""
    files = {
        "vulnerabilities/exec/index.php": index,
        "vulnerabilities/exec/source/low.php": "",
        "vulnerabilities/exec/source/impossible.php": "",
        "vulnerabilities/javascript/index.php": "",
    }
    view = blind(tmp_path, files)
    text = shown(view, "vulnerabilities/exec/index.php")
    assert f'require "{view.conceal_unit("vulnerabilities/exec/source/low.php")}"' in text
    assert "exec('/usr/bin/exec'); header('Content-Type: text/javascript');" in text
    assert not re.search("(?i)vulner|command|low|impossible", everything(view))
    assert "exec" not in view.conceal(Finding(url="http://localhost/vulnerabilities/exec/")).url


def test_java_names_change_in_every_file_and_a_frameworks_stay(tmp_path):
    files = {
        "a/lessons/csrf/CSRFLogin.java": "package a.lessons.csrf;\nclass CSRFLogin { void injectableQ() {} }",
        "a/Setup.java": "import a.lessons.csrf.CSRFLogin;\nclass Setup { { http.csrf(); l.injectableQ(); } }",
    }
    view = blind(tmp_path, files)
    path = view.conceal_unit("a/lessons/csrf/CSRFLogin.java")
    method = re.search(r"void (Name\d+)", view.read(path).text)[1]
    dotted = path.removesuffix(".java").replace("/", ".")
    assert (
        shown(view, "a/Setup.java") == f"import {dotted};\nclass Setup {{ {{ http.csrf(); l.{method}(); }} }}"
    )


def test_challenge_names_are_hidden_and_packages_are_not(tmp_path):
    kept = "import { filterXSS } from 'xss'\ns.bypassSecurityTrustHtml(a)\n"
    view = blind(tmp_path, {"routes/a.ts": kept + "solve(challenges.unionSqlInjectionChallenge)"})
    assert re.fullmatch(re.escape(kept) + r"solve\(challenges\.Name\d+\)", shown(view, "routes/a.ts"))


def test_blinded_python_runs_and_prints_the_same(tmp_path):
    files = {
        "main.py": (
            "import sqli.case_01\nfrom sqli import xss\nfrom sqli.case_01 import vulnerable_sum\n"
            "print(vulnerable_sum(2), xss.insecure_name(), sqli.case_01.vulnerable_sum(unsafe_term=3))\n"
        ),
        "sqli/case_01.py": 'def vulnerable_sum(unsafe_term):\n    """Adds."""\n    return unsafe_term + 1\n',
        "sqli/xss.py": "def insecure_name():\n    return 'a'\n",
    }
    view = blind(tmp_path / "real", files, ["case_01"], ["xss"])
    view.copy_to(tmp_path / "copy")
    assert not re.search("sqli|xss|vulnerable|insecure|case_01", everything(view))
    assert subprocess.check_output([sys.executable, "-S", tmp_path / "copy/main.py"], text=True) == "3 a 4\n"


def test_the_check_finds_each_kind_of_hint_and_none_after_blinding(suite, tmp_path):
    found = leftovers(View(tmp_path, tuple(SUITE)), CASES, CATEGORIES)
    assert {(hint.kind, hint.text) for hint in found if hint.file == "code/BenchmarkTest00001.java"} == {
        ("case id", "BenchmarkTest00001"),
        ("category", "sqli-00"),
        ("name of a bug", "sqli"),
        ("comment", "/** A case of sqli. */"),
        ("comment", "// the source"),
    }
    assert leftovers(suite, CASES, CATEGORIES) == []


def test_the_check_names_a_hint_that_blinding_had_to_leave(tmp_path):
    view = blind(tmp_path, {"sqli.js": "library.simpleXXE()"})
    assert [(hint.file, hint.text) for hint in leftovers(view, (), ())] == [("sqli.js", "simpleXXE")]


def test_a_lessons_links_and_hint_keys_are_hidden(tmp_path):
    page = """<?php $page[ 'page_id' ] = 'upload';
echo dvwaExternalLinkUrlGet( 'https://a.test/Padding_(oracle)', "Padding oracle" ) . 'kept';"""
    task = '@AssignmentHints({\n"access-control.hint1"})\nclass Task { String a = "kept"; }'
    view = blind(tmp_path, {"page.php": page, "Task.java": task})
    assert not re.search("upload|Padding|access", everything(view))
    assert everything(view).count("kept") == 2


def test_a_property_named_for_a_bug_is_hidden_and_a_librarys_option_is_not(tmp_path):
    files = {"a.js": "app.abused_ssrf_bug = 1; get({ insecureParser: 1 })", "b.js": "f(app.abused_ssrf_bug)"}
    view = blind(tmp_path, files)
    assert "ssrf" not in everything(view)
    assert "insecureParser" in everything(view)


def test_a_tools_words_cite_the_names_that_are_shown(tmp_path):
    path = "dataset/reentrancy/simple.sol"
    view = blind(tmp_path, {path: "contract Reentrancy { function pay() {} }"})
    alert = Finding(file=path, message=f"Reentrancy in Reentrancy.pay() ({path}#1)")
    hidden = view.conceal(alert)
    contract = view.read(hidden.file).text.split()[1]
    assert hidden.message == f"Reentrancy in {contract}.pay() ({hidden.file}#1)"
    assert view.reveal(hidden) == alert
