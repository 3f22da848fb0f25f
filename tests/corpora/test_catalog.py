"""The catalog that ships. Its apps are not here, so this checks all that needs no source."""

import json

import pytest

from tests.support.needs import shared_data
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.summary import marks
from vulnbench_dagster.corpora.targets import target_from
from vulnbench_dagster.corpora.tree import is_wanted
from vulnbench_dagster.scoring.families import families

APPS = catalog().apps
OURS = [name for name, app in APPS.items() if app.labels_from == "bundled"]
REALVULN = [name for name, app in APPS.items() if app.labels_from == "realvuln"]


def target_of(workspace, name):
    return target_from(workspace, name, {"source": "app"})


def test_every_app_makes_a_target_that_is_known_as_that_app(workspace):
    for name in APPS.keys() - {"scabench"}:
        assert catalog().app_of(target_of(workspace, name)) == name


@pytest.mark.parametrize(
    ("typed", "name"), [("DVWA", "dvwa"), ("pygoat", "realvuln-pygoat"), ("shop", None), ("", None)]
)
def test_a_name_may_be_typed_in_any_case_and_without_its_prefix(typed, name):
    assert catalog().spelling(typed) == name


@pytest.mark.parametrize("name", OURS)
def test_our_own_labels_say_so_and_vouch_for_the_pinned_source(workspace, name):
    target = target_of(workspace, name)
    truth = read_labels(target)[1]
    assert ", ".join(marks(truth)) == APPS[name].labelled_by == "model-labelled, partial"
    assert truth.details["commit"] == APPS[name].commit
    files = {label.file for label in truth.labels}
    files |= {place["file"] for label in truth.labels for place in label.details.get("also_at", ())}
    assert files == truth.details["checksums"].keys()
    assert [file for file in files if not is_wanted(target, file)] == []
    assert target.blind


def test_dvwas_decoys_are_its_impossible_level(workspace):
    labels = read_labels(target_of(workspace, "dvwa"))[1].labels
    assert {(label.label_id.rpartition("-")[2], label.vulnerable) for label in labels} == {
        ("low", True),
        ("medium", True),
        ("high", True),
        ("impossible", False),
    }


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("juice-shop", "data/static/codefixes/loginAdminChallenge_1.ts"),
        ("juice-shop", "test/api/loginApiSpec.ts"),
        ("dvwa", "vulnerabilities/sqli/help/help.php"),
        ("webgoat", "src/it/java/org/owasp/webgoat/integration/SqlInjectionLessonIntegrationTest.java"),
    ],
)
def test_solutions_are_kept_from_detectors(workspace, name, path):
    assert not is_wanted(target_of(workspace, name), path)


def test_each_realvuln_app_is_pinned_where_its_labels_say(workspace):
    labels = shared_data("realvuln")
    (workspace.root / "targets").mkdir()
    (workspace.root / "targets" / "realvuln").symlink_to(labels)
    assert sorted(REALVULN) == sorted(path.name for path in (labels / "ground-truth").iterdir())
    for name in REALVULN:
        target = target_of(workspace, name)
        upstream = json.loads(target.ground_truth.read_text())
        assert APPS[name].repository == upstream["repo_url"].removesuffix(".git")
        assert target.commit == upstream["commit_sha"]
        assert read_labels(target)[1].family in families()
