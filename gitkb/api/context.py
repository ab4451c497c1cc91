"""What an agent is told. Hooks call this at every turn, so an idle turn must load little."""

import contextlib
import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gitkb.cards.records import CardRecord
from gitkb.context import budget
from gitkb.context.budget import Fitted, Item
from gitkb.context.builder import Builder, Sources, Turn
from gitkb.errors import BadInput, KbError
from gitkb.knowledge.records import EntryRecord
from gitkb.project.kb import Kb
from gitkb.sessions import membership
from gitkb.sessions.membership import Member
from gitkb.sessions.memory import NEXT_FETCH, Notes
from gitkb.store import Store
from gitkb.store.kinds import View
from gitkb.text import first_line
from gitkb.work import documents

if TYPE_CHECKING:
    from gitkb.context.hand_edits import HandEdit
    from gitkb.context.staleness import Staleness

_LEAST_TOKENS = 200


def _news(builder: Builder, notes: Notes) -> Iterator[tuple[str, Item]]:
    from gitkb.context.news import News

    return News(builder, notes).items()


def _sources(kb: Kb) -> Sources:
    def stale(found: Sequence[EntryRecord]) -> "dict[str, Staleness]":
        from gitkb.project import staleness

        return staleness.of(kb, found)

    def brief(store: Store, card: CardRecord) -> Mapping[str, Any]:
        from gitkb.landing import briefs

        return briefs.of(kb, store, card, in_hook=True)

    def history(paths: Sequence[str], told: Mapping[str, int]) -> list[Item]:
        from gitkb.context import file_history

        return file_history.items(kb.code, paths, told)

    cards = [
        (store, card)
        for store in (kb.stores if kb.code_if_any else ())
        for card in membership.held_cards(store, kb.session, kb.card_of_branch)
    ]
    return Sources(
        kb.with_included,
        kb.statuses,
        kb.session,
        kb.members,
        cards,
        lambda: kb.renames,
        stale,
        brief,
        history,
        _news,
    )


def _hand_edits(kb: Kb, builder: Builder, notes: Notes) -> Iterator["HandEdit"]:
    for member in builder.members:
        folder = documents.folder_of(kb.code_if_any, member.store, member.workspace)[0]
        before = notes.setdefault("documents", {}).get(folder, {})
        now = notes["documents"][folder] = documents.stamps(folder)
        changed = [path for path in {*before, *now} if before.get(path) != now.get(path)]
        if changed:
            from gitkb.context import hand_edits

            yield from hand_edits.among(member, folder, changed)


def _collisions(kb: Kb, notes: Notes, sources: Sources, turn: Turn) -> list[Item]:
    """Return the collisions of the session's cards, looking again only if something has moved."""
    earlier = notes.pop("collisions", {})
    found: list[Item] = []
    told = () if turn.starts else notes.get("told", ())
    for store, card in sources.cards:
        from gitkb.context import collision_watch  # a session with no card has no use for it

        watch = earlier.get(card.id)
        with contextlib.suppress(KbError, OSError):  # the rest of the context is still owed
            if not watch or not collision_watch.holds(
                watch, store, kb.code, told, may_have_edited=turn.follows_edits
            ):
                from gitkb.landing import collision_notices

                watch = collision_notices.watch(kb, store, card)
            notes.setdefault("collisions", {})[card.id] = watch
            found += collision_watch.items(watch)
    return found


def tokens_allowed(kb: Kb) -> int:
    """Return the budget of one turn's context."""
    given = kb.repo.setting("kb.context.tokens")
    if given is not None and not (given.isascii() and given.isdigit()):
        raise BadInput(
            "kb.context.tokens is not a number",
            f"run 'git config kb.context.tokens {budget.DEFAULT_TOKENS}'",
        )
    return max(_LEAST_TOKENS, int(given)) if given else budget.DEFAULT_TOKENS


def build(kb: Kb, notes: Notes, turn: Turn, written: Collection[str] = ()) -> Fitted:
    """Build one turn's context, and note it as told. `written` are the session's own edits."""
    if NEXT_FETCH in notes and (turn.starts or turn.prompt or time.time() >= notes[NEXT_FETCH]):
        from gitkb.project import awaiting

        awaiting.fetch_answers(kb, notes)
    builder = Builder(_sources(kb), notes)
    turn = turn._replace(extra=[*turn.extra, *_collisions(kb, notes, builder.sources, turn)])
    if turn.starts:
        notes["documents"] = {}
    edits = list(_hand_edits(kb, builder, notes))
    others = [edit.item for edit in edits if f"{edit.folder}/{edit.path}" not in written]
    whole = kb.repo.flag("kb.context.whole")
    fitted = builder.build(turn._replace(extra=[*turn.extra, *others], whole_workspaces=whole))
    for edit in edits:
        if edit.item not in fitted.dropped:  # so it is no news when it reaches the store
            builder.told[edit.document] = edit.item.version
        elif fitted.delivered:
            notes["documents"][edit.folder][edit.path] = []  # so that it looks changed next time
    return fitted


def preview(
    kb: Kb,
    *,
    prompt: str = "",
    files: Sequence[str] = (),
    session: str | None = None,
    workspace: str | None = None,
    only_news: bool = False,
    budget: int | None = None,
) -> View:
    """Return what a session would be told, and why, without marking anything as delivered."""
    with _viewpoint(kb, session, workspace) as viewer:
        touched: list[str] = []
        if files:
            from gitkb import paths

            touched = paths.expanded(viewer.code, files, kb.folder)
        turn = Turn(not only_news, prompt, touched, tokens=budget or tokens_allowed(viewer))
        notes: Notes = viewer.session_notes | ({} if only_news else {"told": {}})
        notes.pop(NEXT_FETCH, None)  # a preview is a read, and stays off the network
        fitted = build(viewer, notes, turn)
        slugs = [member.workspace.name for member in viewer.members]
    items = [
        {
            "title": first_line(item.text, 60),
            "record": item.record or None,
            "why": item.why,
            "delivered": delivered,
        }
        for delivered, some in ((True, fitted.delivered), (False, fitted.dropped))
        for item in some
    ]
    return {
        "text": fitted.text,
        "bytes": len(fitted.text.encode()),
        "budget": turn.tokens,
        "workspaces": slugs,
        "items": items,
    }


@contextlib.contextmanager
def _viewpoint(kb: Kb, session: str | None, workspace: str | None) -> Iterator[Kb]:
    """Yield the stores as another session sees them, or as a member of just one workspace does."""
    if not (session or workspace):
        yield kb
        return
    if session:
        key = kb.known_session(session)
        if kb.session and kb.session != key:
            kb.stores[0].actor.require_person("see another session's context")
        root = kb.memory.read(key).get("root", "")
        viewer = Kb(kb.schema, session=key, folder=root if os.path.isdir(root) else kb.folder)
    else:
        viewer = kb.reopened()
    viewer.warnings = kb.warnings
    with contextlib.closing(viewer):
        if workspace:
            viewer.members = [Member(*viewer.workspace(workspace), ["-w"])]
        yield viewer
