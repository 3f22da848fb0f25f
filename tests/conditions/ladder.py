"""A scripted model for the conditions that read source, and a way to run one on the 8-case suite."""

import re

from tests.support.provider import found
from tests.support.suites import cwe_of, run_cell
from vulnbench_dagster.store.loading import load_outcome

LADDER = [f"A{number}" for number in range(1, 11)]
SUMMARY = {"purpose": "a page", "inputs": ["q"], "sensitive_operations": [], "safeguards": [], "flows": []}


def step_of(asked):
    fields = asked.schema["properties"]
    steps = {"file_1": "scout", "alert_1": "verify", "portions": "extract", "purpose": "summarize"}
    return next((step for field, step in steps.items() if field in fields), "review")


def cases_in(asked):
    return [int(number) for number in re.findall(r"page_(\d+)", asked.prompt)]


def answer(asked):
    """Flags cases 1, 2, 3 and 5, of which 2 is safe, and rejects 2 when it verifies."""
    cases = cases_in(asked)
    match step_of(asked):
        case "scout":
            return {f"file_{place}": case / 10 for place, case in enumerate(cases, 1)}
        case "extract":
            return {"portions": [{"first_line": 1, "last_line": 2}]}
        case "summarize":
            return SUMMARY
        case "verify":
            verdict = "not_supported" if cases[0] == 2 else "confirmed"
            return {"alert_1": {"reason": "checked", "verdict": verdict, "confidence": 0.8}}
    findings = [found(cwe_of(case), line=2) for case in cases if case in (1, 2, 3, 5)]
    return {"analysis": "q reaches the call", "findings": findings}


class Ladder:
    def __init__(self, workspace, provider, suite):
        self.workspace, self.provider, self.suite = workspace, provider, suite
        provider.script = answer

    def run(self, condition, **knobs):
        self.provider.asked.clear()
        self.result = run_cell(self.workspace, self.suite.target, condition, "local:one", knobs, blind=False)
        return self.result

    def instead(self, step, reply, case=None):
        """Give this reply at one step, for one case or for all."""

        def script(asked):
            applies = step_of(asked) == step and (case is None or case in cases_in(asked))
            return reply if applies else answer(asked)

        self.provider.script = script

    def asked(self, step=None, case=None):
        return [
            asked
            for asked in self.provider.asked
            if step in (None, step_of(asked)) and (case is None or case in cases_in(asked))
        ]

    @property
    def outcome(self):
        return load_outcome(self.workspace, self.result.evaluation.evaluation_id)

    @property
    def not_ok(self):
        return {unit.unit: unit.status for unit in self.outcome.units if unit.status != "ok"}
