"""The words under which a record is found. Changing them needs a new index version."""

import re
import sqlite3
from collections.abc import Mapping

from gitkb.store.records import Record
from gitkb.store.tables import Layout, insert_rows, load, words_up_to

_CAMEL_WORD = r"\b(?=\w*?(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}))[A-Za-z0-9_]{3,80}\b"
_CAMEL_PART = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+"
# These start with their sign and then look back, since a search skips quickly to a literal.
_DOTTED = r"\.(?:(?<![\w.]\.)([A-Za-z]\w*)|([A-Z]{2,})\b)"
_SHARP = r"#(?<=\b[A-Za-z]#)(?![A-Za-z])"
# Thai, Lao, Burmese, Khmer and their relatives, whose letters are sounds and not words.
UNSPACED_LETTERS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u1950-\u19df\u1a20-\u1aaf\ua980-\ua9df"
UNSPACED = f"[{UNSPACED_LETTERS}\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff]+"


def camel_parts(word: str) -> list[str]:
    return re.findall(_CAMEL_PART, word)


def pairs(run: str) -> list[str]:
    """Split text that has no spaces into overlapping pairs of letters, each with its marks."""
    import unicodedata

    letters: list[str] = []
    for character in run:
        if letters and unicodedata.category(character)[0] == "M":
            letters[-1] += character
        else:
            letters.append(character)
    return ["".join(letters[at : at + 2]) for at in range(len(letters))]


def normalized(text: str) -> str:
    """Give characters one form, and spell out the signs in names such as C++ and C#."""
    if not text.isascii():
        import unicodedata

        # An emoji's variation selector is a mark, which would join the next word.
        text = unicodedata.normalize("NFKC", text).replace("\ufe0f", " ")
    if "++" in text:
        text = re.sub(r"(?<=[A-Za-z])\+\+", "plusplus ", text)
    if "#" in text:
        text = re.sub(_SHARP, "sharp ", text)
    return text


def with_signs(word: str) -> str:
    """Return a word that `normalized` spelt out as people write it."""
    if word[1:] == "sharp":
        return word[0] + "#"
    return word.removesuffix("plusplus") + "++" if word.endswith("plusplus") else word


def dotted(text: str) -> list[str]:
    """Return a word for each name such as .NET or .env, to tell it from 'net' and 'env'."""
    found = re.findall(_DOTTED, text) if "." in text else []
    return [f"dot{alone or ending}".lower() for alone, ending in found]


def in_order(text: str) -> str:
    """Return a text's own words as the index has them, one after another."""
    text = normalized(text)
    if text.isascii():
        return text
    return re.sub(UNSPACED, lambda run: f" {' '.join(pairs(run[0]))} ", text)


def expand(text: str) -> str:
    """Return text as SQLite's tokenizer should see it, with compound words also in their parts."""
    text = in_order(text)
    if "." in text:
        text = " ".join([text, *dotted(text)])
    if (rest := text[1:]) == rest.lower():
        return text
    # The pattern is slow, and few words have a capital after their first letter.
    capitalized = [word for word in text.split() if not word[1:].islower()]
    words = re.findall(_CAMEL_WORD, " ".join(capitalized))
    return " ".join([text, *(part for word in words for part in camel_parts(word))])


def searchable(record: Record, column_of: Mapping[str, int]) -> tuple[str, str, str] | None:
    """Return a record's title, body and labels, or None if it has nothing to find."""
    if record.deleted:
        return None
    columns = ["", "", ""]
    for name, value in record.fields.items():
        if (column := column_of.get(name)) is not None:
            columns[column] += (
                value if type(value) is str else " ".join(record.items_of(name))
            ) + "\n"
    title, text, labels = map(expand, columns)
    return (title, text, labels) if title or text else None


def index_words(database: sqlite3.Connection, layout: Layout) -> None:
    """Index the words of new rows. Only a search does, so that other commands do not pay."""
    before = words_up_to(database)
    newer = database.execute("SELECT row, data FROM records WHERE row > ?", (before,))
    while batch := newer.fetchmany(5000):
        records = [(row, load(data)) for row, data in batch]
        names = [x for row, record in records for name in record.foreign_ids() for x in (name, row)]
        insert_rows(database, "foreign_ids", "?, ?", names)
        found = ((row, searchable(record, layout.words)) for row, record in records)
        values = [value for row, words in found if words for value in (row, *words)]
        insert_rows(database, "words (rowid, title, body, labels)", "?, ?, ?, ?", values)
    database.execute(
        "UPDATE progress SET row = max(row, (SELECT coalesce(max(row), 0) FROM records))"
    )
    # A large load leaves several segments, and every word would be looked up in each of them.
    if words_up_to(database) > before * 2:
        database.execute("INSERT INTO words (words) VALUES ('optimize')")
