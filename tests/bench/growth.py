"""Stores far past the usual size. It takes half an hour, so it runs only by name."""

import json
import subprocess
from functools import partial

from gitkb.knowledge import entries
from tests.bench.measure import medians, once
from tests.bench.store import LARGE, SMALL, WORDS, filled, own_remote, rows
from tests.world import REF

BY_NAME_ONLY = True
WRITES, MILLION, CLONES = 20_000, 1_000_000, 32


def _kilobytes(clone):
    sizes = dict(line.split(": ") for line in clone.git("count-objects", "-v").splitlines())
    return int(sizes["size"]) + int(sizes["size-pack"]), f"{sizes['packs']} packs"


def separate_writes(world, results):
    """In a personal store, where nothing but gitkb ever runs git."""
    world.here.kb("add", "fact", "net", "The first", "--global")
    personal = world.here.at("home/.local/share/gitkb/personal.git")
    for name, value in (("maintenance.auto", "true"), ("gc.autoDetach", "false")):
        personal.git("config", name, value)
    store = personal.store()
    for row in rows(WRITES):
        entries.add(store, row.pop("kind"), row)
    size, packs = _kilobytes(personal)
    results.add(f"an event, after {WRITES:,} writes", size / WRITES, 2, "KB", packs)
    personal.path.rename(world.root / "personal.git")  # or later reads would include it


def small_syncs(world, results):
    def syncing(clone):
        peer = world.clone(
            f"peer-{clone.path.name}", source=clone.at(clone.git("remote", "get-url", "origin")[7:])
        )
        peer.kb("init")

        def run():
            store = peer.store()
            for number in range(10):
                entries.add(store, "fact", {"area": "net", "text": f"News {number}"})
            peer.kb("sync")
            return once(clone, ["git", "kb", "sync"])

        return run

    empty = world.clone("empty", source=own_remote(world, 0))
    empty.kb("init")
    empty.kb("sync")
    small, large = medians(syncing(empty), syncing(filled(world, LARGE)), rounds=15)
    results.ratio(f"syncing 10 events into {LARGE:,}", large, small, 2)


def _joined(world):
    if (world.root / "joiner").exists():
        return world.here.at("joiner")
    source = filled(world, LARGE)
    remote = world.repo("million.git", "--bare")
    source.git("push", "-q", "--no-verify", remote.path, "main", REF)
    writer = world.clone("writer", source=remote)
    writer.kb("init")
    for part in range(1, MILLION // LARGE):
        lines = (json.dumps(row) + "\n" for row in rows(LARGE, first=part * LARGE))
        writer.write({"../rows.jsonl": "".join(lines)})
        writer.run("git", "kb", "import", "jsonl", "../rows.jsonl")
    writer.kb("sync")
    joiner = world.clone("joiner", source=remote)
    seconds = once(joiner, ["git", "kb", "init"])
    joiner.kb("work", "start", "app")
    print(f"  joining {len(joiner.event_paths()):,} events took {seconds:.0f} s", flush=True)
    return joiner


def a_million(world, results):
    joiner = _joined(world)
    for words in (
        ["list", "--area", "area7"],
        ["show", "ADR-1"],
        ["search", f"what about {WORDS[40]} with {WORDS[900]} {WORDS[5000]}?"],
        ["why", "src/module7/code.py"],
        ["context"],
        ["status"],
    ):
        runs = (partial(once, c, ["git", "kb", *words]) for c in (filled(world, SMALL), joiner))
        small, large = medians(*runs, rounds=11)
        results.ratio(f"{words[0]} at a million against {SMALL:,}", large, small, 2)


def many_clones(world, results):
    remote = own_remote(world, "shared")
    remote.script("hooks/pre-receive", "echo >> pushes")
    clones = [world.clone(f"crowd{number}", source=remote) for number in range(CLONES)]
    for clone in clones:
        clone.kb("init", "--no-hooks")
        clone.fact(f"From {clone.path.name}")
    syncs = [clone.start("git", "kb", "sync", stdout=subprocess.DEVNULL) for clone in clones]
    failed = sum(sync.wait() != 0 for sync in syncs)
    pushes = len((remote.path / "pushes").read_text())
    for clone in clones:
        clone.kb("sync")
    behind = sum(len(clone.texts()) != CLONES for clone in clones)
    results.add(f"of {CLONES} clones at once, failed or behind", failed + behind, 0, "")
    results.add("  pushes that reached the remote, each", pushes / CLONES, 10, "")


def run(world, results):
    results.heading("Growth")
    for part in (separate_writes, small_syncs, many_clones, a_million):
        part(world, results)
