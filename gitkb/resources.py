"""Where the shipped `lenses/` and `hooks/` folders are."""

import os

PACKAGE = os.path.dirname(os.path.abspath(__file__))


def shipped(folder: str) -> str:
    beside = os.path.dirname(PACKAGE)
    in_wheel = os.path.join(beside, "gitkb_data", folder)
    return in_wheel if os.path.isdir(in_wheel) else os.path.join(beside, folder)
