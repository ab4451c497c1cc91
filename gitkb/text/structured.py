"""YAML and front matter, read so that every complaint can name its file and line."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from gitkb.errors import Failed, KbError
from gitkb.text import did_you_mean

_MAX_NODES = 100_000  # aliases can make a small file expand without end
_MAX_DEPTH = 64


class BadFile(Failed):
    """A lens, rule or configuration file that cannot be used as it stands."""

    def __init__(self, source: str, line: int, cause: str) -> None:
        super().__init__(f"{source}:{line}: {cause}", f"edit {source} and run the command again")
        self.source = source


class Node(NamedTuple):
    """A YAML value with its position. Scalars stay text, so `no` and `1.10` keep their spelling."""

    value: "dict[str, Node] | list[Node] | str | None"
    source: str
    line: int

    def error(self, cause: str) -> BadFile:
        return BadFile(self.source, self.line, cause)

    def mapping(self, known: Iterable[str] | None = None) -> "dict[str, Node]":
        if self.value is None:
            return {}
        if not isinstance(self.value, dict):
            raise self.error("expected 'key: value' lines")
        if known is None:
            return self.value
        allowed, result = list(known), {}
        for key, node in self.value.items():
            name = key.strip().lower().replace("-", "_")
            if name not in allowed:
                advice = did_you_mean(name, allowed) or f" (known: {', '.join(allowed)})"
                raise node.error(f"unknown key '{key}'{advice}")
            result[name] = node
        return result

    def items(self) -> "list[Node]":
        """The elements of a list; a single value counts as a list of one."""
        if self.value is None:
            return []
        return self.value if isinstance(self.value, list) else [self]

    def text(self) -> str:
        if not isinstance(self.value, str) or not self.value.strip():
            raise self.error("expected text")
        return self.value.strip()

    def texts(self) -> list[str]:
        return [item.text() for item in self.items()]

    def choice(self, options: Iterable[str]) -> str:
        word, allowed = self.text().lower(), list(options)
        if word not in allowed:
            advice = did_you_mean(word, allowed)
            raise self.error(f"'{self.text()}' is not one of {', '.join(allowed)}{advice}")
        return word

    def flag(self) -> bool:
        return self.choice(("true", "false", "yes", "no", "on", "off")) in ("true", "yes", "on")

    def number(self, least: int = 0) -> int:
        digits = self.text().replace("_", "")
        if not digits.isdecimal() or len(digits) > 15 or int(digits) < least:
            raise self.error(f"expected a whole number of at least {least}, not '{self.text()}'")
        return int(digits)

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value


def load_yaml(text: str, source: str, first_line: int = 1) -> Node:
    import yaml

    budget = iter(range(_MAX_NODES))
    try:
        # The C composer recurses without a limit, so depth is checked on the event stream first.
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise BadFile(source, first_line, "the YAML nests too deeply")
        root = yaml.compose(text, loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        if "alias" in str(error):
            cause += "; quote a value that starts with *"
        raise BadFile(source, first_line + (mark.line if mark else 0), cause) from None

    def convert(node: Any, line: int, depth: int) -> Node:
        if next(budget, None) is None or depth > _MAX_DEPTH:
            raise BadFile(source, line, "the YAML is too large or nests too deeply")
        if isinstance(node, yaml.MappingNode):
            return Node(dict(pairs(node, depth)), source, line)
        if isinstance(node, yaml.SequenceNode):
            items = [convert(n, first_line + n.start_mark.line, depth + 1) for n in node.value]
            return Node(items, source, line)
        return Node(None if node.tag.endswith(":null") else node.value, source, line)

    def pairs(node: Any, depth: int) -> Iterator[tuple[str, Node]]:
        keys = set()
        for key, value in node.value:
            line = first_line + key.start_mark.line
            if not isinstance(key.value, str):
                raise BadFile(source, line, "a key must be plain text; quote a value with braces")
            if key.value in keys:
                raise BadFile(source, line, f"the key '{key.value}' is given twice")
            keys.add(key.value)
            yield key.value, convert(value, line, depth + 1)

    return Node(None, source, first_line) if root is None else convert(root, first_line, 0)


def split_front_matter(text: str) -> tuple[str | None, str, int]:
    """The front matter (None when absent), the body, and the line where the front matter starts."""
    content = text.lstrip()
    if content.startswith("---"):
        lines = content.split("\n")
        if lines[0].rstrip() == "---":
            start = text[: len(text) - len(content)].count("\n") + 2
            for end, line in enumerate(lines[1:], 1):
                if line.rstrip() in ("---", "..."):
                    return "\n".join(lines[1:end]), "\n".join(lines[end + 1 :]), start
    return None, text, 1


def front_matter_text(text: str, key: str) -> str | None:
    """One text field of a document's front matter, even where the rest is not valid YAML."""
    front = split_front_matter(text)[0]
    if front is None or key not in front.lower():
        return None
    try:
        values = {name.lower(): node.value for name, node in load_yaml(front, "").mapping().items()}
    except KbError:
        pairs = (line.partition(":") for line in front.split("\n"))
        values = {name.rstrip().lower(): value.strip().strip("\"'") for name, _, value in pairs}
    value = values.get(key)
    return value.strip() or None if isinstance(value, str) else None
