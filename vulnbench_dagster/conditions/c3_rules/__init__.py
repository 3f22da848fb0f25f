from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from pydantic import Field

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.c3_rules.author import AUTHOR, ask_author, choose_examples, write_rules
from vulnbench_dagster.conditions.c3_rules.rule_file import RuleFile
from vulnbench_dagster.conditions.steps.scan_outcome import outcome_of
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import CellFailed, NotApplicable
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.findings import Outcome, Unit, UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.knobs import OPERATIONAL, SampleKnobs
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.plumbing.files import check_writable, write_atomically


class RuleKnobs(SampleKnobs):
    author_files: int = Field(8, ge=1)
    """Example files shown to the rule author, and so not scored. Half of them, if there are no more."""
    author_max_bytes: int = Field(4000, ge=1)
    """Most bytes of one example file."""
    rules_out: Annotated[str, OPERATIONAL] = ""
    """Also write the rules to this file."""
    rules_in: str = ""
    """Run the Semgrep rules in this file, and ask the model for none."""
    semgrep_timeout: Annotated[float, OPERATIONAL] = Field(1800, gt=0)
    """Seconds that the whole Semgrep scan may take."""


Bench = Workbench[RuleKnobs]


class AuthoredRules(Condition[RuleKnobs]):
    """The model writes Semgrep rules from a few example files, and Semgrep runs them on the other files."""

    id = "C3"
    title = "Model writes Semgrep rules"
    knobs = RuleKnobs
    kind = "hybrid"

    def check(self, bench: Bench) -> None:
        check_writable(_destination(bench))
        if not _given_rules(bench) and len(bench.view.files) < 2:
            raise NotApplicable("C3 needs two files: one to show the rule author, and one to score.")

    def inputs(self, bench: Bench) -> object:
        given = _given_rules(bench)
        # A stored evaluation would write no file. Running again costs no call, as they are in the journal.
        return version("semgrep"), given and given.text, bench.knobs.rules_out and new_id()

    def rehearse(self, bench: Bench) -> Outcome:
        if not _given_rules(bench):
            bench.map([AUTHOR], lambda _, ask: ask_author(ask, bench.brief, _examples(bench)))
        return Outcome()

    def detect(self, bench: Bench) -> Outcome:
        rules, unfinished = (given, []) if (given := _given_rules(bench)) else _authored_rules(bench)
        if destination := _destination(bench):
            write_atomically(destination, rules.text)
        bench.trace["rules"] = rules.text
        bench.ruleset_hash = fingerprint(rules.text)
        bench.tool_versions["semgrep"] = version("semgrep")

        view = bench.view
        shown = {path for path in view.files if view.reveal_unit(path) in rules.examples}
        if shown:
            bench.left_out |= shown
            bench.trace["example_files"] = sorted(map(view.reveal_unit, shown))
            bench.notes.append(
                f"{len(shown)} example file(s) shown to the rule author are left out of the scoring."
            )
        if len(shown) == len(view.files):
            raise NotApplicable(
                "Every file was shown to the author of these rules, so none is left to score."
            )

        unseen = replace(view, files=tuple(path for path in view.files if path not in shown))
        report = rules.run(unseen, bench.knobs.semgrep_timeout)
        bench.notes += report.notes
        outcome = outcome_of(report)
        return Outcome(outcome.findings, outcome.units + unfinished)


def _authored_rules(bench: Bench) -> tuple[RuleFile, list[Unit]]:
    """The rules, and the author's unit if a repair was cut short."""
    examples = _examples(bench)
    draft = bench.map([AUTHOR], lambda _, ask: write_rules(bench, ask, examples))[AUTHOR]
    if isinstance(draft, UnitError):
        raise CellFailed(f"The model wrote no rules: {draft.reason}")
    bench.trace |= {"valid_rules": len(draft.rules), "repairs": draft.repairs, "invalid_rules": draft.errors}
    if not draft.rules:
        causes = [*(unit.reason for unit in draft.unfinished), *draft.errors]
        raise CellFailed(f"The model wrote no valid rule. {causes[0]}")
    if draft.errors:
        bench.notes.append(f"{len(draft.errors)} of the model's rules stayed invalid and were not run.")
    return RuleFile.of(
        draft.rules, [bench.view.reveal_unit(file.path) for file in examples]
    ), draft.unfinished


def _examples(bench: Bench) -> list[SourceFile]:
    knobs = bench.knobs
    return choose_examples(bench.view, knobs.author_files, knobs.author_max_bytes, knobs.sample_seed)


def _given_rules(bench: Bench) -> RuleFile | None:
    return RuleFile.read(bench.workspace.locate(bench.knobs.rules_in)) if bench.knobs.rules_in else None


def _destination(bench: Bench) -> Path | None:
    return Path(bench.knobs.rules_out).expanduser() if bench.knobs.rules_out else None
