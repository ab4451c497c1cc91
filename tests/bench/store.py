"""Reads, writes and scale."""

import json
import random
from functools import partial

from tests.bench.measure import PYTHON, medians, once, peak_megabytes
from tests.world import REF

SMALL, LARGE = 1_000, 100_000


def _vocabulary():
    rng, syllables = random.Random(0), [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    return ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(20_000)]


WORDS = _vocabulary()


def rows(count, first=0):
    """Notes of 12 to 40 words from a skewed vocabulary, 50 to an area, a tenth of them anchored."""
    rng = random.Random(1 + first)
    for number in range(first, first + count):
        words = [WORDS[int(len(WORDS) * rng.random() ** 3)] for _ in range(rng.randint(12, 40))]
        row = {"kind": "fact", "area": f"area{number // 50}", "text": " ".join(words).capitalize()}
        yield row | ({"files": [f"src/module{number // 30}/**"]} if number % 10 == 0 else {})


def filled(world, count):
    """A published store with `count` entries, and a workspace with a journal."""
    if (world.root / f"store{count}").exists():
        return world.here.at(f"store{count}")
    clone = world.clone(f"store{count}", source=own_remote(world, count))
    clone.commit({f"src/module{number}/code.py": "x = 1\n" for number in range(30)})
    clone.kb("init")
    clone.write({"../rows.jsonl": "".join(json.dumps(row) + "\n" for row in rows(count))})
    clone.kb("import", "jsonl", "../rows.jsonl")
    clone.kb("decide", "Keep it small", "--files", "src/module7/**")
    clone.card()
    clone.kb("work", "create", "app", "App", "--areas", "area3,area4")
    clone.kb("work", "start", "app")
    for number in range(10):
        clone.kb("work", "journal", f"Entry {number}")
    clone.kb("sync")
    clone.git("fetch")
    return clone


def own_remote(world, count):
    world.here.git("clone", "-q", "--bare", world.remote.path, f"remote{count}.git")
    return world.here.at(f"remote{count}.git")


def compare(results, stores, name, command, limit):
    """One command against Python's start-up, and on the large store against the small."""
    runs = [partial(once, clone, ["git", "kb", *command(clone)]) for clone in stores]
    python, small, large = medians(partial(once, stores[0], PYTHON), *runs)
    results.ratio(name, small, python, limit, "P")
    results.ratio(f"  at {LARGE:,} against {SMALL:,}", large, small, 1.5)
    results.add(
        "  its memory", peak_megabytes(stores[1], ["git", "kb", *command(stores[1])]), 100, "MB"
    )


def run(world, results):
    stores = [filled(world, count) for count in (SMALL, LARGE)]
    results.heading("Reads")
    for name, command in {
        "list --area (50 entries)": lambda _: ["list", "--area", "area7"],
        "list --limit 20": lambda _: ["list", "--limit", "20"],
        "show": lambda clone: ["show", clone.json("list", "-n", "1")[0]["id"][:8]],
        "search, a question": lambda _: [
            "search",
            f"what about {WORDS[40]} with {WORDS[900]} {WORDS[5000]}?",
        ],
        "search, common words and a typo": lambda _: [
            "search",
            f"{WORDS[0]} {WORDS[1]} {WORDS[700]}q",
        ],
        "why": lambda _: ["why", "src/module7/code.py"],
        "context --prompt": lambda _: ["context", "--prompt", f"fix {WORDS[40]} {WORDS[900]}"],
        "work show": lambda _: ["work", "show"],
        "status": lambda _: ["status"],
    }.items():
        compare(results, stores, name, command, 7)
    results.heading("Writes")
    for name, command in {
        "add": lambda _: ["add", "fact", "net", "DNS uses CoreDNS with zone forwarding"],
        "work journal": lambda _: ["work", "journal", "Finished the importer"],
        "card create": lambda _: ["card", "create", "Back the list up"],
        "decide --files": lambda _: ["decide", "Use the shared client", "--files", "lib/**"],
    }.items():
        compare(results, stores, name, command, 10)
    results.heading(f"Cold index of {LARGE:,} events")
    _cold(stores[1], results)


def _cold(clone, results):
    def without_index(measure):
        for path in (clone.path / ".git/kb").glob("index-*"):
            path.unlink()
        return measure(clone, ["git", "kb", "list", "--limit", "1"])

    clone.write({"../blobs": clone.git("ls-tree", "-r", "--object-only", REF) + "\n"})
    read_all = partial(once, clone, ["git", "cat-file", "--batch"], stdin=clone.path / "../blobs")
    results.ratio(
        "against git cat-file --batch",
        *medians(partial(without_index, once), read_all, rounds=7),
        5,
    )
    first_search = once(clone, ["git", "kb", "search", WORDS[900]])
    print(f"  the first search then indexes words, which takes {first_search * 1000:,.0f} ms")
    results.add("its memory", without_index(peak_megabytes), 500, "MB")
