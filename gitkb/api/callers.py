"""Which agent is calling a server that its harness started, and what that agent sees."""

import os

from gitkb.actor import current_session, is_unnamed, tidy
from gitkb.api.opening import open_kb
from gitkb.cards import holders
from gitkb.git import prompts, worktrees
from gitkb.project.acting import launched_with
from gitkb.project.kb import Kb
from gitkb.sessions import membership


class Callers:
    """The sessions that one server answers. Whoever calls it is an agent."""

    def __init__(self) -> None:
        self._given = tidy(os.environ.get("GITKB_SESSION"))
        named = current_session()
        self._fallback = named if named and not is_unnamed(named) else f"mcp-{os.urandom(4).hex()}"

    def environment(self) -> dict[str, str]:
        """Return the variables that mark the server's hooks and commands as an unattended agent."""
        return {"GITKB_SESSION": self._given or self._fallback, **prompts.NO_PROMPTS}

    def open(self, thread: str) -> Kb:
        """Open the stores as a session sees them. `thread` is its name, if its harness gives one.

        Paths start at the root of its card's worktree if it has one, and else at this one's.
        """
        named = self._given or tidy(thread)
        kb = open_kb(session=named or None)
        if not named:
            # A harness's variable names the session that started the server, which /clear replaces.
            kb.session = (kb.code_if_any and kb.memory.above_this_process()) or self._fallback
        if kb.code_if_any is None:
            return kb
        kb.session_notes = {"folder": kb.path("."), **kb.session_notes}
        kb.folder = kb.code.folder
        if kb.card_of_branch or not kb.team.exists():
            return kb
        for card in reversed(membership.held_cards(kb.team, kb.session, None)):
            if folder := worktrees.by_branch(kb.code).get(holders.BRANCH_PREFIX + card.id):
                return _reopened_in(kb, folder)
        return kb


def _reopened_in(kb: Kb, worktree: str) -> Kb:
    """Move to a card's worktree, keeping the workspaces that the session has where it runs."""
    here = {"git_dir": kb.code.git_dir, "root": kb.code.folder, "launched_with": launched_with()}
    notes = {**here, **kb.session_notes, "acts_as": kb.session}
    kb.close()
    moved = open_kb(session=kb.session, folder=worktree)
    moved.members = moved.members_of(notes)
    return moved
