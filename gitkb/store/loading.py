"""Reading event files into the index's rows. A large first load is shared among processes."""

import contextlib
import gc
import itertools
import marshal
import os
import subprocess
import sys
from collections.abc import Generator, Iterator, Sequence
from typing import IO, TypeVar

from gitkb.git import Repo
from gitkb.git.objects import REGULAR, TreeEntry, read_blobs, widen
from gitkb.store.events import MAX_EVENT_BYTES, Damaged, Event, Incomplete, decode
from gitkb.store.fold import advance, fold
from gitkb.store.redactions import surviving
from gitkb.store.tables import Layout, Rows

BATCH = 2000
_RUN = 32
_BATCHES_A_WORKER = 4  # fewer would not repay starting it
_MOST_WORKERS = 4  # more would wait for the one process that stores their rows

T = TypeVar("T")
# The row after which a batch's records go, and its files
Share = tuple[int, Sequence[TreeEntry]]


def read_events(repo: Repo, entries: Sequence[TreeEntry]) -> Generator[Event | Damaged, None, None]:
    """Yield what each file holds, in order."""
    oids = [oid for _, oid, mode in entries if mode == REGULAR]
    with contextlib.closing(read_blobs(repo, oids, keep=MAX_EVENT_BYTES + 1)) as contents:
        for path, _, mode in entries:
            data = next(contents) if mode == REGULAR else b""
            if data is None:
                raise Incomplete
            try:
                yield decode(path, data)
            except Damaged as damage:
                yield damage


def record_of(entry: TreeEntry) -> str:
    # Only a grouping key: whether the name is well formed is settled when the file is read.
    key = entry[0].rpartition(".")[0][-20:]
    return key if key.isascii() else ""


def storable(path: str) -> str:
    return path if path.isascii() else ascii(path)[1:-1]


def key_oid(entry: TreeEntry) -> str:
    """Return a file's key in the index. A blob under an odd mode is another, damaged file."""
    return entry.oid if entry.mode == REGULAR else f"{entry.oid} {entry.mode}"


def in_batches(entries: Sequence[TreeEntry]) -> list[list[TreeEntry]]:
    """Split files into batches of whole records, ordered by id as the largest indexes are."""
    ordered, batches, start = sorted(entries, key=record_of), [], 0
    while start < len(ordered):
        end = start + BATCH
        while end < len(ordered) and record_of(ordered[end]) == record_of(ordered[end - 1]):
            end += 1
        batches.append(ordered[start:end])
        start = end
    return batches


def by_record(
    batch: Sequence[TreeEntry], read: Iterator[Event | Damaged], rows: Rows
) -> Iterator[list[Event]]:
    """Yield each record's readable events, and note every file in `rows`."""
    for record_id, group in itertools.groupby(batch, record_of):
        events = []
        for entry in group:
            event = next(read)
            if isinstance(event, Event):
                events.append(event)
                path, oid, _ = entry
                rows.events += (record_id, oid, path, event.clock)
            else:
                rows.damaged += (record_id, key_oid(entry), storable(entry.path), str(event))
        if events:
            yield events


def _in_runs(items: Iterator[T]) -> Iterator[T]:
    """Make several items at a time. Steps that take turns this seldom are a quarter faster."""
    while run := list(itertools.islice(items, _RUN)):
        yield from run


def _folded(repo: Repo, layout: Layout, shares: Sequence[Share], side: int) -> Iterator[Rows]:
    everything = [entry for _, batch in shares for entry in batch]
    with contextlib.closing(read_events(repo, everything)) as reading:
        read = _in_runs(reading)
        for last_row, batch in shares:
            rows = Rows(layout, last_row, side)
            records = (
                advance(None, events[0]) if len(events) == 1 else fold(surviving(events))
                for events in _in_runs(by_record(batch, read, rows))
            )
            for record in _in_runs(records):
                rows.add(record)
            yield rows


def first_load(
    repo: Repo, layout: Layout, entries: Sequence[TreeEntry], last_row: int, side: int
) -> Generator[Rows, None, None]:
    """Yield the rows for an empty index. What a worker fails to deliver is read here."""
    count = min(os.cpu_count() or 1, _MOST_WORKERS, len(entries) // BATCH // _BATCHES_A_WORKER)
    delivered = 0
    if count > 1:
        import pickle

        with contextlib.suppress(Exception), contextlib.ExitStack() as ending:
            workers = [ending.enter_context(_worker()) for _ in range(count)]
            shares = _shares(entries, last_row)  # while they start
            for number, (task, _) in enumerate(workers):
                with task:
                    task.write(_task(repo, layout, shares[number::count], side))
            while delivered < len(shares):
                yield pickle.load(workers[delivered % count][1])
                delivered += 1
            return
    yield from _folded(repo, layout, _shares(entries, last_row)[delivered:], side)


def _shares(entries: Sequence[TreeEntry], last_row: int) -> list[Share]:
    batches = in_batches(entries)
    starts = itertools.accumulate(map(len, batches), initial=last_row)
    return list(zip(starts, batches, strict=False))


@contextlib.contextmanager
def _worker() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Start a worker and yield its input and output. It ends when they close, however we end."""
    argv = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        assert child.stdin
        assert child.stdout
        widen(child.stdin)
        widen(child.stdout)
        yield child.stdin, child.stdout


def _task(repo: Repo, layout: Layout, shares: Sequence[Share], side: int) -> bytes:
    """Describe a worker's task. A batch is one text, since the workers wait while this is made."""
    joined = [(row, "\0".join(itertools.chain.from_iterable(batch))) for row, batch in shares]
    places = (repo.git_dir, repo.common_dir, repo.worktree)
    return marshal.dumps((places, tuple(layout), joined, side))


def _entries(joined: str) -> list[TreeEntry]:
    fields = iter(joined.split("\0"))
    return [tuple.__new__(TreeEntry, each) for each in zip(fields, fields, fields, strict=True)]


def _work() -> None:
    import pickle

    gc.disable()
    places, layout, joined, side = marshal.loads(sys.stdin.buffer.read())
    shares = [(last_row, _entries(batch)) for last_row, batch in joined]
    for rows in _folded(Repo(*places), Layout(*layout), shares, side):
        sys.stdout.buffer.write(pickle.dumps(rows, pickle.HIGHEST_PROTOCOL))
        sys.stdout.buffer.flush()
    os._exit(0)  # freeing everything would only keep the caller waiting


if __name__ == "__main__":
    _work()
