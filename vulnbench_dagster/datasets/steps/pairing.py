"""From advisories to a target of pairs."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from vulnbench_dagster.core.errors import BadInput, VulnbenchError, explain
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.targets import check_key
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.checkout import checkout
from vulnbench_dagster.corpora.declaring import declare
from vulnbench_dagster.corpora.formats.pairs import read_pairs
from vulnbench_dagster.corpora.pairs.declared import is_remote, without_login
from vulnbench_dagster.corpora.targets import known_targets
from vulnbench_dagster.datasets.advisories.choosing import Choice
from vulnbench_dagster.datasets.advisories.reading import Advisory, advisory_files, read_advisory
from vulnbench_dagster.datasets.advisories.sifting import Sifted, sift
from vulnbench_dagster.datasets.advisories.versions import folder_of_set, newest_version, write_version
from vulnbench_dagster.datasets.options import DatasetOptions, options_file
from vulnbench_dagster.datasets.steps.base import Step, Summary
from vulnbench_dagster.declarations.editing import editing
from vulnbench_dagster.plumbing.files import write_json


class Pairing(Step):
    """Real fixes from security advisories, as a target of pairs. Each build that differs is a new version."""

    makes = "pairs"
    name: str | None = None
    """The target to build; by default each that resources/datasets.toml has under [pairs]."""
    advisories: str | None = None
    """A folder of OSV advisories, or the address of a repository of them."""
    ecosystems: tuple[str, ...] | None = None
    """Take only these, such as PyPI or npm."""
    packages: tuple[str, ...] | None = None
    """Take only these."""
    cwes: tuple[str, ...] | None = None
    """Take only advisories that name one of these."""
    since: date | None = None
    """The first day of publication to take."""
    until: date | None = None
    """The last."""
    max_files: int | None = None
    """Drop a fix that changes more source files."""
    max_lines: int | None = None
    """Drop a fix that adds and removes more lines of source."""

    def check(self, workspace: Workspace) -> None:
        known = known_targets(workspace)
        for name, choice in self._choices(workspace).items():
            is_ours = name in known and known[name].ground_truth.parent == folder_of_set(workspace, name)
            if not is_ours and (check_key("target", name) in known or catalog().spelling(name)):
                raise BadInput(f"{name} is another target's name. Choose a new one.")
            if self.name and not (is_remote(choice.advisories) or _local(workspace, choice).exists()):
                raise BadInput(f"There are no advisories at {choice.advisories}.")

    def run(self, workspace: Workspace, progress: Progress) -> Summary:
        """Of several sets, one that fails costs only itself."""
        lines, rows, problems = [], list[tuple[str, ...]](), {}
        for name, choice in self._choices(workspace).items():
            try:
                with workspace.lock("advisories"):
                    advisories, unreadable = _read(workspace, choice, progress)
                    line, sifted = _build(workspace, name, choice, advisories, unreadable, progress)
            except VulnbenchError as error:
                if self.name:
                    raise
                problems[name] = str(error)
                continue
            if self._given():
                _save(workspace, name, choice)
            lines.append(line)
            rows += [(name, "kept", str(len(sifted.pairs))), *((name, *row) for row in _reasons(sifted))]
            problems |= unreadable
        return Summary("\n".join(lines), ("Target", "Advisories", "Count"), rows, problems)

    def _given(self) -> dict[str, object]:
        return self.model_dump(exclude={"name"}, exclude_none=True)

    def _choices(self, workspace: Workspace) -> dict[str, Choice]:
        saved = DatasetOptions.of(workspace).pairs
        if not self.name and saved and not self._given():
            return saved
        if not self.name or not (self.advisories or self.name in saved):
            raise BadInput("A new set of pairs needs a name and --advisories.")
        earlier = saved[self.name].model_dump() if self.name in saved else {}
        try:
            return {self.name: Choice.model_validate(earlier | self._given())}
        except ValidationError as error:
            raise BadInput(f"Bad value for {explain(error)}.") from None


def _local(workspace: Workspace, choice: Choice) -> Path:
    return workspace.root / Path(choice.advisories).expanduser()


def _read(workspace: Workspace, choice: Choice, progress: Progress) -> tuple[list[Advisory], dict[str, str]]:
    """Those that the choice takes, and the fault of each file that cannot be read."""
    place, origin = _local(workspace, choice), without_login(choice.advisories)
    if is_remote(choice.advisories):
        progress.say(f"Fetching the advisories of {origin}")
        place = workspace.folder("pairs", "advisories") / fingerprint(choice.advisories)
        checkout(choice.advisories, "", place, update=True)
    taken, unreadable, seen = [], {}, 0
    for path in advisory_files(place):
        try:
            advisory = read_advisory(path)
        except BadInput as error:
            unreadable[path.stem] = str(error)
            continue
        seen += bool(advisory)
        if advisory and choice.takes(advisory):
            taken.append(advisory)
    if not taken:
        said = f"None of the {seen} advisories in {origin} fits." if seen else f"{origin} holds no advisory."
        advice = " Some databases name no CWEs." if seen and choice.cwes else ""
        raise BadInput(" ".join([said + advice, *list(unreadable.values())[:3]]))
    return taken, unreadable


def _build(
    workspace: Workspace,
    name: str,
    choice: Choice,
    advisories: list[Advisory],
    unreadable: dict[str, str],
    progress: Progress,
) -> tuple[str, Sifted]:
    folder = folder_of_set(workspace, name)
    version = newest_version(folder)
    earlier = {pair.id: pair for pair in read_pairs(version)} if version else {}
    sifted = sift(workspace, advisories, choice, earlier, progress)
    sifted.pairs += [pair for pair in earlier.values() if pair.id in unreadable]
    dropped = [
        {"id": id, "reason": why.kind, "detail": str(why)} for id, why in sorted(sifted.dropped.items())
    ]
    write_json(record := folder / "dropped.json", dropped)
    if not sifted.pairs:
        reasons = ", ".join(f"{count} {reason}" for reason, count in _reasons(sifted))
        raise BadInput(f"No advisory gives a pair ({reasons}). {record} says why for each.")
    ids = {pair.id for pair in sifted.pairs}
    change = "unchanged"
    if not version or ids != earlier.keys():
        version = write_version(folder, sifted.pairs, without_login(choice.advisories))
        change = f"{len(ids - earlier.keys())} new, {len(earlier.keys() - ids)} gone"
    declare(workspace, name, {"ground_truth": version})
    line = f"{name} has {len(ids)} pair(s) ({change}), in {version}."
    return line + (
        f" {record.name} beside it says why each of the rest is dropped." if dropped else ""
    ), sifted


def _reasons(sifted: Sifted) -> Iterator[tuple[str, str]]:
    counts = Counter(why.kind for why in sifted.dropped.values())
    return ((f"dropped: {kind}", str(count)) for kind, count in counts.most_common())


def _save(workspace: Workspace, name: str, choice: Choice) -> None:
    """So that the next build, and the schedule, make the same choice."""
    with editing(workspace, options_file(workspace)) as document:
        document.setdefault("pairs", {})[name] = choice.model_dump(exclude_defaults=True)
