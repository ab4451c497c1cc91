"""Following a store's local and tracking tips with its index, offline and without a lock."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gitkb.errors import Failed, NotFound
from gitkb.git import Repo
from gitkb.store import upstream
from gitkb.store.events import Incomplete
from gitkb.store.index import Index, Tips
from gitkb.store.kinds import Schema
from gitkb.store.tables import LOCAL, TRACKING
from gitkb.store.upstream import REF


class NoStore(NotFound):
    pass


class AtTips:
    """Runs SQL on the index, which it first brings up to the union of the two tips."""

    def __init__(self, repo: Repo, schema: Schema) -> None:
        self.schema = schema
        self.repo = repo
        self._index = Index(repo, schema.layout, self._read_tips)
        self._fresh = False
        self._refs: dict[str, str] = {}
        self._in_place_of_tracking: str | None = None

    @property
    def tips(self) -> list[str | None]:
        """The local and the tracking commit that reads go by."""
        self.rows("SELECT 1")
        return [self._index.tips[LOCAL], self._index.tips[TRACKING] if self.complete else None]

    @property
    def refs(self) -> Mapping[str, str]:
        """The store's refs, as they were when it last caught up with them."""
        self.rows("SELECT 1")
        return self._refs

    def read_with(self, commit: str) -> None:
        """See a tip that was just fetched, without moving any ref."""
        self._in_place_of_tracking, self._fresh = commit, False

    @property
    def upstream(self) -> upstream.Upstream | None:
        return upstream.configured(self.repo)

    def _read_tips(self) -> Tips:
        refs = self._refs = self.repo.refs(REF, upstream.TRACKING_ROOT, upstream.LAST_SEEN)
        # A store that nobody fetches, as the personal one mostly is, is read without its config.
        link = self.upstream if refs.keys() - {REF} or self._in_place_of_tracking else None
        tracking = link.tracking if link else ""
        if self._in_place_of_tracking:
            refs[tracking] = self._in_place_of_tracking
        if REF not in refs and tracking not in refs:
            if os.path.exists(os.path.join(self.repo.common_dir, "kb", "tips")):
                raise NoStore(f"the store's ref, {REF}, is gone", "run 'git kb doctor --fix'")
            raise NoStore(
                "this repository has no gitkb store yet; a plain clone does not bring one",
                "run 'git kb init' to join the team's store or start one",
            )
        return {LOCAL: refs.get(REF), TRACKING: refs.get(tracking)}

    def refresh(self) -> None:
        """Catch up with the refs. A store does this once by itself, on first use."""
        try:
            self._index.refresh()
        except Incomplete:
            remedy = "git kb sync" if self.repo.is_partial else "git kb doctor --fix"
            raise Failed(
                "this clone lacks some of the store's objects", f"run '{remedy}' to fetch them"
            ) from None
        self._fresh = True

    def close(self) -> None:
        self._index.close()
        self._fresh = False

    def discard_index(self) -> None:
        self._index.discard()
        self._fresh = False

    def has_refs(self) -> bool:
        """Tell whether there is a store, as `exists` does, without reading any event."""
        try:
            return self._fresh or bool(self._read_tips())
        except NoStore:
            return False

    def exists(self) -> bool:
        try:
            self.rows("SELECT 1")
        except NoStore:
            return False
        return True

    @property
    def complete(self) -> bool:
        """False while fetched records are left out because a partial clone lacks their files."""
        return self._index.complete

    def rows(
        self, sql: str, parameters: Sequence[Any] = (), read: Callable[[Any], Any] | None = None
    ) -> list[Any]:
        if not self._fresh:
            self.refresh()
        return self._index.rows(sql, parameters, read)

    def word_rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Run a query that reads the full-text table `words`, bringing that up to date first."""
        self.rows("SELECT 1")
        self._index.index_words()
        return self.rows(sql, parameters)

    def keep_vectors(self, vectors: Sequence[tuple[int, str, bytes]]) -> None:
        self._index.keep_vectors(vectors)

    def scrub(self) -> None:
        """Leave nothing in the index's file but what the refs hold now."""
        self.refresh()
        self._index.scrub()
