"""Gives each unit an agent that may explore the source with tools."""

from collections import Counter
from dataclasses import replace
from typing import Any

from vulnbench_dagster.conditions.steps.exploring.tools import TOOLS, run_tool
from vulnbench_dagster.conditions.steps.repository import Repository
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.llm.conversation import Agent
from vulnbench_dagster.llm.prompts import prompt
from vulnbench_dagster.llm.session import Ask


class Agents:
    def __init__(self, bench: Workbench[Any]) -> None:
        self._bench = bench
        self._repository = Repository(bench.view)
        self._agents: dict[str, Agent] = {}
        self.guidance = prompt(__file__, "exploring.txt")

    def of(self, ask: Ask) -> Agent:
        if not (agent := self._agents.get(ask.unit)) or agent.ask is not ask:
            repository = self._repository.seen_from(ask.unit)
            agent = Agent(ask, TOOLS, lambda call: run_tool(repository, call), self._bench.knobs)
            self._agents[ask.unit] = agent
        return agent

    def recorded(self, outcome: Outcome) -> Outcome:
        """A unit that reached a cap and then answered is `ok`, and says which."""
        reached = {unit: sorted(agent.reached) for unit, agent in self._agents.items() if agent.reached}
        counts = dict(sorted(Counter(cap for caps in reached.values() for cap in caps).items()))
        self._bench.trace |= {"agents": len(self._agents), "caps_reached": counts}
        if reached:
            which = ", ".join(f"{cap}: {count}" for cap, count in counts.items())
            self._bench.notes.append(
                f"{len(reached)} of {len(self._agents)} agents reached a cap ({which}), "
                "and were asked for what they had."
            )
        units = [
            replace(each, reason=f"reached its cap: {', '.join(reached[each.unit])}")
            if each.status == "ok" and each.unit in reached
            else each
            for each in outcome.units
        ]
        return replace(outcome, units=units)
