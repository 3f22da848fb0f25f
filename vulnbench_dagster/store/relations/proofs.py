"""What the executable proofs behind labels showed."""

from vulnbench_dagster.core.proofs import Proof, Verification
from vulnbench_dagster.store.schema import Relation, columns_of

PROOFS = Relation(
    "proofs",
    "A label's proof, in each run of `vulnbench verify`; all history.",
    (*columns_of(Verification, "target"), *columns_of(Proof), *columns_of(Verification, without=("target",))),
)
