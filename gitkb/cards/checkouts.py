"""The worktree in which a card's work is done."""

import os
import shutil
from collections.abc import Callable

from gitkb import trust
from gitkb.cards import target
from gitkb.config import Config
from gitkb.git import Repo, worktrees
from gitkb.git.process import child_environment, run
from gitkb.store import Record


def attach(code: Repo, lease: Record, *, here: bool, offline: bool) -> tuple[str, bool]:
    """The folder where the lease's branch is checked out, and whether it had to be made.

    Work that an earlier holder left, here or on the remote, is carried on and not started again.
    """
    branch, name = lease.text("branch"), lease.text("target")
    if folder := worktrees.by_branch(code).get(branch):
        return folder, False
    published = branch if lease.items("after") else None
    with target.fresh_tip(code, name, offline=offline, preferring=published) as start:
        if here:
            worktrees.switch(code, branch, start)
            return code.folder, False
        main = worktrees.main_folder(code)
        beside = main.removesuffix(".git").rstrip("/") + ".worktrees"
        parent = os.path.expanduser(code.setting("kb.worktreedir") or beside)
        folder = os.path.normpath(os.path.join(main, parent, f"card-{lease.text('card')[:8]}"))
        worktrees.add(code, folder, branch, start)
    return folder, True


def set_up(code: Repo, folder: str, config: Config, warn: Callable[[str], None]) -> None:
    """Copy the ignored files that the project names, and run its set-up command if trusted."""
    main = os.path.realpath(worktrees.main_folder(code))
    for name in config.worktree_copy:
        source, copy = (
            os.path.normpath(os.path.join(root, name)) for root in (main, os.path.realpath(folder))
        )
        is_inside = source.startswith(main + os.sep) and os.path.realpath(copy) == copy
        if not os.path.lexists(source) or os.path.lexists(copy):
            continue
        if not is_inside or os.path.realpath(source) != source or not worktrees.ignores(main, name):
            warn(f"'{name}' was not copied: it is not an ignored file inside the project")
            continue
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if os.path.isdir(source):
            shutil.copytree(source, copy, symlinks=True)
        else:
            shutil.copy2(source, copy)
    command = config.worktree_run
    if command and trust.untrusted(code, [command]):
        warn(f"the set-up command '{command}' was not run; 'git kb trust' allows it")
    elif command:
        result = run(
            ["sh", "-c", command],
            cwd=folder,
            env=child_environment(),
            timeout=config.verify_timeout,
        )
        if result.code:
            warn(f"the set-up command '{command}' failed: {result.stderr.strip()[-300:]}")
