"""Events: the immutable files that make up a store. docs/storage-format.md is the specification."""

import functools
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from gitkb.store.attributes import CommonFields
from gitkb.tuples import NamedTuple

FORMAT = 1
FORMAT_PATH = "format"
PROJECT = "project"  # the label of a repository's own store
PERSONAL = "personal"  # a store's label, and the file that marks such a store
MAX_EVENT_BYTES = 8 << 20
MAX_CLOCK = 2**53 - 1
DELETE, ACCEPT = "delete", "accept"  # the two actions that mean something to the fold
NOTHING: Mapping[str, Any] = MappingProxyType({})

_PATH = (
    r"events/(..)/(.)/(?=\1\2)([0-9a-f]{32}+)"
    r"\.([a-z][a-z0-9-]*+)\.([0-9a-f]{20}+)\.([a-z][a-z0-9-]*+)(?:~[0-9a-f]++)*"
)


class Damaged(Exception):
    """A file is not a sound event, for the reason given."""


class Incomplete(Exception):
    """A tip names objects that this clone does not have."""


class Origin(NamedTuple):
    """What an imported event says of itself; nothing here comes from the importing clone."""

    source: str
    revision: int = 0
    position: int = 0
    author: str | None = None
    time: str | None = None


class Change(NamedTuple):
    """One record's part of a write, before the store has stamped it into an event."""

    kind: str
    record: str
    action: str
    set: Mapping[str, Any] = NOTHING
    unset: Sequence[str] = ()
    add: Mapping[str, Sequence[str]] = NOTHING
    remove: Mapping[str, Sequence[str]] = NOTHING
    seen: Sequence[str] | None = None  # for an edit of an older view; by default, all we have
    origin: Origin | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.set or self.unset or self.add or self.remove)


class Event(NamedTuple):
    id: str
    kind: str
    record: str
    action: str
    clock: int
    seen: Sequence[str]
    author: str | None
    session: str | None
    time: str | None
    revision: int | None  # imported events only
    set: Mapping[str, Any]
    unset: Sequence[str]
    add: Mapping[str, Sequence[str]]
    remove: Mapping[str, Sequence[str]]

    @property
    def path(self) -> str:
        return path_of(self.id, self.kind, self.record, self.action)


class EventName(NamedTuple):
    id: str
    kind: str
    record: str
    action: str


@functools.cache
def _path_matcher() -> Callable[[str], re.Match[str] | None]:
    return re.compile(_PATH).fullmatch  # a read of a current index never needs it


def parse_path(path: str) -> EventName | None:
    found = _path_matcher()(path)
    return EventName._make(found.group(3, 4, 5, 6)) if found else None


@functools.cache
def _sha256() -> Callable[[bytes], Any]:
    import hashlib  # loads OpenSSL, which a plain read has no need of

    return hashlib.sha256


def digest(data: bytes) -> str:
    whole: str = _sha256()(data).hexdigest()
    return whole[:32]


def random_id() -> str:
    return os.urandom(10).hex()


def is_record_id(value: object) -> bool:
    return isinstance(value, str) and len(value) == 20 and not value.strip("0123456789abcdef")


def derived_id(*parts: str) -> str:
    """Return the id that every clone gives to the record with this natural key."""
    return digest("\0".join(parts).encode(errors="replace"))[:20]


compact_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def encode(change: Change, stamp: Mapping[str, Any]) -> tuple[str, bytes]:
    """Return an event's path and content. The stamp holds its clock, author and so on."""
    header = {"kind": change.kind, "record": change.record, "action": change.action, **stamp}
    values, body = dict(change.set), ""
    for field in CommonFields.BODY_FIELDS:
        if isinstance(values.get(field), str):
            header["body"], body = field, values.pop(field) + "\n"
            break
    for key, part in (("set", values), ("add", change.add), ("remove", change.remove)):
        if part:
            header[key] = dict(part)
    if change.unset:
        header["unset"] = change.unset
    data = f"{compact_json(header)}\n\n{body}".encode()
    return named(data, change.kind, change.record, change.action), data


def named(data: bytes, kind: str, record: str, action: str) -> str:
    """Return the path of the event with this content."""
    return path_of(digest(data), kind, record, action)


def path_of(event: str, kind: str, record: str, action: str) -> str:
    return f"events/{event[:2]}/{event[2:3]}/{event}.{kind}.{record}.{action}"


def _finite(text: str) -> float:
    number = float(text)
    if number - number != 0:
        raise ValueError("not a finite number")
    return number


decode_json = json.JSONDecoder(parse_constant=_finite, parse_float=_finite).raw_decode
_MAX_NESTING = 100


def _is_texts(value: object) -> bool:
    return type(value) is list and all(type(item) is str for item in value)


def nests_deeper(value: object, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        groups = (
            v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list)
        )
        level = [child for group in groups for child in group]  # type: ignore[attr-defined]
    return bool(level)


def decode(path: str, data: bytes) -> Event:
    """Read an event's file. Raises Damaged with the reason."""
    named = _path_matcher()(path)
    if named is None:
        raise Damaged("it is not named as an event")
    name = named.group(3, 4, 5, 6)
    if len(data) > MAX_EVENT_BYTES:
        raise Damaged("it is larger than an event may be")
    if digest(data) != name[0]:
        raise Damaged("its content was altered after it was written")
    try:
        line, gap, body = data.decode().partition("\n\n")
        header, end = decode_json(line)
        if "\\u" in line:
            compact_json(header).encode()  # half a surrogate pair is not text
    except (ValueError, RecursionError):
        raise Damaged("its first line is not valid JSON in UTF-8") from None
    if not gap or end != len(line) or type(header) is not dict:
        raise Damaged("it is not one JSON object followed by a blank line")
    could_nest = end > 2 * _MAX_NESTING and line.count("[") + line.count("{") > _MAX_NESTING
    if could_nest and nests_deeper(header, _MAX_NESTING):
        raise Damaged("its JSON nests too deeply")
    if (header.get("kind"), header.get("record"), header.get("action")) != name[1:]:
        raise Damaged("its header does not match its name")
    clock, seen, revision = header.get("clock"), header.get("seen"), header.get("revision")
    author, session, time = header.get("author"), header.get("session"), header.get("time")
    field, values, unset = header.get("body"), header.get("set", {}), header.get("unset", ())
    add, remove = header.get("add", NOTHING), header.get("remove", NOTHING)
    if not (
        (type(clock) is int and 0 <= clock <= MAX_CLOCK)
        and (seen == [] or _is_texts(seen))
        and (revision is None or (type(revision) is int and 0 <= revision <= MAX_CLOCK))
        and (author is None or type(author) is str)
        and (session is None or type(session) is str)
        and (time is None or type(time) is str)
        and (field is None or type(field) is str)
        and type(values) is dict
        and (unset == () or _is_texts(unset))
        and (add is NOTHING or (type(add) is dict and all(map(_is_texts, add.values()))))
        and (remove is NOTHING or (type(remove) is dict and all(map(_is_texts, remove.values()))))
    ):
        raise Damaged("a header field has the wrong type")
    if field is not None:
        values[field] = body.removesuffix("\n")
    parts = (clock, seen, author, session, time, revision, values, unset, add, remove)
    return tuple.__new__(Event, name + parts)
