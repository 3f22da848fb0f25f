"""`run --race`, from the command line, the API, the UI's job and automation."""

import zlib
from collections import Counter

import dagster as dg
import pytest

import vulnbench_dagster as vb
from tests.support.commands import sql, vulnbench
from tests.support.matrix import Daemon, declare, price
from tests.support.money import foresee_exactly
from tests.support.provider import Status, found
from tests.support.results import written
from tests.support.suites import cwe_of, make_suite, number_in
from vulnbench_dagster.core.race import Placing, Race
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.plan import plan
from vulnbench_dagster.engine.race.running import race

SIZE, FIRST = 120, 62
SKILL = {"good": 95, "twin": 95, "fair": 55, "poor": 40, "new-good": 100, "new-poor": 40}
GOOD, TWIN, FAIR, POOR = (f"local:{name}" for name in ("good", "twin", "fair", "poor"))


def by_skill(asked):
    number = number_in(asked.prompt)
    is_right = zlib.crc32(str(number).encode()) % 100 < SKILL[asked.body["model"]]
    return {"findings": [found(cwe_of(number), 2)] * (is_right == bool(number % 2))}


def calls_of(provider):
    return Counter(asked.body["model"] for asked in provider.asked)


@pytest.fixture
def suite(tmp_path, provider):
    provider.script = by_skill
    provider.models |= dict.fromkeys(("good", "twin", "fair", "poor"), "digest")
    return make_suite(tmp_path / "suite", SIZE)


@pytest.fixture
def raced(workspace, suite):
    def run(models, conditions=("B3",), targets=(suite.target,), **settings):
        context = Context(workspace, Settings(**settings), {each.name: each for each in targets})
        return race(context, plan(context, list(context.targets), models, conditions))

    return run


def outcomes(ended):
    return {each.model or each.condition: each.outcome for each in ended.placings}


def test_losers_are_dropped_early_and_can_be_finished_with_no_call_repeated(
    workspace, suite, provider, tmp_path
):
    price(workspace, GOOD, FAIR, POOR)
    flags = ["run", *suite.flags, "--condition", "B3", "--model", POOR, GOOD, FAIR]
    records, ended = written(tmp_path, *flags, "--race")
    assert "B3 · local:good wins.\nIt took 186 of the 360 calls" in ended.out
    assert "saved about $1.74" in ended.out
    assert [each["race"]["outcome"] for each in records] == ["dropped", "winner", "dropped"]
    assert sql("SELECT is_sample, n_units, count(*) FROM evaluations GROUP BY ALL") == [(True, FIRST, 3)]
    assert len(provider.asked) == 3 * FIRST
    assert all(each["variant_json"]["sample_evenly"] for each in records)
    assert vb.Workspace().run(["B3"], models=[POOR], source=suite.source, ground_truth=suite.labels).succeeded
    assert calls_of(provider)["poor"] == SIZE


def test_a_tie_names_its_cheapest_member_and_a_rerun_makes_no_call(workspace, raced, provider):
    price(workspace, GOOD, POOR)
    with (workspace.resources / "prices.toml").open("a") as prices:
        prices.write(f'["{TWIN}"]\ninput = 1\noutput = 0\n')
    for _ in range(2):
        ended = raced([GOOD, TWIN, POOR])
        assert outcomes(ended) == {GOOD: "tied", TWIN: "tied", POOR: "dropped"}
        assert (ended.cheapest.model, calls_of(provider)) == (
            TWIN,
            {"good": SIZE, "twin": SIZE, "poor": FIRST},
        )


def test_of_free_detectors_the_one_with_the_fewest_calls_is_the_cheapest():
    free = {"outcome": "tied", "estimate": 0, "files": 1, "n_calls": 1, "cost_usd": 0, "cost_if_finished": 0}
    calls = {"D1": 9, "B3": 1}
    placings = [Placing(condition=name, model=GOOD, calls_if_finished=calls[name], **free) for name in calls]
    assert Race("f1", 1, placings, []).cheapest.condition == "B3"


def test_a_budget_stops_it_undecided_and_the_next_race_goes_on(workspace, raced, provider, monkeypatch):
    foresee_exactly(monkeypatch)
    price(workspace, GOOD, TWIN, POOR)
    ended = raced([POOR, GOOD, TWIN], budget=2.0, budget_id="one")
    assert (len(provider.asked), ended.best, "budget of $2" in ended.verdict) == (200, [], True)
    assert outcomes(ended) == {GOOD: "undecided", TWIN: "undecided", POOR: "dropped"}
    assert (len(raced([POOR, GOOD, TWIN]).best), len(provider.asked)) == (2, 2 * SIZE + FIRST)


