"""A card's review threads, and where each one's line is in a commit."""

import posixpath
from collections.abc import Sequence

from gitkb.cache import Cache
from gitkb.cards import planning
from gitkb.cards.records import CommentRecord
from gitkb.git import Repo, content
from gitkb.git.objects import read_blobs
from gitkb.review.passages import Match, Passage, Source
from gitkb.store import Store
from gitkb.store.kinds import View
from gitkb.tuples import NamedTuple

_RENAMED_SHARE = 0.5  # as for git, a file with half of the old content is the old file
_MOST_CANDIDATES = 30


class Place(NamedTuple):
    """Where a thread's line is or, if it is outdated, where it was when the thread started."""

    path: str
    line: int
    is_outdated: bool = False
    replacement: Sequence[int] | None = None  # the first and last line that took its place


class Thread(NamedTuple):
    opening: CommentRecord
    replies: Sequence[CommentRecord]
    place: Place

    @property
    def is_open(self) -> bool:
        return not self.opening.resolved_by

    @property
    def label(self) -> str:
        return f"{self.place.path}:{self.place.line}"


def of_card(
    store: Store, code: Repo, card_id: str, commit: str | None, *, only_open: bool = False
) -> list[Thread]:
    """List a card's threads, the oldest first, each at its place in a commit."""
    comments = [each for each in planning.comments(store, card_id) if not each.status]
    openings = [x for x in comments if x.starts_thread and not (only_open and x.resolved_by)]
    replies: dict[str, list[CommentRecord]] = {}
    for comment in comments:
        replies.setdefault(comment.thread, []).append(comment)
    places = _places(code, openings, commit)
    return [Thread(each, replies.get(each.id, []), places[each.id]) for each in openings]


def view(thread: Thread) -> View:
    """Describe a thread for a brief."""
    return {
        "id": thread.opening.id,
        "path": thread.place.path,
        "line": thread.place.line,
        "outdated": thread.place.is_outdated,
        "removed": thread.opening.removed,
        "code": thread.opening.code,
        "messages": [
            {"id": each.id, "author": each.author, "session": each.session, "text": each.text}
            for each in (thread.opening, *thread.replies)
        ],
    }


def source_at(code: Repo, commit: str, path: str) -> Source | None:
    """Read a file of a commit, or return None if it has no such text file."""
    name = f"{commit}:{path}"
    data = next(read_blobs(code, [name], offline=False)) if "\n" not in name else None
    # A folder's content has NUL bytes too.
    return None if data is None or b"\0" in data[:8000] else Source(data)


def _places(code: Repo, openings: Sequence[CommentRecord], commit: str | None) -> dict[str, Place]:
    places = {each.id: Place(each.path, each.line or 1) for each in openings}
    moved_on = {f"{each.id} {commit}": each for each in openings if each.commit != commit}
    if not (commit and moved_on):
        return places
    cache = Cache(code, "threads")
    known = cache.get(moved_on)
    if len(known) < len(moved_on) and code.commit_of(commit):
        follower = _Follower(code, commit)
        new = {key: follower.place(each) for key, each in moved_on.items() if key not in known}
        cache.put(new)
        known |= new
    return places | {moved_on[key].id: Place(*row) for key, row in known.items()}


def _passage(opening: CommentRecord) -> Passage | None:
    """Return what a thread remembers of its line, unless another program left that unusable."""
    digests, position = opening.around.split(), opening.position
    if position is None or not 0 <= position < len(digests):
        return None
    return Passage(digests, position, opening.copies or 1)


class _Follower:
    """Finds threads' lines in one commit, reading each file once."""

    def __init__(self, code: Repo, commit: str) -> None:
        self._code = code
        self._commit = commit
        self._sources: dict[str, Source | None] = {}
        self._renamed: dict[str, str] = {}

    def _source(self, path: str) -> Source | None:
        if path not in self._sources:
            self._sources[path] = source_at(self._code, self._commit, path)
        return self._sources[path]

    def _match(self, path: str, passage: Passage) -> Match:
        source = self._source(path)
        return source.find(passage) if source else Match(None, None, 0)

    def place(self, opening: CommentRecord) -> Place:
        was, passage = Place(opening.path, opening.line or 1), _passage(opening)
        if passage is None:
            return was._replace(is_outdated=True)
        if opening.removed:  # it is about a removal, which is undone once the line is back
            return was._replace(is_outdated=bool(self._match(was.path, passage).line))
        path = was.path if self._source(was.path) else self._new_name(opening, passage)
        match = self._match(path, passage)
        return Place(path, match.line or was.line, not match.line, match.replacement)

    def _new_name(self, opening: CommentRecord, passage: Passage) -> str:
        """Find the file that a missing one has become, or else return the old path."""
        known = self._renamed.get(opening.path)
        if known and self._match(known, passage).share >= _RENAMED_SHARE:
            return known
        telling = sorted(filter(None, map(str.strip, opening.code)), key=len)[-2:]
        paths = content.files_holding(self._code, self._commit, telling)
        name = posixpath.basename(opening.path)
        paths.sort(key=lambda path: posixpath.basename(path) != name)
        shares = {path: self._match(path, passage).share for path in paths[:_MOST_CANDIDATES]}
        best = max(shares, key=lambda path: shares[path], default=None)
        if best is None or shares[best] < _RENAMED_SHARE:
            return opening.path
        self._renamed[opening.path] = best
        return best
