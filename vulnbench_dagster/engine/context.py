"""What every step is given: a request that never changes, and a cache of the things that it has opened."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from vulnbench_dagster.analysis.blinding.view import Blinding
from vulnbench_dagster.conditions import conditions, find_condition
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.errors import BadInput, CellFailed
from vulnbench_dagster.core.knobs import Knobs
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.corpus import Corpus, load_corpus
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.declarations.axes import DeclaredConditions, declared_conditions
from vulnbench_dagster.llm.model import Model
from vulnbench_dagster.plumbing.secrets import Keys
from vulnbench_dagster.scoring.base import Family
from vulnbench_dagster.scoring.families import families

if TYPE_CHECKING:
    from vulnbench_dagster.engine.head_start import HeadStart

T = TypeVar("T")
K = TypeVar("K", bound=Knobs)


class Opened:
    """Each thing is made once. So is a failure, so that several cells do not wait for the same one."""

    def __init__(self) -> None:
        self._made: dict[Hashable, object] = {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            try:
                self._made[key] = make()
            except CellFailed as error:
                self._made[key] = error
        if isinstance(made := self._made[key], CellFailed):
            raise made
        return cast(T, made)

    def only(self, kind: type) -> "Opened":
        kept = Opened()
        kept._made = {key: made for key, made in self._made.items() if isinstance(made, kind)}
        return kept

    def take(self, other: "Opened") -> None:
        self._made |= other._made


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    settings: Settings = field(default_factory=Settings)
    targets: Mapping[str, Target] = field(default_factory=dict)
    """Targets as the caller described them. Others are looked up in the workspace."""
    keys: Keys = field(default_factory=Keys)
    progress: Progress = field(default_factory=Progress)
    run_id: str | None = None
    open_model: Callable[[Workspace, str, Settings, Keys], Model] = Model
    opened: Opened = field(default_factory=Opened)
    head_start: "HeadStart | None" = None
    """The cell that was begun before Dagster had started."""
    may_download: bool = True
    """False where stored results are only looked at."""

    def with_settings(self, **changes: object) -> Self:
        return replace(self, settings=self.settings.model_copy(update=changes))

    def with_targets(self, *targets: Target) -> Self:
        return replace(self, targets={**self.targets, **{target.name: target for target in targets}})

    @property
    def conditions(self) -> dict[str, Condition[Any]]:
        return self.opened.once("conditions", lambda: conditions(self.workspace))

    @property
    def families(self) -> dict[str, type[Family]]:
        return self.opened.once("families", lambda: families(self.workspace))

    @property
    def declared(self) -> DeclaredConditions:
        return self.opened.once("declared", lambda: declared_conditions(self.workspace))

    @property
    def judge(self) -> str | None:
        return self.settings.judge or self.declared.judge

    def condition(self, name: str) -> Condition[Any]:
        return find_condition(self.workspace, self.conditions, name)

    def corpus(self, name: str) -> Corpus:
        return self.opened.once(
            ("corpus", name, self._described.get(name)),
            lambda: load_corpus(self.targets.get(name) or find_target(self.workspace, name), self.workspace),
        )

    @cached_property
    def _described(self) -> dict[str, str]:
        return {name: repr(target) for name, target in self.targets.items()}

    def blinding(self, name: str) -> Blinding:
        corpus = self.corpus(name)
        root = corpus.root or self.workspace.state
        return self.opened.once(
            ("blinding", id(corpus)), lambda: Blinding(root, corpus.all_files, *corpus.truth.telling_names)
        )

    def model(self, name: str) -> Model:
        """One for all cells, so that a wrong key stops them all and they share one limit."""
        return self.opened.once(
            ("model", name, self.open_model),
            lambda: self.open_model(self.workspace, name, self.settings, self.keys),
        )

    def family(self, target: str) -> Family:
        """Raises `BadInput` when the policy or the judge does not suit the target's labels."""
        family = self.families[self.corpus(target).truth.family]()
        family.policy(self.settings.policy)
        if family.needs_judge and not self.judge:
            raise BadInput(
                f"The labels of {target} are prose, so a model must judge the findings: give --judge SPEC."
            )
        return family

    def judge_of(self, target: str) -> str | None:
        """The model that scoring on this target calls, if any."""
        return self.judge if self.family(target).needs_judge else None

    def knob_values(self, target: str, condition: Condition[Any] | None = None) -> dict[str, Any]:
        presets = condition.presets if condition else {}
        return {**self.declared.knobs, **self.corpus(target).target.knobs, **presets, **self.settings.knobs}

    def knobs(self, kind: type[K], target: str, condition: Condition[Any] | None = None) -> K:
        return kind.pick(self.knob_values(target, condition), self.keys)
