"""Putting the man page where `man` looks, for installers that leave it elsewhere."""

import os
import shutil
import sysconfig

from gitkb.cli.manual.formats import man_pages
from gitkb.git.process import run


def _is_yours(folder: str) -> bool:
    return os.path.abspath(folder).startswith(os.path.expanduser("~") + os.sep)


def man_folder() -> str:
    """man reads MANPATH, or else looks beside each folder on PATH. Only the user's own are used."""
    listed = os.environ.get("MANPATH", "").split(os.pathsep)
    programs = os.path.dirname(shutil.which("git-kb") or "")
    beside = os.path.join(os.path.dirname(programs), "share", "man")
    # An empty element of MANPATH stands for the usual places.
    places = [beside] * ("" in listed and bool(programs)) + listed
    usual = os.path.expanduser(os.path.join("~", ".local", "share", "man"))
    return next((place for place in places if os.path.isabs(place) and _is_yours(place)), usual)


def install(folder: str) -> str:
    """Link to the pages that came with the wheel, so that upgrades show; else write them."""
    section = os.path.join(folder, "man1")
    os.makedirs(section, exist_ok=True)
    for name, text in man_pages().items():
        shipped = os.path.join(sysconfig.get_path("data"), "share", "man", "man1", name)
        target = os.path.join(section, name)
        is_current = _holds(shipped, text)
        if is_current and os.path.realpath(shipped) == os.path.realpath(target):
            continue
        draft = f"{target}.{os.getpid()}"
        if not (is_current and _linked(shipped, draft)):
            with open(draft, "w", encoding="ascii", newline="\n") as file:
                file.write(text)
        os.replace(draft, target)
    return os.path.join(section, "git-kb.1")


def _holds(path: str, text: str) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read() == text.encode()
    except OSError:
        return False


def _linked(source: str, link: str) -> bool:
    try:
        os.symlink(source, link)
    except OSError:
        return False
    return True


def man_finds_it() -> bool | None:
    """None where there is no man."""
    if not shutil.which("man"):
        return None
    return os.path.isfile(run(["man", "-w", "git-kb"], cwd=None, env=os.environ).text)
