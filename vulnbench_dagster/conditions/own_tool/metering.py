"""Puts a meter before a tool that takes a model, and says what its calls mean for the result."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vulnbench_dagster.conditions.own_tool.declared import Tool
from vulnbench_dagster.conditions.own_tool.runs import Run
from vulnbench_dagster.core.errors import CellFailed, NotApplicable
from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.importers.base import WHOLE_RUN
from vulnbench_dagster.llm.meter import PROMPT_CUT, Meter
from vulnbench_dagster.llm.meter.server import Door, serving
from vulnbench_dagster.llm.meter.upstream import apis_of
from vulnbench_dagster.llm.model import Model
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.plumbing import sandbox

_NO_CALL = (
    "the tool made no call to the model. It has no network, so it must use the address in "
    "ANTHROPIC_BASE_URL, OPENAI_BASE_URL or OLLAMA_HOST"
)


def model_values(name: str, tool: Tool, model: Model) -> dict[str, str]:
    """Raises `NotApplicable` when the tool and the model's server have no API in common."""
    shared = [api for api in apis_of(model.provider) if api in tool.apis or not tool.apis]
    if tool.apis and not shared:
        raise NotApplicable(f"{name} speaks the API {' or '.join(tool.apis)}, and {model.name} does not.")
    if not (shared or tool.reaches_out or model.provider.is_mock):
        raise CellFailed(
            f"The meter cannot forward calls to {model.name}. To let {name} call it directly, "
            "declare `network = true` and its `pass_env`."
        )
    return {"model": model.spec, "model_name": model.provider.name or model.spec, "api": "".join(shared[:1])}


@contextmanager
def metered(name: str, tool: Tool, session: Session, scratch: Path) -> Iterator[Door]:
    """The meter's reason for stopping the tool comes before the tool's own words."""
    meter = Meter(session)
    socket = None if tool.reaches_out else scratch / sandbox.SOCKET
    try:
        with serving(meter, socket, sandbox.PORT) as door:
            yield door
    except CellFailed as error:
        if not meter.stopped.is_set():
            raise CellFailed(" ".join([str(error), *meter.turned_down[-1:]])) from None
    if meter.stopped.is_set():
        raise CellFailed(f"{name} was stopped after {len(meter.calls)} call(s): {meter.why_stopped}")
    # Many tools carry on after an error, and then report that they found nothing.
    reasons = [*meter.turned_down, *(call.error for call in meter.calls if call.reply is None)]
    if reasons and all(call.reply is None for call in meter.calls):
        raise CellFailed(f"No call of {name} was answered. {reasons[-1]}")


def with_calls(run: Run, tool: Tool, meter: Meter) -> Run:
    problems = [Unit(WHOLE_RUN, "failed", f"a call got no reply: {why}") for why in meter.unanswered.values()]
    last = meter.calls[-1:]
    ended_badly = (call for call in last if call.status != "ok")
    # A tool can ask again after a reply that was too long. It cannot know of a prompt that was cut.
    lost = (call for call in meter.calls if call.status == "refused" or call.stop_reason == PROMPT_CUT)
    problems += [Unit(WHOLE_RUN, call.status, call.error) for call in (*lost, *ended_badly)]
    notes = list(dict.fromkeys(meter.turned_down))
    if failed := [call for call in meter.calls if call.reply is None]:
        notes.append(f"{len(failed)} of the tool's {len(meter.calls)} calls failed. {failed[-1].error}")
    if not meter.calls and meter.upstream and not tool.reaches_out:
        problems.append(Unit(WHOLE_RUN, "failed", _NO_CALL))
    elif not meter.calls:
        notes.append("The tool made no call through the meter.")
    return run.model_copy(update={"calls": meter.calls, "problems": problems[-1:], "notes": notes})
