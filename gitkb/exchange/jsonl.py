"""JSON Lines: one record a line, with the fields that `--json` prints."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from gitkb.cards.planning import CARD
from gitkb.errors import BadInput, KbError
from gitkb.exchange.importing import Item, Problem
from gitkb.knowledge import entries
from gitkb.knowledge.areas import AREA
from gitkb.store import Change, Store
from gitkb.store.events import MAX_EVENT_BYTES, Origin
from gitkb.store.kinds import Field, Kind, as_slug
from gitkb.text import did_you_mean, times
from gitkb.work import documents
from gitkb.work.workspaces import JOURNAL, WORKSPACE

FORMAT = "jsonl"
# A card's references may be to later lines, so they are not looked up while reading.
_UNRESOLVED = (Field("workspace", as_slug), Field("parent"), Field("needs", many=True))
_KINDS = {
    **entries.KINDS,
    "card": CARD._replace(fields=(*_UNRESOLVED, *CARD.fields)),
    "workspace": WORKSPACE,
    "journal": JOURNAL,
    "area": AREA,
    "document": Kind(
        "document",
        (
            Field("workspace", as_slug, required=True),
            Field("path", lambda store, path: documents.as_path(path), required=True),
            *documents.DOCUMENT.fields,
        ),
    ),
}
_FIELDS = {
    name: {
        f.name: f for f in reversed(kind.fields) if f.name not in ("rule", "supersedes", "links")
    }
    for name, kind in _KINDS.items()
}
_DERIVED = (
    "store",
    "conflicts",
    "deleted",
    "session",
    "alias",
    "lease",
    "project",
    "card",
    "stale",
    "stale_reasons",
    "staleness",
    "verified",
    "anchor",
)


def read(store: Store, text: str) -> Iterator[Item | Problem]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line or line.isspace():
            continue
        try:
            yield Item(number, _change(store, _parsed(line), number))
        except KbError as error:
            yield Problem(number, error.message)


def _parsed(line: str) -> dict[str, Any]:
    if len(line) > MAX_EVENT_BYTES // 4:
        raise BadInput(f"the line is longer than {MAX_EVENT_BYTES >> 22} MB")
    try:
        row = json.loads(line.lstrip("\ufeff"))
        if "\\u" in line or "NaN" in line or "Infinity" in line:
            json.dumps(row, ensure_ascii=False, allow_nan=False).encode()
    except json.JSONDecodeError as error:
        raise BadInput(f"not valid JSON: {error.msg} at column {error.colno}") from None
    except (ValueError, RecursionError):
        raise BadInput("it holds a number, character or nesting that cannot be stored") from None
    if not isinstance(row, dict):
        raise BadInput("expected one JSON object on the line")
    return {key.strip().lower(): value for key, value in row.items() if value not in (None, "", [])}


def _typed(field: Field, value: Any) -> Any:
    if field.many and isinstance(value, str):
        return value.split(",") if field.name not in ("files", "exclude", "criteria") else [value]
    items = value if field.many and isinstance(value, list) else [value]
    if not all(type(item) in (str, int, float) for item in items):
        raise BadInput(f"'{field.name}' must be {'a list of texts' if field.many else 'text'}")
    return list(map(str, items)) if field.many else str(value)


def _change(store: Store, row: dict[str, Any], line: int) -> Change:
    kind = str(row.pop("kind", "")).strip().lower()
    if kind not in _KINDS:
        known = did_you_mean(kind, _KINDS) or f" (known: {', '.join(_KINDS)})"
        raise BadInput(f"unknown kind '{kind}'{known}" if kind else "'kind' is missing")
    for group in ("state", "links"):
        if isinstance(row.get(group), dict):
            row.update((key, value) for key, value in row.pop(group).items() if value)
    key, author = row.pop("id", None), row.pop("author", None)
    created, updated = (_time(row.pop(name, None)) for name in ("created", "updated"))
    fields = _FIELDS[kind]
    given = {name: _typed(fields[name], row.pop(name)) for name in list(row) if name in fields}
    if kind in entries.KINDS:
        draft = entries.creation(store, kind, "", given)
    else:
        draft = _KINDS[kind].creation(store, "", given)
    # Unknown fields are kept as they came.
    values = {**{k: v for k, v in row.items() if k not in _DERIVED}, **draft.set, **draft.add}
    if kind == "decision" and store.actor.is_agent:
        values["status"] = "proposed"
    record_id = _identify(store, kind, key, values)
    revision = int(times.seconds(updated)) if updated else 0
    origin = Origin(FORMAT, max(revision, 0), line, author and str(author), created or updated)
    return Change(kind, record_id, "import", values, origin=origin)


def _time(value: Any) -> str | None:
    return times.parse_absolute(str(value)) if value else None


def _identify(store: Store, kind: str, key: Any, values: dict[str, Any]) -> str:
    """A record's id: from its natural key, else its id in the file, else all that it says."""
    if kind in ("workspace", "area"):
        if not (slug := values.get("slug") or key):
            raise BadInput(f"a {kind} needs its id")
        values["slug"] = as_slug(store, str(slug))
        return store.id_for(kind, values["slug"])
    if kind == "document":
        values.pop("description", None)
        return store.id_for(kind, values["workspace"], values["path"])
    if kind == "card":
        if "parent" in values:
            values["parent"] = store.id_for(FORMAT, kind, values["parent"])
        if "needs" in values:
            values["needs"] = [store.id_for(FORMAT, kind, other) for other in values["needs"]]
    return store.id_for(FORMAT, kind, _content(kind, values) if key is None else str(key))


def _content(kind: str, values: Mapping[str, Any]) -> str:
    # An agent's import proposes what a person's accepts, and both must give one record.
    said = {k: v for k, v in values.items() if k != "status"} if kind == "decision" else values
    return json.dumps(said, sort_keys=True)
