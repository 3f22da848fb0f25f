"""What the judge of prose labels said."""

from vulnbench_dagster.core.scorecard import Scorecard
from vulnbench_dagster.core.votes import Vote
from vulnbench_dagster.store.relations import CELL_COLUMNS
from vulnbench_dagster.store.schema import Relation, columns_of

VOTES = Relation(
    "votes",
    "One vote of a judge on whether a batch of findings holds a true finding.",
    (*CELL_COLUMNS, *columns_of(Scorecard, "scorecard_id", "policy"), *columns_of(Vote)),
)
