"""A TOML file of `[[pair]]` tables."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.corpora.base import LabelSource
from vulnbench_dagster.corpora.pairs.declared import Pair, is_remote
from vulnbench_dagster.corpora.pairs.labelling import PairFormat
from vulnbench_dagster.plumbing.files import read_toml

_TABLE = re.compile(r"""^\s*(\[\[\s*["']?pair["']?\s*]]|pair\s*=\s*\[)""", re.MULTILINE)


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    pair: list[dict[str, Any]] = []


class PairFile(PairFormat):
    name = "pairs"
    is_users_own = True

    def recognises(self, labels: LabelSource) -> bool:
        return bool(_TABLE.search(labels.document.text))

    def pairs(self, labels: LabelSource) -> list[Pair]:
        return read_pairs(labels.path)


def read_pairs(path: Path) -> list[Pair]:
    """A repository that is a relative path starts from the file's folder."""
    pairs = []
    for number, table in enumerate(read_toml(path, _File).pair, 1):
        try:
            pair = Pair.model_validate(table)
        except ValidationError as error:
            raise BadInput(f"{path}, pair {table.get('id', number)}: {explain(error)}.") from None
        if not is_remote(pair.repository):
            local = (path.parent / Path(pair.repository).expanduser()).resolve()
            pair = pair.model_copy(update={"repository": str(local)})
        pairs.append(pair)
    return pairs