@pytest.mark.parametrize(("every", "ending"), [(1, "undecided"), (25, "tied")])
def test_an_outage_is_never_taken_for_a_loss(raced, provider, every, ending):
    def script(asked):
        is_down = asked.body["model"] == "good" and number_in(asked.prompt) % every == 0
        return Status(400) if is_down else by_skill(asked)

    provider.script = script
    ended = raced([GOOD, TWIN])
    assert outcomes(ended) == {GOOD: ending, TWIN: ending}
    assert len({each.estimate for each in ended.placings}) == 1


def test_a_scanner_and_its_triage_race_too(raced, suite, provider, tmp_path):
    def script(asked):
        verdict = "confirmed" if number_in(asked.prompt) % 2 else "not_supported"
        return {"alert_1": {"reason": "read", "verdict": verdict, "confidence": 1}}

    provider.script = script
    ended = raced([GOOD], ["B1", "C1"], knobs={"scan_in": str(suite.semgrep_report(tmp_path / "scan.json"))})
    assert [(each.condition, each.outcome, each.estimate, each.files) for each in ended.placings] == [
        ("C1", "winner", 1, FIRST),
        ("B1", "dropped", 0, SIZE),
    ]


def test_apps_are_pooled_and_false_alarms_in_unlabelled_files_count(raced, provider, tmp_path):
    apps = [make_suite(tmp_path / name, 60) for name in ("a", "b")]
    for app in apps:
        rows = (f"case_{number:03}.py,2,{cwe_of(number)}\n" for number in range(1, 60, 6))
        app.labels.write_text("file,line,cwe\n" + "".join(rows))
    provider.script = lambda asked: {
        "findings": [found(cwe_of(number := number_in(asked.prompt)), 2)]
        * (asked.body["model"] == "poor" or number % 6 == 1)
    }
    targets = [app.target.model_copy(update={"name": app.source.parent.name}) for app in apps]
    ended = raced([POOR, GOOD], targets=targets)
    assert [(each.model, each.estimate) for each in ended.placings] == [
        (GOOD, 1),
        (POOR, pytest.approx(2 / 7)),
    ]
    assert (ended.metric, ended.placings[1].files, len(ended.results)) == ("f1", FIRST, 4)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["B3", "--model", GOOD], "two or more"),
        (["B3", "C3", "--model", GOOD], "C3 cannot race"),
        (["B3", "--model", GOOD, POOR, "--sample", 9], "no --sample"),
        (["B3", "--model", GOOD, POOR, "--repeats", 2], "--repeats"),
    ],
)
def test_what_cannot_race_is_refused_before_any_call(suite, provider, flags, cause):
    assert cause in vulnbench("run", *suite.flags, "--race", "--condition", *flags, expect=2).err
    assert provider.asked == []


def test_the_job_of_the_ui_shows_the_verdict_and_does_nothing_unasked(workspace, suite, provider):
    declare(workspace, suite, models=[GOOD, POOR])
    daemon = Daemon(workspace)
    job = daemon.definitions.resolve_job_def("race_cells")
    assert (job.execute_in_process(instance=daemon.instance).success, provider.asked) == (True, [])
    config = {"targets": ["suite"], "models": [GOOD, POOR], "conditions": ["B3"]}
    ran = job.execute_in_process({"ops": {"race": {"config": config}}}, instance=daemon.instance)
    [shown] = ran.asset_materializations_for_node("race")
    assert shown.metadata["verdict"].value == "B3 · local:good wins."


def test_a_release_that_loses_to_the_present_best_is_spared_the_matrix(workspace, suite, provider):
    watch = 'patterns = ["local:new*"]\nsmoke_files = 2\nrace_target = "suite"\n'
    declare(workspace, suite, models=[GOOD], automation=watch)
    vulnbench("models", "discover")
    provider.models["new-poor"] = "digest"
    vulnbench("models", "discover")
    (daemon := Daemon(workspace)).settle()

    def requests():
        context = dg.build_sensor_context(instance=daemon.instance, definitions=daemon.definitions)
        return daemon.definitions.resolve_sensor_def("race_releases").evaluate_tick(context).run_requests

    [request] = requests()
    job = daemon.definitions.resolve_job_def("race_cells")
    job.execute_in_process(request.run_config, instance=daemon.instance, tags=request.tags)
    assert (requests() or [], daemon.settle()) == ([], [])
    assert "lost its race. B3 · local:good wins." in vulnbench("models", "list").out

    provider.models["new-good"] = "digest"
    vulnbench("models", "discover")
    vulnbench("backfill")
    assert calls_of(provider) == {"good": SIZE, "new-poor": FIRST, "new-good": SIZE}
    assert list(declared_models(workspace)) == [GOOD, "local:new-good"]
