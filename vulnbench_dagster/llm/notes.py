"""What a reader of a result should know of the calls behind it."""

from collections import Counter
from collections.abc import Iterator

from vulnbench_dagster.llm.session import Session


def notes_on(session: Session) -> Iterator[str]:
    calls, name = {call.call_id: call for call in session.calls}.values(), session.model.name
    here = Counter(_plain(call.served_model) for call in calls if call.served_model)
    others = sorted(set(map(_plain, session.model.journal.served_models)) - set(here)) if here else []
    if len(here) > 1:
        counts = " and ".join(f"{served} ({count:,} calls)" for served, count in sorted(here.items()))
        yield f"The model changed under the name {name}: this result mixes {counts}. --fresh asks again."
    elif others:
        yield (
            f"The model changed under the name {name}: {next(iter(here))} gave this result, "
            f"and {' and '.join(others)} answered other calls."
        )
    if any(call.reply_format == "json" for call in calls):
        yield "The server enforces no schema, so the schema was only in the prompt."


def _plain(served: str) -> str:
    """Ollama gives back a name as it was written."""
    return served.lower().removesuffix(":latest")
