"""Bulk imports, against git writing the very same files."""

import json
import random
import shutil
from functools import partial

from gitkb.git.objects import NewCommit, diff_trees, read_blobs
from tests.bench.measure import medians, once, peak_megabytes
from tests.bench.store import LARGE, WORDS, rows
from tests.world import REF


def _issues(count):
    """beads issues with a few sentences each; a fifth wait for an earlier one."""
    rng = random.Random(2)
    for number in range(count):
        waits = (
            [{"depends_on_id": f"bd-{rng.randrange(number)}", "type": "blocks"}]
            if number % 5 == 4
            else []
        )
        yield {
            "id": f"bd-{number}",
            "title": " ".join(rng.choices(WORDS, k=6)),
            "description": " ".join(rng.choices(WORDS, k=rng.randint(12, 60))),
            "status": rng.choice(["open", "closed", "in_progress"]),
            "priority": number % 5,
            "issue_type": "task",
            "labels": rng.choices(WORDS[:30], k=2),
            "created_at": f"2025-03-{number % 28 + 1:02}T10:00:00.123456+01:00",
            "updated_at": f"2025-04-{number % 28 + 1:02}T10:00:00.123456+01:00",
            "dependencies": waits,
        }


def _empty(world):
    shutil.rmtree(world.root / "importing", ignore_errors=True)
    clone = world.repo("importing")
    clone.kb("init", "--no-hooks")
    return clone


def _script_of(clone, path):
    """The store's files as input for `git fast-import`."""
    store = clone.store()
    entries = diff_trees(store.repo, None, REF)[1]
    files = zip(
        (e.path for e in entries), read_blobs(store.repo, [e.oid for e in entries]), strict=True
    )
    with open(path, "wb") as script:
        script.writelines(NewCommit([], store.actor.identity, 0, "baseline", files).script())


def _compare(world, results, name, format_name, path):
    """Returns the clone, as the import left it."""
    command, script = ["git", "kb", "import", format_name, path], world.root / "script"
    clone = _empty(world)
    memory = peak_megabytes(clone, command)
    assert len(clone.event_paths()) == LARGE
    _script_of(clone, script)
    git, ours = medians(
        lambda: once(_empty(world), ["git", "fast-import", "--quiet"], stdin=script),
        lambda: once(_empty(world), command),
        rounds=1,
    )
    results.ratio(name, ours, git, 4)
    results.add("  its memory", memory, 500, "MB")
    return clone


def run(world, results):
    results.heading(f"Importing {LARGE:,} records, against git fast-import of the same files")
    compare = partial(_compare, world, results)
    for name, format_name, generate in (
        ("cards from beads", "beads", _issues),
        ("entries from jsonl", "jsonl", rows),
    ):
        world.here.write(
            {"input.jsonl": "".join(json.dumps(row) + "\n" for row in generate(LARGE))}
        )
        clone = compare(name, format_name, world.root / "input.jsonl")
    clone.kb("export", "jsonl", world.root / "export.jsonl")
    compare("a lossless export, with history", "jsonl", world.root / "export.jsonl")
