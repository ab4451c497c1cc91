"""An organisation's store, and a project that includes it."""

import json

import pytest

from tests.cards.team import Member, join, made_once

# Words that only the organisation's records have, to look for wherever they must not be.
TITLE, REASON, GOOD = "Never unpickle quokkas", "Wombats can run code.", "numbat.loads(data)"
GOTCHA = "Bilby cookies need the secure flag"
MARKS = ("quokka", "wombat", "numbat", "bilby")
BAD = {"src/load.py": "data = pickle.loads(body)\n"}
ACME = {"remote": "../org", "areas": ["security"]}


def forbid(clone, title, regex, *flags):
    rule = ("--area", "security", "--files", "src/**", "--forbid-regex", regex)
    return clone.json("decide", title, *rule, *flags)["id"]


def fill(org):
    forbid(org, TITLE, r"pickle\.loads", "-m", REASON, "--good", GOOD)
    org.api().entries.decide("Indent cookies with tabs", area="style", files=["**"])
    org.api().entries.add("gotcha", "security", GOTCHA, files=["src/web.py:1-2"])


def settings(**include):
    return {".gitkb/config.yaml": json.dumps({"verify": "none", "include": include})}


def publish(app, **include):
    """Put these includes on main, trust them and fetch them."""
    app.commit(settings(**include))
    app.git("push", "-q", "--no-verify", "origin", "main")
    app.trust()
    return app.kb("sync", code=None)


def fetch(clone):
    """Sync, and insist that each trusted include is up to date."""
    assert not [each for each in clone.api().sync().included if each.trusted and each.problem]


def on_a_branch(app, files):
    app.git("switch", "-qc", "change")
    app.commit(files)


def gate(clone, code, *flags):
    return clone.json("gate", "--base", "origin/main", *flags, code=code)


def marks_in(clone):
    """The organisation's words that are in any object of a repository, reachable or not."""
    objects = clone.git("cat-file", "--batch-all-objects", "--batch").lower()
    return [mark for mark in MARKS if mark in objects]


@pytest.fixture
def org(world):
    def build():
        repo = world.repo("org")
        repo.commit({"src/web.py": "SECURE = True\nSAME_SITE = 'lax'\n"})
        fill(join(repo))

    made_once(world, "org", ["org"], build)
    return Member(world, world.root / "org")


@pytest.fixture
def app(world, org):
    """A clone of the shared remote that includes the security area, and has an ADR-1 of its own."""

    def build():
        clone = join(world.clone("app"))
        clone.commit({"src/web.py": "PORT = 80\n"})
        clone.api().entries.decide("Serve from one port", files=["src/**"])
        publish(clone, acme=ACME)

    made_once(world, "app", ["app", "remote.git"], build)
    world.remote = world.here.at("remote.git")
    return Member(world, world.root / "app")
