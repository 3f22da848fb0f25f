"""One small call that shows what a model's server supports."""

from dataclasses import dataclass
from typing import Literal

from vulnbench_dagster.core.chat import Call, Message, Request
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.llm.forecast import TRIAL
from vulnbench_dagster.llm.model import Model
from vulnbench_dagster.llm.orders import Origin
from vulnbench_dagster.llm.prices import Use
from vulnbench_dagster.llm.replies import Reply, parse_reply, schema_of

_PATIENCE = {"attempts": 2, "timeout": 120}
_WEAK_FORMATS = {
    "json": "The server enforces JSON and no schema, so the schema is only in the prompt.",
    "prompt": "The server enforces no schema, so the schema is only in the prompt.",
}


class Greeting(Reply):
    state: Literal["ready"]


# The prompt does not give the schema, so a reply that fits shows that the server enforced it.
_REQUEST = Request(
    (Message("system", "Reply with a short JSON object."), Message("user", "Say hello.")), schema_of(Greeting)
)


@dataclass(frozen=True)
class Trial:
    call: Call
    facts: list[str]
    doubts: list[str]
    """What may cost units, or leave the bill unknown."""


def try_model(model: Model) -> Trial:
    """The call is journalled, since it is billed, and never reused. Raises `ModelUnavailable`."""
    provider, options = model.provider, model.provider.options
    hasty = {name: min(most, getattr(options, name)) for name, most in _PATIENCE.items()}
    provider.options = options.model_copy(update=hasty)
    call = model.send(model.order(_REQUEST, None, Origin(target="", condition=TRIAL)))
    if call.reply is None:
        return Trial(call, [], [])
    facts = [f"{call.served_model or model.name} answered in {call.latency_seconds:.1f} s."]
    doubts = []
    if call.error:
        doubts.append(f"Its reply was {call.status}: {call.error}.")
    elif call.reply_format in _WEAK_FORMATS:
        doubts.append(_WEAK_FORMATS[call.reply_format])
    elif _fits(call.reply):
        facts.append("The server enforces schemas.")
    else:
        doubts.append("The server took the schema and did not enforce it.")
    if not Use.of(call):
        doubts.append("The server counts no tokens.")
    return Trial(call, facts + provider.peculiarities(), doubts)


def _fits(reply: str) -> bool:
    try:
        return bool(parse_reply(reply, Greeting))
    except UnitError:
        return False
