"""Each sentence of the answer, against `compare`."""

import random
import re
from collections import Counter

import pytest

from tests.support.made_up import made_up, make_app
from vulnbench_dagster import Workspace
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.workspace import Workspace as Folders
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.leaderboard import leaderboard_of
from vulnbench_dagster.reports.page.answer import answer_of
from vulnbench_dagster.reports.page.changes import releases_of
from vulnbench_dagster.reports.page.versions import version_of

SIZE = 30
WORLDS = 24
_DETECTOR = re.compile(r"\bd\d\b")


def draw_world(dice, folder):
    """Detectors of a few levels of skill, so that some tie, with outages, samples and changes afterwards."""
    workspace, cases = Folders(folder / "workspace"), range(1, SIZE + 1)
    apps = [make_app(folder, f"app{number}", SIZE) for number in range(dice.choice([1, 1, 2]))]
    for number in range(dice.randint(3, 5)):
        skill, mishap = (
            dice.choice([0.1, 0.9, 0.9]),
            dice.choice(["outage", "sample", "failure", "mock", *"...."]),
        )
        fields = {"model": "m", "cost_usd": dice.choice([None, 1.0, 2.0, 3.0, 4.0])} if number else {}
        fields |= dice.choice([{}] * 7 + [{"kind": None}]) | {"is_mock": mishap == "mock"}
        for app in apps:
            flagged = [case for case in cases if dice.random() < (skill if case % 2 else 0.1)]
            made_up(
                workspace,
                app,
                f"d{number}",
                None if mishap == "failure" and app is apps[0] else flagged,
                broken=cases[dice.choice([4, 20]) :] if mishap == "outage" else (),
                only=cases[:16] if mishap == "sample" else None,
                **fields,
            )
        if dice.random() < 0.1:
            (apps[0].source / "case_001.py").write_text(f"edited = {number}\n")
        if dice.random() < 0.1:
            apps[0].ground_truth.write_text(apps[0].ground_truth.read_text().replace("True", "False", 1))
    return workspace


def check_best(sentences, rows, compare):
    """Yields what kind of claim each sentence made."""
    first, *rest = sentences
    [best] = _DETECTOR.findall(first)
    assert best == rows[0].condition and figures.ratio(max(row.score for row in rows)) in first
    records = compare(best, *(row.condition for row in rows[1:])) if rest else []
    said = {row.condition: "no test" for row in rows[1:]}
    actual = {each["b"][:2]: each["verdict"] if each["interval"] else "no test" for each in records}
    for sentence in rest:
        named = _DETECTOR.findall(sentence)
        if many := re.search(r"ahead of (\d) of the other (\d)", sentence):
            named = [name for name in actual if actual[name] == "a_better"]
            assert (len(named), len(actual)) == tuple(map(int, many.groups()))
        claims = {"ahead of": "a_better", "significantly behind": "b_better", "cannot tell": "tie"}
        if verdict := next((claims[words] for words in claims if words in sentence), None):
            said |= dict.fromkeys(named, verdict)
            yield verdict
        elif sentence.startswith("Choose"):
            passed_over = _DETECTOR.findall("".join(each for each in rest if "passes over" in each))
            tied = [row for row in rows if actual.get(row.condition, "tie") == "tie"]
            costs = {row.condition: row.cost_usd for row in tied if row.condition not in passed_over}
            assert costs[named[0]] == min(cost for cost in costs.values() if cost is not None)
            assert all(row.coverage < rows[0].coverage for row in tied if row.condition in passed_over)
            yield "cheapest"
        else:
            assert re.search("No cost is known|passes over|too few", sentence), sentence
    assert said == actual


