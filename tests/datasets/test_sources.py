import json
from datetime import date
from types import SimpleNamespace

import pytest

from tests.support.audits import project
from tests.support.repositories import commit_files, git
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.targets import declared_targets, find_target
from vulnbench_dagster.datasets.steps.checking_out import CheckingOut


@pytest.fixture
def kiln(tmp_path):
    folder = tmp_path / "clones" / "kiln"
    old = commit_files(folder, {"src/Kiln.sol": "old", "src/Fee.sol": "fee", "test/Kiln.sol": "test"})
    return SimpleNamespace(folder=folder, old=old, new=commit_files(folder, {"src/Kiln.sol": "new"}))


@pytest.fixture
def check_out(workspace, tmp_path):
    def go(*projects, **flags):
        (tmp_path / "set.json").write_text(json.dumps(projects))
        step = CheckingOut.of({"dataset": tmp_path / "set.json", **flags})
        step.check(workspace)
        return step.run(workspace, Progress())

    return go


def notes(workspace, name):
    return " ".join(read_labels(find_target(workspace, name))[1].details["notes"])


def test_a_project_becomes_a_target_at_its_commit_with_its_date(check_out, workspace, kiln):
    check_out(project("kiln_2025_03", codebases=[(str(kiln.folder), kiln.old[:7])]))
    corpus = load_corpus(find_target(workspace, "kiln_2025_03"))
    assert (corpus.files, corpus.target.published) == (("src/Fee.sol", "src/Kiln.sol"), date(2025, 3, 1))
    assert ((corpus.root / "src/Kiln.sol").read_text(), notes(workspace, "kiln_2025_03")) == ("old", "")


def test_an_unpinned_project_is_resolved_recorded_and_flagged(check_out, workspace, kiln):
    summary = check_out(project("a", codebases=[(str(kiln.folder), "")]))
    assert summary.rows[0][2:] == (kiln.new[:12], "unpinned (no commit given)")
    (record,) = json.loads((workspace.root / "sources/checkouts.json").read_text())["a"]
    assert (record["commit"], record["pinned"]) == (kiln.new, False)
    assert "Unpinned" in notes(workspace, "a")
    assert kiln.new[:12] in notes(workspace, "a")


def test_a_dead_repository_costs_only_itself_and_the_scorecard_says_so(check_out, workspace, kiln, tmp_path):
    live, dead = (str(kiln.folder), kiln.old), (str(tmp_path / "gone"), kiln.old)
    summary = check_out(
        project("dead", codebases=[dead]),
        project("bare"),
        project("half", codebases=[dead, live, (str(kiln.folder), kiln.new)]),
        project("live", codebases=[live]),
    )
    assert list(summary.problems) == ["dead", "bare", "half"]
    assert [row[-1] for row in summary.rows] == ["failed"] * 3 + ["pinned"] * 3
    files = load_corpus(find_target(workspace, "half")).files
    assert {file.partition("/")[0] for file in files} == {"kiln-2", "kiln-3"}
    assert f"lacks {dead[0]}" in notes(workspace, "half")
    with pytest.raises(BadInput, match="does not exist"):
        load_corpus(find_target(workspace, "dead"))


def test_source_that_is_not_what_was_audited_is_flagged(check_out, workspace, kiln):
    check_out(project("a", codebases=[(str(kiln.folder), kiln.new)]))
    folder = workspace.root / "sources/a"
    (folder / "src/Kiln.sol").write_text("mended")
    assert "local changes" in notes(workspace, "a")
    git(folder, "commit", "--all", "--message=mend")
    assert f"the audit was of {kiln.new[:12]}" in notes(workspace, "a")
    with pytest.raises(BadInput, match="moved away"):
        load_corpus(find_target(workspace, "a"))


@pytest.mark.parametrize("local", ["clones", "clones/kiln"])
def test_a_local_copy_stands_in_for_the_address_and_is_left_alone(check_out, kiln, tmp_path, dead_url, local):
    summary = check_out(
        project("a", codebases=[(f"{dead_url}/x/kiln.git", kiln.old)]), local=tmp_path / local
    )
    assert (summary.rows[0][2], summary.problems) == (kiln.old[:12], {})
    assert git(kiln.folder, "rev-parse", "HEAD") == kiln.new


def test_globs_narrow_a_target_and_outlive_another_checkout(check_out, workspace, kiln):
    entry = project("a", codebases=[(str(kiln.folder), kiln.old)])
    check_out(entry, exclude=["*/Fee.sol"])
    check_out(entry)
    assert load_corpus(find_target(workspace, "a")).files == ("src/Kiln.sol",)


def test_only_projects_that_can_be_scored_are_declared_and_only_on_request(check_out, workspace, kiln):
    code = [(str(kiln.folder), kiln.old)]
    projects = project("a_2025_03", codebases=code), project("bare"), project("clean", [], code)
    check_out(*projects)
    assert declared_targets(workspace) == {}
    remembered = find_target(workspace, "a_2025_03")
    assert list(check_out(*projects, declare=True).problems) == ["bare", "clean"]
    assert declared_targets(workspace) == {"a_2025_03": remembered}


def test_an_id_is_never_a_path(check_out, workspace, kiln):
    check_out(project("../a/b", codebases=[(str(kiln.folder), kiln.old)]))
    assert find_target(workspace, "a-b").source == workspace.root / "sources/a-b"


def test_bad_input_is_refused_before_any_fetch(check_out, workspace, kiln):
    two = [project(name, codebases=[(str(kiln.folder), kiln.old)]) for name in ("kiln", "mill")]
    for projects, flags, message in [
        ([], {}, "holds no project"),
        (two, {"project": ["klin"]}, "Did you mean 'kiln'"),
        (two, {"local": kiln.folder}, "Pick one with --project"),
        (two, {"local": kiln.folder / "src"}, "no git repository"),
        ([project("a b"), project("a/b")], {}, "share the target name"),
    ]:
        with pytest.raises(BadInput, match=message):
            check_out(*projects, **flags)
    assert not (workspace.root / "sources").exists()
