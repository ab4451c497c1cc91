"""Who is working on a card, as programs see it."""

from gitkb.app.views import View, Views
from gitkb.cards import leases, target
from gitkb.git import worktrees
from gitkb.landing.queue import Item, Queue
from gitkb.landing.work import Desk, Work
from gitkb.review import standing


def changed_files(desk: Desk, work: Work) -> list[str]:
    """Committed or not."""
    tip = target.known_tip(desk.code, desk.target)
    committed = Queue(desk, tip).files(work.commit) if tip and work.commit else []
    return sorted({*committed, *(worktrees.uncommitted(work.worktree) if work.worktree else ())})


def view(views: Views, desk: Desk, work: Work) -> View:
    card, lease = work.card, work.lease
    found = (
        views.of(desk.store, lease)
        if lease
        else {
            "id": card.id,
            "kind": "external",
            "card": card.id,
            "title": card.title,
            "status": card.text("status"),
            "holder": card.text("worker"),
            "branch": work.branch,
            "worktree": work.worktree,
            "expires": None,
            "provisional": False,
            "reason": None,
        }
    )
    files = changed_files(desk, work)
    moments = [(lease or card).updated, lease and leases.last_heartbeat(desk.code, lease)]
    moments.append(desk.code.time_of(work.commit) if work.commit and files else None)
    return found | {
        "managed": bool(lease),
        "changed_files": files,
        "last_activity": max(filter(None, moments), default=None),
    }


def queued(views: Views, desk: Desk, item: Item) -> View:
    work = item.work
    now = standing.of(desk.store, work.card, work.commit)
    return {
        "id": work.card.id,
        "kind": "card",
        "card": work.card.id,
        "title": work.card.title,
        "bucket": item.bucket,
        "branch": work.branch,
        "commit": work.commit,
        "worktree": work.worktree,
        "landed": item.landed,
        "files": item.files,
        "flags": [flag.name for flag in item.flags],
        **{
            effect: [f.message for f in item.flags if f.effect == effect]
            for effect in ("blocks", "warns", "notes")
        },
        "verification": item.report and views.of(desk.store, item.report),
        "review": now.review and views.of(desk.store, now.review),
        "signoff": now.signoff and views.of(desk.store, now.signoff),
    }
