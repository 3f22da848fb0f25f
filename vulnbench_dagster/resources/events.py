"""Dagster's SQLite event log, in the same files, without a new engine for each statement.

A new engine compiles its SQL again, and closing the index makes SQLite flush it. That is half of the time
that a step takes.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection, Engine, NullPool, QueuePool, create_engine, event, inspect

from vulnbench_dagster.plumbing.files import sync

_INDEX = "index"
_BUSY_SECONDS = 60


class EventLog(SqliteEventLogStorage):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._engine = lru_cache(maxsize=32)(self._new_engine)
        self._turn = threading.RLock()
        self._tables: set[str] = set()
        self._empty = cache(self._new_empty)
        super().__init__(*arguments, **options)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def index_connection(self) -> AbstractContextManager[Connection]:
        return self.run_connection(_INDEX)

    @contextmanager
    def run_connection(self, run_id: str | None = None) -> Iterator[Connection]:
        with self._turn, self._engine(run_id).begin() as connection:
            yield connection

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables:
            with self.index_connection() as connection:
                self._tables = set(inspect(connection).get_table_names())
        return table_name in self._tables

    def wipe(self) -> None:
        """It deletes the files of runs, which must then be set up again."""
        super().wipe()
        self._engine.cache_clear()

    def dispose(self) -> None:
        self._engine(_INDEX).dispose()
        super().dispose()

    def _new_engine(self, shard: str) -> Engine:
        if not self._copy_empty(Path(self.path_for_shard(shard))):
            with super().run_connection(shard):
                pass  # Dagster creates the tables that are missing.
        # The UI follows a run by watching its file, which changes only when its last connection closes.
        pool = QueuePool if shard == _INDEX else NullPool
        url = self.conn_string_for_shard(shard)
        engine = create_engine(url, poolclass=pool, connect_args={"timeout": _BUSY_SECONDS})
        # With a write-ahead log, a power cut then loses the last events at worst, and damages nothing.
        event.listen(
            engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL")
        )
        return engine

    def _copy_empty(self, path: Path) -> bool:
        """Creating a run's tables takes longer than a small run does. False where its file is there."""
        with suppress(OSError):
            if not path.exists():
                with TemporaryDirectory(dir=path.parent) as folder:
                    (draft := Path(folder, "draft")).write_bytes(self._empty())
                    sync(draft)
                    path.hardlink_to(draft)  # it fails if another process came first
                return True
        return False

    def _new_empty(self) -> bytes:
        with TemporaryDirectory() as folder:
            engine = create_engine(f"sqlite:///{(path := Path(folder, 'empty.db'))}")
            event.listen(
                engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = OFF")
            )
            self._initdb(engine)
            engine.dispose()
            return path.read_bytes()
