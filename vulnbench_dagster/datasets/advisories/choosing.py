"""Which advisories a set of pairs takes."""

from datetime import date

from pydantic import BaseModel, ConfigDict, Field

from vulnbench_dagster.corpora.pairs.declared import Cwes
from vulnbench_dagster.datasets.advisories.reading import Advisory


class Choice(BaseModel):
    """A table `[pairs.NAME]` of resources/datasets.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    advisories: str = Field(min_length=1)
    """A folder, or the address of a repository."""
    ecosystems: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    cwes: Cwes = ()
    since: date | None = None
    until: date | None = None
    max_files: int = Field(10, ge=1)
    max_lines: int = Field(300, ge=1)

    def takes(self, advisory: Advisory) -> bool:
        ecosystems, names = ({each.lower() for each in given} for given in (self.ecosystems, self.packages))
        is_affected = any(
            (not ecosystems or ecosystem in ecosystems) and (not names or name in names)
            for ecosystem, name in advisory.packages
        )
        day = advisory.published
        return (
            (is_affected or not (ecosystems or names))
            and (not self.cwes or not set(self.cwes).isdisjoint(advisory.cwes))
            and (not self.since or bool(day and day >= self.since))
            and (not self.until or bool(day and day <= self.until))
        )
