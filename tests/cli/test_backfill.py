import re

from tests.support.commands import sql, vulnbench
from tests.support.matrix import declare


def listed():
    """The model, state and reason of each cell that a dry run lists."""
    lines = vulnbench("backfill", "--dry-run").out.splitlines()
    rows = [re.split(r"\s{2,}", line.strip()) for line in lines if line.startswith("suite")]
    return [(row[1], *row[3:]) for row in rows if row[3] in ("missing", "stale", "unfinished", "blocked")]


def test_it_fills_what_is_missing_or_stale_and_says_why(workspace, provider, suite):
    declare(workspace, suite, models=["local:one"])
    assert listed() == [("local:one", "missing", "It has not run with these settings.")]
    assert not provider.asked
    vulnbench("backfill")
    assert (listed(), len(provider.asked)) == ([], 8)

    provider.models["one"] = "digest-3"
    assert listed() == [("local:one", "stale", "The model changed under its name.")]
    provider.models["one"] = "digest-1"

    (suite.source / "case_001.py").write_text("def page_1():\n    pass\n")
    assert listed() == [("local:one", "stale", "The source changed.")]
    vulnbench("backfill")
    assert len(provider.asked) == 9

    suite.labels.write_text(suite.labels.read_text().replace("case_001,sqli,true", "case_001,sqli,false"))
    assert listed() == [("local:one", "stale", "The labels changed. The findings are only scored again.")]
    vulnbench("backfill")
    assert (sql("SELECT tp + fn FROM leaderboard"), len(provider.asked)) == ([(3,)], 9)
    assert "Every cell is current" in vulnbench("backfill").err


def test_a_broken_target_is_reported_and_stops_no_other(workspace, suite):
    declare(workspace, suite, models=["mock"])
    with (workspace.partitions / "targets.toml").open("a") as targets:
        targets.write('[gone]\nsource = "nowhere"\nground_truth = "nowhere.csv"\n')
    assert "gone · mock · B3 did not run" in vulnbench("backfill", expect=1).err
    assert sql("SELECT target, status FROM leaderboard") == [("suite", "complete")]


def test_a_cell_that_does_not_apply_is_recorded_once(workspace, suite):
    declare(workspace, suite, ["B2"])
    vulnbench("backfill")
    assert sql("SELECT status FROM leaderboard") == [("not_applicable",)]
    assert "Every cell is current" in vulnbench("backfill").err


def test_bad_input_changes_nothing(workspace):
    assert "No target is declared" in vulnbench("backfill", expect=2).err
    assert "not a model spec" in vulnbench("models", "add", "mock", "gpt", expect=2).err
    assert "Unknown model" in vulnbench("models", "remove", "mock", expect=2).err
    assert not (workspace.partitions / "models.toml").exists()


def test_adding_a_model_keeps_the_comments_of_the_file(workspace):
    workspace.partitions.mkdir()
    (workspace.partitions / "models.toml").write_text("# ours\n[mock]\n")
    vulnbench("models", "add", "local:qwen3.5:9b", "--cutoff", "2025-03-01")
    assert (workspace.partitions / "models.toml").read_text().startswith("# ours\n[mock]\n")
    assert re.search(r"local:qwen3.5:9b\s+2025-03-01", vulnbench("models", "list").out)


def test_an_empty_matrix_is_not_called_current(workspace, suite):
    declare(workspace, suite, models=[])
    assert "There is no cell to fill" in vulnbench("backfill", expect=2).err
