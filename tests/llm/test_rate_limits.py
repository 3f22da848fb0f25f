import threading
import time

from tests.support.provider import Status
from tests.support.suites import make_suite, run_cell


def test_concurrency_falls_to_what_the_server_allows_and_rises_when_it_allows_more(
    workspace, provider, tmp_path
):
    lock, in_flight, answered, refused = threading.Lock(), [], [], []

    def two_at_a_time_at_first(asked):
        with lock:
            if len(answered) < 40 and len(in_flight) >= 2:
                refused.append(asked)
                return Status(429)
            in_flight.append(asked)
            answered.append(len(in_flight))
        time.sleep(0.05)
        with lock:
            in_flight.pop()
        return {"findings": []}

    provider.script = two_at_a_time_at_first
    target = make_suite(tmp_path / "large", 120).target
    assert run_cell(workspace, target, "B3", "local:one", concurrency=8).scorecard.status == "complete"
    assert len(answered) == 120
    assert 0 < len(refused) < 40
    assert 4 < max(answered) <= 8
