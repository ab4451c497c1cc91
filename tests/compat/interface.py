"""The promised interface as a table of names and types, and what would break it."""

import inspect
import re
from collections import defaultdict

import gitkb
from gitkb.cli.manual import tree

_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}


def commands():
    """Each command's flags and arguments, with what they take."""
    table = {}
    for page in tree.pages():
        row = table[f"git kb {page.command}".strip()] = {}
        named = [(f"#{n}", each, "value") for n, each in enumerate(page.arguments, 1)]
        named += [(n, f, "value" if f.value else "flag") for f in page.flags for n in f.names]
        for name, each, takes in named:
            row[name] = {takes, *["repeats"] * each.repeats, *["optional"] * (not each.required)}
            row[name].update(f"={choice}" for choice in each.choices)
    return table


def python():
    """The names in `gitkb.__all__`, their attributes, and the parameters of their methods."""
    table = {"gitkb": {name: {"optional"} for name in gitkb.__all__}}
    _add_function(table, "gitkb.open", gitkb.open)
    classes = {name: getattr(gitkb, name) for name in gitkb.__all__ if name[0].isupper()}
    for name, cls in (classes | operation_groups()).items():
        bases = {base.__name__ for base in cls.__mro__[1:]} & classes.keys()
        table[name] = {f"is-{base}": {"optional"} for base in bases}
        for attribute in (each for each in dir(cls) if not each.startswith("_")):
            declared = [inspect.get_annotations(base) for base in cls.__mro__]
            hint = next((each[attribute] for each in declared if attribute in each), "any")
            table[name][attribute] = {"optional", _spelling(hint)}
            if inspect.isfunction(member := getattr(cls, attribute)):
                _add_function(table, f"{name}.{attribute}", member)
    return table


def operation_groups():
    """The class of `kb.cards` and of each attribute like it."""
    return {
        f"kb.{name}": cls
        for name, cls in gitkb.Repository.__annotations__.items()
        if name != "warnings"
    }


def _add_function(table, name, function):
    signature = inspect.signature(function)
    row = table[name] = {"returns": {"optional", _spelling(signature.return_annotation)}}
    for position, each in enumerate(signature.parameters.values(), 1):
        row[each.name] = {"parameter"}
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            row[each.name].add(f"#{position}")
        if each.default is not each.empty:
            row[each.name] |= {"optional", f"={each.default!r}"}


def _spelling(annotation):
    """A type without its modules, which are private, in the characters that a row can hold."""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return re.sub(r"(\w+\.)+(?=\w)| ", "", text).replace("|", "/")


def tools(listed):
    """Each MCP tool's arguments, with what they take, in the same form as `commands`."""
    table = {}
    for tool in listed:
        row = table[tool.name] = {}
        for name, schema in tool.inputSchema.get("properties", {}).items():
            row[name] = set(_accepted(schema))
            if name not in tool.inputSchema.get("required", ()):
                row[name].add("optional")
    return table


def _accepted(schema):
    yield schema.get("type", "anything")
    yield from (f"={choice}" for choice in schema.get("enum", ()))
    if "items" in schema:
        yield from (f"[{each}]" for each in _accepted(schema["items"]))


class Shapes:
    """The fields and types seen in JSON output: a row for each place where an object appears."""

    def __init__(self):
        self.table = defaultdict(lambda: defaultdict(set))

    def add(self, command, value):
        self._add(command, "$", value)

    def _add(self, row, name, value):
        self.table[row][name].add(_TYPES.get(type(value), "number"))
        if isinstance(value, list):
            for item in value:
                self._add(row, f"{name}[]", item)
        elif isinstance(value, dict):
            kind = f"({value['kind']})" if isinstance(value.get("kind"), str) else ""
            inner = f"{row} {name}{kind}"
            for key, item in value.items():
                is_data = re.search(r"[\s/.]|[0-9a-f]{8}|^\d", key)  # a path, an id or a date
                self._add(inner, "*" if is_data else key, item)


def dumped(table):
    return {
        row: " ".join(f"{name}:{'|'.join(sorted(types))}" for name, types in sorted(names.items()))
        for row, names in sorted(table.items())
    }


def loaded(rows):
    pairs = {row: (word.rpartition(":") for word in text.split()) for row, text in rows.items()}
    return {row: {name: set(t.split("|")) for name, _, t in found} for row, found in pairs.items()}


def _removals(then, now):
    for row, names in then.items():
        if row not in now:
            yield f"{row}: is gone"
            continue
        for name, types in names.items():
            if name not in now[row]:
                yield f"{row}: {name} is gone"
            elif lost := types - now[row][name] - {"null"}:
                yield f"{row}: {name} is no longer {'|'.join(sorted(lost))}"


def breaks_in_commands(then, now):
    yield from _removals(then, now)
    for row in then.keys() & now.keys():
        for name in now[row].keys() - then[row].keys():
            if "optional" not in now[row][name]:
                yield f"{row}: {name} is new and required"


def breaks_in_json(then, now):
    """A field that was only ever seen as null may turn out to have any type."""
    yield from _removals(then, now)
    for row in then.keys() & now.keys():
        for name in then[row].keys() & now[row].keys():
            if then[row][name] != {"null"} and (gained := now[row][name] - then[row][name]):
                yield f"{row}: {name} can now be {'|'.join(sorted(gained))}"
