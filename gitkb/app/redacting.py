"""`redact`: erasing records from the tip, the history, the index and the remote's ref."""

from collections.abc import Sequence
from typing import NamedTuple

from gitkb.app import folders
from gitkb.app.kb import Kb
from gitkb.cards import holding
from gitkb.errors import Refused
from gitkb.git.transport import Unreachable
from gitkb.store import Record, Store, rewriting, sync
from gitkb.store.events import parse_path
from gitkb.store.upstream import REF

_DISTINCTIVE = 16  # a shorter line is as likely to be there by chance
_PROSE = ("title", "text", "description", "objective", "handoff", "reason")


class Redacted(NamedTuple):
    published: bool
    why_not: str | None  # None too where there is no remote
    quoted_in: list[Record]  # other records that share a line with those redacted


def _require_unleased(store: Store, record: Record) -> None:
    card = {"card": record.id, "lease": record.text("card")}.get(record.kind)
    if card and (lease := holding.current(store, card)) and holding.is_open(lease):
        raise Refused(
            f"card '{card[:8]}' is leased", f"end that first, with 'git kb revoke {card[:8]}'"
        )


def _lines(store: Store, records: Sequence[Record]) -> set[str]:
    histories = store.histories([record.id for record in records]).values()
    texts = (event.set.get(name) for events in histories for event in events for name in _PROSE)
    lines = (line.strip() for text in texts if isinstance(text, str) for line in text.split("\n"))
    return {line for line in lines if len(line) >= _DISTINCTIVE}


def _quoting(store: Store, lines: set[str]) -> list[Record]:
    wanted = "".join(f"{line}\n" for line in sorted(lines, key=len)[-200:]).encode()
    found = store.repo.attempt("grep", "-zlF", "-f", "-", REF, stdin=wanted).text if lines else ""
    names = (parse_path(each.partition(":")[2]) for each in found.split("\0"))
    return list(store.many({name.record for name in names if name}).values())


def redact(kb: Kb, store: Store, records: Sequence[Record]) -> Redacted:
    """The remote goes first, so that one which forbids rewriting leaves everything as it was."""
    store.actor.require_person("redact a record")
    for record in records:
        _require_unleased(store, record)
    lines, link, why_not = _lines(store, records), store.upstream, None
    if link:
        exchange = sync.Exchange(store, link, store.repo.seconds("kb.timeout", 300))
        try:
            exchange.propose(lambda tip: rewriting.redacted(store, tip, records))
        except (Unreachable, sync.ReadOnly) as error:
            why_not = error.message
    if link is None or why_not:
        with store.writer.locked():
            store.absorb(rewriting.redacted(store, store.catch_up(), records), "redact")
    folders.drop_redacted(kb, store)
    return Redacted(bool(link and not why_not), why_not, _quoting(store, lines))
