"""The disposable SQLite index: opening it, keeping it current, and surviving its loss."""

import contextlib
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from gitkb.git import Repo
from gitkb.store import tables
from gitkb.store.tables import LOCAL, TRACKING

Tips = dict[int, str | None]
T = TypeVar("T")
_WAIT_FOR_REBUILD = 120


def index_path(repo: Repo) -> str:
    """Return the index's file, whose name has its version so that releases do not share one."""
    return os.path.join(repo.common_dir, "kb", f"index-{tables.VERSION}.db")


class Index:
    def __init__(
        self, repo: Repo, layout: tables.Layout, read_tips: Callable[[], Tips], path: str = ""
    ) -> None:
        self._layout = layout
        self._repo = repo
        self._read_tips = read_tips
        self._path = path or index_path(repo)
        self._db: sqlite3.Connection | None = None
        self.tips: Tips = {LOCAL: None, TRACKING: None}
        self.complete = True
        self._is_trusted = False

    def refresh(self) -> None:
        self._surviving(self._refresh)

    def rows(
        self, sql: str, parameters: Sequence[Any] = (), read: Callable[[Any], Any] | None = None
    ) -> list[Any]:
        """Run a query. `read` converts each row here, where damage that it finds is repaired."""
        # An argument that is not valid UTF-8 simply matches nothing.
        values = [p.encode(errors="replace").decode() if type(p) is str else p for p in parameters]

        def query() -> list[Any]:
            if self._db is None:
                self._refresh()
            assert self._db
            rows = self._db.execute(sql, values).fetchall()
            return list(map(read, rows)) if read else rows

        return self._surviving(query)

    def index_words(self) -> None:
        from gitkb.store import terms  # which only a search needs

        self._extend(tables.words_are_behind, lambda db: terms.index_words(db, self._layout))

    def keep_vectors(self, vectors: Sequence[tuple[int, str, bytes]]) -> None:
        self._extend(
            bool, lambda db: db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", vectors)
        )

    def scrub(self) -> None:
        """Erase deleted words from the full-text index, and deleted rows from the files."""
        self._extend(bool, tables.forget_words)
        for statement in ("VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
            self.rows(statement)
        # Another version's index holds the same text, and that version will rebuild it.
        folder, own = os.path.split(self._path)
        for name in os.listdir(folder):
            if name.startswith("index-") and not name.startswith(own):
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(os.path.join(folder, name))

    def _extend(
        self,
        is_needed: Callable[[sqlite3.Connection], bool],
        write: Callable[[sqlite3.Connection], object],
    ) -> None:
        def extend() -> None:
            if self._db is None:
                self._refresh()
            assert self._db
            if is_needed(self._db):
                with self._db:
                    self._db.execute("PRAGMA synchronous = NORMAL")
                    self._db.execute("BEGIN IMMEDIATE")
                    write(self._db)

        self._surviving(extend)

    def close(self) -> None:
        if self._db:
            self._db.close()
            if self._is_trusted:
                self._seal()
        self._db, self._is_trusted = None, False

    def _is_unsealed(self) -> bool:
        """Tell whether the last to write the file was anything but a gitkb that closed it.

        The seal is a modification time of a whole second. While there is a log, the file is in use.
        """
        try:
            status = os.stat(self._path)
        except OSError:
            return False
        is_ours = sys.platform == "win32" or status.st_uid == os.geteuid()  # or we cannot seal it
        is_touched = status.st_mtime_ns % 10**9 != 0
        return is_ours and is_touched and not os.path.exists(self._path + "-wal")

    def _seal(self) -> None:
        if self._is_unsealed():
            with contextlib.suppress(OSError):
                os.utime(self._path, (int(time.time()),) * 2)

    def _verify(self, database: sqlite3.Connection) -> None:
        """Check the whole file, since SQLite can silently take a damaged page for an empty one."""
        if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("the index is damaged")
        if self._indexed_tips() is not None:
            with database:  # nothing can check the words, and the next search indexes them again
                database.execute("BEGIN IMMEDIATE")
                tables.forget_words(database)

    def discard(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm", "-journal"):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self._path + suffix)

    def _surviving(self, work: Callable[[], T]) -> T:
        """Do some work, rebuilding a damaged index, or in memory if it cannot be written."""
        try:
            return work()
        except (sqlite3.DatabaseError, OSError) as error:
            self.close()
            blocked = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_FULL")
            damaged = not getattr(error, "sqlite_errorname", "").startswith(blocked)
        if damaged:
            with contextlib.suppress(sqlite3.DatabaseError, OSError):
                self.discard()
                return work()
            self.close()
        for in_memory in (False, True):
            with contextlib.suppress(sqlite3.DatabaseError):
                self._open_read_only(in_memory)
                return work()
        self._db = _connect(":memory:")
        self._refresh()
        return work()

    def _open_read_only(self, in_memory: bool) -> None:
        from urllib.parse import quote

        # Without a log file nobody is writing, and SQLite must not try to create one.
        mode = "mode=ro" if os.path.exists(self._path + "-wal") else "immutable=1"
        self._db = on_disk = _connect(f"file:{quote(os.fsencode(self._path))}?{mode}", uri=True)
        if in_memory or self._indexed_tips() != self._read_tips():
            self._db = _connect(":memory:")
            with contextlib.closing(on_disk):
                on_disk.backup(self._db)
        self._refresh()

    def _indexed_tips(self) -> Tips | None:
        assert self._db
        if not self._db.execute("PRAGMA user_version").fetchone()[0]:
            return None
        return {LOCAL: None, TRACKING: None, **dict(self._db.execute("SELECT * FROM tips"))}

    def _refresh(self) -> None:
        earlier = self._indexed_tips() if self._db else None
        self.tips = self._read_tips()
        if self._db is None:
            self._repo.own_folder()
            is_suspect = self._is_unsealed()
            self._db = _connect(self._path)
            # Records lie in the order of their ids, so a long list comes back to each page often.
            self._db.execute("PRAGMA cache_size = -16384")
            if is_suspect:
                self._verify(self._db)
            self._is_trusted = True
        self.complete = True
        if self._indexed_tips() != self.tips:
            self._update(self._db, earlier)

    def _update(self, database: sqlite3.Connection, earlier: Tips | None) -> None:
        """Index up to the tips. `earlier`, if known, is what was indexed before we read them."""
        if self._indexed_tips() is None:
            with contextlib.suppress(OSError):
                self._repo.share(self._path)
            database.execute("PRAGMA page_size = 16384")
        database.execute("PRAGMA synchronous = NORMAL")
        # Small enough that a first load's rows reach the file while we work, not all at the end.
        database.execute("PRAGMA cache_size = -49152")
        with database:
            database.execute("BEGIN IMMEDIATE")
            if self._indexed_tips() is None:
                for statement in tables.statements(self._layout):
                    database.execute(statement)
            # Whoever held the lock before us may have indexed newer tips than the ones we read.
            if earlier is None or self._indexed_tips() != earlier:
                self.tips = self._read_tips()
            self.complete = self._fill(database)
        # With a log, readers never wait. The first load goes without, which writes it only once.
        with contextlib.suppress(sqlite3.OperationalError):  # someone is reading; next time, then
            database.execute("PRAGMA journal_mode = WAL")

    def _fill(self, database: sqlite3.Connection) -> bool:
        """Make the tables hold what the tips do; False if the tracking tip was left out."""
        from gitkb.store.ingest import Ingest  # which a current index does not need

        return Ingest(self._repo, database, self._layout).move_to(self.tips)


def _connect(target: str, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(
        target,
        timeout=_WAIT_FOR_REBUILD,
        isolation_level=None,
        uri=uri,
        check_same_thread=False,
        cached_statements=32,  # a bulk insert's takes megabytes
    )
