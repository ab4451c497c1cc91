"""The inbox: all that needs the person who is acting. Every list and count of that comes from here.

`status` has little time, so this reads only the index, unless the person has work under way.
"""

import functools
from collections.abc import Callable, Iterator, Mapping

from gitkb import reports
from gitkb.api.value import Value, View
from gitkb.cards import holders, planning, states, summaries
from gitkb.cards.records import CLOSED, CardRecord, LeaseRecord
from gitkb.project.kb import Kb
from gitkb.project.waiting import waiting
from gitkb.sessions import records as sessions
from gitkb.sessions.questions import OPEN, QuestionRecord, answer_to_block
from gitkb.store import Record, Store
from gitkb.store.records import EXISTENCE, SHORT_ID
from gitkb.text import counted, first_line

# Each type of item, the most urgent first, with the word that introduces it.
LABELS = {
    "question": "Question",
    "blocked": "Blocked",
    "escalated": "Escalated",
    "review": "To review",
    "sent-back": "Sent back",
    "refused": "Cannot land",
    "thread": "Open thread",
    "proposal": "Proposal",
    "conflict": "Edited twice",
}
UNFINISHED = [name for name in planning.STATUSES if name not in CLOSED]
_BRANCHES = ("refs/heads", "refs/remotes", holders.FETCHED_TARGETS)
_USUAL_URGENCY = sessions.URGENCIES.index("normal")


class InboxItem(Value):
    """Something that needs you. `command` settles it, and `see` shows more of it first.

    Its `type` is question, blocked, escalated, review, sent-back, refused, thread, proposal or
    conflict. `id` and `kind` are those of the record that it is about, and `key` names this
    occasion.
    """

    key: str
    type: str
    id: str
    kind: str
    title: str
    text: str | None
    options: tuple[str, ...]
    card: str | None
    author: str | None
    session: str | None
    time: str | None
    urgent: bool
    command: str
    see: str | None


Ranked = tuple[int, View]  # how pressing an item is among those of its type, 0 being the most


def inbox(kb: Kb) -> list[InboxItem]:
    """List what needs you, the most urgent first, as this clone last fetched it."""
    sources = (_questions, _work, _proposals, _conflicts)
    found = [each for store in kb.stores for source in sources for each in source(kb, store)]
    types = list(LABELS)
    found.sort(key=lambda each: (types.index(each[1]["type"]), each[0], each[1]["time"] or ""))
    return [InboxItem._of(item) for _, item in found]


def takes_answer(item: InboxItem) -> bool:
    """Say whether an answer in words settles an item."""
    return item.command.startswith("git kb answer ")


def _item(type_: str, record: Record, command: str, occasion: str = "", **more: object) -> View:
    return {
        "key": f"{type_}:{record.id}:{occasion}".rstrip(":"),
        "type": type_,
        "id": record.id,
        "kind": record.kind,
        "title": record.headline,
        "text": None,
        "options": [],
        "card": record.id if isinstance(record, CardRecord) else None,
        "author": record.author,
        "session": record.session,
        "time": record.updated,
        "urgent": False,
        "command": f"git kb {command}",
        "see": None,
    } | more


def _questions(kb: Kb, store: Store) -> Iterator[Ranked]:
    """Yield the open questions, and the sessions that wait for something else."""
    asked, waiters = store.select(QuestionRecord, status=OPEN), sessions.waiting(store)
    urgencies = {
        session.key: sessions.URGENCIES.index(session.urgency)
        for session in waiters
        if session.urgency in sessions.URGENCIES
    }
    for question in asked:
        urgency = urgencies.get(question.asker, _USUAL_URGENCY)
        item = _item("question", question, f"answer {question.name} TEXT", urgent=not urgency)
        item |= {"text": question.text, "options": question.options, "card": question.card or None}
        yield urgency, item
    listed = {(question.asker, question.text) for question in asked}
    for session in waiters:
        if (session.key, session.reason) not in listed:
            yield urgencies.get(session.key, _USUAL_URGENCY), _of_session(session)


def _of_session(session: sessions.SessionRecord) -> View:
    # A key is a harness's own text, which a shell might not take as one word.
    is_plain = session.key.replace("-", "").replace("_", "").isalnum() and session.key[0] != "-"
    command = f"answer {session.key if is_plain else session.id[:SHORT_ID]} TEXT"
    type_ = "question" if session.status == sessions.NEEDS_INPUT else session.status
    return _item(type_, session, command, session.reason) | {
        "id": session.key,
        "title": f"session {session.key}",
        "text": session.reason,
        "card": session.card or None,
        "session": session.key,
        "urgent": session.urgency == "high",
    }


def under_way(store: Store) -> list[tuple[CardRecord, LeaseRecord | None]]:
    """List the cards that are being worked on or are escalated, each with its open lease."""
    leases = {c: x for c, x in summaries.leases_of_open_cards(store).items() if x.is_open}
    reasons = list(store.tally(CardRecord.escalation.name))
    cards = [
        *store.select(CardRecord, id=list(leases)),
        *store.mentioning(CardRecord, CardRecord.branch.name, status=("in-progress", "in-review")),
        *(x for x in store.select(CardRecord, escalation=reasons) if x.status in UNFINISHED),
    ]
    distinct = {card.id: card for card in cards}.values()
    return [(card, None if card.is_external else leases.get(card.id)) for card in distinct]


