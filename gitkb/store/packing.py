"""Packing the store's loose objects, of which each write leaves about six."""

import contextlib
import os

from gitkb.git import Repo
from gitkb.git.repo import DURABLE, NO_HOOKS, OFFLINE

WRITES_A_PACK = 200


def _tally_path(repo: Repo) -> str:
    return os.path.join(repo.common_dir, "kb", "unpacked")


def note_write(repo: Repo) -> bool:
    """True when it is time to pack. The file holds the tip last packed, then a dot a write."""
    with contextlib.suppress(OSError), open(_tally_path(repo), "a+b") as tally:
        tally.write(b".")
        repo.share(tally.name)
        tally.seek(0)
        return tally.read().count(b".") >= WRITES_A_PACK
    return False


def pack(repo: Repo, tip: str) -> None:
    """Under the writers' lock. It adds a pack and drops only loose copies of what is packed."""
    with contextlib.suppress(OSError), open(_tally_path(repo), "r+", errors="replace") as tally:
        earlier = repo.commit_of(tally.read().rstrip(".") or "-")
        wanted = f"{tip}\n" + (f"^{earlier}\n" if earlier else "")
        prefix = os.path.join(repo.common_dir, "objects", "pack", "pack")
        options = ("--revs", "--incremental", "--local", "--non-empty", "--delta-base-offset", "-q")
        config = {**DURABLE, **NO_HOOKS, "pack.threads": "1"}
        packed = repo.attempt(
            "pack-objects", *options, prefix, stdin=wanted.encode(), config=config, env=OFFLINE
        )
        tally.truncate(0)
        tally.seek(0)
        if packed.code == 0:
            repo.attempt("prune-packed", "-q")
            tally.write(tip)


def let_git_tidy(repo: Repo) -> None:
    """What `git commit` does, under the user's own settings. It joins packs once there are many."""
    if repo.flag("maintenance.auto", True):
        repo.attempt("maintenance", "run", "--auto", "--quiet")
