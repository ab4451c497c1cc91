"""Turning the union of two tips into a commit."""

from typing import TYPE_CHECKING

from gitkb.errors import Refused
from gitkb.git import Repo
from gitkb.git.objects import NewCommit, diff_trees, read_blobs
from gitkb.store import redactions
from gitkb.store.events import FORMAT_PATH, PERSONAL, parse_path
from gitkb.store.redactions import Marker
from gitkb.store.union import format_version, require_known_format, union

if TYPE_CHECKING:
    from gitkb.store.store import Store


def format_at(repo: Repo, commit: str) -> int:
    """The store format that a commit has; 0 if it is no store."""
    (data,) = read_blobs(repo, [f"{commit}:{FORMAT_PATH}"], keep=64)
    return format_version(data)


def lacking(repo: Repo, earlier: str, now: str | None) -> set[str]:
    """The blobs of events that one commit had, and that another has neither kept nor redacted."""
    gone, come = diff_trees(repo, earlier, now)
    (markers,) = redactions.at(repo, now) if gone else [set()]
    events = (
        e for e in gone if parse_path(e.path) and not redactions.is_erased(e.path, markers, ())
    )
    return {entry.oid for entry in events} - {entry.oid for entry in come}  # some only moved aside


def require_store(repo: Repo, commit: str, where: str, ours: str | None) -> None:
    """Keeps a branch of code, named by mistake, from being merged into the store."""
    if not format_at(repo, commit) and not (ours and repo.merge_base(ours, commit)):
        raise Refused(
            f"{where} is not a gitkb store",
            "choose a branch that is not in use with 'git kb init --branch NAME'",
        )


def united(store: "Store", ours: str | None, theirs: str) -> str:
    """A commit that holds both trees and, unless a redaction forbids it, descends from `theirs`."""
    if ours == theirs:
        return theirs
    names = [f"{theirs}:{FORMAT_PATH}", f"{theirs}:{PERSONAL}", f"{ours}:{PERSONAL}"]
    version, *marks = read_blobs(store.repo, names, keep=64)
    require_known_format(format_version(version))
    if ours and marks.count(None) == 1 and not store.repo.merge_base(ours, theirs):
        raise Refused(
            "a personal store and a project's are never merged",
            "give the personal store a private repository of its own",
        )
    if ours is None:
        return theirs
    own, other = redactions.at(store.repo, ours, theirs)
    is_ours_tainted = redactions.taint(store.repo, ours, other - own)
    if redactions.taint(store.repo, theirs, own - other):
        from gitkb.store.rewriting import without

        clean = without(store, ours, other - own) if is_ours_tainted else ours
        return _replayed(store, clean, theirs, own - other, own | other)
    if is_ours_tainted:
        return _replayed(store, theirs, ours, other - own, own | other)
    needs = union(store.repo, ours, theirs)
    if not needs.for_theirs:
        return theirs  # adopting their tip is what ends a round of merges
    if not needs.for_ours and store.repo.is_ancestor(theirs, ours):
        return ours
    parents, entries = [ours, theirs], needs.for_ours
    if len(needs.for_theirs) < len(entries):
        parents, entries = [theirs, ours], needs.for_theirs
    merge = NewCommit(parents, store.actor.identity, store.now(), "merge", entries=entries)
    paths = [entry.path for entry in entries[:100] if entry.path.isprintable()]
    return store.writer.build(merge, [path for path in paths if path.startswith("events/")])


def _replayed(
    store: "Store", clean: str, tainted: str, unknown: set[Marker], every: set[Marker]
) -> str:
    """A tainted tip never becomes a parent; the events that only it has are copied across."""
    missing = union(store.repo, clean, tainted).for_ours
    entries = [each for each in missing if not redactions.is_erased(each.path, unknown, every)]
    if not entries:
        return clean
    replay = NewCommit([clean], store.actor.identity, store.now(), "replay", entries=entries)
    return store.writer.build(replay)
