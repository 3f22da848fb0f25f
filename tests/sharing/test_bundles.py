import hashlib
import io
import json
import time
import zipfile

import polars as pl
import pytest

import vulnbench_dagster as vb
from tests.support.commands import vulnbench
from tests.support.imports import realvuln_entry, realvuln_labels, saved, score_report, semgrep_report
from tests.support.provider import KEY
from tests.support.results import flagging
from tests.support.suites import run_cell
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.sharing.withholding import abridged
from vulnbench_dagster.store.log import entries

STANDINGS = "SELECT target, condition, model, score, tp, fp, cost_usd FROM leaderboard ORDER BY ALL"


@pytest.fixture
def ours(workspace):
    return vb.Workspace(workspace.root)


@pytest.fixture
def theirs(tmp_path):
    return vb.Workspace(tmp_path / "theirs")


def exported(workspace, path, **options):
    return workspace.export(format="bundle", output=path, **options).paths[0]


def members(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def all_text(bundle):
    tables = (content for name, content in members(bundle).items() if name.endswith(".parquet"))
    return repr([pl.read_parquet(io.BytesIO(content)).to_dicts() for content in tables])


def test_two_workspaces_swap_bundles_and_show_the_same_standings(ours, theirs, suite, modelled, tmp_path):
    flagging(ours.folders, suite, "shared", [1])
    flagging(theirs.folders, suite, "shared", [1, 3])
    flagging(theirs.folders, suite, "other", [1, 2])
    vulnbench("export", "--format", "bundle", "-o", tmp_path / "a")
    theirs.export(output=tmp_path / "b.bundle")
    assert "shared: the bundle's result is newer" in vulnbench("import", tmp_path / "b.bundle").err
    assert len(theirs.import_bundle(tmp_path / "a").added) == 2
    rows = ours.sql(STANDINGS).rows()
    assert rows == theirs.sql(STANDINGS).rows()
    assert [(row[1], row[4]) for row in rows] == [("B3", 4), ("other", 1), ("shared", 2)]
    assert ours.compare("B3", "other").records == theirs.compare("B3", "other").records
    assert theirs.sql("SELECT count(*) FROM labels").item() == 8

    before = entries(theirs.folders)
    again = theirs.import_bundle(exported(ours, tmp_path / "c"))
    assert (again.added, again.known, again.scorecards) == ([], 3, 0)
    assert entries(theirs.folders) == before


def test_a_workspace_that_knows_no_such_target_can_report_on_it(ours, theirs, modelled, tmp_path):
    theirs.import_bundle(exported(ours, tmp_path / "a"))
    theirs.report(output=tmp_path / "report.md")
    assert "api:openai:one" in (tmp_path / "report.md").read_text()


def test_words_and_prompts_travel_only_when_asked(ours, theirs, modelled, tmp_path):
    plain = exported(ours, tmp_path / "plain")
    text = exported(ours, tmp_path / "text", with_text=True)
    whole = exported(ours, tmp_path / "whole", with_prompts=True)
    assert ["def page_" in all_text(each) for each in (plain, text, whole)] == [False, True, True]
    assert ["os.system" in all_text(each) for each in (plain, text, whole)] == [False, False, True]
    for each in (plain, text, whole):
        assert KEY not in all_text(each) and str(tmp_path.parent) not in all_text(each)

    for each in (plain, whole, whole, plain):
        theirs.import_bundle(each)
    assert theirs.sql("SELECT count(*) FROM findings WHERE message LIKE 'def page_%'").item() == 4
    assert theirs.sql("SELECT count(*), sum(cost_usd) FROM model_calls").row(0) == (8, 0)
    assert not (theirs.folders.state / "journal").exists()
    ours.import_bundle(whole)
    assert ours.sql("SELECT count(*) FROM model_calls").item() == 8


def test_an_agents_tool_results_fill_in_after_its_words(ours, theirs, suite, tmp_path):
    run_cell(ours.folders, suite.target, "D1", "mock")
    read = "SELECT sum(length(result)) FROM tool_calls"
    text = exported(ours, tmp_path / "text", with_text=True)
    whole = exported(ours, tmp_path / "whole", with_prompts=True)
    assert [theirs.import_bundle(each).filled for each in (text, text, whole, whole, text)] == [0, 0, 1, 0, 0]
    assert theirs.sql(read).item() == ours.sql(read).item() > 0


@pytest.mark.parametrize("root", ["/home/ann/my app/", "C:\\Users\\ann\\app\\", "file:///srv/ann/"])
def test_a_reports_absolute_paths_are_cut_and_score_the_same(ours, theirs, tmp_path, root):
    labels = saved(tmp_path / "labels.json", realvuln_labels(realvuln_entry()))
    alarms = [(f"{root}a/x.py", 20, 89), (f"{root}b/y.py", 1, 79)]
    report = semgrep_report(*alarms, paths={"scanned": [path for path, _, _ in alarms]})
    score_report(ours.folders, saved(tmp_path / "report.json", report), labels)
    bundle = exported(ours, tmp_path / "a", with_text=True)
    assert "ann" not in all_text(bundle).replace("scann", "") and str(tmp_path) not in all_text(bundle)
    theirs.import_bundle(bundle)
    assert theirs.sql("SELECT file FROM findings ORDER BY 1")["file"].to_list() == ["a/x.py", "b/y.py"]
    assert theirs.sql(STANDINGS).rows() == ours.sql(STANDINGS).rows()


def zipped(path, files, *, sign=True):
    if sign:
        sums = {
            name: hashlib.sha256(each).hexdigest() for name, each in files.items() if name != "manifest.json"
        }
        files = files | {"manifest.json": json.dumps(json.loads(files["manifest.json"]) | {"sha256": sums})}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_a_damaged_bundle_is_refused_whole(ours, theirs, suite, tmp_path):
    flagging(ours.folders, suite, "tool", [1, 2])
    good = exported(ours, tmp_path / "good")
    files = members(good)
    [findings] = [name for name in files if name.endswith("findings.parquet")]
    without = {name: content for name, content in files.items() if name != findings}
    future = f"{time.time_ns() + 10**15}"
    (tmp_path / "cut").write_bytes(good.read_bytes()[:-200])
    damaged = [
        tmp_path / "cut",
        suite.labels,
        zipped(tmp_path / "changed", files | {findings: files[findings][::-1]}, sign=False),
        zipped(tmp_path / "lacking", without, sign=False),
        zipped(tmp_path / "emptied", without),
        zipped(tmp_path / "garbage", files | {findings: b"PAR1"}),
        zipped(tmp_path / "upward", files | {"../../../../escaped": b""}),
        zipped(tmp_path / "absolute", files | {str(tmp_path / "escaped"): b""}),
        zipped(
            tmp_path / "orphans", {name: each for name, each in files.items() if ".evaluation." not in name}
        ),
        zipped(tmp_path / "future", {future + n[19:] if "/" in n else n: each for n, each in files.items()}),
    ]
    for bundle in damaged:
        with pytest.raises(BadInput, match="Nothing was imported"):
            theirs.import_bundle(bundle)
    assert entries(theirs.folders) == [] and list(tmp_path.rglob("escaped")) == []
    assert len(theirs.import_bundle(zipped(tmp_path / "same", files)).added) == 1


@pytest.mark.parametrize(("title", "kept"), [("HTML Injection", "HTML Injection"), ("eval(secret)", None)])
def test_a_title_travels_only_where_it_decides_a_score(title, kept):
    assert abridged("findings", {"title": title}, is_judged=False)["title"] == kept
