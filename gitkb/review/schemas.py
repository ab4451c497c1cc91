"""The shapes of a lens's answers. Objects are closed and full, as strict decoding needs."""

from collections.abc import Sequence
from typing import Any

from gitkb.config import SEVERITIES

Schema = dict[str, Any]
MET, UNMET, UNKNOWN, NOT_APPLICABLE = STATUSES = ("met", "unmet", "unknown", "not-applicable")
TEXT: Schema = {"type": "string"}
# What a person or an agent may leave out of a submitted result.
_OPTIONAL = ("quote", "preexisting", "decision", "lesson", "checklist", "examined", "evidence")


def closed(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def listed(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _one_of(options: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(options)}


_CHECKLIST = listed(closed(item={"type": "integer"}, evidence=TEXT, status=_one_of(STATUSES)))
_FINDING = closed(
    path=TEXT,
    line={"type": "integer"},
    quote=TEXT,
    message=TEXT,
    scenario=TEXT,
    fix=TEXT,
    severity=_one_of(SEVERITIES),
    preexisting={"type": "boolean"},
    decision=TEXT,
    lesson=TEXT,
)


def of_results(lenses: Sequence[str]) -> Schema:
    result = closed(
        lens=_one_of(lenses),
        examined=listed(TEXT),
        findings=listed(_FINDING),
        checklist=_CHECKLIST,
        verdict=_one_of(("pass", "fail")),
    )
    return closed(results={**listed(result), "minItems": 1})


def of_checklists(lenses: Sequence[str]) -> Schema:
    result = closed(lens=_one_of(lenses), checklist=_CHECKLIST)
    return closed(results={**listed(result), "minItems": 1})


def lenient(schema: Schema) -> Schema:
    if "items" in schema:
        return schema | {"items": lenient(schema["items"])}
    if "properties" not in schema:
        return schema
    return schema | {
        "properties": {name: lenient(each) for name, each in schema["properties"].items()},
        "required": [name for name in schema["required"] if name not in _OPTIONAL],
    }
