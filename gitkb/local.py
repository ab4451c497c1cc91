"""What belongs to one machine and never travels: kept in a small SQLite file beside the index."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator
from typing import Any

from gitkb.errors import READ_ONLY_HINT, Failed
from gitkb.git import Repo


class LocalState:
    def __init__(self, repo: Repo, git_dir: str) -> None:
        self._repo = repo
        self._path = os.path.join(git_dir, "kb", "local.db")

    @classmethod
    def of_clone(cls, repo: Repo) -> "LocalState":
        return cls(repo, repo.common_dir)

    @classmethod
    def of_worktree(cls, repo: Repo) -> "LocalState":
        """State that git moves and removes together with the worktree."""
        return cls(repo, repo.git_dir)

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(self._path, timeout=30)) as database, database:
                yield database
        except sqlite3.Error as error:
            is_shut = error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN"))
            raise Failed(
                f"cannot use this clone's local state: {error}",
                READ_ONLY_HINT if is_shut else "run 'git kb doctor --fix'; it holds no records",
            ) from None

    def get(self, key: str) -> Any:
        if not os.path.exists(self._path):
            return None
        with self._open() as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                return None
            row = database.execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def set(self, key: str, value: Any, *, overwrite: bool = True) -> None:
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        self._repo.share(os.path.dirname(self._path))
        with self._open() as database:
            database.execute("CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value TEXT)")
            verb = "REPLACE" if overwrite else "IGNORE"
            database.execute(f"INSERT OR {verb} INTO state VALUES (?, ?)", (key, json.dumps(value)))
        self._repo.share(self._path)

    def clone_id(self) -> str:
        """Tells this clone from others that commit under the same name."""
        if self.get("clone") is None:
            self.set("clone", os.urandom(8).hex(), overwrite=False)
        return str(self.get("clone"))
