"""An app with no labels, tools' reports on it, and verdicts."""

from dataclasses import dataclass
from pathlib import Path

import vulnbench_dagster as vb
from tests.support.imports import saved, semgrep_result, stored_and_scored
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.score import score
from vulnbench_dagster.imports.submissions import submit_to_target
from vulnbench_dagster.review.claims_desk import ClaimsDesk
from vulnbench_dagster.review.desk import Answer

# Function n starts at line 20n + 1, and its call is at 20n + 2.
CODE = "".join(f"def page_{n}(name):\n    db.execute(name + '{n}')\n" + "\n" * 18 for n in range(6))


@dataclass
class App:
    api: vb.Workspace
    file: Path

    @classmethod
    def declared(cls, folder, code=CODE):
        app = cls(vb.Workspace(), saved(folder / "shop" / "app.py", code))
        app.api.add_target("shop", source=app.file.parent)
        return app

    @property
    def labels(self):
        return self.api.folders.root / "labels" / "shop.jsonl"

    def report(self, tool, *alarms, message="tainted", file="app.py"):
        """Each alarm is a line, or a line and a CWE."""
        places = (each if isinstance(each, tuple) else (each, 89) for each in alarms)
        results = [semgrep_result(file, *each, message=message) for each in places]
        path = saved(self.file.parent.with_name("report.json"), {"results": results, "errors": []})
        context = Context(self.api.folders)
        return stored_and_scored(context, submit_to_target(context, "shop", path, tool))[0].scorecard

    def desk(self):
        return ClaimsDesk(Context(self.api.folders), "shop", "kim")

    def open_lines(self):
        return sorted(case.spot.line for case in self.desk().state().open.values())

    def decide(self, at, verdict, claimed=89, **corrections):
        desk = self.desk()
        (id,) = {
            case.id for spot, case in desk.state().by_spot.items() if (spot.line, spot.cwe) == (at, claimed)
        }
        desk.decide(Answer(id=id, verdict=verdict, **corrections))

    def scorecards(self):
        context = Context(self.api.folders)
        return {each.name: score(context, each.evaluation).scorecard for each in self.desk().members}

    def counts(self):
        """TP, FP and FN of each detector. The scorecards and the review's own tally must agree."""
        cards, pool = self.scorecards(), self.desk().pool()
        found = {name: tuple(card.metrics[key] for key in ("tp", "fp", "fn")) for name, card in cards.items()}
        assert found == {each.name: pool.counts(each)[:3] for each in pool.members}
        return found

    def verdicts(self):
        return {each.bug.line: each for each in self.desk().read().values()}
