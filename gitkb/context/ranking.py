"""Scoring one store's records against a query, by BM25 over the full-text index.

Each term is scored by a query of its own. That lets a guessed spelling count for less than a typed
one, and keeps a common word from making SQLite score most of a large store.
"""

import json
import math
import re
from collections.abc import Collection
from typing import Any

from gitkb.context.query import Query, Term, one_letter_away
from gitkb.store import Store
from gitkb.store.reader import Filter
from gitkb.store.terms import in_order, with_signs
from gitkb.tuples import NamedTuple

_COLUMN_WEIGHTS = "2.0, 1.0, 1.5"  # title, body, labels
_CANDIDATES = 1500  # a term that more records have is a common one
_WITHOUT_A_RARE_TERM, _LEADING = 500, 200
_PREFIX, _SYNONYM, _TYPO, _SIDE_BY_SIDE = 0.5, 0.7, 0.8, 0.3
_COORDINATION = 0.5
_GROUP = 12  # spellings in one query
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
        self, store: Store, filters: dict[str, Filter], *, exhaustive: bool = False, among: int = 1
    ) -> None:
        """An included store scores only its share of the candidates `among` all the stores."""
        self._most = _CANDIDATES // among if store.is_included else _CANDIDATES
        self._store = store
        self._where, self._values = store.where({"deleted": False, **filters})
        self._limit = -1 if exhaustive else self._most
        self._total = store.word_rows("SELECT count(*) FROM words_docsize")[0][0]

    def _count(self, expression: str) -> int:
        return int(self._store.rows("SELECT count(*) FROM words(?)", [expression])[0][0])

    def _forms(self, term: Term, guess: bool, likely: Collection[str]) -> list[_Form]:
        word = _quoted(term.text)
        exact = self._count(word)
        forms = [_Form(term, word, 1, exact)]
        forms += [_Form(term, _quoted(s), _SYNONYM, self._count(_quoted(s))) for s in term.also]
        is_long_enough = len(term.text) >= _SHORTEST_PREFIX or not term.text.isascii()
        # A common word fills the candidates by itself, and its longer forms are slow to find.
        is_extended = is_long_enough and term.is_content and not 0 < self._limit < exact
        if is_extended and (longer := self._count(f"{word}*")) > exact:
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
            forms += self._guesses(term, likely)
        return [form for form in forms if form.documents]

    def _guesses(self, term: Term, likely: Collection[str]) -> list[_Form]:
        word = term.text
        if not (_SHORTEST_TYPO <= len(word) <= 30 and word.isascii() and word.isalpha()):
            return []
        # The index holds stems, so a word typed part of the way can run past the end of its stem.
        spellings = [*one_letter_away(word), *(word[:end] for end in range(len(word) - 2, 5, -1))]
        if self._store.is_included:  # trying them all in each store would cost more than the search
            spellings = [each for each in spellings if each in likely] or spellings
        guesses: list[_Form] = []
        for spelling in self._present([f'"{each}"' for each in spellings]):
            form = _Form(term, spelling, _TYPO, self._count(spelling), True)
            if not any(self._find_the_same(form, other) for other in guesses):
                guesses.append(form)
            if len(guesses) == _MOST_GUESSES:
                break
        return guesses

    def _present(self, words: list[str]) -> list[str]:
        """Return the words that some record has. Nearly none is, so they are tried in groups."""
        matching = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM words(value))"
        groups = [" OR ".join(words[at : at + _GROUP]) for at in range(0, len(words), _GROUP)]
        found = self._store.rows(matching, [json.dumps(groups)])
        likely = [word for (group,) in found for word in group.split(" OR ")]
        return [word for (word,) in self._store.rows(matching, [json.dumps(likely)])]

    def _find_the_same(self, one: _Form, other: _Form) -> bool:
        """Tell whether two forms find the same records, as two spellings of one stem do."""
        only_one = f"{one.expression} NOT {other.expression}"
        return one.documents == other.documents and not self._count(only_one)

    def _candidates(self, forms: list[_Form]) -> list[int]:
        """List rows with a rare term, then those with all the common ones, then with any."""
        joined = "SELECT row FROM words(?) CROSS JOIN records ON row = words.rowid"
        select = f"{joined} WHERE {self._where} ORDER BY words.rowid DESC LIMIT ?"
        ordered = sorted(forms, key=lambda form: form.documents)
        rare = [form.expression for form in ordered if form.documents <= self._most]
        common = [form.expression for form in ordered[len(rare) :]]
        of_term = {form.term: form.expression for form in reversed(ordered[len(rare) :])}
        if len(of_term) > 1:
            common.insert(0, " AND ".join(of_term.values()))
        rows: set[int] = set()
        for expression in (*rare, *common):
            # Where rare terms found many, those that have only common ones will hardly lead.
            is_filler = expression in common and len(rows) >= _WITHOUT_A_RARE_TERM // 2
            limit = min(self._limit, _WITHOUT_A_RARE_TERM) if is_filler else self._limit
            found = self._store.rows(select, [expression, *self._values, limit])
            rows.update([row for (row,) in found])
            if self._limit > 0 and (len(rows) >= self._limit or len(found) == limit):
                break
        return list(rows)

    def _frequencies(self, expression: str, documents: int, among: str) -> list[Any]:
        """Return BM25's term-frequency part. FTS5's own rarity part is zero in a small store."""
        theirs = max(math.log((self._total - documents + 0.5) / (documents + 0.5)), 0) or 1e-6
        scored = f"SELECT rowid, -bm25(words, {_COLUMN_WEIGHTS}) / ? FROM words(?)"
        narrowed = f"{scored} WHERE +rowid IN (SELECT value FROM json_each(?))"
        return self._store.rows(narrowed, [theirs, expression, among])

    def _rarity(self, documents: int) -> float:
        return math.log(1 + (self._total - documents + 0.5) / (documents + 0.5))

    def _best(self, forms: list[_Form], among: str) -> dict[int, tuple[float, bool]]:
        """Return each row's score for the best of one term's forms, and whether that is a guess."""
        best: dict[int, tuple[float, bool]] = {}
        for form in forms:
            weight = form.weight * form.term.weight * self._rarity(form.documents)
            for row, frequency in self._frequencies(form.expression, form.documents, among):
                if row not in best or weight * frequency > best[row][0]:
                    best[row] = (weight * frequency, form.is_guess)
        return best

    def rank(
        self, query: Query, *, guess: bool = True, spelt_right: Collection[str] = ()
    ) -> Ranked:
        terms = query.terms if self._total else ()
        forms = [
            form
            for term in terms
            for form in self._forms(term, guess and term.text not in spelt_right, spelt_right)
        ]
        among = json.dumps(
            self._candidates([form for form in forms if form.term.is_content] or forms)
        )
        scores: dict[int, float] = {}
        have: dict[int, list[str]] = {}
        guessed: dict[int, int] = {}
        for term in query.terms:
            best = self._best([form for form in forms if form.term is term], among)
            typed = with_signs(term.text)
            for row, (score, is_guess) in best.items():
                scores[row] = scores.get(row, 0) + score
                if term.is_content:
                    have.setdefault(row, []).append(typed)
                    guessed[row] = guessed.get(row, 0) + is_guess
        per_term = _COORDINATION / max(1, sum(term.is_content for term in query.terms))
        matches = {}
        for row, score in scores.items():
            held = have.get(row, [])
            matches[row] = Match(score * (1 + per_term * len(held)), held, guessed.get(row, 0))
        self._reward_neighbours(query, forms, matches)
        return Ranked(matches, [form.expression.strip('"*') for form in forms])

    def quoting(self, text: str, rows: list[int]) -> set[int]:
        """Return those of the rows that hold all of a text's words, in its order."""
        phrase = _quoted(re.sub(r'["\x00]', " ", in_order(text)))
        among = "SELECT rowid FROM words(?) WHERE +rowid IN (SELECT value FROM json_each(?))"
        found = self._store.rows(among, [phrase, json.dumps(rows)]) if rows else []
        return {row for (row,) in found}

    def _reward_neighbours(
        self, query: Query, forms: list[_Form], matches: dict[int, Match]
    ) -> None:
        leading = json.dumps(sorted(matches, key=lambda row: -matches[row].score)[:_LEADING])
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
