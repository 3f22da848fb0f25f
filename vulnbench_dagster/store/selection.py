"""Picks stored evaluations by what a command line says of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.loading import current_evaluations, load_evaluation


@dataclass(frozen=True)
class Selection:
    """Each field is named for a column. One that is empty allows every value."""

    target: Sequence[str] = ()
    condition: Sequence[str] = ()
    model: Sequence[str] = ()
    evaluation_id: Sequence[str] = ()

    @property
    def filters(self) -> dict[str, Sequence[str]]:
        return {column: values for column, values in vars(self).items() if values}

    def evaluations(self, workspace: Workspace) -> list[Evaluation]:
        """Those named by id, else the one that stands for each cell, variant and repeat. Never none."""
        named = [load_evaluation(workspace, each) for each in dict.fromkeys(self.evaluation_id)]
        stored = named or current_evaluations(workspace)
        if not stored:
            raise BadInput(f"The workspace {workspace.root} holds no evaluations yet.")
        chosen = stored
        for column, values in self.filters.items():
            known = {value for each in stored if (value := getattr(each, column))}
            if strangers := [value for value in values if value not in known]:
                raise unknown(f"stored {column}", strangers[0], known)
            chosen = [each for each in chosen if getattr(each, column) in values]
        if not chosen:
            raise BadInput("No stored evaluation fits all of these filters.")
        return chosen
