"""A baseline as a small file: which labels a result flagged, and where it raised other alarms."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.scorecard import Match, MatchOutcome
from vulnbench_dagster.gate.checks import Bar, unfinished_units, unreviewed_claims
from vulnbench_dagster.plumbing.files import parse_json, read_text
from vulnbench_dagster.reports.comparison import Comparison
from vulnbench_dagster.reports.contenders import Contender, pooled
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.sharing.withholding import Paths
from vulnbench_dagster.stats.items import Item, Run, line_up, split_matches
from vulnbench_dagster.store.loading import load_labels


class _Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Stray(_Shape):
    case_id: str | None = None
    category: str | None = None
    file: str | None = None
    line: int | None = None
    url: str | None = None
    contract: str | None = None
    function: str | None = None


class _Repeat(_Shape):
    found: list[str]
    decoys_flagged: list[str]
    other_false_alarms: list[_Stray]


class _Target(_Shape):
    labels: str
    """Hash of what each scored label says, but not of its lines, which move with the code."""
    repeats: list[_Repeat] = Field(min_length=1)


class Baseline(_Shape):
    vulnbench_baseline: Literal[1]
    detector: str
    policy: str
    unfinished_units: float = Field(ge=0)
    unreviewed_claims: float = Field(0, ge=0)
    targets: dict[str, _Target] = Field(min_length=1)

    @classmethod
    def of(cls, result: Contender) -> "Baseline":
        targets = {
            name: _Target(labels=_labels(repeats[0]), repeats=list(map(_repeat, repeats)))
            for name, repeats in result.scored.items()
        }
        return cls(
            vulnbench_baseline=1,
            detector=result.name,
            policy=result.scorecard.policy,
            unfinished_units=unfinished_units(result),
            unreviewed_claims=unreviewed_claims(result),
            targets=targets,
        )

    @classmethod
    def read(cls, path: Path) -> "Baseline":
        try:
            return cls.model_validate(parse_json(read_text(path), path))
        except ValidationError as error:
            raise BadInput(f"{path} is no baseline that `gate --save` wrote: {explain(error)}.") from error

    def text(self) -> str:
        return self.model_dump_json(indent=1, exclude_none=True) + "\n"

    @property
    def bar(self) -> Bar:
        return Bar("the baseline", list(self.targets), self.unfinished_units, self.unreviewed_claims)


@dataclass(eq=False, kw_only=True)
class AgainstFile(Comparison):
    """The file is side A. `a` is only asked for the metric."""

    baseline: Baseline

    @cached_property
    def items(self) -> list[Item]:
        items = {}
        for name in sorted(self.baseline.targets.keys() & self.b.scored.keys()):
            saved, repeats = self.baseline.targets[name], self.b.scored[name]
            if any(_labels(each) != saved.labels for each in repeats):
                raise BadInput(
                    f"The baseline was scored on other labels of {name}, or on another sample of them. "
                    "Score its detector on today's, and write it again with `gate --save`."
                )
            labelled = split_matches(repeats[0].run().matches)[0]
            before, after = saved.repeats, map(_repeat, repeats)
            items[name] = line_up(*([_run(each, labelled) for each in side] for side in (before, after)))
        return pooled(items, self.metric)


def _labels(result: Stored) -> str:
    scored = split_matches(result.run().matches)[0]
    labels = load_labels(result.workspace, result.evaluation.target, result.scorecard.label_hash)
    return fingerprint(
        sorted((each.label_id, each.vulnerable, each.cwes) for each in labels if each.label_id in scored)
    )


def _repeat(result: Stored) -> _Repeat:
    run = result.run()
    labelled, strays = split_matches(run.matches)
    labels = load_labels(result.workspace, result.evaluation.target, result.scorecard.label_hash)
    files = [{each.file for each in group if each.file} for group in (run.findings, labels)]
    paths = Paths((), *files)  # each checkout of a CI job may be in another folder

    def place(match: Match) -> _Stray:
        found = (
            Finding()
            if match.finding_index is None or not run.findings
            else run.findings[match.finding_index]
        )
        return _Stray(
            case_id=match.case_id,
            category=match.category,
            file=found.file and paths.in_text(found.file),
            line=found.line,
            url=found.url and paths.in_code(found.url),
            contract=found.contract,
            function=found.function,
        )

    return _Repeat(
        found=sorted(name for name, match in labelled.items() if match.outcome == "TP"),
        decoys_flagged=sorted(name for name, match in labelled.items() if match.outcome == "FP"),
        other_false_alarms=sorted(map(place, strays), key=repr),
    )


def _run(repeat: _Repeat, labelled: dict[str, Match]) -> Run:
    flagged = {*repeat.found, *repeat.decoys_flagged}
    if strangers := flagged - labelled.keys():
        raise BadInput(
            f"The baseline names {min(strangers)!r}, which is no label. Write it with `gate --save`."
        )

    def outcome(name: str) -> MatchOutcome:
        if labelled[name].outcome in ("TP", "FN"):
            return "TP" if name in flagged else "FN"
        return "FP" if name in flagged else "TN"

    strays = repeat.other_false_alarms
    matches = [replace(match, outcome=outcome(name)) for name, match in labelled.items()]
    matches += [
        Match(outcome="FP", finding_index=index, case_id=each.case_id, category=each.category, reason="")
        for index, each in enumerate(strays)
    ]
    return Run(matches, [Finding(**each.model_dump(exclude={"category"})) for each in strays])
