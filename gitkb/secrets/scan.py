"""Run the detectors over a text and turn their hits into an ordered list of secrets."""

from collections.abc import Iterator

from . import assignments, private_keys, providers, screening, urls
from .finding import CRITICAL, HIGH, MEDIUM, Hit, Secret
from .paths import FileKind

_SEVERITY_ORDER = (MEDIUM, HIGH, CRITICAL)


def find(text: str, path: str | None = None) -> list[Secret]:
    """Return the secrets in text, in order and without overlaps.

    `path` is relative to the repository and says what kind of file this is; None means prose.
    """
    # One byte a character, so offsets into the bytes are offsets into the text.
    data = text.encode("ascii", "replace")
    if not screening.has_long_word(data):
        return []
    hits = list(_detect(data, FileKind(path)))
    return _numbered(_merged(hits), data) if hits else []


def _detect(data: bytes, kind: FileKind) -> Iterator[Hit]:
    """Yield hits from the most specific detector to the most general."""
    suspects = screening.suspects(data, kind)
    if suspects.private_key:
        yield from private_keys.detect(data)
    for shape in suspects.shapes:
        yield from providers.detect(shape, data)
    if suspects.url:
        yield from urls.detect(data, kind)
    if suspects.assignment:
        yield from assignments.detect(data, kind)


def _merged(hits: list[Hit]) -> list[Hit]:
    """Join overlapping hits: the most specific name, the worst severity and the whole extent."""
    merged: list[Hit] = []
    best_rank = 0
    for rank, hit in sorted(enumerate(hits), key=lambda ranked: ranked[1][3]):
        rule, label, severity, start, end = hit
        if not merged or start >= merged[-1][4]:
            merged.append(hit)
            best_rank = rank
            continue
        last_rule, last_label, last_severity, last_start, last_end = merged[-1]
        if rank > best_rank:
            rule, label = last_rule, last_label
        best_rank = min(rank, best_rank)
        severity = max(severity, last_severity, key=_SEVERITY_ORDER.index)
        merged[-1] = (rule, label, severity, last_start, max(end, last_end))
    return merged


def _numbered(hits: list[Hit], data: bytes) -> list[Secret]:
    secrets = []
    line, position = 1, 0
    for rule, label, severity, start, end in hits:
        line += data.count(b"\n", position, start)
        position = start
        secrets.append(Secret(rule, label, severity, start, end, line))
    return secrets
