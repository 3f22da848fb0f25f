"""What an agent did with its tools."""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True, kw_only=True)
class ToolUse:
    unit: Annotated[str, "The unit whose agent asked."] = ""
    call_id: Annotated[str, "The turn that asked; joins model_calls."] = ""
    turn: Annotated[int, "Which turn of its conversation, from 1."] = 0
    position: Annotated[int, "Its place among the tool calls of that turn, from 1."] = 0
    tool: Annotated[str, "The tool's name, as the model wrote it."]
    arguments: Annotated[str, "As the model wrote them: JSON, unless it erred."]
    result: Annotated[str, "What the model was given. Its names are blinded if the source was."]
    is_error: Annotated[bool, "True when the result only says why there is none."] = False
    opened: Annotated[str | None, "The file that read_file showed, by its real name."] = None
    shown: Annotated[tuple[str, ...], "Each file of which the result shows a line, by its real name."] = ()
