"""`resources/providers.toml` and `resources/prices.toml`."""

import re
from pathlib import Path

import pytest

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.llm.model import Model

EXAMPLES = Path(__file__).parents[2] / "resources"


def write(workspace, name, text):
    workspace.resources.mkdir(exist_ok=True)
    (workspace.resources / name).write_text(text, encoding="utf-8")


def test_the_examples_work_once_their_comment_signs_are_removed(workspace):
    for name in ("providers.toml", "prices.toml"):
        write(workspace, name, re.sub(r"(?m)^# (?=\[|\w+ = )", "", (EXAMPLES / name).read_text()))
    model = Model(workspace, "local:qwen3:8b", Settings())
    assert (model.generation["num_ctx"], model.price.typical) == (16384, pytest.approx(0.00025))
    assert Model(workspace, "api:openai:my-model", Settings()).price.typical == 0


def test_a_flag_overrides_a_model_which_overrides_its_provider(workspace):
    write(workspace, "providers.toml", '[local]\nconcurrency = 3\nseed = 1\n["local:a"]\nconcurrency = 5\n')
    own, other = (Model(workspace, spec, Settings()) for spec in ("local:a", "local:b"))
    assert (own.concurrency, own.generation["seed"], other.concurrency) == (5, 1, 3)
    assert Model(workspace, "local:a", Settings(concurrency=7)).concurrency == 7


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("providers.toml", "[anthropic]\nconcurrency = 1", "anthropic"),
        ("providers.toml", "[local]\nnumctx = 1", "numctx"),
        ("providers.toml", "[local]\ntimeout = inf", "timeout"),
        ("prices.toml", "[claude-haiku-4-5]\ninput = 1\noutput = 1", "not a model spec"),
        ("prices.toml", '["local:a"]\ninput = 1', "output"),
        ("prices.toml", '["local:a"]\ninput = -1\noutput = 1', "input"),
        ("prices.toml", '["local:a"]\ninput = "0,5"\noutput = 1', "input"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_cause(workspace, name, text, cause):
    write(workspace, name, text)
    with pytest.raises(BadInput, match=f"{name}.*{cause}"):
        Model(workspace, "local:a", Settings())
