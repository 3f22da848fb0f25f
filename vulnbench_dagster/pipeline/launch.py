"""One command, or one Dagster run: what it was asked for, and what its steps share."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from vulnbench_dagster.analysis.blinding.view import Blinding
from vulnbench_dagster.conditions import conditions, find_condition
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.evaluation import Cell, Evaluation
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.proofs import Proof
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.corpus import Corpus, load_corpus
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.datasets.steps.base import Summary
from vulnbench_dagster.declarations.axes import DeclaredConditions, declared_conditions
from vulnbench_dagster.llm.model import Model
from vulnbench_dagster.pipeline.submission import Submission


@dataclass
class Launch:
    workspace: Workspace
    settings: Settings = field(default_factory=Settings)
    targets: dict[str, Target] = field(default_factory=dict)
    """Targets as a command line described them. Others are looked up in the workspace."""
    progress: Progress = field(default_factory=Progress)
    run_id: str | None = None
    is_planned: bool = False
    """Its cells have been checked for bad input."""
    evaluations: dict[Cell, list[Evaluation]] = field(default_factory=dict)
    """Handed from each findings step to its scorecard step."""
    results: dict[Cell, list[Result]] = field(default_factory=dict)
    submissions: dict[str, list[Submission]] = field(default_factory=dict)
    """Reports to import, by target."""
    proofs: dict[str, list[Proof]] = field(default_factory=dict)
    """What this launch verified, by target."""
    scans: dict[str, Any] = field(default_factory=dict)
    datasets: dict[str, Summary] = field(default_factory=dict)
    """What each data set step did."""
    _corpora: dict[str, Corpus] = field(default_factory=dict)
    _blindings: dict[str, Blinding] = field(default_factory=dict)
    _models: dict[str, Model] = field(default_factory=dict)
    _open_model: Callable[[Workspace, str, Settings], Model] = Model

    @cached_property
    def conditions(self) -> dict[str, Condition[Any]]:
        return conditions(self.workspace)

    @cached_property
    def declared(self) -> DeclaredConditions:
        return declared_conditions(self.workspace)

    @property
    def judge(self) -> str | None:
        return self.settings.judge or self.declared.judge

    def condition(self, name: str) -> Condition[Any]:
        return find_condition(self.conditions, name)

    def corpus(self, name: str) -> Corpus:
        if name not in self._corpora:
            self._corpora[name] = load_corpus(self.targets.get(name) or find_target(self.workspace, name))
        return self._corpora[name]

    def blinding(self, name: str) -> Blinding:
        if name not in self._blindings:
            corpus = self.corpus(name)
            root = corpus.root or self.workspace.state
            self._blindings[name] = Blinding(root, corpus.all_files, *corpus.truth.telling_names)
        return self._blindings[name]

    def model(self, spec: str) -> Model:
        """One for all cells, so that a wrong key stops them all and they share one limit."""
        if spec not in self._models:
            self._models[spec] = self._open_model(self.workspace, spec, self.settings)
        return self._models[spec]

    def with_models(self, open_model: Callable[[Workspace, str, Settings], Model]) -> "Launch":
        return replace(self, _models={}, _open_model=open_model)

    def knob_values(self, target: str) -> dict[str, Any]:
        return self.declared.knobs | self.corpus(target).target.knobs | self.settings.knobs
