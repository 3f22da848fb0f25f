"""The shapes that replies must take."""

import re
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from vulnbench_dagster.core.errors import explain
from vulnbench_dagster.core.findings import UnitError

_CODE_FENCE = re.compile(r"\A\s*```(?:json)?(.*)```\s*\Z", re.DOTALL)


class Reply(BaseModel):
    """Subclass with required fields only: strict servers refuse a schema with optional ones."""

    # Threads make and use these classes at once. That is unsafe with a deferred build, and with
    # attribute docstrings, for which Python 3.11 parses source in a way that is not thread-safe.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


R = TypeVar("R", bound=Reply)


@cache
def schema_of(shape: type[Reply]) -> dict[str, Any]:
    return shape.model_json_schema()


def parse_reply(text: str, shape: type[R]) -> R:
    """Nothing is repaired or picked out of prose: a guess at what was meant could become a wrong score."""
    try:
        return shape.model_validate_json(_CODE_FENCE.sub(r"\1", text))
    except ValidationError as error:
        raise UnitError("malformed", f"the reply does not fit the schema: {explain(error)}") from None
