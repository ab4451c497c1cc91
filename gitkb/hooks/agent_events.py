"""What happens at each moment of an agent's session. It observes and informs, and never drives.

Most events need only the context, so what the others need is imported when they come.
"""

import contextlib
import os
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from gitkb.actor import tidy
from gitkb.api import context
from gitkb.context.builder import Turn
from gitkb.errors import KbError
from gitkb.git.repo import Repo
from gitkb.harnesses import protocol
from gitkb.hooks import payloads
from gitkb.hooks.payloads import HookEvent
from gitkb.project.acting import launched_with
from gitkb.project.kb import Kb
from gitkb.sessions import membership, records
from gitkb.sessions.memory import Notes, harness_process
from gitkb.sessions.records import SessionRecord
from gitkb.store import Change

if TYPE_CHECKING:
    from gitkb.hooks.edits import CheckedFile

_SAME_START_SECONDS = 10
_HEARTBEAT_SECONDS = 60
_NETWORK_SECONDS = "3"
_KEPT_PROMPT = 2000
_STARTS_AND_ENDS = (protocol.START, protocol.SUBAGENT, protocol.END, protocol.SUBAGENT_END)


def acting_session(event: HookEvent) -> str:
    """Return the key that the agent's own commands will act under."""
    return tidy(os.environ.get("GITKB_SESSION") or event.session)[:200] or event.harness.name


def _in_project(code: Repo, path: str) -> str | None:
    """Return a file's name in the project, whichever of its worktrees the file is in."""
    top, root = payloads.repository_top(os.path.dirname(path)), code.folder
    if top and top != root:
        with contextlib.suppress(KbError):
            if Repo.discover(top).common_dir == code.common_dir:
                root = top
    inside = os.path.join(root, "")
    return path.removeprefix(inside).replace(os.sep, "/") if path.startswith(inside) else None


def _has_compacted(event: HookEvent, notes: Notes) -> bool:
    """Tell whether the transcript has gained its harness's mark of a compaction since last time."""
    mark, path = event.harness.compaction_mark, event.text("transcript_path")
    if not (mark and os.path.isfile(path)):
        return False
    with contextlib.suppress(OSError), open(path, "rb") as file:
        known, place = notes.get("transcript_read") or ("", 0)
        file.seek(place if known == path else os.path.getsize(path))
        has_mark = sum(mark in line for line in file) > 0
        notes["transcript_read"] = [path, file.tell()]
        return has_mark
    return False