def check_table(table, workspace):
    board, rows = table.board, table.records
    answer = answer_of(board, {}, table.dates)
    targets = [each.title for each in board.members or [board]]

    def compare(*names):
        return Workspace(workspace.root).compare(*names, targets=targets).records

    left_out = _DETECTOR.findall(" ".join(answer.paragraphs.get("Left out", [])))
    usable = [row for row in rows if row.condition not in left_out]
    assert all(row.condition in left_out for row in rows if row.stale or "no real model" in row.marks)
    assert all(row in usable for row in rows if row.rank and not row.stale)
    yield from ("stale" for row in rows if row.stale)
    if board.members and any(each.stale for member in board.members for each in member.results):
        return  # `compare` refuses these targets, and the pool counts what is stale as not finished
    ranked = [row for row in usable if row.rank]
    models = [row for row in usable if row.kind == "model"]
    models = [row for row in models if row.rank] or models
    if ranked:
        yield from check_best(answer.paragraphs["Best of all"], ranked, compare)
    if wirings := answer.paragraphs.get("Best wiring with m"):
        yield from check_best(wirings, models, compare)
    if answer.verdict:
        sentence = answer.paragraphs["Model against scanner"][0]
        model, scanner = _DETECTOR.findall(sentence)
        assert (model, scanner) == (models[0].condition, "d0")
        record = compare(scanner, *(row.condition for row in models))[0]
        words = {"b_better": "helps", "a_better": "does worse", "tie": "is not shown to help"}
        assert answer.verdict == words[record["verdict"]]
        assert f"On the {record['n_cases']} cases" in sentence
        assert f"of {record['score_b']:.3f}, against {record['score_a']:.3f}" in sentence
        yield answer.verdict


def test_every_sentence_is_what_compare_finds(tmp_path):
    claims = Counter()
    for seed in range(WORLDS):
        workspace = draw_world(random.Random(seed), tmp_path / str(seed))
        for table in leaderboard_of(Context(workspace)).tables:
            claims.update(check_table(table, workspace))
    assert min(claims[each] for each in ("a_better", "tie", "cheapest", "stale", "helps")) > 1, claims
    assert claims["is not shown to help"], claims


@pytest.mark.parametrize(("apps", "said"), [(5, "too few to say anything"), (7, "and holds for others")])
def test_these_apps_are_told_from_apps_in_general(workspace, tmp_path, apps, said):
    for app in (make_app(tmp_path, f"app{number}", 8) for number in range(apps)):
        made_up(workspace, app, "scanner", [1])
        made_up(workspace, app, "agent", [1, 3, 5, 7], model="m")
    [pool] = leaderboard_of(Context(workspace)).main
    answer = answer_of(pool.board, {}, pool.dates)
    assert answer.verdict == "helps"
    assert said in answer.sentences[1]


def test_a_cheaper_tie_that_finished_little_is_named_and_not_chosen(workspace, tmp_path):
    app, bugs = make_app(tmp_path, "app", 40), range(1, 41, 2)
    made_up(workspace, app, "whole", bugs, model="m", cost_usd=9.0)
    made_up(workspace, app, "down", bugs, broken=range(11, 41), model="m", cost_usd=1.0)
    [table] = leaderboard_of(Context(workspace)).tables
    assert answer_of(table.board, {}, table.dates).paragraphs["Best of all"][-2:] == [
        "Choose whole · m, the cheapest of these that finished as much, at $9.00 a run.",
        "That passes over down · m (25% finished, $1.00).",
    ]


def test_a_name_makes_nothing_a_model_or_a_scanner(workspace, tmp_path):
    app = make_app(tmp_path, "app", 8)
    made_up(workspace, app, "claude-opus", [1, 3], kind=None)
    made_up(workspace, app, "agent", [1], model="m")
    [table] = leaderboard_of(Context(workspace)).tables
    answer = answer_of(table.board, {}, table.dates)
    assert answer.verdict is None
    assert "Nobody has said whether these are scanners or models: claude-opus." in answer.sentences


def test_history_follows_one_line_in_the_order_of_its_versions(workspace, tmp_path):
    app = make_app(tmp_path, "app", 8)
    for model in ("opus-4-6", "sonnet-4-5", "opus-4-20250514", "3-opus-20240229", "qwen3:8b", "qwen3:32b"):
        made_up(workspace, app, "B3", [1], model=model)
    for version in ("1.10.0", "1.9.0", None):
        made_up(workspace, app, "tool", [1], tool_versions={"semgrep": version})
    context = Context(workspace)
    found = leaderboard_of(context)
    releases = releases_of(context, found.tables[0].board, found.history)
    assert {title: [each.name for each in series] for title, series in releases.items()} == {
        "B3": ["3-opus-20240229", "opus-4-20250514", "opus-4-6"],
        "tool": ["semgrep 1.9.0", "semgrep 1.10.0"],
    }


def test_new_weights_under_one_name_are_a_version():
    made = {"target": "t", "condition": "B3", "variant": "", "variant_json": {}, "status": "complete"}
    old, new = (
        version_of(Evaluation(**made, model="local:q", model_identity=f"q@{digest}"), "local:q")
        for digest in "ab"
    )
    assert old.line == new.line and (old.name, new.name) == ("local:q a", "local:q b")
