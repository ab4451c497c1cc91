"""What hooks need of `typing` and `sqlite3`, whose imports would be a tenth of their time.

Type checkers see the real names. At run time annotations only have to evaluate, and `sqlite3` adds
nothing to its C module but adapters for dates, which we do not store.
"""

TYPE_CHECKING = False

if TYPE_CHECKING:
    import sqlite3
    from typing import IO, Any, NamedTuple, Protocol, TextIO, TypeVar
else:
    import collections

    try:
        import _sqlite3 as sqlite3
    except ImportError:
        import sqlite3

    Any = Protocol = TextIO = object
    IO = list  # anything that takes a subscript

    def TypeVar(name):
        return object

    class _TupleMaker(type):
        def __new__(cls, name, bases, namespace):
            if not bases:
                return super().__new__(cls, name, bases, namespace)
            # From Python 3.14 on, only a finished class knows its annotations.
            fields = list(type(name, (), namespace).__annotations__)
            defaults = [namespace[field] for field in fields if field in namespace]
            made = collections.namedtuple(
                name, fields, defaults=defaults, module=namespace["__module__"]
            )
            for key, member in namespace.items():
                if key not in fields and not key.startswith(("__annot", "__class")):
                    setattr(made, key, member)
            return made

    class NamedTuple(metaclass=_TupleMaker):
        pass


__all__ = ["IO", "TYPE_CHECKING", "Any", "NamedTuple", "Protocol", "TextIO", "TypeVar", "sqlite3"]
