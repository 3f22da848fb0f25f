"""What is known of the run behind a report: from flags, or from a file beside it. The rest stays null."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.core.evaluation import DetectorKind
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.plumbing.files import parse_json, read_text

FACTS_SUFFIX = ".metrics.json"
AMOUNTS = ("input_tokens", "output_tokens", "cost_usd", "seconds")

_SCANNERS = {
    *("bandit", "bearer", "burp", "checkmarx", "codeql", "coverity", "fortify", "gitlab-dast", "gitlab-sast"),
    *("gosec", "opengrep", "pmd", "semgrep", "slither", "snyk", "sonarqube", "spotbugs", "veracode"),
    *("wapiti", "zap"),
}
_Tokens = Annotated[int, Field(ge=0, lt=2**62)]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class RunFacts(BaseModel):
    """The keys are those of RealVuln's `run-N.metrics.json`, and `kind`."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    kind: DetectorKind | None = None
    model: str | None = None
    input_tokens: _Tokens | None = None
    output_tokens: _Tokens | None = None
    total_tokens: _Tokens | None = None
    cost_usd: _Amount | None = None
    seconds: _Amount | None = Field(None, validation_alias=AliasChoices("seconds", "wall_clock_seconds"))
    exit_status: str | None = None
    error_message: str | None = None

    @classmethod
    def checked(cls, values: Any, origin: object) -> Self:
        try:
            facts = cls.model_validate(values)
        except ValidationError as error:
            raise BadInput(f"{origin}: {explain(error)}.") from error
        # Its `input_tokens` leaves out the cached ones, and ours counts them.
        uncached, output = facts.input_tokens, facts.output_tokens
        if facts.total_tokens and output is not None:
            uncached = max(facts.total_tokens - output, uncached or 0)
        return facts.model_copy(update={"input_tokens": uncached, "model": facts.model or None})

    @property
    def failure(self) -> str | None:
        if (self.exit_status or "success").lower() in ("success", "ok"):
            return None
        return " ".join(f"the run ended as {self.exit_status}. {self.error_message or ''}".split())[:300]

    def with_given(self, given: "RunFacts") -> Self:
        return self.model_copy(update=given.model_dump(exclude_none=True))

    def kind_of(self, tool: str, report: Report) -> DetectorKind | None:
        """A name proves nothing. A scanner's own report, under its own name, does."""
        if self.kind or self.model:
            return self.kind or "model"
        return "scanner" if tool.lower() == report.tool in _SCANNERS and not report.is_anonymous else None


def facts_file(report: Path) -> Path:
    return report if report.name.endswith(FACTS_SUFFIX) else report.with_name(report.stem + FACTS_SUFFIX)


def facts_beside(report: Path) -> RunFacts:
    path = facts_file(report)
    return RunFacts.checked(parse_json(read_text(path), path), path) if path.is_file() else RunFacts()


def summed(runs: Sequence[RunFacts]) -> RunFacts:
    """Of one run that was made in pieces. An amount that any piece lacks is unknown."""
    columns = {name: [getattr(run, name) for run in runs] for name in AMOUNTS}
    amounts = {name: sum(values) for name, values in columns.items() if None not in values}
    return RunFacts(kind=runs[0].kind, model=runs[0].model, **amounts)
