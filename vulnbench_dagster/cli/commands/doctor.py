from dataclasses import dataclass, field

from cyclopts import Parameter


@Parameter(name="*")
@dataclass(kw_only=True)
class DoctorOptions:
    condition: list[str] = field(default_factory=list)
    """Conditions to check; by default the enabled ones."""
    model: list[str] = field(default_factory=list)
    """Model specs to check; by default the declared ones."""
    target: list[str] = field(default_factory=list)
    """Targets to check; by default the declared ones, or else demo."""
    url: str | None = None
    """Address of the running app, for dynamic conditions."""
    judge: str | None = None
    """Model spec of the judge, for labels that are prose."""
    config: str | None = None
    """Knobs, as a JSON object."""
    plain: bool = False
    """No colour."""


def command(*, options: DoctorOptions | None = None) -> int:
    """Check that targets, models and scanners are ready. In a terminal, offer to mend what is not.

    Calls no model and runs no scan. Exits 1 when it finds a problem.
    """
    from vulnbench_dagster.cli.doctoring import doctor

    return doctor(options or DoctorOptions())
