"""`typing.NamedTuple`, for a program whose time is mostly start-up.

The standard one compiles a constructor for each class as it is defined, which took a tenth of a
command's time. These classes share one. Type checkers are shown the standard class.
"""

import operator
from typing import TYPE_CHECKING

__all__ = ["NamedTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple
else:
    _REQUIRED = object()

    class _WithFields(type):
        """Turns the annotations of a direct subclass of `NamedTuple` into its fields."""

        def __new__(cls, name, bases, body):
            if bases == (tuple,) or NamedTuple not in bases:
                return super().__new__(cls, name, bases, body)
            made = super().__new__(cls, name, bases, body | {"__slots__": ()})
            made._fields = made.__match_args__ = tuple(made.__annotations__)
            made._field_defaults = {field: body[field] for field in made._fields if field in body}
            made._defaults = tuple(body.get(field, _REQUIRED) for field in made._fields)
            for position, field in enumerate(made._fields):
                setattr(made, field, property(operator.itemgetter(position)))
            return made

    class NamedTuple(tuple, metaclass=_WithFields):
        __slots__ = ()

        def __new__(cls, /, *values, **named):
            fields, given = cls._fields, len(values)
            if named or given != len(fields):
                values += tuple(map(named.pop, fields[given:], cls._defaults[given:]))
                required = len(fields) - len(cls._field_defaults)
                if named or given > len(fields) or _REQUIRED in values[given:required]:
                    raise TypeError(f"{cls.__name__} takes {', '.join(fields)}")
            return tuple.__new__(cls, values)

        @classmethod
        def _make(cls, values):
            made = tuple.__new__(cls, values)
            if len(made) != len(cls._fields):
                raise TypeError(f"{cls.__name__} has {len(cls._fields)} fields, not {len(made)}")
            return made

        def _replace(self, /, **changes):
            changed = self._make(map(changes.pop, self._fields, self))
            if changes:
                raise ValueError(f"{type(self).__name__} has no field {next(iter(changes))!r}")
            return changed

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            shown = (f"{name}={value!r}" for name, value in self._asdict().items())
            return f"{type(self).__name__}({', '.join(shown)})"
