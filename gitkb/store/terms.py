"""The words under which a record is found. Changing them needs a new index version."""

import re

from gitkb.store.records import Record

_TITLE = ("title", "name", "path")
_BODY = ("text", "description", "objective", "resolution", "url", "phase", "active", "next")
_LISTS = ("criteria", "steps")
_SEARCHED = frozenset(_TITLE + _BODY + _LISTS)
_CAMEL_WORD = r"\b(?=\w*?(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}))[A-Za-z0-9_]{3,80}\b"
_CAMEL_PART = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+"
UNSPACED = "[\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff]+"


def camel_parts(word: str) -> list[str]:
    return re.findall(_CAMEL_PART, word)


def pairs(run: str) -> list[str]:
    """Chinese, Japanese and Korean have no spaces to split on, so overlapping pairs stand in."""
    return [run[at : at + 2] for at in range(len(run))]


def expand(text: str) -> str:
    """Text as SQLite's tokenizer should see it, with compound words also in their parts."""
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
        text = re.sub(UNSPACED, lambda run: f" {' '.join(pairs(run[0]))} ", text)
    if not text or text[1:].islower():
        return text
    words = re.findall(_CAMEL_WORD, text)
    return " ".join([text, *(part for word in words for part in camel_parts(word))])


def searchable(record: Record) -> tuple[str, str, str] | None:
    """Title, body and labels, or None for a record with nothing to find."""
    fields = record.fields
    if record.deleted or _SEARCHED.isdisjoint(fields):
        return None
    title = [record.text(name) for name in _TITLE if name in fields]
    body = [record.text(name) for name in _BODY if name in fields]
    body += [item for name in _LISTS if name in fields for item in record.items(name)]
    labels = [record.text("area")]
    labels += [item for name in ("tags", "files") if name in fields for item in record.items(name)]
    return expand(" ".join(title)), expand("\n".join(body)), expand(" ".join(labels))