def _work(kb: Kb, store: Store) -> Iterator[Ranked]:
    """Yield an item for each card whose work has stopped, or waits for review."""
    tips = functools.cache(lambda: kb.code.refs(*_BRANCHES))
    for card, lease in under_way(store):
        if item := _of_card(kb, store, card, lease, tips):
            yield card.urgency, item | {"urgent": card.priority == "critical"}


def _of_card(
    kb: Kb,
    store: Store,
    card: CardRecord,
    lease: LeaseRecord | None,
    tips: Callable[[], Mapping[str, str]],
) -> View | None:
    name, work = card.name, lease or card
    if card.escalation:
        item = _item("escalated", card, f"card resolve {name} --retry", text=card.escalation)
        return item | {"see": f"git kb queue {name}"}
    if not (lease or card.is_external):
        return None
    worker = lease.author if lease else card.worker
    about = {"author": worker or None, "session": lease and lease.session, "time": work.updated}
    state = holders.state(lease, lease, store.now()) if lease else card.status
    is_mine = f"<{store.actor.identity.email}>" in (worker or "")
    if lease and state in (states.BLOCKED, "expired"):
        stopped = _of_stopped(store, card, lease, may_reopen=is_mine or state == "expired")
        return stopped and stopped | about
    about["see"] = f"git kb queue {name}"
    is_offered = state in (states.READY, "in-review")
    if kb.code_if_any and is_mine:
        from gitkb.landing import setbacks  # only someone with work under way needs it

        if setback := setbacks.of(kb, store, card, lease, tips(), is_offered=is_offered):
            type_, occasion, text = setback
            return _item(type_, card, f"card verify {name}", occasion, text=text, **about)
    if is_mine and (threads := _of_threads(store, card)):
        return threads
    if not is_offered or reports.standing_refusal(store, card.id, work.commit):
        return None  # it is for its owner to go on
    return _item("review", card, f"merge {name}", work.commit, **about)


def _of_threads(store: Store, card: CardRecord) -> View | None:
    """Return the item for a card's open threads in which a colleague has had the last word."""
    comments = [each for each in planning.comments(store, card.id) if not each.status]
    last = {each.thread or each.id: each for each in comments}
    me = f"<{store.actor.identity.email}>"
    unanswered = [
        each
        for each in comments
        if each.starts_thread and not each.resolved_by and me not in (last[each.id].author or "")
    ]
    if not unanswered:
        return None
    first, said = unanswered[0], last[unanswered[0].id]
    text = f"Started at {first.path}:{first.line}: {first_line(said.text, 200)}"
    if others := len(unanswered) - 1:
        text += f"\n{counted(others, 'more thread waits', 'more threads wait')} for a reply."
    newest = max((last[each.id] for each in unanswered), key=lambda each: each.clock)
    command = f"card comment {card.name} TEXT --reply {first.name}"
    about = {"author": said.author, "session": said.session, "time": said.created}
    see = f"git kb queue {card.name}"
    return _item("thread", card, command, newest.id, text=text, see=see, **about)


def _of_stopped(
    store: Store, card: CardRecord, lease: LeaseRecord, *, may_reopen: bool
) -> View | None:
    """Return the item for a blocked or expired lease, unless it is now for its holder to go on."""
    text, answer = "Its lease has run out.", None
    if lease.state == states.BLOCKED:
        text, answer = lease.reason, answer_to_block(store, lease.id, card.id, lease.reason)
    if not may_reopen:  # to recover a colleague's lease would take their work from them
        command = f"answer {card.name} TEXT"
        return None if answer else _item("blocked", card, command, text, text=text)
    if answer:
        text += f"\n{answer.answered_by.partition(' <')[0]} answered: {answer.answer}"
    return _item("blocked", card, f"lease recover {card.name}", text, text=text)


def _proposals(kb: Kb, store: Store) -> Iterator[Ranked]:
    for record, plan in waiting(store):
        name = store.alias(record) or record.name
        text = f"It is a plan of {counted(len(plan), 'card')}." if plan else None
        if record.status != "proposed" and not plan:
            text = "It is critical, so its plan needs approval."
        item = _item("proposal", record, f"accept {name}", text=text, see=f"git kb show {name}")
        yield 0, item | {"title": record.headline or f"{record.kind} {name}"}


def _conflicts(kb: Kb, store: Store) -> Iterator[Ranked]:
    for record in store.select(conflicted=1, deleted=None):
        fields = [name for name in record.conflicts if name == EXISTENCE or not record.deleted]
        if fields:
            text = f"Two people changed this {record.kind} at once: {', '.join(fields)}."
            command = f"conflicts resolve {record.name}"
            yield 0, _item("conflict", record, command, text=text, see="git kb conflicts")
