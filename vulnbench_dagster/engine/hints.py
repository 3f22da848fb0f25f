"""The hints that blinding leaves in a target."""

from contextlib import suppress

from pydantic import TypeAdapter

from vulnbench_dagster.analysis.blinding.leftovers import Leftover, leftovers
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.knobs import Knobs
from vulnbench_dagster.engine.code_hash import code_hash
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.scope import is_blind, scope_of
from vulnbench_dagster.engine.versions import blinding_version
from vulnbench_dagster.plumbing.files import write_atomically

_HINTS = TypeAdapter(list[Leftover])


def hints_left(context: Context, target: str) -> list[Leftover] | None:
    """None when no source is blinded. The answer is kept, since finding it blinds every file."""
    if not (context.corpus(target).root and is_blind(context, target)):
        return None
    scope = scope_of(context, target, "source", Knobs())
    names = scope.corpus.truth.telling_names
    key = fingerprint(scope.source_hash, *map(sorted, names), blinding_version(), code_hash(leftovers))
    record = context.workspace.folder("hints") / f"{key}.json"
    with suppress(FileNotFoundError, ValueError):
        return _HINTS.validate_json(record.read_bytes())
    found = leftovers(scope.view, *names)
    write_atomically(record, _HINTS.dump_json(found))
    return found
