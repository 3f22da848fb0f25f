"""Every model call, written down as it returns. It is the cache, the resume point and the bill.

Each process appends to a segment of its own, so workers that share only a folder need no lock, and a
crash can tear nothing but the last line of one segment.
"""

import json
import re
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.identity import plain_identity

_CALL = TypeAdapter(Call)
_START = b'{"key": "'
_KEY = re.compile(re.escape(_START) + rb"(\w+)")


def whole_lines(segment: Path, offset: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each finished line from `offset` on, with the place where it starts."""
    with segment.open("rb") as stream:
        stream.seek(offset)
        for line in stream:
            if line.endswith(b"\n"):
                yield offset, line
                offset += len(line)


def parse_call(line: bytes) -> Call | None:
    """None for a damaged line. Its call is then made again."""
    try:
        return _CALL.validate_python(json.loads(line))
    except ValueError:
        return None


def check_checkpoint(path: Path) -> None:
    """Refuse to append to a file that is something else."""
    if path.is_file():
        with path.open("rb") as stream:
            if not _START.startswith(stream.read(len(_START))):
                raise BadInput(f"{path} exists and is not a vulnbench checkpoint. Name another file.")


def call_key(identity: str, request: dict[str, Any], repeat: int) -> str:
    return fingerprint(identity, request, repeat, length=32)


def spellings(workspace: Workspace, identity: str) -> list[str]:
    """The identities in the journal that differ from this one only in how an address is written."""
    wanted, found = plain_identity(identity), []
    for folder in sorted(workspace.state.glob("journal/*")):
        lines = (line for segment in folder.glob("*.jsonl") for _, line in whole_lines(segment))
        first = next(filter(None, map(parse_call, lines)), None)
        if first and plain_identity(first.model_identity) == wanted:
            found.append(first.model_identity)
    return found


class Journal:
    """The calls of one model identity, under any spelling of it."""

    def __init__(self, workspace: Workspace, identity: str, checkpoint: Path | None = None) -> None:
        self._folder = workspace.state / "journal" / fingerprint(identity)
        others = (each for each in spellings(workspace, identity) if each != identity)
        self._other_folders = [self._folder.with_name(fingerprint(each)) for each in others]
        self._identity = identity
        self._checkpoint = checkpoint
        self._segment = self._new_segment()
        self._places: dict[str, list[tuple[Path, int]]] = {}
        self._indexed: dict[Path, int] = {}
        self._checkpointed: set[str] = set()
        self._lock = threading.RLock()
        self.refresh()
        if checkpoint and checkpoint.exists():
            self._restore(checkpoint)

    def refresh(self) -> None:
        """Take in what other processes have written."""
        with self._lock:
            for folder in (*self._other_folders, self._folder):
                for segment in sorted(folder.glob("*.jsonl")):
                    for offset, line in whole_lines(segment, self._indexed.get(segment, 0)):
                        if folder != self._folder and (call := self._parse(line)):
                            self._places.setdefault(call.key, []).append((segment, offset))
                        elif key := _KEY.match(line):
                            self._places.setdefault(key[1].decode(), []).append((segment, offset))
                        self._indexed[segment] = offset + len(line)

    def find(self, key: str, since: datetime | None = None) -> Call | None:
        """The newest usable reply to a request; else the newest that asking again would only buy again."""
        kept = [
            call for call in self._calls(key) if _is_kept(call) and not (since and call.called_at < since)
        ]
        found = max(kept, key=lambda call: (call.status == "ok", call.called_at), default=None)
        if found:
            self._copy_to_checkpoint(found)
        return found

    def holds(self, call: Call) -> bool:
        return any(known.call_id == call.call_id for known in self._calls(call.key))

    def latest(self, count: int = 500) -> list[Call]:
        """Some of the newest calls."""
        keys = list(self._places)[-count:]
        return [call for key in keys for call in self._calls(key)]

    def append(self, call: Call) -> None:
        line, segment = _line(call), self._segment
        if segment not in self._indexed:
            self._folder.mkdir(parents=True, exist_ok=True)
        # Opened and closed outside the lock, which every call in flight waits for.
        with segment.open("ab") as stream, self._lock:
            if segment != self._segment:
                return self.append(call)
            try:
                stream.write(line)
                stream.flush()
            except OSError:
                self._segment = self._new_segment()  # so that no line ever follows a torn one
                raise
            offset = self._indexed.get(segment, 0)
            self._places.setdefault(call.key, []).append((segment, offset))
            self._indexed[segment] = offset + len(line)
        return self._copy_to_checkpoint(call)

    def _new_segment(self) -> Path:
        return self._folder / f"{time.time_ns()}.{new_id()}.jsonl"

    def _calls(self, key: str) -> Iterator[Call]:
        for segment, offset in self._places.get(key, ()):
            for _, line in whole_lines(segment, offset):
                if call := self._parse(line):
                    yield call
                break

    def _parse(self, line: bytes) -> Call | None:
        """The call as if it had been made under this spelling. None if another model made it."""
        call = parse_call(line)
        if not call or call.model_identity == self._identity:
            return call
        if plain_identity(call.model_identity) != plain_identity(self._identity):
            return None
        key = call_key(self._identity, call.request, call.repeat)
        return replace(call, key=key, model_identity=self._identity)

    def _restore(self, checkpoint: Path) -> None:
        for _, line in whole_lines(checkpoint):
            if call := self._parse(line):
                self._checkpointed.add(call.call_id)
                if not self.holds(call):
                    self.append(call)
        if checkpoint.stat().st_size:
            with checkpoint.open("ab") as stream:
                stream.write(b"\n")  # ends a line that a crash has torn

    def _copy_to_checkpoint(self, call: Call) -> None:
        if self._checkpoint and call.call_id not in self._checkpointed:
            with self._lock:
                self._checkpoint.parent.mkdir(parents=True, exist_ok=True)
                with self._checkpoint.open("ab") as stream:
                    stream.write(_line(call))
                self._checkpointed.add(call.call_id)


def _is_kept(call: Call) -> bool:
    """A prompt that the server turned down as too long cost nothing, and the server may have grown since."""
    return call.status == "ok" or (call.status in ("truncated", "refused") and call.reply is not None)


def _line(call: Call) -> bytes:
    return json.dumps(vars(call), default=str).encode() + b"\n"
