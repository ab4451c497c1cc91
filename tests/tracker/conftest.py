import contextlib
import json
import os
import time

import pytest

from gitkb.cli.main import run
from gitkb.exchange.tracker import client, syncing
from tests.gitea import gitea  # noqa: F401
from tests.tracker.servers import GitHub


class Here:
    """Runs a clone's commands in this process, which costs a fraction of starting one."""

    def __init__(self, clone, capfd):
        self.clone, self._capfd = clone, capfd

    def text(self, *args, code=0):
        with contextlib.chdir(self.clone.path):
            ended = run([str(word) for word in args])
        self.out, self.err = self._capfd.readouterr()
        assert ended == code, self.out + self.err
        return self.out + self.err

    def __call__(self, *args, code=0):
        self.text(*args, "--json", code=code)
        return json.loads(self.out)

    def sync(self, *flags, code=0):
        return self("tracker", "sync", *flags, code=code)

    def fails(self, *flags, code=3):
        return self.text("tracker", "sync", *flags, code=code)

    def card(self, title, *flags):
        return self("card", "create", title, *flags)["id"]

    def cards(self):
        store = self.clone.store()
        return {card.title: card for card in store.select("card")}

    def comments(self, card):
        return [comment["text"] for comment in self("show", card)["comments"]]

    def outbox(self):
        return [(x["title"], x["fields"]) for x in self("tracker", "status")["outbox"]]

    def assert_idle(self):
        tip, result = self.clone.tip(), self.sync()
        assert not (result["received"] or result["sent"] or result["outbox"]), result
        assert self.clone.tip() == tip


@pytest.fixture
def using(capfd):
    def point(clone, url=None, kind="github"):
        if url:
            clone.git("config", "kb.tracker.url", url)
            clone.git("config", "kb.tracker.kind", kind)
        return Here(clone, capfd)

    return point


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that a sync in this process makes. Each moves its clock on, and takes no time."""
    made, real = [], time.time
    monkeypatch.setattr(client, "sleep", made.append)
    monkeypatch.setattr(syncing, "sleep", made.append)
    monkeypatch.setattr(time, "time", lambda: real() + sum(made))
    return made


@pytest.fixture
def serving():
    with contextlib.ExitStack() as stack:
        yield lambda server: stack.enter_context(contextlib.closing(server))


@pytest.fixture
def hub(serving, monkeypatch, pauses):
    monkeypatch.setenv("GITKB_TRACKER_TOKEN", os.urandom(20).hex())
    return serving(GitHub(os.environ["GITKB_TRACKER_TOKEN"]))


@pytest.fixture
def kb(repo, hub, using):
    return using(repo, hub.url)


@pytest.fixture
def project(gitea, monkeypatch):  # noqa: F811
    made = gitea.project()
    monkeypatch.setenv("GITEA_TOKEN", made.owner.token)
    return made
