"""Finding gitkb's own modules without searching for them.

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
        """Find a source file of ours. Anything else is left to Python's own finders."""
        if not (path and name.startswith("gitkb.")):
            return None
        stem = path[0] + os.sep + name.rpartition(".")[2]
        for file, folders in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
            if os.access(file, os.R_OK):
                spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
                spec.has_location, spec.submodule_search_locations = True, folders
                return spec
        return None


def install() -> None:
    sys.meta_path.insert(0, _OwnModules())
