"""Cards: as a list, on the board, and in the tree of what they need."""

import itertools
import time
from collections.abc import Iterator, Sequence

from gitkb.api.cards import CLOSED, AnsweredCard
from gitkb.api.values import Card
from gitkb.cli.render import records
from gitkb.text import first_line, times
from gitkb.text.terminal import Line, Span, table

_SHOWN = 12
_NARROWEST = 22


def _notes(card: Card) -> str:
    """Return the marks for a parent's progress, and for a date that is still to come."""
    notes = f" [{card.progress['done']}/{card.progress['total']} done]" if card.progress else ""
    if card.defer and card.status not in CLOSED and times.seconds(card.defer) > time.time():
        notes += f" [deferred until {times.local(card.defer).removesuffix(' 00:00')}]"
    return notes


def listing(cards: Sequence[Card]) -> Iterator[Line]:
    def row(card: Card) -> tuple[Span | str, ...]:
        view = card.to_json() | {"status": None}  # which has a column of its own
        return (
            Span(card.short_id, "yellow"),
            card.status,
            card.priority,
            records.title(view, 70) + records.marks(view) + _notes(card),
            Span(f"leased by {card.lease.holder}", "dim") if card.lease else "",
        )

    return table(map(row, cards))


def answer(card: AnsweredCard) -> Iterator[Line]:
    """List the children that a person's answer settled, and the decision that it recorded."""
    yield from records.listing([child.to_json() for child in card.children], "  ")
    if card.decision:
        is_proposed = card.decision.status == "proposed"
        yield records.outcome("Proposed" if is_proposed else "Remembered", card.decision.to_json())
        if card.decision.files:
            yield f"  for {', '.join(card.decision.files)}"
        if is_proposed:
            name = card.decision.short_id
            yield f"  if it should last, run 'git kb accept {name}'; if not, 'git kb reject {name}'"
    elif card.report and card.report.to_json().get("message"):
        yield "  the message stays on the card; --remember would also make it a decision"


def board(columns: dict[str, list[Card]], width: int) -> Iterator[Line]:
    """Draw columns side by side, going on to another row where the terminal is too narrow."""
    across = min(len(columns), max(1, width // _NARROWEST))
    room = width // across - 2

    def cell(card: Card) -> Span:
        done = f" {card.progress['done']}/{card.progress['total']}" if card.progress else ""
        return Span(first_line(f"{card.short_id}{done} {records.title(card.to_json())}", room), "")

    def cells(status: str, cards: Sequence[Card]) -> list[Span]:
        shown = list(map(cell, cards[:_SHOWN]))
        if len(cards) > _SHOWN:
            shown.append(Span(f"and {len(cards) - _SHOWN} more", "dim"))
        heading = Span(f"{status.replace('-', ' ')} ({len(cards)})", "bold")
        return [heading, Span("─" * room, "dim"), *shown]

    drawn = [cells(status, cards) for status, cards in columns.items()]
    for start in range(0, len(drawn), across):
        yield from table(
            itertools.zip_longest(*drawn[start : start + across], fillvalue=Span("", ""))
        )
        yield ""


def tree(cards: Sequence[Card], roots: Sequence[Card]) -> Iterator[Line]:
    """Draw each card above its children, and above the cards that it needs."""
    children: dict[str | None, list[str]] = {}
    for card in cards:
        children.setdefault(card.parent, []).append(card.id)
    by_id, drawn = {card.id: card for card in cards}, set()
    waiting = [(root, "", "") for root in reversed(roots)]
    while waiting:
        card, lead, beneath = waiting.pop()
        below = dict.fromkeys([*children.get(card.id, ()), *card.needs])
        needs = [by_id[each] for each in below if each in by_id]
        is_repeat = card.id in drawn
        if is_repeat and not lead:
            continue
        again = " (see above)" if is_repeat and needs else ""
        yield [
            lead,
            Span(card.short_id, "yellow"),
            f" {records.title(card.to_json())} ",
            Span(f"[{card.status}]{_notes(card)}{again}", "cyan"),
        ]
        drawn.add(card.id)
        for position, need in enumerate(reversed([] if is_repeat else needs)):
            fork, rail = ("├─ ", "│  ") if position else ("└─ ", "   ")
            waiting.append((need, beneath + fork, beneath + rail))
