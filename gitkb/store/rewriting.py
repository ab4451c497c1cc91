"""Taking redacted records out of a history, and out of all else in this clone that holds them."""

import io
import os
import tempfile
from collections.abc import Collection, Iterator

from gitkb.git import GitError, transport
from gitkb.git.objects import NewCommit, diff_trees, write_objects
from gitkb.git.repo import NO_HOOKS, OFFLINE
from gitkb.store import events, redactions
from gitkb.store.events import DELETE, Change
from gitkb.store.records import SHORT_ID, Record
from gitkb.store.redactions import Marker
from gitkb.store.store import Store
from gitkb.store.union import git_allows
from gitkb.store.upstream import LAST_SEEN, REF, TRACKING_ROOT
from gitkb.text.times import stamp

_SCRATCH = b"refs/kb-sync/unwritten"
_KEPT_FIELDS = ("number", "project")  # so that no number is given twice; neither is text


def _filtered(
    export: bytes, unknown: Collection[Marker], every: Collection[Marker]
) -> Iterator[bytes]:
    """`git fast-export` output, less the erased files, as a script that moves no ref."""
    stream, mark = io.BytesIO(export), b""
    for line in stream:
        word, _, rest = line.partition(b" ")
        if word == b"data":
            yield line + stream.read(int(rest))
        elif word in (b"commit", b"reset"):
            yield b"%s %s\n" % (word, _SCRATCH)
        elif word != b"M" or not redactions.is_erased(
            os.fsdecode(rest.split(b" ", 2)[2]).strip('"\n'), unknown, every
        ):
            mark = rest if word == b"mark" else mark
            yield line
    yield b"get-mark %sreset %s\n\ndone\n" % (mark, _SCRATCH)


def without(store: Store, tip: str, unknown: Collection[Marker]) -> str:
    """The same history with those records never in it. Commits before them keep their ids."""
    repo, (every,) = store.repo, redactions.at(store.repo, tip)
    with transport.private_ref(repo) as held, tempfile.TemporaryDirectory() as folder:
        repo.set_ref(held, tip)
        export = repo.run("fast-export", "--no-data", "--reencode=no", held, env=OFFLINE).stdout
        with open(os.path.join(folder, "script"), "wb") as script:
            script.writelines(_filtered(export, unknown, every))
        try:
            return write_objects(repo, script.name)
        except GitError:  # a peer once committed what git will not write again; keep the tree
            files = filter(git_allows, diff_trees(repo, None, tip)[1])
            kept = [each for each in files if not redactions.is_erased(each.path, unknown, every)]
            root = NewCommit([], store.actor.identity, store.now(), "restore", entries=kept)
            return store.writer.build(root)


def redacted(store: Store, tip: str, records: Collection[Record]) -> str:
    """Under the lock: a commit that redacts the records, on a history without them."""
    header = {
        "clock": min(store.highest_clock() + 1, events.MAX_CLOCK),
        "seen": [],
        "author": str(store.actor.identity),
        "session": None,
        "time": stamp(store.now()),
        "nonce": os.urandom(8).hex(),
    }
    files, markers = [], []
    for record in records:
        kept = {name: record.fields[name] for name in _KEPT_FIELDS if name in record.fields}
        stub = Change(record.kind, record.id, DELETE, {redactions.FIELD: True, **kept})
        path, data = events.encode(stub, header)
        markers.append(Marker(record.id, path.rpartition("/")[2].partition(".")[0]))
        files += [(path, data), (markers[-1].path, b"")]
    subject = f"redact {' '.join(marker.record[:SHORT_ID] for marker in markers[:5])}"
    parent = without(store, tip, markers)
    commit = NewCommit([parent], store.actor.identity, store.now(), subject, files)
    return store.writer.build(commit, [path for path, _ in files])


def forget(store: Store, tip: str, *, is_news: bool) -> None:
    """Drop the refs, reflogs and index pages that outlive a redaction that is news to them."""
    repo, link = store.repo, store.upstream
    branch = [f"refs/remotes/{link.remote}/{link.branch}"] if link and link.branch else []
    copies = repo.refs(TRACKING_ROOT, LAST_SEEN, *branch)
    known, *theirs = redactions.at(repo, tip, *copies.values())
    for (ref, commit), markers in zip(copies.items(), theirs, strict=True):
        if redactions.taint(repo, commit, known - markers):
            repo.set_ref(ref, None)
            is_news = True
    if is_news:
        for ref in (REF, *copies):
            repo.attempt("reflog", "expire", "--expire=all", ref, config=NO_HOOKS)
        store.scrub()
