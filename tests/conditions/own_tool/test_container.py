"""A tool with an `image`, by Docker's real client and a stand-in for its engine."""

import pytest

from tests.conditions.own_tool.test_metering import CARELESS, MODEL
from tests.support.docker_engine import DockerEngine
from tests.support.needs import program
from tests.support.provider import KEY, Text
from tests.support.suites import run_cell
from vulnbench_dagster.core.errors import BadInput, CellFailed

BOXED = {"image": "reviewer:1", "command": ["python3", "resources/mine.py", "{source}", "{output}"]}


@pytest.fixture(autouse=True)
def engine(monkeypatch):
    program("bwrap")
    with DockerEngine() as server:
        monkeypatch.setenv("DOCKER_HOST", server.url)
        for name in ("DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH", "DOCKER_CONTEXT"):
            monkeypatch.delenv(name, raising=False)
        yield server


def test_it_is_metered_and_gets_only_its_scratch_folder(shop, suite, provider, engine):
    provider.script = lambda asked: Text("Fine.")
    shop.tool(CARELESS, image="reviewer:1", command=[*BOXED["command"], "{model_name}"])
    evaluation = run_cell(shop.workspace, suite.target, "mine", MODEL).evaluation
    assert (evaluation.status, evaluation.input_tokens, len(provider.asked)) == ("complete", 300, 3)
    [config] = engine.created
    [bind] = config["HostConfig"]["Binds"]
    assert "vulnbench-tool-" in bind
    assert (config["HostConfig"]["NetworkMode"], config["HostConfig"]["CapDrop"]) == ("none", ["ALL"])
    assert KEY not in str(config)
    assert engine.process is None


def test_a_new_image_under_an_old_tag_runs_again(shop, engine):
    for image_id in ("sha256:01", "sha256:01", "sha256:02"):
        engine.images["reviewer:1"] = image_id
        assert shop.detect("report('a.py')", **BOXED).findings
    assert len(engine.created) == 2


@pytest.mark.parametrize(
    ("script", "keys", "cause"),
    [
        ("sys.exit('no licence')", {}, "code 1: no licence"),
        ("import time; time.sleep(600)", {"timeout": 0.3}, "did not finish within 0.3 s"),
        ("", {"image": "absent"}, "Docker has no image absent"),
    ],
)
def test_a_failure_is_named_and_leaves_no_container(shop, engine, script, keys, cause):
    with pytest.raises(CellFailed, match=cause):
        shop.detect(script, **BOXED | keys)
    assert engine.process is None


def test_without_an_engine_the_cell_fails(shop, engine):
    engine.shutdown()
    engine.server_close()
    with pytest.raises(CellFailed, match="Start Docker"):
        shop.detect("report()", **BOXED)


def test_nothing_of_it_runs_outside_its_image(shop):
    with pytest.raises(BadInput, match="an image is the sandbox"):
        shop.tool("", sandbox=False, **BOXED)
