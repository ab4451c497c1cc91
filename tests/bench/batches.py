"""Conflicts and test runs when four workers redo a real project's commits as cards.

    python -m tests.bench.batches [--cards N] [--skip N] [--union] REPOSITORY...

Each commit of the main line becomes a card. In a round, each worker takes a card and applies its
commit to the target as it is then, and then a person merges. A card that conflicts is counted, and
its worker does it again in the next round. The test command only counts its runs, and the lenses
are off. Exits 1 if a target is missed.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

from tests.bench.measure import Results, scratch_world
from tests.world import PROJECT

WORKERS = 4


class Way(NamedTuple):
    name: str
    is_batched: bool  # and dispatched with --avoid-overlap
    has_scopes: bool


PLAIN = Way("plain order, one merge at a time", is_batched=False, has_scopes=False)
OURS = (
    Way("by declared scopes, in batches", is_batched=True, has_scopes=True),
    Way("by locate, in batches", is_batched=True, has_scopes=False),
)


class Counts(NamedTuple):
    conflicts: int
    merge_runs: int
    worker_runs: int


class Replay:
    def __init__(self, world, source, way, options):
        self.way, self.log = way, world.root / "runs"
        self.repo = repo = world.clone("project", "--no-checkout", source=world.here.at(source))
        line = repo.git("rev-list", "--first-parent", f"--skip={options.skip}", "HEAD").split()
        repo.git("switch", "-q", "-C", "main", line[options.cards])
        repo.git("remote", "remove", "origin")
        settings = {
            "target": "main",
            "verify": [f"echo >> {self.log}"],
            "lenses": {"disable": [path.stem for path in (PROJECT / "lenses").glob("*.md")]},
            "merge": {"large_change": 10**6},
        }
        repo.commit({".gitkb/config.yaml": json.dumps(settings)})
        repo.kb("init", "--no-hooks")
        if options.union and way.is_batched:
            repo.kb("setup", "--yes")
            repo.git("checkout", ".gitkb")
            repo.git("add", "--all")
            repo.commit()
        repo.kb("trust", "--yes")
        self.log.touch()
        self.commits = {self._card(commit): commit for commit in reversed(line[: options.cards])}

    def _card(self, commit):
        """A merge's subject names a branch, so the title comes from the work that it brought."""
        own = self.repo.git("log", "-1", "--no-merges", "--format=%s", f"{commit}^..{commit}")
        names = self.repo.git("diff", "--name-only", "--no-renames", "-z", f"{commit}^", commit)
        globs = ["/" + re.sub(r"([\[\]{}*?])", r"\\\1", x) for x in names.split("\0") if x]
        files = [*globs, f"/{commit}.txt"] if self.way.has_scopes else []
        with self.repo.api() as kb:
            return kb.cards.create(own[:200] or "Merge", files=files).id

    def _runs(self):
        return self.log.read_text().count("\n")

    def _do(self, card, folder):
        """Where the commit builds on one that has not landed, its own lines win."""
        work, commit = self.repo.at(folder), self.commits[card]
        work.git("reset", "-q", "--hard", "main")
        own = ("-m", "1", "--no-commit", "-X", "theirs", "-X", "no-renames", commit)
        work.git("cherry-pick", *own, code=None)
        work.git("add", "--all")
        if not work.git("status", "--porcelain"):  # a later commit has brought the same change
            work.stage({f"{commit}.txt": ""})
        work.commit()
        with work.api() as kb:
            report = kb.cards.verify(card)
        assert report.passed, report.problems

    def _merge(self, kb):
        if self.way.is_batched:
            while kb.queue.list() and kb.queue.merge_all().landed:
                pass
            return
        while ready := [item for item in kb.queue.list() if item.bucket == "ready"]:
            kb.queue.merge(ready[0].card, accept_risks=ready[0].warns)

    def run(self):
        conflicts, merge_runs, folders = 0, 0, {}
        for _ in range(2 * len(self.commits)):
            with self.repo.api() as kb:
                for card, folder in folders.items():
                    self._do(card, folder)
                fresh = []
                while len(folders) < WORKERS and kb.cards.list(ready=True):
                    fresh.append(lease := kb.leases.take(avoid_overlap=self.way.is_batched))
                    folders[lease.card] = lease.worktree
                for lease in fresh:
                    self._do(lease.card, lease.worktree)
                if not folders:
                    return Counts(conflicts, merge_runs, self._runs() - merge_runs)
                before = self._runs()
                self._merge(kb)
                merge_runs += self._runs() - before
                waiting = [item for item in kb.queue.list() if item.bucket != "merged"]
                assert all(item.bucket == "conflicted" for item in waiting), waiting
                conflicts += len(waiting)
                folders = {item.card: folders[item.card] for item in waiting}
        raise AssertionError("the board was never drained")


def measure(source, way, options):
    with scratch_world() as world:
        counts = Replay(world, source, way, options).run()
    print(
        f"{way.name}: {counts.conflicts} conflicts, {counts.merge_runs} test runs at merge,"
        f" {counts.worker_runs} by workers",
        flush=True,
    )
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPOSITORY")
    parser.add_argument("--cards", type=int, default=60)
    parser.add_argument("--skip", type=int, default=0, help="leave out the latest N commits")
    parser.add_argument("--union", action="store_true", help="batches take what setup proposes")
    options, results = parser.parse_args(), Results()
    for source in [path.resolve() for path in options.repositories]:
        results.heading(f"{source.name}: {options.cards} cards, {WORKERS} workers")
        plain = measure(source, PLAIN, options)
        for way in OURS:
            ours = measure(source, way, options)
            if plain.conflicts:
                results.add("conflicts at merge", ours.conflicts / plain.conflicts, 0.5, "x")
            results.add("test runs at merge", ours.merge_runs / plain.merge_runs, 0.5, "x")
    return bool(results.missed)


if __name__ == "__main__":
    sys.exit(main())
