"""Every model call, written down as it returns. It is the cache, the resume point and the bill.

Each process appends to a segment of its own, so workers that share only a folder need no lock, and a
crash can tear nothing but the last line of one segment. A full segment is compressed, and the next begun.
"""

import json
import re
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.identity import plain_identity
from vulnbench_dagster.plumbing.segments import seal, segments, size_of, whole_lines

_CALL = TypeAdapter(Call)
_START = b'{"key": "'
_KEY = re.compile(re.escape(_START) + rb"(\w+)")
_SERVED_START = b'"served_model":'
_SERVED = re.compile(_SERVED_START + rb' ?"([ !#-\[\]-~]+)"')
# To read one call, its whole segment is unpacked.
SEGMENT_BYTES = 2**20


def parse_call(line: bytes) -> Call | None:
    """None for a damaged line. Its call is then made again."""
    with suppress(ValueError):
        return _CALL.validate_json(line)
    with suppress(ValueError):  # a reply may hold half a surrogate pair, which only this reads
        return _CALL.validate_python(json.loads(line))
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
        lines = (line for segment in segments(folder) for _, line in whole_lines(segment))
        first = next(filter(None, map(parse_call, lines)), None)
        if first and plain_identity(first.model_identity) == wanted:
            found.append(first.model_identity)
    return found


class _Waiting(NamedTuple):
    key: str
    line: bytes
    written: Future[None]


class Journal:
    """The calls of one model identity, under any spelling of it."""

    def __init__(self, workspace: Workspace, identity: str, checkpoint: Path | None = None) -> None:
        self._folder = workspace.state / "journal" / fingerprint(identity)
        others = (each for each in spellings(workspace, identity) if each != identity)
        self._other_folders = [self._folder.with_name(fingerprint(each)) for each in others]
        self._workspace = workspace
        self._identity = identity
        self._checkpoint = checkpoint
        self._segment = self._new_segment()
        self._places: dict[str, list[tuple[Path, int]]] = {}
        self._indexed: dict[Path, int] = {}
        self._checkpointed: set[str] = set()
        self.served_models: set[str] = set()
        """All that its replies name."""
        self._lock = threading.RLock()
        self._waiting: deque[_Waiting] = deque()
        self._writing = threading.Lock()
        self.refresh()
        if checkpoint and checkpoint.exists():
            self._restore(checkpoint)

    def refresh(self) -> None:
        """Take in what other processes have written."""
        with self._lock:
            for folder in (*self._other_folders, self._folder):
                for segment in segments(folder):
                    if size_of(segment) <= self._indexed.get(segment, -1):
                        continue
                    for offset, line in whole_lines(segment, self._indexed.get(segment, 0)):
                        if folder != self._folder and (call := self._parse(line)):
                            self._note(call.key, line, segment, offset)
                        elif key := _KEY.match(line):
                            self._note(key[1].decode(), line, segment, offset)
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
        """Returns once it is written. One thread writes for all that wait: taking turns would stall them."""
        self._waiting.append(_Waiting(call.key, _line(call), written := Future[None]()))
        while self._waiting and self._writing.acquire(blocking=False):
            try:
                self._write_waiting()
            finally:
                self._writing.release()
        written.result()
        self._copy_to_checkpoint(call)
        if self._indexed.get(self._segment, 0) >= SEGMENT_BYTES:
            self.seal(SEGMENT_BYTES)

    def seal(self, least_bytes: int = SEGMENT_BYTES // 8) -> None:
        """Compress the segment that is being written, if it is worth a file of its own."""
        with self._lock:
            if self._indexed.get(segment := self._segment, 0) < least_bytes:
                return
            self._segment = self._new_segment()
        with suppress(OSError):  # on a full disk it stays as it is
            seal(segment, self._workspace.folder("drafts"))

    def _write_waiting(self) -> None:
        batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            with self._lock:
                self._write(batch)
        except BaseException as error:
            for each in batch:
                each.written.set_exception(error)
        else:
            for each in batch:
                each.written.set_result(None)

    def _write(self, batch: list[_Waiting]) -> None:
        if self._segment in self._indexed and not self._segment.exists():  # removed since, by hand
            self._segment = self._new_segment()
        if (segment := self._segment) not in self._indexed:
            self._folder.mkdir(parents=True, exist_ok=True)
        try:
            with segment.open("ab") as stream:
                stream.write(b"".join(each.line for each in batch))
        except OSError:
            self._segment = self._new_segment()  # so that no line ever follows a torn one
            raise
        for key, line, _ in batch:
            self._note(key, line, segment, offset := self._indexed.get(segment, 0))
            self._indexed[segment] = offset + len(line)

    def _note(self, key: str, line: bytes, segment: Path, offset: int) -> None:
        self._places.setdefault(key, []).append((segment, offset))
        if served := _SERVED.match(line, line.rfind(_SERVED_START)):
            self.served_models.add(served[1].decode())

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