class Hook:
    def __init__(self, kb: Kb, event: HookEvent) -> None:
        self.kb = kb
        self.event = event
        self.actor = acting_session(event)
        self.key = tidy(event.subagent)[:200] or self.actor
        self._is_beat_due = False

    def run(self, deliver: Callable[[str], None]) -> None:
        """Deliver the context and then record the event, so that a slow write delays nothing."""
        moment = self.event.moment
        if moment == protocol.SUBAGENT_END and self.key == self.actor:
            return  # the harness has not said which one ended
        if moment == protocol.SUBAGENT_END and not self.kb.memory.read(self.key):
            return  # it never started: the harness ran it for itself, as to write a summary
        checked = self._check_edits()  # before the lock, since an agent may edit in parallel
        with self.kb.memory.editing(self.key) as notes:
            had_ended = bool(notes.get("ended"))
            starts = self._observe(notes)
            if self.event.can_inject:
                deliver(self._context(notes, starts, checked))
        if moment in (protocol.START, protocol.SUBAGENT):
            self._record_start()
        elif moment in (protocol.END, protocol.SUBAGENT_END):
            self._record_end(had_ended)
            self._end_subagents()
        if self._is_beat_due:
            self._heartbeat()
        if moment in _STARTS_AND_ENDS or self.event.data.get("is_error") is True:
            from gitkb.hooks import learning_events

            learning_events.observe(self.kb, self.event, self.key, self._parent)

    @property
    def _parent(self) -> str:
        return self.actor if self.key != self.actor else ""

    def _observe(self, notes: Notes) -> bool:
        """Note where the session is, and return True if it needs its whole context."""
        event, kb, now = self.event, self.kb, time.time()
        if self.key == self.actor:
            kb.session_notes = notes
        notes.update(key=self.key, harness=event.harness.name, acts_as=self.actor)
        notes.update(git_dir=kb.repo.git_dir, folder=os.getcwd(), root=kb.repo.folder)
        notes["ended"] = event.moment in (protocol.END, protocol.SUBAGENT_END)
        own_transcript = "transcript_path" if self.key == self.actor else "agent_transcript_path"
        if transcript := event.text(own_transcript):
            notes["transcript"] = transcript
        starts = event.moment in (protocol.START, protocol.SUBAGENT)
        if starts or "launched_with" not in notes:
            notes.update(launched_with=launched_with(), process=harness_process())
            notes["harness_session"] = event.session
        source, (last_source, at) = event.text("source"), notes.get("last_start") or ("", 0)
        is_repeat = source == last_source and now - at < _SAME_START_SECONDS
        notes["last_start"] = [source, now] if starts else None
        first_prompt = notes.pop("first_prompt", {})
        if starts and not is_repeat:
            notes["told"] = {} if source in ("compact", "clear") else first_prompt
        is_compacted = _has_compacted(event, notes) or event.moment == protocol.COMPACTING
        if is_compacted:
            notes.pop("cursor", None)
            notes["told"] = {}
        if is_compacted or source == "compact":
            notes["compacted"] = True
        if event.moment == protocol.PROMPT and not event.can_inject:
            from gitkb import secrets

            notes["prompt"] = secrets.mask(event.text("prompt")[:20_000])[:_KEPT_PROMPT]
        if not notes["ended"] and now - notes.get("beat", 0) > _HEARTBEAT_SECONDS:
            notes["beat"], self._is_beat_due = now, True
        return (starts and not is_repeat) or "cursor" not in notes

    def _check_edits(self) -> list["CheckedFile"]:
        """Check the files that a tool edited, and those with findings that have changed since."""
        if not (self.event.may_have_edited and self.kb.code_if_any):
            return []
        known = self.kb.memory.read(self.key).get("findings", {})
        changed = [path for path, its in known.items() if its["stamp"] != payloads.stamp(path)]
        paths = dict.fromkeys([*payloads.edited_files(self.event), *changed])
        if not paths:
            return []
        from gitkb.hooks import edits

        return edits.check(self.kb, paths)

    def _context(self, notes: Notes, starts: bool, checked: Sequence["CheckedFile"]) -> str:
        event, code = self.event, self.kb.code_if_any
        touched = payloads.touched_files(event) if event.moment == protocol.TOOL else []
        files = [name for path in touched if code and (name := _in_project(code, path))]
        prompt = notes.pop("prompt", "") or event.text("prompt")
        turn = Turn(starts, prompt, files, tokens=context.tokens_allowed(self.kb))
        if event.moment == protocol.TOOL and not event.may_have_edited:
            turn = turn._replace(follows_edits=False)
        if len(files) == 1:
            turn = turn._replace(spots=payloads.touched_spots(event))
        if starts and notes.get("compacted"):
            from gitkb.hooks import learning_events

            extra = learning_events.weaknesses_of(self.kb, event, self.key, self._parent)
            turn = turn._replace(extra=extra)
        written = () if event.only_reads else touched
        if not checked:
            return context.build(self.kb, notes, turn, written).text
        from gitkb.hooks import edits

        turn = turn._replace(extra=[*edits.untold(notes, checked), *turn.extra])
        fitted = context.build(self.kb, notes, turn, written)
        edits.remember(notes, checked)
        return fitted.text

    def _update(self, values: dict[str, Any], also: Sequence[Change] = ()) -> None:
        store = self.kb.stores[0]
        joined = sorted(m.workspace.name for m in self.kb.members if m.store is store)
        values = {**values, "joined": joined or None}
        store.write(lambda: [*records.updating(store, self.key, values), *also], "session")

    def _record_start(self) -> None:
        event, known = self.event, records.get(self.kb.stores[0], self.key)
        values: dict[str, Any] = {"harness": event.harness.name}
        if agent := tidy(event.text("agent_type"))[:100]:
            values["agent"] = agent
        if self.key != self.actor:
            values["parent"] = self.actor
        if known is None or known.status == records.DONE:
            values |= {"status": "working", "reason": None, "overridden_by": None}
        self._update(values)
        self.kb.memory.forget_old()

    def _record_end(self, had_ended: bool) -> None:
        from gitkb.project import folders

        kb, store = self.kb, self.kb.stores[0]
        members = kb.members if self.key == self.actor else []
        try:
            for member in members:
                folders.sync_if_present(kb, member.store, member.workspace, record_edits=True)
        finally:
            known = records.get(store, self.key)
            # An agent may call itself done before it ends, so the status alone does not say.
            if not (had_ended and known and known.status == records.DONE):
                self._mark_ended(known, members)

    def _mark_ended(
        self, known: SessionRecord | None, members: Sequence[membership.Member]
    ) -> None:
        store, status = self.kb.stores[0], known and known.status
        values: dict[str, Any] = {"harness": self.event.harness.name}
        if status != records.DONE:
            values |= {"status": records.DONE, "urgency": None, "overridden_by": None}
        if known and status in records.WAITING:
            values["reason"] = f"it ended as {status}: {known.reason}"
        if self._parent:
            values["parent"] = self._parent
        self._update(values, [m.workspace.change("touch") for m in members if m.store is store])
        for other in (m for m in members if m.store is not store):
            other.store.write([other.workspace.change("touch")], "session")

    def _end_subagents(self) -> None:
        """Mark the session's subagents done, since not every harness says when they stop."""
        store = self.kb.stores[0]

        def plan() -> list[Change]:
            return [
                session.change("update", {"status": records.DONE, "urgency": None})
                for session in store.select(SessionRecord, status=records.STATUSES[:-1])
                if session.parent == self.key
                and self.kb.memory.read(session.key).get("acts_as") == self.key
            ]

        if plan():
            store.write(plan, "session")

    def _heartbeat(self) -> None:
        kb = self.kb
        for store in kb.stores if kb.code_if_any else ():
            for card in membership.held_cards(store, self.actor, kb.card_of_branch):
                from gitkb.landing import card_hooks

                for repo in (kb.code, store.repo):  # an agent waits for this
                    repo.config["kb.timeout"] = [_NETWORK_SECONDS]
                with contextlib.suppress(OSError):
                    card_hooks.heartbeat(kb, card)
