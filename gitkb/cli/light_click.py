"""Importing click without three modules that it hardly uses, which are a sixth of a read's time.

Until it prints help, all that click wants from `inspect` is to tidy each option's line of help. It
has no translations for `gettext` to find, and `uuid` asks `platform` only for the system's name. So
it is given stand-ins which do that much, and which import the real module for anything else.
"""

import importlib
import os
import sys
from types import ModuleType
from typing import Any


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name == "__path__":  # 'from x import y' asks, to see whether x is a package
            raise AttributeError(name)
        self.withdraw()
        return getattr(importlib.import_module(self.__name__), name)

    def withdraw(self) -> None:
        """Let whoever imports the module next have the real one."""
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


class _Inspect(_StandIn):
    def cleandoc(self, text: str) -> str:
        if "\n" in text:
            return str(self.__getattr__("cleandoc")(text))
        return text.expandtabs().lstrip()


class _Gettext(_StandIn):
    def gettext(self, message: str) -> str:
        return message

    def ngettext(self, one: str, several: str, count: int) -> str:
        return one if count == 1 else several


class _Platform(_StandIn):
    def system(self) -> str:
        if sys.platform == "win32":
            return "Windows"
        return os.uname().sysname


def load() -> None:
    """Import click. Call it before anything else does."""
    stand_ins = (_Inspect("inspect"), _Gettext("gettext"), _Platform("platform"))
    for each in stand_ins:
        sys.modules.setdefault(each.__name__, each)
    try:
        importlib.import_module("click")
    finally:
        for each in stand_ins:
            each.withdraw()
