"""Whether entries go stale when, and only when, their code changes, on real histories.

python -m tests.bench.staleness REPOSITORY...
"""

import argparse
import random
import sys
from pathlib import Path

from gitkb.api import entries
from gitkb.context.drift import Drifts
from gitkb.knowledge import anchors
from gitkb.knowledge.entries import add
from gitkb.knowledge.records import EntryRecord
from gitkb.project import staleness
from tests.bench import definitions
from tests.bench.measure import Results, scratch_world

WORDINGS = ("`{}` is relied on by callers", "{} must keep its behaviour", "Do not call {}() twice")
SHARES = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
CONVENTION_COMMITS = 500


def go_back(clone, tip, commits):
    clone.git("reset", "-q", "--hard", f"{tip}~{commits}")


def write_conventions(kb, old):
    """Write a decision over each top folder and some inner ones. Each names a function there."""
    folders = {}
    for path, name in sorted(old):
        for depth in (1, 2):
            folder = "/".join(path.split("/")[:-1][:depth])
            folders.setdefault(f"{folder}/**" if folder else f"*{Path(path).suffix}", name)
    return {
        entries.decide(kb, f"Follow `{name}` in {glob}", files=[glob]).id: glob
        for glob, name in list(folders.items())[:12]
    }


def write_facts(kb, sample):
    """Write three facts for each function: as this version does, as 0.1.0 did, and naming none."""
    written = {"cited": {}, "0.1.0": {}, "uncited": {}}
    for number, (path, name) in enumerate(sample):
        text = WORDINGS[number % len(WORDINGS)].format(name)
        written["cited"][entries.add(kb, "fact", "code", text, files=[path]).id] = (path, name)
        known = {"anchor": anchors.take(kb.code, [path])}
        for group, words in (("0.1.0", text), ("uncited", "It holds")):
            fact = add(kb.home, "fact", {"area": "code", "text": words, "files": [path]}, known)
            written[group][fact.id] = (path, name)
    return written


def judge(kb, uncited):
    found = kb.home.select(EntryRecord)
    # With almost no threshold, every share is reported.
    drifts = Drifts(kb.code, kb.renames, kb.citations, large_share=1e-9)
    measured = drifts.of([entry for entry in found if entry.id in uncited])
    shares = {key: 1 if drift.vanished else drift.share for key, drift in measured.items()}
    return set(staleness.of(kb, found)), shares


def measure(world, results, source, options):
    """Measure one repository. Return each uncited fact's share, and whether its code changed."""
    name = Path(source).resolve().name
    world.here.git("clone", "-qs", str(Path(source).resolve()), str(world.root / name))
    clone = world.here.at(world.root / name)
    clone.git("remote", "remove", "origin")
    clone.kb("init", "--local")
    tip, new = clone.git("rev-parse", "HEAD"), definitions.functions(clone)
    go_back(clone, tip, CONVENTION_COMMITS)
    conventions = clone.call(write_conventions, definitions.functions(clone))
    go_back(clone, tip, options.commits)
    old = definitions.functions(clone)
    sample = random.Random(options.seed).sample(sorted(old), min(options.sample, len(old)))
    written = clone.call(write_facts, sample)
    go_back(clone, tip, 0)
    stale, shares = clone.call(judge, written["uncited"])
    changed = {each for each in sample if not definitions.is_unchanged(each, old, new)}

    results.heading(f"{name} at {tip[:8]}: {len(sample)} functions, {options.commits} commits on")
    for group in ("cited", "0.1.0"):
        flagged = {function for key, function in written[group].items() if key in stale}
        for label, some, limit in (("changed", changed, 95), ("unchanged", {*sample} - changed, 5)):
            hits = len(some & flagged)
            percent, detail = 100 * hits / max(len(some), 1), f"{hits} of {len(some)}"
            is_floor = label == "changed"
            results.add(f"{group}: {label} and stale", percent, limit, "%", detail, is_floor)
        for path, symbol in sorted(flagged ^ changed):
            print(f"    disagrees on {path}::{symbol}")
    standing = [key for key, glob in conventions.items() if clone.git("ls-files", glob)]
    detail = f"of {len(standing)}; {len(conventions) - len(standing)} more folders have gone"
    results.add("conventions stale after 500 commits", len(stale & {*standing}), 0, "", detail)
    return [(shares.get(key, 0), each in changed) for key, each in written["uncited"].items()]


def show_shares(results, facts):
    results.heading("Facts that name no code, by the share of their file that makes them stale")
    changed = sum(is_changed for _, is_changed in facts)
    for threshold in SHARES:
        flagged = [is_changed for share, is_changed in facts if share >= threshold]
        right, wrong = sum(flagged), len(flagged) - sum(flagged)
        print(
            f"  {threshold:4.0%}: {right} of {changed} changed and {wrong} of"
            f" {len(facts) - changed} unchanged are stale"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--commits", type=int, default=300, help="along first parents")
    parser.add_argument("--sample", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1)
    options, results, facts = parser.parse_args(), Results(), []
    with scratch_world() as world:
        for source in options.repositories:
            facts += measure(world, results, source, options)
    show_shares(results, facts)
    return bool(results.missed)


if __name__ == "__main__":
    sys.exit(main())
