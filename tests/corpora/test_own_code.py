"""What reaches a model from an ordinary project: all its own code, and nothing else."""

import json
import re
import shutil

import pytest

from tests.support.apps import LABELS, SHOP, write_files
from tests.support.commands import vulnbench
from tests.support.provider import found
from tests.support.repositories import commit_files, git
from tests.support.suites import counts, run_cell
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import prepare

FOREIGN = {
    "env/pyvenv.cfg": "home = /usr/bin\n",
    "env/bin/activate_this.py": "FOREIGN = 1\n",
    "env/lib/python3.11/site-packages/flask/app.py": "FOREIGN = 2\n",
    "layer/six-1.0.dist-info/RECORD": "six.py,sha256=x,1\n",
    "layer/six.py": "FOREIGN = 3\n",
    "vendor/composer/installed.json": "{}",
    "vendor/monolog/Logger.php": "<?php FOREIGN;\n",
    "local_settings.py": "PASSWORD = 'FOREIGN'\n",
    "web/built/bundle.js": "FOREIGN()\n",
    "secrets.properties": "password=FOREIGN\n",
    "web/chart.min.js": "FOREIGN()\n",
    "static/grid.js": "/*!\n * Grid v4.5.3\n * Licensed under MIT\n */\nFOREIGN()\n",
    "static/loader.js": "(function(){FOREIGN()})();" * 30,
}
IGNORES = {".gitignore": "local_settings.py\nsecrets.*\n", "web/.gitignore": "built/\n"}
NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": ["prose"]},
        {
            "cell_type": "code",
            "outputs": [{"text": ["FOREIGN"]}],
            "source": ["import os\n", 'os.system("é")'],
        },
    ]
}


@pytest.fixture
def shop(tmp_path):
    write_files(tmp_path / "shop", SHOP | IGNORES | FOREIGN | {"labels.toml": LABELS, "web/a.js": "a()\n"})
    return Target(name="shop", source=tmp_path / "shop", ground_truth=tmp_path / "shop" / "labels.toml")


def test_the_model_server_sees_all_own_code_and_nothing_else(shop, provider):
    root = shop.source
    flags = ["--source", root, "--ground-truth", shop.ground_truth, "--condition", "B3", "--model"]
    git(root, "init", "--quiet")
    vulnbench("run", *flags, "mock")
    vulnbench("report", "-o", root / "web" / "last week.html")
    (root / "settings.py").symlink_to("local_settings.py")
    (root / "latin.py").write_bytes("name = 'café'\nrun(name)\n".encode("latin-1"))
    (root / "wide.py").write_bytes("run('café')\r\n".encode("utf-16"))
    long = "".join(f"def step_{number}(q):\n    return run(q)\n" for number in range(10_000))
    notebook = json.dumps(NOTEBOOK, indent=1)
    write_files(root, {"long.py": long, "show.html.erb": "<%= raw q %>\n", "study.ipynb": notebook})

    said = " ".join(vulnbench("run", *flags, "local:one", "--dry-run").err.split())
    assert "(ignored by git): local_settings.py, web/built/." in said
    assert "4 source file(s) left out (installed packages): env/, layer/six.py, vendor/." in said
    assert "a copy of a library): static/grid.js, static/loader.js, web/chart.min.js." in said
    assert "(vulnbench's own files): web/last week.html." in said

    vulnbench("run", *flags, "local:one")
    shown = {}
    for asked in provider.asked:
        rows = re.findall(r"^ *(\d+)\| (.*)$", asked.prompt, re.MULTILINE)
        shown.setdefault(re.search("File: (.*)", asked.prompt)[1], {}).update(
            (int(n), row) for n, row in rows
        )
    own = {"latin.py", "wide.py", "long.py", "show.html.erb", "study.ipynb", "web/a.js"}
    assert shown.keys() == own | SHOP.keys()
    assert shown["long.py"] == dict(enumerate(long.splitlines(), 1))
    assert (shown["latin.py"][2], shown["wide.py"]) == ("run(name)", {1: "run('café')"})
    line = next(number for number, row in enumerate(notebook.split("\n"), 1) if "os.system" in row)
    assert shown["study.ipynb"][line] == 'os.system("é")'
    assert "FOREIGN" not in json.dumps([asked.body for asked in provider.asked])


def test_ignore_files_hold_in_a_copy_without_git_and_inside_an_ignored_folder(shop, tmp_path):
    own = ("app.py", "safe.py", "util.py", "web/a.js")
    assert load_corpus(shop).files == own
    commit_files(tmp_path, {".gitignore": "shop/\n"})
    assert load_corpus(shop).files == own


def test_the_rules_of_the_repository_around_the_source_hold_but_not_for_tracked_files(shop, tmp_path):
    commit_files(tmp_path, {".gitignore": "util.py\n"})
    assert "util.py" not in load_corpus(shop).files
    git(tmp_path, "add", "--force", "shop/util.py")
    assert "util.py" in load_corpus(shop).files


def test_include_brings_back_only_what_it_spells_out(shop):
    def files(*include):
        return set(load_corpus(shop.model_copy(update={"include": include})).files)

    assert files("*.py") == SHOP.keys()
    brought = files("*.py", "local_settings.py", "vendor/monolog/*", "labels.toml") - SHOP.keys()
    assert brought == {"local_settings.py", "vendor/monolog/Logger.php"}


