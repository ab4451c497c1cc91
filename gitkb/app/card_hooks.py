"""What the git hooks do on a card's branch: keep to its paths, and count as a heartbeat."""

from collections.abc import Sequence

from gitkb.app.kb import Kb
from gitkb.cards import holding, planning
from gitkb.errors import KbError
from gitkb.git import diffs
from gitkb.lenses.findings import Finding, fingerprint
from gitkb.store import Record, Store, sync


def outside_scope(card: Record, changes: Sequence[diffs.FileChange]) -> list[Finding]:
    # Moving a file changes where it was as well as where it is.
    paths = sorted(
        {version.path for change in changes for version in (change.now, *change.earlier)}
    )
    message = (
        f"outside the paths of card {card.name}; a person can widen them with 'git kb card edit'"
    )
    return [
        Finding(
            "card",
            "scope",
            "high",
            path,
            1,
            message,
            fingerprint(f"{card.id}\0{path}"),
            True,
            "scope",
        )
        for path in planning.outside_scope(card, paths)
    ]


def card_of(kb: Kb, branch: str | None) -> Record | None:
    card_id = holding.card_of_branch(branch)
    found = (store.get(card_id) for store in kb.shared_stores()) if card_id else ()
    return next(filter(None, found), None)


def heartbeat(kb: Kb, card: Record) -> None:
    """A commit is never stopped for its lease: work is safer committed than not."""
    from gitkb.cards.leases import Leases

    for store in kb.shared_stores():
        if holding.current(store, card.id) and not planning.is_external(card):
            try:
                Leases(store, kb.code, kb.config).heartbeat(card.id)
            except KbError as error:
                kb.warnings.append(f"{error.message}; {error.hint}")


def after_exchange(kb: Kb, store: Store) -> list[str]:
    """Once records have been fetched: settle offline claims, and notice work merged on the host."""
    if not (store.select("lease", last=1) or store.select(["card"], status="in-review")):
        return []
    from gitkb.app import desks
    from gitkb.cards import claims, leases
    from gitkb.landing import merging

    kb.warnings += [
        f"you lost the lease on card {mine.text('card')[:8]} to {claims.holder_name(holder)}; your"
        f" work is safe on '{mine.text('branch')}', and 'git kb lease release' ends this notice"
        for mine, holder in leases.lost(store, kb.code)
    ]
    try:
        desk = desks.desk(kb, store=store)
        if not sync.denied_since(store):
            desk.leases.confirm_provisional()
        landed = merging.notice_landings(desk)
    except KbError as error:
        kb.warnings.append(f"cards were not brought up to date: {error.message}")
        return []
    return [f"card {card.name} has landed, and is complete: {card.title}" for card in landed]
