"""The worktree in which a card's work is done."""

import os
import shutil
from collections.abc import Callable

from gitkb import trust
from gitkb.cards import commands, holding, target
from gitkb.config import Config
from gitkb.errors import Refused
from gitkb.git import Repo, worktrees
from gitkb.store import Record


def folder_name(card_id: str) -> str:
    return f"card-{card_id[:8]}"


def usual_folder(code: Repo, card_id: str) -> str:
    main = worktrees.main_folder(code)
    beside = main.removesuffix(".git").rstrip("/") + ".worktrees"
    parent = os.path.expanduser(code.setting("kb.worktreedir") or beside)
    return os.path.normpath(os.path.join(main, parent, folder_name(card_id)))


def is_cut_off(folder: str) -> bool:
    """Whether a worktree's link leads nowhere, as after its repository was moved or renamed."""
    try:
        with open(os.path.join(folder, ".git"), "rb") as file:
            link = os.fsdecode(file.readline().removeprefix(b"gitdir: ").rstrip(b"\r\n"))
    except OSError:
        return False
    return not os.path.isdir(os.path.join(folder, link))


def cut_off(code: Repo, card_id: str) -> str | None:
    """The card's worktree, if a move cut it off. It may have moved with the repository."""
    for entry in worktrees.listing(code):
        listed = entry["worktree"]
        if os.path.basename(listed) == folder_name(card_id):
            folder = listed if os.path.isdir(listed) else usual_folder(code, card_id)
            return folder if is_cut_off(folder) else None
    return None


def reconnect(code: Repo, folder: str) -> None:
    worktrees.command(code, "repair", "--", folder)


def astray(code: Repo, card_id: str) -> Refused | None:
    """What is wrong, if the card's worktree is there and has left the card's branch."""
    branch = holding.BRANCH_PREFIX + card_id
    for entry in worktrees.listing(code):
        folder = entry["worktree"]
        is_its_own = os.path.basename(folder) == folder_name(card_id) and os.path.isdir(folder)
        if is_its_own and entry.get("branch") != f"refs/heads/{branch}":
            if target.is_being_rebased(code, branch):
                return Refused(f"'{folder}' is in the middle of a rebase", "finish or abort it")
            return Refused(
                f"'{folder}' is not on the card's branch",
                f"run 'git switch {branch}' there, and merge in any commits made elsewhere",
            )
    return None


def attach(code: Repo, lease: Record, *, here: bool, offline: bool) -> tuple[str, bool]:
    """The folder where the lease's branch is checked out, and whether it had to be made.

    Work that an earlier holder left, here or on the remote, is carried on and not started again.
    """
    branch, name = lease.text("branch"), lease.text("target")
    card_id = lease.text("card")
    if moved := cut_off(code, card_id):
        reconnect(code, moved)
    folder = worktrees.by_branch(code).get(branch)
    if folder and (folder == code.worktree or not here):
        return folder, False
    if not here and (problem := astray(code, card_id)):
        raise problem
    published = branch if lease.items("after") else None
    with target.fresh_tip(code, name, offline=offline, preferring=published) as start:
        if here:
            worktrees.switch(code, branch, start)
            return code.folder, False
        folder = usual_folder(code, card_id)
        worktrees.add(code, folder, branch, start)
    return folder, True


def set_up(code: Repo, folder: str, config: Config, warn: Callable[[str], None]) -> None:
    """Copy the ignored files that the project names, and run its set-up command if trusted."""
    main = os.path.realpath(worktrees.main_folder(code))
    for name in config.worktree_copy:
        if why := _copy(main, os.path.realpath(folder), name):
            warn(f"'{name}' was not copied: {why}")
    command = config.worktree_run
    if command and trust.untrusted(code, [command]):
        warn(f"the set-up command '{command}' was not run; 'git kb trust' allows it")
    elif command and (ran := commands.run(command, folder, config.verify_timeout)).exit:
        warn(f"the set-up command '{command}' failed: {ran.output[-300:]}")


def _copy(main: str, folder: str, name: str) -> str | None:
    """Returns why not. Tracked config gives the name, so it may lead nowhere outside the two."""
    source, copy = (os.path.normpath(os.path.join(root, name)) for root in (main, folder))
    if not os.path.lexists(source):
        return None
    is_direct = all(os.path.realpath(path) == path for path in (source, copy))
    if not (source.startswith(main + os.sep) and is_direct):
        return "it is a link, or outside the project"
    if os.path.lexists(copy):
        return None
    if not worktrees.ignores(main, name):
        return "git does not ignore it"
    try:
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if os.path.isdir(source):
            shutil.copytree(source, copy, symlinks=True)
        else:
            shutil.copy2(source, copy)
    except OSError as error:
        return error.strerror or "some of it cannot be read"
    return None
