"""How a kind of record describes its fields, so that creating and editing are written once."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from gitkb.errors import BadInput
from gitkb.store.attributes import Attribute, Json, TextList
from gitkb.store.events import Change
from gitkb.store.records import UNKNOWN_KIND, Record
from gitkb.store.tables import Layout
from gitkb.text import did_you_mean, globs
from gitkb.tuples import NamedTuple

View = dict[str, Any]
# Each of these first takes the `Store`, which is built on this module. A guard and a viewer then
# take the kind's own class of record, and a viewer also takes the command's `Views`.
Cleaner = Callable[[Any, str], Any]
Guard = Callable[[Any, Any, Change], None]
Viewer = Callable[[Any, Any, Any], View]


def as_line(store: object, value: str) -> str:
    return " ".join(value.split())


def as_text(store: object, value: str) -> str:
    return value.strip("\n").rstrip()


def as_glob(store: object, value: str) -> str:
    pattern = value.strip()
    return globs.compile_glob(pattern[1:] if pattern.startswith("./") else pattern).pattern


def as_slug(store: object, value: str) -> str:
    slug = value.strip().lower()
    is_word = slug[:1].isalnum() and all(c.isalnum() or c in "_.-" for c in slug[:64])
    if not is_word or len(slug) > 64 or slug.endswith("."):
        example = re.sub(r"[\W_]+", "-", slug).strip("-")[:64] or "my-name"
        raise BadInput(
            f"'{value}' cannot be used as an id",
            f"use up to 64 letters, digits, dots and dashes, as in '{example}'",
        )
    return slug


def one_of(what: str, options: Sequence[str]) -> Cleaner:
    def clean(store: object, value: str) -> str:
        word = "-".join(value.lower().replace("_", " ").split())
        if word not in options:
            raise BadInput(
                f"'{value}' is not a {what}{did_you_mean(word, options)}",
                f"use one of: {', '.join(options)}",
            )
        return word

    return clean


class Field:
    """A field that people can set, and how what they type is checked."""

    def __init__(
        self, attribute: Attribute[Any], clean: Cleaner = as_line, *, required: bool = False
    ) -> None:
        self.name = attribute.name
        self.clean = clean
        self.required = required
        self.many = isinstance(attribute, TextList)
        self.structured = isinstance(attribute, Json)  # the caller has validated it


def stored_view(store: object, record: Record, lookups: object) -> View:
    """Return a record's JSON as it is stored, which is the view of a kind that has no other."""
    identity = {"id": record.slug or record.id, "kind": record.kind}
    return {**identity, **record.fields, **identity}


class Kind(NamedTuple):
    """A kind of record. Its class declares which fields are sets and which are searched."""

    name: str
    record: type[Record]
    fields: Sequence[Field] = ()
    body: str = ""  # the field that -m, -F and the editor fill
    guard: Guard | None = None  # raises if a change to this kind is not allowed
    view: Viewer = stored_view  # its JSON, less the fields that every record has
    alias: str = ""  # the word before a record's number, as in ADR-12
    scope: str = ""  # an agent sees a record only if its scope has this field's value
    named_in: str = ""  # a record exists as soon as this field of another names it
    listing: str = "list"  # the command that lists these records
    is_undoable: bool = True  # if not, `undo` leaves its events and takes back the rest of a write

    def declared_view(self, record: Record) -> View:
        """Return each field that can be set, with its proper type, so that none is missing."""
        stored, view = record.fields, View()
        for field in self.fields:
            name = field.name
            if field.many:
                view[name] = record.items_of(name) if name in stored else []
            elif not field.structured:
                view[name] = (record.text_of(name) or None) if name in stored else None
        return view

    def field(self, name: str) -> Field:
        for field in self.fields:
            if field.name == name:
                return field
        names = [field.name for field in self.fields]
        raise BadInput(
            f"a {self.name} has no field '{name}'{did_you_mean(name, names)}",
            f"its fields are: {', '.join(names)}" if names else "it has its own commands",
        )

    def cleaned(self, store: object, values: Mapping[str, Any]) -> dict[str, Any]:
        """Validate values. None means 'not given' and is dropped; an empty value becomes None."""
        result: dict[str, Any] = {}
        for name, value in values.items():
            if value is None:
                continue
            field = self.field(name)
            if field.structured:
                result[name] = value or None
            elif field.many:
                items = (field.clean(store, item) for item in value if item.strip())
                result[name] = list(dict.fromkeys(items)) or None
            else:
                result[name] = field.clean(store, value) if value.strip() else None
            if field.required and result[name] is None:
                raise BadInput(
                    f"a {self.name} needs its {name}", f"give a {name} that is not empty"
                )
        return result

    def creation(self, store: object, record_id: str, values: Mapping[str, Any]) -> Change:
        required = {field.name: "" for field in self.fields if field.required}
        given = {name: value for name, value in values.items() if value is not None}
        fields = {k: v for k, v in self.cleaned(store, required | given).items() if v is not None}
        add = {name: fields.pop(name) for name in list(fields) if self.record.is_set(name)}
        return Change(self.name, record_id, "create", fields, add=add)

    def edit(self, store: object, record: Record, values: Mapping[str, Any]) -> list[Change]:
        """Return the change that gives these fields these values, unless they have them."""
        from gitkb.store.fold import difference  # which no read needs

        wanted = self.cleaned(store, values)
        for name, value in wanted.items():
            if record.id in (value if isinstance(value, list) else [value]) and name != self.body:
                raise BadInput(
                    f"'{name}' cannot name the {self.name} itself", "name another record"
                )
        change = difference(record, record._replace(fields={**record.fields, **wanted}), "edit")
        # Writing a contested field settles it, even with the value that is winning.
        settled = record.change("edit", {k: v for k, v in wanted.items() if k in record.conflicts})
        change = change._replace(
            set={**settled.set, **change.set}, unset=list({*settled.unset, *change.unset})
        )
        return [] if change.is_empty else [change]


class Schema:
    """The kinds of record that a store is told about."""

    def __init__(
        self, kinds: Iterable[Kind], unknown: Kind, claim_refusal: tuple[str, str]
    ) -> None:
        """`unknown` describes the records of any other kind, which a later version may write.

        `claim_refusal` is the message and the hint for someone who tries to undo a claim.
        """
        self.claim_refusal = claim_refusal
        self.kinds = {kind.name: kind for kind in kinds}
        self._unknown = unknown
        self.scopes = {k.name: k.scope for k in self.kinds.values() if k.scope}
        self.aliases = {k.name: k.alias for k in self.kinds.values() if k.alias}
        self.layout = _layout({**self.kinds, UNKNOWN_KIND: unknown})

    def kind_of(self, record: Record) -> Kind:
        return self.kinds.get(record.kind) or self._unknown._replace(name=record.kind)


def _layout(kinds: dict[str, Kind]) -> Layout:
    """Collect what the index keeps. A field's name has one column, whichever kind holds it."""
    declared = {name: kind.record.ATTRIBUTES.values() for name, kind in kinds.items()}
    every = [attribute for attributes in declared.values() for attribute in attributes]
    return Layout(
        tuple(dict.fromkeys(each.name for each in every if each.selectable)),
        {each.name: each.search for each in every if each.search is not None},
        {
            name: next((each.name for each in attributes if each.anchors), "")
            for name, attributes in declared.items()
        },
    )
