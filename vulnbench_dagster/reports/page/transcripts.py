"""What an agent did before a mistake, and whether it ever opened the file."""

from collections import defaultdict
from collections.abc import Iterable

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.reports import figures
from vulnbench_dagster.store.query import query

_TURNS = """
    SELECT used.unit, call_id, left(coalesce(call.reply, call.error, ''), 8000)
    FROM evaluation_calls used LEFT JOIN model_calls call USING (call_id)
    WHERE used.evaluation_id = ? ORDER BY call.called_at
"""
_TOOL_CALLS = """
    SELECT unit, call_id, left(tool, 60), left(arguments, 300), left(result, 600), length(result),
        opened, shown
    FROM tool_calls WHERE evaluation_id = ? ORDER BY turn, position
"""


class Transcripts:
    """Those of one evaluation, whose condition has agents."""

    def __init__(self, workspace: Workspace, evaluation: Evaluation) -> None:
        self._turns: dict[str, list[str]] = defaultdict(list)
        self._openers: dict[str, set[str]] = defaultdict(set)
        self._glimpsed: set[str] = set()
        steps, of = defaultdict(list), [evaluation.evaluation_id]
        for unit, call_id, tool, arguments, result, length, opened, shown in query(
            workspace, _TOOL_CALLS, of
        ).rows:
            rest = f"… ({length:,} characters in all)" if length > len(result) else ""
            steps[unit, call_id].append(f"→ {tool} {arguments}\n{result}{rest}")
            self._glimpsed.update(shown)
            if opened:
                self._openers[opened].add(unit)
        for unit, call_id, said in query(workspace, _TURNS, of).rows:
            heading = f"Turn {len(self._turns[unit]) + 1}"
            self._turns[unit].append("\n".join(filter(None, [heading, said, *steps[unit, call_id]])))

    def of(self, units: Iterable[str]) -> dict[str, str]:
        """The text of each unit that had an agent."""
        return {unit: "\n\n".join(self._turns[unit]) for unit in units if unit in self._turns}

    def was_opened(self, file: str) -> str:
        ways = ["Its own agent was given it."] if file in self._turns else []
        if others := sorted(self._openers.get(file, set()) - {file}):
            ways.append(f"It was opened by the agent of {figures.listed(others)}.")
        if ways:
            return " ".join(["Yes.", *ways])
        return "No. Only some of its lines came up in a result." if file in self._glimpsed else "No, never."
