"""Message Batches through the real SDK, against a loopback service."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.batches import BatchService, Unanswered
from tests.support.commands import sql, started, vulnbench, wait_until
from tests.support.money import foresee_exactly
from tests.support.pairs import BUG, flags_the_bug, pairs_target, plain_fix
from tests.support.provider import Drop, Status, Text, calls, found, like_mock
from tests.support.suites import counts, number_in, run_cell
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.llm.batches import Batches
from vulnbench_dagster.llm.tickets import Tickets
from vulnbench_dagster.providers.anthropic_api import Anthropic

MODEL = "api:anthropic:one"


def first_case_only(asked):
    return {"findings": [found(89, 2)] if number_in(asked.prompt) == 1 else []}


@pytest.fixture
def service(priced, monkeypatch):
    with BatchService() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        server.script = first_case_only
        yield server


@pytest.fixture
def run(workspace, suite, service):
    return lambda condition="B3", **settings: run_cell(
        workspace, suite.target, condition, MODEL, **{"batch": True} | settings
    )


def saved_ids(workspace):
    return [ticket.batch_ids for ticket in Tickets(workspace, MODEL).all()]


def assert_paid_once(result):
    assert (result.scorecard.status, counts(result)) == ("complete", (1, 0, 3, 4))
    assert result.evaluation.cost_usd == pytest.approx(0.04)


def on_case_3(service, *replies):
    left = list(replies)
    service.script = lambda asked: (
        left.pop(0) if left and number_in(asked.prompt) == 3 else first_case_only(asked)
    )


def interrupted(monkeypatch, run, owner, method):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, method, interrupt)
        run()


def test_a_batch_gives_the_direct_result_at_half_the_price(workspace, service, run):
    result = run()
    assert_paid_once(result)
    assert (service.sizes, service.asked, saved_ids(workspace)) == ([8], [], [])
    direct = run(batch=False, fresh_since=result.scorecard.scored_at)
    assert (counts(direct), direct.evaluation.cost_usd) == (counts(result), pytest.approx(0.08))
    bodies = [[asked.body for asked in each] for each in (service.submitted[0].asked.values(), service.asked)]
    assert all(body.pop("stream") and body in bodies[0] for body in bodies[1])


def test_the_discounts_of_the_cache_and_the_batch_multiply(workspace, service, run):
    (workspace.resources / "prices.toml").write_text(f'["{MODEL}"]\ninput = 50\noutput = 500\ncache_read = 5')
    service.script = lambda asked: Text('{"findings": []}', usage={"cache_read_input_tokens": 2000})
    assert run().evaluation.cost_usd == pytest.approx(8 * (0.01 + 0.01) / 2)


def test_a_killed_run_has_saved_the_id_and_the_same_command_rejoins_it(workspace, suite, service):
    seen = []
    service.on_poll = lambda: seen.append(saved_ids(workspace)) or False
    command = ["run", "--condition", "B3", "--model", MODEL, "--batch", *suite.flags]
    with started(*command) as process:
        wait_until(lambda: seen or process.poll() is not None, "the first poll")
        process.kill()
    assert seen[0] == [["msgbatch_1"]]
    service.on_poll = lambda: True
    vulnbench(*command)
    assert service.sizes == [8]
    assert sql("SELECT status, tp, fn FROM scorecards") == [("complete", 1, 3)]
    assert sql("SELECT batch_id, count(*), round(sum(cost_usd), 6) FROM model_calls GROUP BY ALL") == [
        ("msgbatch_1", 8, 0.04)
    ]


def test_a_submission_whose_answer_is_lost_is_found_and_not_sent_again(service, run):
    service.on_submit = [Drop()]
    assert_paid_once(run())
    assert service.sizes == [8]


def test_a_stop_between_submitting_and_saving_the_id_submits_nothing_twice(service, run, monkeypatch):
    submit = Anthropic.submit

    def submit_and_stop(*arguments):
        submit(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Anthropic, "submit", submit_and_stop)
        run()
    # A colleague's newer batch of the same size must not be taken for ours.
    theirs = service.submitted[0].asked.values()
    service.create([{"custom_id": f"other-{n}", "params": asked.body} for n, asked in enumerate(theirs)])
    assert_paid_once(run())
    assert service.sizes == [8, 8]


@pytest.mark.parametrize(("owner", "method"), [(Anthropic, "submit"), (Batches, "_forget")])
def test_a_stop_before_submitting_or_while_collecting_loses_nothing(service, run, monkeypatch, owner, method):
    interrupted(monkeypatch, run, owner, method)
    assert_paid_once(run())
    assert service.sizes == [8]


def test_a_run_without_the_flag_rejoins_a_batch_that_is_paid_for(service, run, monkeypatch):
    interrupted(monkeypatch, run, Anthropic, "results")
    assert_paid_once(run(batch=False))
    assert (service.sizes, service.asked) == ([8], [])


def test_two_runs_at_once_share_one_batch(workspace, suite, service):
    targets = [suite.target, suite.target.model_copy(update={"name": "twin"})]
    polls = iter(range(1000))
    service.on_poll = lambda: next(polls) > 4
    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(lambda target: run_cell(workspace, target, "B3", MODEL, batch=True), targets):
            assert_paid_once(result)
    assert service.sizes == [8]


@pytest.mark.parametrize("fault", [Status(429), Status(500)])
def test_a_refused_submission_is_tried_again(service, run, fault):
    service.on_submit = [fault]
    assert_paid_once(run())
    assert service.sizes == [8]


def test_an_outage_while_waiting_keeps_the_batch_for_the_next_run(service, run):
    service.on_poll = lambda: Status(500)
    assert run().scorecard.status != "complete"
    service.on_poll = lambda: True
    assert_paid_once(run())
    assert service.sizes == [8]


def test_a_batch_that_the_provider_no_longer_has_is_sent_again(service, run, monkeypatch):
    interrupted(monkeypatch, run, Anthropic, "results")
    service.batches.clear()
    assert_paid_once(run())
    assert service.sizes == [8, 8]


def test_only_expired_and_errored_items_are_sent_again(service, run):
    on_case_3(service, Unanswered("expired"), Unanswered("errored", "overloaded_error"))
    assert_paid_once(run())
    assert service.sizes == [8, 1, 1]


@pytest.mark.parametrize(
    ("replies", "sizes"),
    [
        ([Unanswered("errored", "invalid_request_error")], [8]),
        ([Unanswered("errored", "permission_error")], [8]),
        ([Unanswered("canceled")], [8]),
        ([Text("")], [8]),
        ([Unanswered("expired")] * 6, [8, 1, 1, 1, 1, 1]),
    ],
)
def test_an_item_that_cannot_be_answered_costs_one_unit(service, run, replies, sizes):
    on_case_3(service, *replies)
    result = run()
    assert (result.scorecard.status, result.evaluation.coverage) == ("incomplete", 7 / 8)
    assert service.sizes == sizes
    assert run().scorecard.status == "complete"
    assert service.sizes == [*sizes, 1]


@pytest.mark.parametrize("condition", ["A1", "A6", "A9", "D1"])
def test_a_condition_of_several_steps_makes_the_same_calls_in_several_batches(service, run, condition):
    service.script = like_mock
    batched = run(condition)
    assert (batched.scorecard.status, service.asked) == ("complete", [])
    assert len(service.sizes) > 1
    direct = run(condition, batch=False, fresh_since=batched.scorecard.scored_at)
    assert (counts(direct), len(service.asked)) == (counts(batched), sum(service.sizes))
    assert batched.evaluation.cost_usd == pytest.approx(direct.evaluation.cost_usd / 2)


@pytest.mark.parametrize(
    ("limit", "value", "sizes"), [("batch_requests", 3, [3, 3, 2]), ("batch_bytes", 1, [1] * 8)]
)
def test_the_limits_of_a_batch_split_it(service, run, monkeypatch, limit, value, sizes):
    monkeypatch.setattr(Anthropic, limit, value)
    assert_paid_once(run())
    assert service.sizes == sizes


def test_a_budget_limits_what_is_submitted(service, run, monkeypatch):
    foresee_exactly(monkeypatch)
    assert run(budget=0.02).scorecard.status == "incomplete"
    assert sum(service.sizes) == 4
    assert_paid_once(run())
    assert sum(service.sizes) == 8


def test_a_budget_too_small_for_one_longest_reply_learns_from_a_batch_of_one(service, run):
    assert run(budget=0.5).scorecard.status == "complete"
    assert service.sizes == [1, 7]


def test_the_flag_is_refused_where_no_model_has_a_batch_service(suite, provider):
    ended = vulnbench("run", "--condition", "B3", "--model", "local:one", "--batch", *suite.flags, expect=2)
    assert "batch service" in ended.err
    assert provider.asked == []


@pytest.fixture
def on_pairs(workspace, service, tmp_path):
    service.script = flags_the_bug
    fixes = [plain_fix(tmp_path / folder, name) for folder, name in ("ax", "ay", "bz")]
    target = pairs_target(tmp_path, *fixes)
    return lambda condition, **settings: run_cell(workspace, target, condition, MODEL, **settings)


def test_all_sides_of_pairs_share_the_batch_of_each_turn(on_pairs, service):
    def explore(asked):
        if not asked.results:
            return calls(("read_file", {"path": "util.py"}))
        return {"findings": [found(89, 32, file="")] * (BUG in asked.turns[0])}

    service.script = explore
    result = on_pairs("D1", batch=True)
    assert (result.scorecard.status, counts(result)) == ("complete", (3, 0, 0, 3))
    assert service.sizes == [result.evaluation.n_calls / 2] * 2 and not service.asked


def test_a_batch_of_pairs_is_rejoined_without_the_flag(on_pairs, service, monkeypatch):
    interrupted(monkeypatch, lambda: on_pairs("B3", batch=True), Batches, "_wait")
    result = on_pairs("B3")
    assert counts(result) == (3, 0, 0, 3)
    assert service.sizes == [result.evaluation.n_calls] and not service.asked


def test_a_budget_that_ends_a_batch_of_pairs_leaves_them_unfinished(on_pairs, monkeypatch):
    foresee_exactly(monkeypatch)
    result = on_pairs("B3", batch=True, budget=0.012)
    assert result.scorecard.status == "incomplete" and 0 < result.evaluation.cost_usd <= 0.012


def test_a_prompt_that_differs_each_time_ends_a_batch_of_pairs(on_pairs, service, monkeypatch):
    monkeypatch.setattr("vulnbench_dagster.llm.session._format_notice", lambda shape: new_id())
    assert "differs each time" in on_pairs("B3", batch=True).scorecard.error
    assert len(service.sizes) == 1
