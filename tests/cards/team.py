"""Clones whose `git kb` runs in this process, which costs less and lets a test move the clock."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import time
from unittest import mock

import pytest

from gitkb.api import setup
from gitkb.cli import main
from gitkb.store import Store
from tests.saved_folder import SavedFolder
from tests.world import Clone, Result

HOUR = 3600
CHECK = "test ! -e broken && ! { test -e left && test -e right; }"
_KEPT = {}


class Member(Clone):
    def kb(self, *args, code=0, env=None, later=0):
        """`later` is how many seconds ahead this command's clock is."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
        with (
            contextlib.chdir(self.path),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.dict(os.environ, env or {}),
            mock.patch.dict(Store.__init__.__kwdefaults__, now=lambda: time.time() + later),
        ):
            status = main.run([os.fspath(word) for word in args])
        printed = (stream.buffer.getvalue() for stream in (out, err))
        result = Result(subprocess.CompletedProcess(args, status, *printed))
        assert code is None or status == code, f"{args}: exit {status}\n{result.all}"
        return result

    def at(self, path):
        return Member(self.world, self.path / path)

    def take(self, card, *flags, **options):
        """The worktree of a new lease."""
        return self.at(self.json("lease", "take", card, *flags, **options)["worktree"])

    def offer(self, files, *flags):
        """A new card, done and verified: its id and its worktree."""
        card = self.card("Build it", *flags)
        work = self.take(card)
        work.commit(files)
        assert work.verify().passed
        return card, work

    def status(self, card, **options):
        return self.json("card", "show", card, **options)["status"]

    def ready(self):
        return [card.id for card in self.api().cards.list(ready=True)]

    def queue(self, **options):
        return {item["card"]: item for item in self.json("queue", **options)}

    def configure(self, **settings):
        """Put the team's settings on main, and trust their commands."""
        self.commit({".gitkb/config.yaml": json.dumps({"verify": [CHECK], **settings})})
        if self.git("remote"):
            self.git("push", "-q", "--no-verify", "origin", "main")
        self.trust()


def join(clone, *flags):
    member = Member(clone.world, clone.path)
    member.kb("init", "--no-hooks", *flags)
    if (clone.path / ".gitkb").exists() or not (clone.path / ".git").exists():
        member.trust()
    return member


@contextlib.contextmanager
def unreachable(world):
    world.remote.path.rename(world.root / "away")
    yield
    (world.root / "away").rename(world.remote.path)


def race(clones, card):
    """All take the card at once; returns the one that got it."""
    racers = [clone.start("gitkb", "lease", "take", card) for clone in clones]
    errors = [racer.communicate()[1].decode() for racer in racers]
    codes = [racer.returncode for racer in racers]
    assert sorted(codes) == [0] + [1] * (len(clones) - 1), errors
    assert sum("is leased by" in error for error in errors) == len(clones) - 1
    return clones[codes.index(0)]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def made_once(world, key, names, build):
    """Build some of the world's folders the first time that a key is asked for, then copy them."""
    if key not in _KEPT:
        result = build()
        saved = {name: SavedFolder(world.root / name) for name in names}
        _KEPT[key] = saved, world.root, result
        return result
    saved, made_in, result = _KEPT[key]
    for name in names:
        shutil.rmtree(world.root / name, ignore_errors=True)
        saved[name].write(world.root / name)
        _relocate(world.root / name, made_in, world.root)
    return result


def _relocate(folder, old_root, new_root):
    for pattern in (".git/config", ".git/worktrees/*/gitdir", "card-*/.git"):
        for path in folder.glob(pattern):
            path.write_text(path.read_text().replace(str(old_root), str(new_root)))


@pytest.fixture
def solo(world):
    """A repository with a verify command, and no remote."""
    member = Member(world, world.root / "solo")

    def build():
        world.repo("solo")
        member.configure()
        member.call(setup.init, hooks=False)

    made_once(world, "solo", ["solo"], build)
    return member


@pytest.fixture
def dev(world):
    """A clone of the shared remote, whose main has a verify command."""
    member = Member(world, world.root / "dev")

    def build():
        world.clone("dev")
        member.call(setup.init, hooks=False)
        member.configure()

    made_once(world, "dev", ["dev", "remote.git"], build)
    world.remote = Clone(world, world.root / "remote.git")
    return member


@pytest.fixture
def lead(world, dev):
    """A second clone."""
    key = ("lead", world.remote.git("for-each-ref"))
    made_once(world, key, ["lead"], lambda: join(world.clone("lead")))
    return Member(world, world.root / "lead")


def _offered(member, names):
    def build():
        card, work = member.offer({"a.txt": "a"})
        return card, work.path.relative_to(member.world.root)

    card, folder = made_once(member.world, names, names, build)
    return card, Member(member.world, member.world.root / folder)


@pytest.fixture
def dev_offer(dev):
    """A verified card of `dev` that adds a.txt: its id and its worktree."""
    return _offered(dev, ("dev", "dev.worktrees", "remote.git"))


@pytest.fixture
def solo_offer(solo):
    """A verified card of `solo` that adds a.txt: its id and its worktree."""
    return _offered(solo, ("solo", "solo.worktrees"))
