"""Finding gitkb's own modules with one look at the disk each.

A command loads about a hundred. For each, Python would ask every other finder first and then check
the folder's listing, which adds up to a twentieth of a command's time. Only the command uses this.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader


class _OwnModules:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        """Find a plain source file of ours. Anything else is left to Python's own finders."""
        if not (path and name.startswith("gitkb.")):
            return None
        file = f"{path[0]}{os.sep}{name.rpartition('.')[2]}.py"
        if not os.access(file, os.R_OK):
            return None
        spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
        spec.has_location = True
        return spec


def install() -> None:
    sys.meta_path.insert(0, _OwnModules())
