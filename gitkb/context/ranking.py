"""Scoring one store's records against a query, by BM25 over the full-text index.

Each term is scored by a query of its own. That lets a guessed spelling count for less than a typed
one, and keeps a common word from making SQLite score most of a large store.
"""

import json
import math
from typing import Any, NamedTuple

from gitkb.context.query import Query, Term, one_letter_away
from gitkb.store import Store
from gitkb.store.reader import Filter

_COLUMN_WEIGHTS = "2.0, 1.0, 1.5"  # title, body, labels
_CANDIDATES = 1500
_PREFIX, _SYNONYM, _TYPO, _SIDE_BY_SIDE = 0.5, 0.7, 0.8, 0.3
_COORDINATION = 0.5
_SHORTEST_PREFIX, _SHORTEST_TYPO, _MOST_GUESSES = 3, 4, 4


class Match(NamedTuple):
    score: float
    terms: list[str]  # the content terms that it has, as typed
    guessed: int  # how many of those it has only as a guessed spelling


class Ranked(NamedTuple):
    matches: dict[int, Match]  # by the index's row
    spellings: list[str]  # everything that was looked for, for highlighting


class _Form(NamedTuple):
    """One way in which a term can appear."""

    term: Term
    expression: str
    weight: float
    documents: int
    is_guess: bool = False


def _quoted(text: str) -> str:
    return '"' + text.replace('"', "") + '"'


class Ranker:
    def __init__(
        self, store: Store, filters: dict[str, Filter], *, exhaustive: bool = False
    ) -> None:
        self._store = store
        self._where, self._values = store.where({"deleted": False, **filters})
        self._limit = -1 if exhaustive else _CANDIDATES
        self._total = store.word_rows("SELECT count(*) FROM words_docsize")[0][0]

    def _count(self, expression: str) -> int:
        return int(self._store.rows("SELECT count(*) FROM words(?)", [expression])[0][0])

    def _forms(self, term: Term, guess: bool) -> list[_Form]:
        word = _quoted(term.text)
        exact = self._count(word)
        forms = [_Form(term, word, 1, exact)]
        forms += [_Form(term, _quoted(s), _SYNONYM, self._count(_quoted(s))) for s in term.also]
        is_long_enough = len(term.text) >= _SHORTEST_PREFIX or not term.text.isascii()
        if is_long_enough and term.is_content and (longer := self._count(f"{word}*")) > exact:
            forms.append(
                _Form(
                    term,
                    f"{word}*",
                    _PREFIX if exact else _TYPO,
                    longer,
                    len(term.text) < 4 and term.text.isascii(),
                )
            )
        if guess and not any(form.documents for form in forms):
            forms += self._guesses(term)
        return [form for form in forms if form.documents]

    def _guesses(self, term: Term) -> list[_Form]:
        word = term.text
        if not (_SHORTEST_TYPO <= len(word) <= 30 and word.isascii() and word.isalpha()):
            return []
        # The index holds stems, so a word typed part of the way can run past the end of its stem.
        spellings = [*one_letter_away(word), *(word[:end] for end in range(len(word) - 2, 5, -1))]
        present = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM words(value))"
        found = self._store.rows(present, [json.dumps([_quoted(each) for each in spellings])])
        return [
            _Form(term, each, _TYPO, self._count(each), True) for (each,) in found[:_MOST_GUESSES]
        ]

    def _candidates(self, forms: list[_Form]) -> list[int]:
        """Records with a rare term, then those with all the common ones, then with any."""
        joined = "SELECT row FROM words(?) CROSS JOIN records ON row = words.rowid"
        select = f"{joined} WHERE {self._where} ORDER BY words.rowid DESC LIMIT {self._limit}"
        rows: set[int] = set()
        ordered = sorted(forms, key=lambda form: form.documents)
        common = {f.term: f.expression for f in reversed(ordered) if f.documents > _CANDIDATES}
        expressions = [form.expression for form in ordered]
        if len(common) > 1:
            rare = sum(form.documents <= _CANDIDATES for form in ordered)
            expressions.insert(rare, " AND ".join(common.values()))
        for expression in expressions:
            rows.update(row for (row,) in self._store.rows(select, [expression, *self._values]))
            if len(rows) >= self._limit > 0:
                break
        return list(rows)

    def _frequencies(self, expression: str, documents: int, among: str) -> list[Any]:
        """BM25's term-frequency part. FTS5's own rarity part is zero in a small store."""
        theirs = max(math.log((self._total - documents + 0.5) / (documents + 0.5)), 0) or 1e-6
        scored = f"SELECT rowid, -bm25(words, {_COLUMN_WEIGHTS}) / ? FROM words(?)"
        narrowed = f"{scored} WHERE +rowid IN (SELECT value FROM json_each(?))"
        return self._store.rows(narrowed, [theirs, expression, among])

    def _rarity(self, documents: int) -> float:
        return math.log(1 + (self._total - documents + 0.5) / (documents + 0.5))

    def rank(self, query: Query, *, guess: bool = True, wanted: int = 50) -> Ranked:
        forms = [form for term in query.terms for form in self._forms(term, guess)]
        among = json.dumps(
            self._candidates([form for form in forms if form.term.is_content] or forms)
        )
        best: dict[int, dict[Term, tuple[float, bool]]] = {}
        for form in forms:
            weight = form.weight * form.term.weight * self._rarity(form.documents)
            for row, frequency in self._frequencies(form.expression, form.documents, among):
                held = best.setdefault(row, {})
                if weight * frequency > held.get(form.term, (0,))[0]:
                    held[form.term] = (weight * frequency, form.is_guess)
        content = sum(term.is_content for term in query.terms)
        matches = {}
        for row, held in best.items():
            have = [term.text for term in held if term.is_content]
            score = sum(score for score, _ in held.values())
            guessed = sum(is_guess for term, (_, is_guess) in held.items() if term.is_content)
            matches[row] = Match(score * (1 + _COORDINATION * len(have) / content), have, guessed)
        self._reward_neighbours(query, forms, matches, wanted)
        return Ranked(matches, [form.expression.strip('"*') for form in forms])

    def _reward_neighbours(
        self, query: Query, forms: list[_Form], matches: dict[int, Match], wanted: int
    ) -> None:
        leading = json.dumps(sorted(matches, key=lambda row: -matches[row].score)[: 4 * wanted])
        documents = {f.term.text: f.documents for f in forms if f.weight == 1}
        near = "SELECT rowid FROM words(?) WHERE +rowid IN (SELECT value FROM json_each(?))"
        for first, second in query.pairs:
            if first in documents and second in documents and first != second:
                rarity = self._rarity(min(documents[first], documents[second]))
                expression = f"NEAR({_quoted(first)} {_quoted(second)}, 2)"
                for (row,) in self._store.rows(near, [expression, leading]):
                    matches[row] = matches[row]._replace(
                        score=matches[row].score + _SIDE_BY_SIDE * rarity
                    )
