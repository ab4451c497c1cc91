"""The base of everything that the API returns: an immutable, typed reading of some JSON."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Self, dataclass_transform, get_args, get_origin

View = dict[str, Any]  # plain JSON, as --json prints it
_SCALARS = {str, int, float, bool, type(None)}  # nearly all of it, so they are looked for first
_TEXTS = (str, str | None)


@dataclass_transform(frozen_default=True)
class Value:
    """A subclass annotates the keys of its JSON, and each becomes a read-only attribute.

    A list is read as a tuple. An object is read as the `Value` that the annotation names, or else
    as a read-only mapping. A key that is absent or null reads as None where the annotation allows
    that, and otherwise as empty.
    """

    _json: View

    def __init_subclass__(cls) -> None:
        for name, annotation in cls.__annotations__.items():
            if not name.startswith("_"):
                setattr(cls, name, _attribute(name, annotation))

    @classmethod
    def _of(cls, json: View) -> Self:
        value = object.__new__(cls)
        vars(value)["_json"] = json
        return value

    def _with(self, **more: Any) -> Self:
        """Return a copy whose JSON has more keys. They may hold other values."""
        value = self._of(self._json | more)
        vars(value).update(vars(self) | vars(value))
        return value

    def to_json(self) -> View:
        """Return a copy as plain dictionaries and lists, which is what `--json` prints."""
        return _plain_object(self._json)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.to_json() == self.to_json()

    def __hash__(self) -> int:
        return hash((type(self), str(self._json.get("id"))))

    def __repr__(self) -> str:
        shown = (f"{name}={each!r}" for name, each in self._json.items() if each)
        return f"{type(self).__name__}({', '.join(shown)})"


def _attribute(name: str, annotation: Any) -> property:
    is_text = annotation in _TEXTS
    nested = None if is_text else _value_class_in(annotation)
    own_type = annotation if is_text else get_origin(annotation) or annotation
    absent = own_type() if own_type in (tuple, str, bool) else None

    def read(value: Value) -> Any:
        found = value._json.get(name)
        # Another program may have stored any JSON where we expect text.
        if found is None or (is_text and not isinstance(found, str)):
            return absent
        return found if is_text else _frozen(found, nested)

    return property(read)


def _value_class_in(annotation: Any) -> type[Value] | None:
    classes = (each for each in (annotation, *get_args(annotation)) if isinstance(each, type))
    return next((each for each in classes if issubclass(each, Value)), None)


def _frozen(json: Any, nested: type[Value] | None) -> Any:
    if type(json) in _SCALARS:
        return json
    if isinstance(json, list | tuple):
        return tuple(_frozen(item, nested) for item in json)
    if not isinstance(json, Mapping):
        return json
    if nested:
        return nested._of(dict(json))
    return MappingProxyType({name: _frozen(each, None) for name, each in json.items()})


def _plain(json: Any) -> Any:
    if type(json) in _SCALARS:
        return json
    if isinstance(json, (list, tuple)):
        return list(map(_plain, json))
    if isinstance(json, Value):
        return json.to_json()
    return _plain_object(json) if isinstance(json, dict) else json


def _plain_object(json: View) -> View:
    return {name: each if type(each) in _SCALARS else _plain(each) for name, each in json.items()}
