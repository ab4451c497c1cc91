"""Telling cheaply whether a card's collisions can have changed since they were last looked for.

Work collides only in files that it has changed. So a turn looks at those files' times in the
other worktrees, and asks git about no worktree but its own. A conflict is told once for each file,
so the card's own edit to a shared file is no news unless it comes near some further work.
"""

import os
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from gitkb.cards import states
from gitkb.cards.records import CardRecord, LeaseRecord
from gitkb.context import budget
from gitkb.context.budget import Item, Section
from gitkb.git import Repo
from gitkb.store import Store

Notice = tuple[str, str]  # the key under which it counts as told, and its text
Watch = dict[str, Any]  # kept in a session's notes

_SECTION = Section("collisions")
_MOST_WATCHED, _MOST_BUSY = 200, 1000
_CLOCK_TICK = 20_000_000  # nanoseconds by which a file's time may lag


def start(
    store: Store,
    began: int,
    *,
    notices: Sequence[Notice],
    folder: str | None,
    paths: Collection[str],
    busy: Collection[str],
    folders: Sequence[str],
    ref_files: Sequence[str],
    tip: str,
    neighbours: Mapping[str, Sequence[Sequence[Any]]],
) -> Watch:
    """Begin to watch. `paths` are the card's changes in `folder`; `busy` are everyone else's.

    `neighbours` has, for some shared files, the `Stretches` of the work that is no conflict so far.
    """
    contested = sorted(path for path in paths if path in busy)[: _MOST_WATCHED if folder else 0]
    since = began - _CLOCK_TICK
    watch = {
        "notices": notices,
        "since": since,
        "contested": {path: _settled_time(f"{folder}/{path}", since) for path in contested},
        "tip": tip,
        "neighbours": neighbours,
        "is_dated": False,  # the card's edits may have moved or ended the conflicts in its notices
        "folder": folder,
        "folders": folders,
        "paths": sorted(paths, key=lambda path: (path not in busy, path)),
        "busy": sorted(busy) if len(busy) <= _MOST_BUSY else None,
        "files": ref_files,
        "tips": store.tips,
        "work": _work_in(store),
    }
    return watch | {"times": _settled_times(watch)}


def items(watch: Watch) -> list[Item]:
    why = "other work changes the same files"
    return [Item(key, 0, _SECTION, budget.NOTICE, text, why) for key, text in watch["notices"]]


def holds(
    watch: Watch, store: Store, code: Repo, told: Collection[str], *, may_have_edited: bool
) -> bool:
    """Tell whether another look would find no news, taking on any new file that nobody else has."""
    if budget.version_of(_times(watch)) != watch["times"]:
        return False
    if store.tips != watch["tips"] and _work_in(store) != watch["work"]:
        return False
    watch["tips"] = store.tips
    if not all(_stays_clear(watch, code, path) for path in watch["contested"]):
        return False
    if watch["is_dated"] and any(key not in told for key, _ in watch["notices"]):
        return False
    if not (may_have_edited and watch["folder"]) or (watch["busy"] == [] == watch["folders"]):
        return True
    from gitkb.git import work_files  # a turn that only reads has no use for it

    new = sorted(set(work_files.uncommitted_for_hook(watch["folder"])).difference(watch["paths"]))
    if not new:
        return True
    if watch["busy"] is None or not set(new).isdisjoint(watch["busy"]):
        return False
    if any(_last_touched(file) >= watch["since"] for file in _within(watch["folders"], new)):
        return False
    watch["paths"] += new
    watch["times"] = _settled_times(watch)
    return True


def _stays_clear(watch: Watch, code: Repo, path: str) -> bool:
    """Tell whether the card's edits to a shared file are unchanged, or far from all neighbours."""
    folder = watch["folder"]
    edited_at = _settled_time(f"{folder}/{path}", time.time_ns() - _CLOCK_TICK)
    if edited_at is not None and edited_at == watch["contested"][path]:
        return True
    if path not in watch["neighbours"]:
        return False
    from gitkb.git import stretches  # most turns edit no shared file

    checkout = code if code.worktree == folder else Repo.discover(folder)
    own = stretches.edited(checkout, path, watch["tip"], None)
    watch["contested"][path], watch["is_dated"] = edited_at, True
    others = (stretches.Stretches(*each) for each in watch["neighbours"][path])
    return bool(own.blob) and all(map(own.is_far_from, others))


def _within(folders: Iterable[str], paths: Sequence[str]) -> list[str]:
    return [f"{folder}/{path}" for folder in folders for path in paths[:_MOST_WATCHED]]


def _time(file: str) -> int:
    try:
        status = os.lstat(file)
    except OSError:
        return 0
    return max(status.st_mtime_ns, status.st_ctime_ns)


def _settled_time(file: str, since: int) -> int | None:
    """Return when a file changed, or None if that is too recent to tell a further change from."""
    changed = _time(file)
    return changed if changed < since else None


def _last_touched(file: str) -> int:
    """Return when a file changed or, if it is absent, the latest that it can have been removed."""
    parent = os.path.dirname(file)
    return _time(file) or (_last_touched(parent) if parent != file else 0)


def _times(watch: Watch) -> list[int]:
    return list(map(_time, [*watch["files"], *_within(watch["folders"], watch["paths"])]))


def _settled_times(watch: Watch) -> int | None:
    """Digest the files' times, or return None if one changed after the look began."""
    times = _times(watch)
    return budget.version_of(times) if max(times, default=0) < watch["since"] else None


def _work_in(store: Store) -> int:
    """Digest what the store says of the work in flight, leaving out heartbeats and the like."""
    leases = store.select(LeaseRecord, status=states.ACTIVE, last=200)
    external = store.select(CardRecord, status=("in-progress", "in-review"))
    return budget.version_of(
        [(x.id, x.commit, x.changed, x.changed_at, x.state) for x in leases if x.is_open],
        [(card.id, card.commit) for card in external],
    )
