import pytest

import vulnbench_dagster as vb
from tests.support.provider import FakeProvider, Handler
from tests.support.results import flagging
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.scanners.rulesets import Ruleset, resolve_ruleset


class Registry(Handler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send(200, {"rules": [{"id": f"edition-{len(self.server.asked)}"}]})


def test_a_registry_set_is_saved_at_first_use(workspace, monkeypatch):
    with FakeProvider(Registry) as registry:
        monkeypatch.setenv("SEMGREP_URL", registry.url)
        assert resolve_ruleset(workspace, "p/owasp-top-ten") == resolve_ruleset(workspace, "p/owasp-top-ten")
    assert registry.asked == ["/c/p/owasp-top-ten"]


def test_the_report_downloads_no_rules(workspace, suite, monkeypatch, tmp_path):
    api = vb.Workspace()
    api.add_target("suite", source=suite.source, ground_truth=suite.labels)
    flagging(workspace, suite, "tool", [1])
    with FakeProvider(Registry) as registry:
        monkeypatch.setenv("SEMGREP_URL", registry.url)
        api.report(output=tmp_path / "report.md")
    assert registry.asked == []
    assert "| suite · B1 | missing |" in (tmp_path / "report.md").read_text()


def test_with_no_network_the_error_names_both_ways_out(workspace):
    with pytest.raises(BadInput, match=r"Cannot download.*builtin.*local path"):
        resolve_ruleset(workspace, "p/owasp-top-ten")


def test_the_hash_follows_the_rules(workspace):
    hashes = set()
    for text in ("rules: [a]", "rules: [b]"):
        (workspace.root / "own.yaml").write_text(text)
        hashes.add(resolve_ruleset(workspace, "own.yaml").hash)
    assert len(hashes) == 2


def test_a_folder_gives_its_yaml_files_but_for_hidden_ones(workspace):
    for name in ("own/java/a.yaml", "own/b.yml", "own/b.py", "own/.github/ci.yml"):
        (workspace.root / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace.root / name).write_text("rules: []")
    assert list(resolve_ruleset(workspace, "own").texts) == ["b.yml", "java/a.yaml"]


def test_rules_are_packed_as_they_are_spelled_and_no_file_holds_an_id_twice():
    texts = {
        "a.yaml": "rules:\n- {id: one, pattern: &p no}\n- {id: two, pattern: *p}",
        "b.yaml": "rules:\n- {id: one, pattern: 'no'}\n- {id: six, pattern: &p 010}",
        "broken.yaml": "rules: [",
    }
    assert list(Ruleset(texts).packed().values()) == [
        "rules: [",
        "rules:\n- {id: one, pattern: &id001 no}\n- {id: two, pattern: *id001}\n- {id: six, pattern: 010}\n",
        "rules:\n- {id: one, pattern: 'no'}\n",
    ]
