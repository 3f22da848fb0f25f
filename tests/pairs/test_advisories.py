"""Targets of pairs that are built from OSV advisories."""

import json
from datetime import date

import pytest
import yaml

from tests.support.commands import vulnbench
from tests.support.pairs import BUG, FIX, flags_the_bug, module, plain_fix
from tests.support.repositories import commit_files, git
from tests.support.suites import counts, run_cell
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.corpora.formats.pairs import read_pairs
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.datasets.advisories.choosing import Choice
from vulnbench_dagster.datasets.advisories.reading import read_advisory
from vulnbench_dagster.datasets.steps.pairing import Pairing
from vulnbench_dagster.definitions import build
from vulnbench_dagster.resources.instance import open_instance

SITE = "https://code.invalid/shop"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The repository that `SITE` leads to."""
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{tmp_path}/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://code.invalid/")
    return tmp_path / "shop"


def advise(folder, id, *commits, suffix=".json", site=SITE, **more):
    record = {
        "id": id,
        "published": "2031-05-06T07:08:09Z",
        "affected": [{"package": {"ecosystem": "PyPI", "name": "shop"}}],
        "references": [{"type": "WEB", "url": f"{site}/commit/{commit}"} for commit in commits],
    } | more
    folder.mkdir(exist_ok=True)
    (path := folder / f"{id}{suffix}").write_text((json.dumps if suffix == ".json" else yaml.dump)(record))
    return path


def test_each_advisory_gives_a_pair_or_a_reason(workspace, shop, tmp_path):
    folder, good = tmp_path / "osv", plain_fix(shop)
    advise(folder, "A-kept", good["fixed"], aliases=["CVE-1"])
    advise(folder, "B-same-fix", good["fixed"][:9], database_specific={"cwe_ids": ["CWE-89"]})
    advise(folder, "C-same-bug", plain_fix(shop, "again")["fixed"], aliases=["CVE-1"], suffix=".yaml")
    advise(folder, "D-withdrawn", good["fixed"], withdrawn="2031-06-01T00:00:00Z")
    start = commit_files(shop, {"version.py": "v = '1.0.1'\n", "two.py": module(BUG)})
    steps = [commit_files(shop, {"two.py": module(call)}) for call in ("db.execute(q)", FIX)]
    advise(folder, "E-in-two-steps", *reversed(steps))
    advise(folder, "F-release", commit_files(shop, {"version.py": "v = '1.0.2'\n", "README.md": "new"}))
    advise(folder, "G-long", commit_files(shop, {"util.py": module(FIX, above=400)}))
    advise(folder, "H-no-commit")
    advise(folder, "I-gone", good["fixed"], site=f"{SITE}-gone")
    merge = git(shop, "commit-tree", "HEAD^{tree}", "-p", start, "-p", "HEAD", "-m", "merge")
    git(shop, "merge", "--quiet", merge)
    advise(folder, "J-merge", merge)
    (folder / "K-cut.json").write_text('{"id": "K-cut", "affected": [')
    (folder / "package.json").write_text("{}")

    summary = Pairing(name="fresh", advisories=str(folder)).run(workspace, Progress())
    pairs = read_pairs(find_target(workspace, "fresh").ground_truth)
    assert [(each.id, each.vulnerable, *each.fixed, each.cwes) for each in pairs] == [
        ("A-kept", good["vulnerable"], good["fixed"], (89,)),
        ("E-in-two-steps", start, steps[1], ()),
    ]
    dropped = json.loads((workspace.root / "datasets/fresh/dropped.json").read_text())
    assert {each["id"][0]: each["reason"] for each in dropped} == {
        **{"B": "duplicate", "C": "duplicate", "D": "withdrawn", "F": "no source changed"},
        **{"G": "too large", "H": "no fix commit", "I": "unreachable", "J": "merge"},
    }
    assert summary.rows[:2] == [("fresh", "kept", "2"), ("fresh", "dropped: duplicate", "2")]
    assert list(summary.problems) == ["K-cut"]


def test_a_new_build_is_a_new_version_and_only_its_new_pair_costs_calls(workspace, shop, tmp_path, provider):
    provider.script = flags_the_bug
    advise(tmp_path / "osv", "OLD", plain_fix(shop, "old")["fixed"])
    assert "1 pair(s)" in vulnbench("dataset", "pairs", "fresh", "--advisories", tmp_path / "osv").out
    first = find_target(workspace, "fresh")
    frozen, result = first.ground_truth.read_text(), run_cell(workspace, first, "B3", "local:one")
    assert "The labels of 1 pair(s) are derived from the fix's diff." in result.scorecard.notes

    advise(tmp_path / "osv", "NEW", plain_fix(shop, "new")["fixed"])
    definitions = build(workspace)
    schedule = definitions.resolve_schedule_def("weekly_advisory_pairs")
    assert schedule.default_status.value == "STOPPED"
    with open_instance(workspace) as instance:
        definitions.resolve_job_def(schedule.job_name).execute_in_process(instance=instance)
    second = find_target(workspace, "fresh")
    assert (first.ground_truth.read_text(), second.ground_truth.name) == (frozen, "v2.toml")

    vulnbench("leaderboard", "-o", tmp_path / "rows.json")
    [row] = json.loads((tmp_path / "rows.json").read_text())
    assert (row["score"], row["metrics"]["pairs"], row["stale"]) == (1, 1, True)
    provider.asked.clear()
    assert counts(run_cell(workspace, second, "B3", "local:one")) == (2, 0, 0, 2)
    assert ["File: new.py" in asked.prompt for asked in provider.asked] == [True, True]
    assert "(unchanged)" in Pairing().run(workspace, Progress()).headline


def test_an_advisory_is_read_as_the_databases_write_it(tmp_path):
    def read(*commits, **more):
        return read_advisory(advise(tmp_path, "X", *commits, suffix=".yaml", **more))

    one, two = "1" * 40, "b" * 40
    release = {"type": "GIT", "repo": f"{SITE}.git", "events": [{"introduced": "0"}, {"fixed": one}]}
    assert read(two, affected=[{"ranges": [release]}]).fixes == ((SITE, one),)
    named = [{"type": "FIX", "url": f"{SITE}/-/commit/{two}#diff"}]
    assert read(affected=[{"ranges": [release]}], references=named).fixes == ((SITE, two),)
    assert read(references=[{"type": "WEB", "url": f"{SITE}/pull/5/commits/{two}"}]).fixes == ((SITE, two),)
    late = read(database_specific={"nvd_published_at": "2029-01-03T01:00:00+05:30", "cwe_ids": ["CWE-79"]})
    assert late.published == date(2029, 1, 2)

    def takes(**choice):
        return Choice(advisories=".", **choice).takes(late)

    assert takes(ecosystems=["pypi"], packages=["Shop"], cwes=["CWE-79"], since="2029-01-02")
    assert not any([takes(ecosystems=["npm"]), takes(cwes=[89]), takes(since="2029-01-03")])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({}, "needs a name and --advisories"),
        ({"name": "demo", "advisories": "."}, "another target's name"),
        ({"name": "fresh", "advisories": "lost"}, "no advisories at lost"),
    ],
)
def test_a_build_that_cannot_work_is_refused_first(workspace, flags, said):
    with pytest.raises(BadInput, match=said):
        Pairing(**flags).check(workspace)
