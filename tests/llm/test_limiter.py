import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

from vulnbench_dagster.llm.limiter import Limiter
from vulnbench_dagster.providers.failures import Transient


def call(limiter, failure=None, during=lambda: None):
    with contextlib.suppress(Transient), limiter.slot():
        during()
        if failure:
            raise failure


def rate_limit():
    return Transient("429", throttled=True)


def test_each_rate_limit_halves_the_limit_down_to_one_and_replies_restore_it():
    limiter, seen = Limiter(8), []
    for _ in range(5):
        call(limiter, rate_limit())
        seen.append(limiter.limit)
    assert seen == [4, 2, 1, 1, 1]
    for _ in range(40):
        call(limiter)
    assert limiter.limit == 8


def test_other_failures_do_not_lower_it():
    limiter = Limiter(8)
    call(limiter, Transient("500"))
    assert limiter.limit == 8


def test_calls_that_left_together_lower_it_once():
    limiter, together = Limiter(8), threading.Barrier(8, timeout=60)
    call(limiter)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: call(limiter, rate_limit(), together.wait), range(8)))
    assert limiter.limit == 4


def test_a_call_waits_for_a_slot_and_then_gets_it():
    limiter, entered = Limiter(2), threading.Event()
    call(limiter, rate_limit())
    waiter = threading.Thread(target=call, args=(limiter, None, entered.set))
    with limiter.slot():
        waiter.start()
        assert not entered.wait(0.1)
    assert entered.wait(60)
    waiter.join()
