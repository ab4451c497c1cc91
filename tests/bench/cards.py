"""Cards against Backlog.md, and the queue in a large repository."""

import json
import os
from functools import partial

from tests.bench.measure import PYTHON, medians, once
from tests.world import TOOLS

CARDS, READY, FILES = 1_000, 20, 5_000
BACKLOG = TOOLS / "node_modules" / ".bin" / "backlog"


def _backlog_with_tasks(world):
    """Its first task is made by Backlog.md itself, and the rest are copies of that file."""
    peer = world.repo("backlog")
    peer.commit({"README.md": "# Peer\n"})
    peer.run(BACKLOG, "init", "peer", "--defaults", "--integration-mode", "none")
    peer.run(BACKLOG, "config", "set", "remoteOperations", "false")
    peer.run(BACKLOG, "task", "create", "Card 1", "-d", "Something to do")
    (first,) = (peer.path / "backlog/tasks").iterdir()
    for number in range(2, CARDS + 1):
        text = first.read_text().replace("-1\n", f"-{number}\n").replace("Card 1", f"Card {number}")
        (first.parent / f"task-{number} - Card-{number}.md").write_text(text)
    peer.git("add", ".")
    peer.commit()
    assert peer.run(BACKLOG, "task", "list", "--plain").out.count(" - Card ") == CARDS
    return peer


def _against_backlog(world, results):
    ours, peer = world.repo("cards"), _backlog_with_tasks(world)
    ours.commit({"README.md": "# Ours\n"})
    ours.kb("init")
    rows = (
        {"kind": "card", "title": f"Card {number}", "description": "Something to do"}
        for number in range(CARDS)
    )
    ours.write({"../cards.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})
    ours.kb("import", "jsonl", "../cards.jsonl")
    assert len(ours.json("card", "list")) == CARDS
    for words, theirs in (
        (["list"], ["list", "--plain"]),
        (["create", "More"], ["create", "More"]),
    ):
        times = medians(
            partial(once, ours, ["git", "kb", "card", *words]),
            partial(once, peer, [BACKLOG, "task", *theirs]),
            rounds=11,
        )
        results.ratio(f"card {words[0]} against Backlog.md", *times, 0.2)


def _queue(world, results):
    """Each card has its worktree here, pairs of them overlap, and the target has moved."""
    repo = world.repo("queue")
    lines = "".join(f"line {number}\n" for number in range(40))
    repo.write({f"src/part{n // 50}/file{n}.txt": f"{n}\n{lines}" for n in range(FILES)})
    repo.write({".gitkb/config.yaml": "verify: none\n"})
    repo.git("add", ".")
    repo.commit()
    repo.kb("init")
    for number in range(READY):
        work = repo.at(repo.json("lease", "take", repo.card())["worktree"])
        shared = number // 2
        text = f"{shared}\n" + lines.replace(f"line {number}\n", "changed\n")
        work.commit({f"src/part0/file{shared}.txt": text, f"src/new{number}.txt": "new\n"})
        work.kb("card", "verify")
    repo.commit({"moved.txt": "x"})
    assert [item["bucket"] for item in repo.json("queue")] == ["ready"] * READY
    queue = partial(once, repo, ["git", "kb", "queue"])

    def uncached():
        (repo.path / ".git/kb/cache-merges.db").unlink()
        return queue()

    python, warm, cold = medians(partial(once, repo, PYTHON), queue, uncached, rounds=7)
    results.ratio(f"queue, {READY} ready, {FILES:,} files", warm, python, 100, "P")
    results.ratio("  with no trial merge cached", cold, python, 100, "P")


def run(world, results):
    results.heading(f"Cards, at {CARDS:,}")
    if BACKLOG.exists():
        path = os.environ["PATH"]
        os.environ["PATH"] = f"{path}{os.pathsep}{TOOLS / 'bin'}"  # for node
        _against_backlog(world, results)
        os.environ["PATH"] = path
    else:
        print("  not measured: needs Backlog.md; run 'make tools'")
    _queue(world, results)