def test_include_brings_back_a_script(shop):
    files = load_corpus(shop.model_copy(update={"include": ("*", "static/grid.js")})).files
    assert set(files) - set(load_corpus(shop).files) == {"static/grid.js"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("static/admin.js", "/* Copyright 2024 Shop. Apache License, Version 2.0 */\nrun()\n"),
        ("static/cart.js", "/*! The cart. Needs jQuery 3.5.1 */\nrun()\n"),
        ("static/logo.js", f"function show() {{}}\nconst logo = '{'A' * 9000}'\n"),
        ("lib/index.js", "/*! shop v1.0.0 | MIT */\nrun()\n"),
    ],
)
def test_a_script_of_ones_own_stays(shop, path, text):
    write_files(shop.source, {path: text})
    assert path in load_corpus(shop).files


def test_a_labelled_file_stays_or_is_named(shop):
    shop.ground_truth.write_text(
        '[[label]]\nid = "a"\ncwes = [79]\nlocation = "static/grid.js:5"\n'
        'also = ["web/chart.min.js:1", "layer/six.py:1"]\n'
        '[[label]]\nid = "b"\ncwes = [798]\nlocation = "local_settings.py"\nvulnerable = false\n'
    )
    corpus = load_corpus(shop)
    assert set(corpus.files) & FOREIGN.keys() == {"static/grid.js", "web/chart.min.js", "layer/six.py"}
    assert "1 labelled file(s) are left out, such as local_settings.py (ignored by git)" in corpus.caveats[0]


@pytest.mark.parametrize("blind", [False, True])
def test_a_view_reads_own_code_and_configuration_only(workspace, shop, blind):
    report = '{"results": [{"check_id": "a", "path": "app.py"}]}'
    write_files(shop.source, {"app.properties": "hash=MD5\n", "old.json": report, "notes.md": "app.py:4"})
    shutil.copy(shop.ground_truth, shop.source / "copy.toml")
    context = Context(workspace, Settings(knobs={"max_files": 1}, blind=blind), {"shop": shop})
    bench = prepare(context, Cell("shop", "mock", "B3")).bench(context)
    view = bench.view
    assert set(map(view.reveal_unit, view.readable)) == {*SHOP, "web/a.js", "app.properties"}
    assert len(view.files) == 1
    assert bench.read(view.conceal_unit("app.properties")).text == "hash=MD5\n"
    for path in ("labels.toml", "copy.toml", "old.json", ".gitignore", "web/../labels.toml", *FOREIGN):
        with pytest.raises(UnitError, match="not a file of the target"):
            bench.read(view.conceal_unit(path))


def test_nothing_that_a_workspace_in_the_source_holds_or_writes_can_be_read(shop, monkeypatch):
    monkeypatch.chdir(shop.source)
    monkeypatch.setenv("VULNBENCH_WORKSPACE", str(shop.source))
    before = load_corpus(shop)
    write_files(shop.source, {"resources/plugins/_words.py": "WORD = 1\n"})
    flags = ("--source", ".", "--ground-truth", "labels.toml", "--condition", "B3", "A8", "--model", "mock")
    vulnbench("run", *flags, "-o", "run.json")
    vulnbench("gate", "B3", "--save", "base.json")
    vulnbench("gate", "B3", "--baseline", "base.json", "--junit", "gate.xml", "-o", "gate.json")
    vulnbench("compare", "B3", "A8", "-o", "compared.json")
    after = load_corpus(shop, Workspace(shop.source))
    assert (after.files, after.companions) == (before.files, before.companions)


def test_a_bug_that_two_parts_show_counts_once(workspace, shop, provider):
    (shop.source / "app.py").write_text("".join(f"step_{number:03}()\n" for number in range(1, 101)))

    def every_fifth_line(asked):
        lines = map(int, re.findall(r"step_(\d\d[05])", asked.prompt))
        return {"findings": [found(89, line) for line in lines]}

    provider.script = every_fifth_line
    result = run_cell(workspace, shop, "B3", "local:one", {"max_file_bytes": 600, "max_files": 1})
    assert sum(len(every_fifth_line(asked)["findings"]) for asked in provider.asked) > 20
    assert (result.scorecard.status, result.evaluation.n_findings, counts(result)[0]) == ("complete", 20, 1)


def test_triage_shows_an_alert_far_down_a_long_file_with_its_code(workspace, shop, provider):
    (shop.source / "app.py").write_text("".join(f"step_{number}()\n" for number in range(1, 301)))
    alerts = [{"check_id": "a", "path": "app.py", "start": {"line": line}} for line in (2, 290)]
    (workspace.root / "scan.json").write_text(json.dumps({"results": alerts}))
    result = run_cell(workspace, shop, "C1", "local:one", {"max_file_bytes": 600, "scan_in": "scan.json"})
    assert (result.scorecard.status, result.evaluation.trace["alerts"]) == ("complete", 2)
    for asked, line in zip(provider.asked, (2, 290), strict=True):
        assert f"{line}| step_{line}()" in asked.prompt
        assert f'"line": {line},' in asked.prompt
