"""The shapes that replies must take."""

import re
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import from_json

from vulnbench_dagster.core.errors import explain
from vulnbench_dagster.core.findings import UnitError

_CODE_FENCE = re.compile(r"\A\s*```(?:json)?(.*)```\s*\Z", re.DOTALL)
# Many chat templates write the opening tag themselves, so only the closing one is sure to be there.
_END_OF_THINKING = re.compile(r"(</think>|</thinking>|\[/THINK\])(?=\s*[{`])")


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
        return shape.model_validate_json(_answer(text))
    except ValidationError as error:
        raise UnitError("malformed", f"the reply does not fit the schema: {explain(error)}") from None


def _answer(text: str) -> str:
    """The whole text, or all that follows the thinking. Both may quote a closing tag from the source."""
    for start in (0, *(tag.end() for tag in _END_OF_THINKING.finditer(text))):
        rest = _CODE_FENCE.sub(r"\1", text[start:])
        with suppress(ValueError):
            from_json(rest)
            return rest
    return _CODE_FENCE.sub(r"\1", text)
