"""A tool's run is kept, and made again only when something that it depends on has changed."""

import sys
from dataclasses import replace

import pytest

import vulnbench_dagster as vb
from tests.support.suites import run_cell
from tests.support.tools import PRELUDE
from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.store.loading import load_outcome

# Each run reports another number.
COUNTED = "import time; report(min(os.listdir()), message=str(time.time_ns()), errors=ERRORS)"
WHOLE = COUNTED.replace("ERRORS", "[]")
INCOMPLETE = COUNTED.replace("ERRORS", "[{'path': max(os.listdir()), 'type': 'Timeout'}]")


def stamp(shop, suite, **settings):
    evaluation = run_cell(shop.workspace, suite.target, "mine", **settings).evaluation
    return evaluation.status, load_outcome(shop.workspace, evaluation.evaluation_id).findings[0].message


def test_a_paid_tool_whose_cell_is_incomplete_runs_once(shop, suite):
    shop.tool(INCOMPLETE, pass_env=["A_KEY"])
    first = stamp(shop, suite)
    assert first[0] == "incomplete"
    assert stamp(shop, suite) == first
    assert stamp(shop, suite, fresh_since=now()) != first


def test_each_fresh_run_of_an_incomplete_tool_runs_it(shop, suite):
    shop.tool(INCOMPLETE)
    workspace = vb.Workspace(shop.workspace.root)
    for _ in range(2):
        workspace.run(["mine"], source=suite.source, ground_truth=suite.labels, fresh=True)
    assert len(list(shop.workspace.state.glob("raw/tools/*/*.txt"))) == 2


def test_a_change_to_our_code_only_reads_the_output_again(shop, suite, monkeypatch):
    shop.tool(WHOLE, pass_env=["A_KEY"])
    first = stamp(shop, suite)
    monkeypatch.setattr("vulnbench_dagster.engine.versions.code_hash", lambda *_: "another release")
    assert stamp(shop, suite) == first
    assert len(list(shop.workspace.state.glob("raw/tools/*/*.txt"))) == 1


def test_an_output_that_we_cannot_read_is_kept_for_a_later_importer(shop):
    for _ in range(2):
        with pytest.raises(CellFailed, match=r"no report of a known shape.*--fresh"):
            shop.detect("open(output, 'w').write('BUG a.py')")
    assert [path.read_text() for path in shop.workspace.state.glob("raw/tools/*/*.txt")] == ["BUG a.py"]


def test_another_copy_of_the_source_is_another_run(shop):
    first = shop.detect(WHOLE)
    assert shop.detect(WHOLE, title="Renamed", timeout=9) == first
    (shop.workspace.root / "src/lib/a.py").write_text("x = 2\n")
    assert shop.detect(WHOLE) != first


@pytest.mark.parametrize("folder", ["resources", "elsewhere"])
@pytest.mark.parametrize("changed", ["helper.py", "words/deep.txt", "prompt.txt"])
def test_a_changed_helper_file_runs_the_tool_again(shop, suite, folder, changed):
    home = shop.workspace.root / folder
    (home / "words").mkdir(parents=True)
    (home / "helper.py").write_text(
        "import pathlib\nhere = pathlib.Path(__file__).parent\n"
        "said = (here / 'prompt.txt').read_text() + (here / 'words/deep.txt').read_text()\n"
    )
    (home / "main.py").write_text(f"{PRELUDE}import helper\n{WHOLE}")
    for name in ("prompt.txt", "words/deep.txt", "unrelated.py"):
        (home / name).write_text("")
    script = "resources/main.py" if folder == "resources" else str(home / "main.py")
    shop.tool("", command=[sys.executable, "-S", script, "{source}", "{output}"])
    first = stamp(shop, suite)
    (home / "unrelated.py").write_text("x = 1")
    assert stamp(shop, suite) == first
    with (home / changed).open("a") as file:
        file.write("# changed\n")
    assert stamp(shop, suite) != first


def test_files_that_no_script_names_can_be_declared(shop):
    rules = shop.workspace.root / "rules/one.yml"
    rules.parent.mkdir()
    rules.write_text("a")
    first = shop.detect(WHOLE, files=["rules"])
    rules.write_text("b")
    assert shop.detect(WHOLE, files=["rules"]) != first


def test_a_tool_that_writes_to_a_file_that_it_names_is_not_changed_by_that(shop):
    tally = shop.workspace.root / "tally.txt"
    for _ in range(3):
        shop.detect("open(sys.argv[3], 'a').write('x'); report()", str(tally))
    assert tally.read_text() == "x"


def test_a_secret_changes_no_report_and_is_not_stored(shop, monkeypatch):
    """One secret is also the name of a file, and the text between `://` and `@` spans two findings."""
    monkeypatch.setenv("SOME_TOKEN", "lib/a.py")
    monkeypatch.setenv("DATABASE_URL", 'postgres://me:hunter"22@db/x')
    script = """
url = os.environ["DATABASE_URL"]
pairs = [("a.py", "http://x"), ("a.py", "@route"), ("lib/a.py", url), ("a.py", url[14:23])]
results = [{"check_id": "r", "path": path, "extra": {"message": text}} for path, text in pairs]
json.dump({"results": results}, open(output, "w"), separators=(",", ":"))
"""
    for _ in ("run", "read again"):
        findings = shop.detect(script, pass_env=["DATABASE_URL"]).findings
        assert [(each.file, each.message) for each in findings] == [
            ("a.py", "http://x"),
            ("a.py", "@route"),
            ("lib/a.py", "[DATABASE_URL]"),
            ("a.py", "[password of DATABASE_URL]"),
        ]
    assert not any("hunter" in path.read_text() for path in shop.workspace.state.glob("raw/tools/*/*"))


def test_the_kept_run_serves_after_its_key_is_replaced(shop, monkeypatch):
    monkeypatch.setenv("A_KEY", "the-first-key")
    first = shop.detect(WHOLE, pass_env=["A_KEY"])
    monkeypatch.setenv("A_KEY", "the-second-key")
    assert shop.detect(WHOLE, pass_env=["A_KEY"]) == first
    shop.bench = replace(shop.bench, fresh_since=now())
    assert shop.detect(WHOLE, pass_env=["A_KEY"]) != first
