"""`leaderboard`."""

from collections.abc import Iterable
from dataclasses import asdict

from vulnbench_dagster.api.arguments import checked, context_of
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.standings import Standing
from vulnbench_dagster.plumbing.files import check_writable, write_json
from vulnbench_dagster.reports.leaderboard import leaderboard_of
from vulnbench_dagster.reports.standings import Standings


class Ranked(list[Standing]):
    """The rows of `-o`: one for each detector on each target, and on each pool."""

    def __init__(self, tables: Iterable[Standings], main: list[Standings]) -> None:
        super().__init__(row for table in tables for row in table.records)
        self.tables = main
        """Those that the command prints."""


@checked
def leaderboard(
    self: Handle,
    *,
    targets: Names = (),
    conditions: Names = (),
    models: Names = (),
    policy: str | None = None,
    output: Place | None = None,
) -> Ranked:
    """Rank the stored results. `conditions` and `models` pick rows, which keep their ranks. Makes no call."""
    check_writable(path := path_of(output))
    found = leaderboard_of(context_of(self), targets, policy)
    for column, names in (("condition", conditions), ("model", models)):
        known = {value for row in found.rows if (value := getattr(row, column))}
        if strangers := [name for name in names if name not in known]:
            raise unknown(f"stored {column}", strangers[0], known)

    def picked(tables: list[Standings]) -> list[Standings]:
        return [narrowed for table in tables if (narrowed := table.only(conditions, models)).records]

    ranked = Ranked(picked(found.tables), picked(found.tables if targets else found.main))
    if not ranked:
        raise BadInput("No stored result fits all of these filters.")
    if path:
        write_json(path, list(map(asdict, ranked)))
    return ranked
