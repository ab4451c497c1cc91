"""Matching and non-matching examples for the shipped semgrep rules.

Each `samples/<lens>/<language>.txt` holds source files, each opened by a `### path` line.
A `ruleid: ID` or `ok: ID` comment describes the next line that is not such a comment.
"""

import re
from pathlib import Path
from typing import NamedTuple

_SAMPLES = Path(__file__).with_name("samples")
_SECTION = re.compile(r"^### (\S+)\n", re.MULTILINE)
MARKER = re.compile(r"\s*(?:#|//) (ruleid|ok): ([a-z0-9-]+)$")


class Example(NamedTuple):
    rule_id: str
    relative_path: str
    line: int
    should_match: bool


def write_samples(folder: Path | str) -> list[Example]:
    """Write every sample source file under `folder` and return the examples marked in them."""
    examples = []
    for bundle in sorted(_SAMPLES.glob("*/*.txt")):
        _, *sections = _SECTION.split(bundle.read_text(encoding="utf-8"))
        for path, source in zip(sections[::2], sections[1::2], strict=True):
            target = Path(folder, path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(source, encoding="utf-8")
            examples += _examples(path, source)
    return examples


def _examples(path: str, source: str) -> list[Example]:
    examples = []
    pending = []
    for number, line in enumerate(source.splitlines(), start=1):
        if marker := MARKER.match(line):
            pending.append(marker.groups())
        else:
            examples += [Example(rule, path, number, kind == "ruleid") for kind, rule in pending]
            pending = []
    return examples
