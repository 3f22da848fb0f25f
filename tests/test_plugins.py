import pytest

import vulnbench_dagster as vb
from tests.support import plugins as written
from tests.support.commands import vulnbench
from tests.support.matrix import Daemon, declare
from tests.support.plugins import FOCUS, plug_in
from vulnbench_dagster import plugins


def test_the_example_of_the_first_release_runs_unchanged(workspace, provider):
    plug_in(workspace, x1_focus=FOCUS)
    run = ("run", "--target", "demo", "--condition", "X1", "--model", "local:one", "--sample", 2)
    vulnbench(*run, "--config", {"focus": "file paths"})
    assert ["Follow file paths." in each.system for each in provider.asked] == [True, True]
    assert {"X1", "focus"} <= set(vulnbench("list").out.split())


def test_all_six_kinds_work_together(workspace, suite, tmp_path):
    plug_in(workspace, focus=FOCUS, lines=written.IMPORTER, grep=written.SCANNER, silent=written.PROVIDER)
    plug_in(workspace, by_file=written.LABELS_AND_FAMILY, _words='WORD = "request"')
    (labels := tmp_path / "bad.txt").write_text("BAD case_001.py case_002.py")
    (report := tmp_path / "report.txt").write_text("LINES\ncase_001.py 2 89\ncase_002.py 2 89")
    bench, target = vb.Workspace(), {"source": suite.source, "ground_truth": labels}
    results = bench.run(["G1", "X1"], models=["silent:any"], **target) + bench.score(report, **target)
    assert [(each.condition, each.family, each.score) for each in results] == [
        ("G1", "by-file", 0.5),
        ("X1", "by-file", 0),
        ("lines", "by-file", 1),
    ]
    assert bench.report(output=tmp_path / "report.html").paths[0].exists()

    plug_in(workspace, _words='# A comment.\nWORD = "request"')
    assert bench.run(["G1"], **target)[0].evaluation_id == results[0].evaluation_id
    plug_in(workspace, _words='WORD = "page"')
    assert bench.run(["G1"], **target)[0].score == 1


def test_a_duplicate_id_names_both_files(workspace):
    plug_in(workspace, mine=FOCUS.replace('"X1"', '"B3"'))
    refusal = vulnbench("list", expect=2).err
    assert "b3_model.py" in refusal and "mine.py" in refusal


@pytest.mark.parametrize(
    "broken", ["x = 1\nimport absent_module\n", "x = 1\ndef (\n", "x = 1\nraise SystemExit\n"]
)
def test_a_plug_in_that_does_not_load_fails_only_itself(workspace, suite, broken):
    declare(workspace, suite, ["X1", "X2"], ["mock"])
    plug_in(workspace, focus=FOCUS, broken=broken)
    place = f"{workspace.plugins / 'broken.py'}, line 2"
    assert place in vulnbench("list").err
    assert place in vulnbench("run", "--target", "demo", "--condition", "X2", expect=2).err
    Daemon(workspace).settle()
    states = vb.Workspace().status()
    assert [(each.condition, each.state) for each in states] == [("X1", "current"), ("X2", "blocked")]
    assert place in states[1].reason


def test_an_entry_point_is_a_plug_in(tmp_path, monkeypatch, request):
    (tmp_path / "focus_package.py").write_text(FOCUS)
    (info := tmp_path / "focus_package-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: focus-package\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[vulnbench]\nfocus = focus_package\n")
    monkeypatch.syspath_prepend(tmp_path)
    plugins._installed.cache_clear()
    request.addfinalizer(plugins._installed.cache_clear)
    assert "Follow input from requests." in vb.Workspace().prompt("X1")[0].messages[0].content


@pytest.mark.parametrize("part", ["title", "knobs", "detect"])
def test_an_unfinished_class_fails_only_itself(workspace, part):
    unfinished = FOCUS.replace('"X1"', '"X2"').replace(f" {part} =", " typo =").replace(f" {part}(", " typo(")
    plug_in(workspace, focus=FOCUS, unfinished=unfinished)
    listing = vulnbench("list")
    assert f"Focus lacks {part}." in " ".join(listing.err.split())
    assert {"X1", "X2"} & set(listing.out.split()) == {"X1"}
