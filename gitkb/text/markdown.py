"""The little of Markdown's structure that reading people's files needs, line by line."""

import re
from collections.abc import Sequence

_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})(.*)")


def fenced(lines: Sequence[str]) -> set[int]:
    """The positions of the lines of code fences. One that is never closed hides nothing."""
    inside: set[int] = set()
    opening, start = "", 0
    for position, line in enumerate(lines):
        if not (fence := _FENCE.match(line)):
            continue
        if not opening:
            opening, start = fence[1], position
        elif fence[1].startswith(opening) and not fence[2].strip():
            inside.update(range(start, position + 1))
            opening = ""
    return inside
