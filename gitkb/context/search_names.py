"""The records that a query names: by slug, number or id, or by the id they were imported with."""

import json
import re
from collections.abc import Sequence

from gitkb.context.filters import Filters
from gitkb.store import Record, Store

_NUMBERED = r"(?i)\badr[- ]?\d+[a-z]?\b"
_ID_LIKE = r"#\d+|\b(?=[\w.-]*\d)(?=[\w.-]*[A-Za-z])\w[\w.-]*\w|\b\d{8,}|\b\w+(?:-\w+)+"
_MOST_NAMES = 8
_SHORTEST_ID, _SURE_ID = 4, 7  # a short run of hex digits may be a word or a number
# The kinds that are part of another record, each with the field that names that record.
_PARTS = {"comment": "card", "report": "card", "lease": "card", "tracker-link": "record"}


def shown_for(store: Store, record: Record, filters: Filters) -> Record | None:
    """Return the record, or the card that it is part of, if the filters' columns admit that."""
    shown: Record | None = record
    while shown and shown.kind in _PARTS and shown.kind not in filters.kinds:
        owner = store.get(shown.text_of(_PARTS[shown.kind]))
        is_sound = owner and owner.kind in ("card", "comment") and owner.kind != shown.kind
        shown = owner if is_sound else None
    if shown and all(v is None or shown.text_of(k) == v for k, v in filters.columns.items()):
        return shown
    return None


def meant_for(store: Store, text: str, stores: Sequence[Store]) -> str:
    """Return the part of a text that may name a store's records. Plain ADR-1 is never included."""
    labels = "|".join(each.label for each in stores if each.is_included)
    qualified = rf"(?i)(?<![\w/-])(?:{labels})/[\w-]+"
    if store.is_included:
        return " ".join(re.findall(qualified, text))
    return re.sub(qualified, "", text) if labels else text


def named(store: Store, text: str, filters: Filters, *, loosely: bool) -> list[Record]:
    """List the records that the whole text names, or a part of it that looks like an id.

    `loosely` is for a text that found nothing else. It lets a very short id count, and the name of
    a kind that is not usually searched, such as a workspace.
    """
    whole = text.strip()[:300]
    if store.is_included:
        parts = whole.split()
    elif all(map(str.isalpha, whole.split())):  # most texts, which are spared the patterns
        parts = []
    else:
        parts = [*re.findall(_NUMBERED, whole), *re.findall(_ID_LIKE, whole)]
    names = list(dict.fromkeys(each.casefold() for each in [whole, *parts]))[:_MOST_NAMES]
    is_any_kind = {"card", "decision", "fact"} <= set(filters.kinds)
    found = _imported_as(store, [*names, whole.removeprefix("#")])
    for name in names:
        by_slug, by_number, by_id = store.named(name)
        found += [each for each in by_slug if loosely or each.kind in filters.kinds] + by_number
        found += by_id if len(name) >= (_SHORTEST_ID if loosely else _SURE_ID) else []
    shown = (shown_for(store, each, filters) for each in found if not each.deleted)
    return [each for each in shown if each and (is_any_kind or each.kind in filters.kinds)]


def _imported_as(store: Store, names: list[str]) -> list[Record]:
    query = "SELECT row FROM foreign_ids WHERE name IN (SELECT value FROM json_each(?))"
    rows = [row for (row,) in store.word_rows(query, [json.dumps(names)])]
    return list(store.at_rows(rows, Record).values()) if rows else []
