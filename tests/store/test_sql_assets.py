import shutil

import dagster as dg

from tests.support.commands import sql, vulnbench
from tests.support.matrix import price
from tests.support.needs import ROOT
from tests.support.provider import found
from tests.support.suites import cwe_of, number_in, run_cell
from vulnbench_dagster.definitions import build
from vulnbench_dagster.resources.instance import open_instance


def flagging(*numbers):
    return lambda asked: {"findings": [found(cwe_of(n)) for n in numbers if n == number_in(asked.prompt)]}


def test_the_shipped_tables(workspace, suite, provider):
    shutil.copytree(ROOT / "assets", workspace.assets)
    flagged = {"coder-4-5": (1, 2), "coder-4-6": (1, 3), "other-7b": (2,)}
    provider.models = dict.fromkeys(flagged, "digest")
    price(workspace, *(f"local:{name}" for name in flagged))
    for name, numbers in flagged.items():
        provider.script = flagging(*numbers)
        run_cell(workspace, suite.target, "B3", f"local:{name}")
    run_cell(workspace, suite.target, "B3", "mock")
    assert sql(
        "SELECT model, round(usd_per_tp, 6), fp_per_tp FROM cost_per_true_positive WHERE NOT is_mock"
    ) == [
        ("local:coder-4-6", 0.04, 0),
        ("local:coder-4-5", 0.08, 1),
        ("local:other-7b", None, None),
    ]
    assert sql("SELECT case_id, detectors FROM undetected_cases") == [("case_005", 3), ("case_007", 3)]
    assert sql("SELECT model, previous_identity, tp_change, fp_change FROM release_changes") == [
        ("local:coder-4-6", "local:coder-4-5:latest@digest", 1, -1)
    ]


def test_each_file_is_an_asset_with_lineage_and_a_broken_one_fails_alone(workspace, suite):
    workspace.assets.mkdir()
    files = {
        "cells": "\ufeff-- One row a cell.\r\nSELECT condition FROM leaderboard;\r\n",
        "total": "SELECT count(*) AS n FROM cells",
        "typo": "SELEC 1",
        "writes": "DROP TABLE findings",
        "reads_files": "FROM read_text('README.md')",
        "findings": "SELECT 1",
    }
    for name, text in files.items():
        (workspace.assets / f"{name}.sql").write_text(text)
    ended = vulnbench("run", "--condition", "B3", "--model", "mock", *suite.flags)
    assert sql("FROM total") == [(1,)]
    assert [name for name in files if f"assets/{name}.sql" in ended.err] == list(files)[2:]
    graph = build(workspace).resolve_asset_graph()
    assert graph.get(dg.AssetKey(["sql", "total"])).parent_keys == {dg.AssetKey(["sql", "cells"])}
    assert graph.get(dg.AssetKey(["sql", "cells"])).parent_keys == {dg.AssetKey("warehouse")}
    with open_instance(workspace) as instance:
        made = [
            name for name in files if instance.get_latest_materialization_event(dg.AssetKey(["sql", name]))
        ]
    assert made == ["cells", "total"]
