"""One request: what it said, and the stores that it sees."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from gitkb.app import desks
from gitkb.app.kb import Kb
from gitkb.app.views import View, Views
from gitkb.errors import BadInput, Refused
from gitkb.landing.work import Desk
from gitkb.store import Record, Store
from gitkb.store.kinds import Kind
from gitkb.text import did_you_mean, first_line

T = TypeVar("T")
_DOCS = "see the routes in docs/web.md"


def seen(record: Record) -> str:
    """Names the state of a record that a page shows. A form sends it back."""
    return " ".join(sorted(record.heads))


class Stale(Refused):
    """The record changed after it was shown."""

    def __init__(self, record: Record, changes: Sequence[str]) -> None:
        super().__init__(
            f"nothing was saved: this {record.kind} changed after you opened it",
            "look at what changed, then try again",
            tuple(changes),
        )
        self.seen = seen(record)


class Visit:
    def __init__(self, kb: Kb, given: Mapping[str, Any], stopping: Callable[[], bool]) -> None:
        self.kb = kb
        self.given = given
        self._stopping = stopping

    @functools.cached_property
    def views(self) -> Views:
        return Views(self.kb)

    def text(self, name: str) -> str:
        value = self.given.get(name)
        if not isinstance(value, str | None):
            raise BadInput(f"'{name}' must be text", _DOCS)
        return value or ""

    def required(self, name: str) -> str:
        if not self.text(name).strip():
            raise BadInput(f"'{name}' is missing", f"give a {name} that is not empty")
        return self.text(name).strip()

    def items(self, name: str) -> list[str]:
        value = self.given.get(name, [])
        if not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            raise BadInput(f"'{name}' must be a list of texts", _DOCS)
        return value

    def flag(self, name: str) -> bool:
        if not isinstance(value := self.given.get(name, False), bool):
            raise BadInput(f"'{name}' must be true or false", _DOCS)
        return value

    def number(self, name: str, default: int, most: int) -> int:
        text = self.text(name) or str(default)
        if not (text.isascii() and text.isdecimal() and len(text) < 10 and int(text)):
            raise BadInput(f"'{name}' must be a number from 1 up", f"use one such as {default}")
        return min(int(text), most)

    def values(self, kind: Kind, names: Sequence[str], others: Sequence[str]) -> dict[str, Any]:
        """Those of these fields that the request has. A misspelt one would be a lost write."""
        for name in self.given:
            if name not in (*names, *others):
                raise BadInput(
                    f"there is no field '{name}' to set here{did_you_mean(name, names)}",
                    f"use any of: {', '.join(names)}",
                )
        return {
            name: self.items(name) if kind.field(name).many else self.text(name)
            for name in names
            if name in self.given
        }

    def find(self, kind: str) -> tuple[Store, Record]:
        return self.kb.find(self.required(kind), [kind])

    def desk(self, store: Store) -> Desk:
        desk = desks.desk(self.kb, store=store)
        desk.stopping = self._stopping
        return desk

    def view(self, store: Store, record: Record) -> View:
        return self.views.of(store, record) | {"seen": seen(record), "href": href(record)}

    def if_unchanged(self, store: Store, record: Record, write: Callable[[Record], T]) -> T:
        """Write only if the record is as the page showed it; nobody can come in between."""
        shown = self.required("seen").split()
        with store.writer.locked():
            store.refresh()
            current = store.require(record.id)
            if set(shown) != set(current.heads):
                raise Stale(current, _changes_since(store, current, shown))
            return write(current)


def href(record: Record) -> str:
    return f"/records/{record.id}"


def _changes_since(store: Store, record: Record, shown: Sequence[str]) -> list[str]:
    from gitkb.store.fold import ancestors

    history = store.events(record.id)
    heads = [event for event in history if event.id in shown]
    known = {event.id for event in (*heads, *ancestors(history, heads))}
    authors = {
        name: event.author or "someone"
        for event in history
        if event.id not in known
        for name in (*event.set, *event.unset, *event.add, *event.remove)
    }

    def now(name: str) -> str:
        value = record.fields.get(name)
        return first_line(", ".join(record.items(name)) or str(value), 200) if value else "empty"

    return [
        f"{author} moved it" if name == "rank" else f"{name} is now “{now(name)}”, by {author}"
        for name, author in authors.items()
    ]
