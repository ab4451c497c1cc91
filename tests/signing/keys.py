"""Real keys, made for each test, and a team that signs with them."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from gitkb.api import records
from gitkb.signing import statements
from tests.cards.team import CHECK, Member, join, made_once
from tests.world import Clone, foreign_event

SIGNERS = ".gitkb/allowed_signers"
RULE = ("--files", "src/**", "--forbid-regex", "pickle")
BREAKING = {"src/load.txt": "uses pickle\n"}
EVERYTHING = ["rules", "waivers", "signoffs"]


def give_key(clone, name, key_type="ed25519"):
    """Make a key that git signs with in this clone, and return its line for the list of signers."""
    path = clone.path / ".git" / f"key-{name}"
    clone.run("ssh-keygen", "-q", "-t", key_type, "-N", "", "-C", name, "-f", path)
    clone.git("config", "gpg.format", "ssh")
    clone.git("config", "user.signingKey", path)
    return f"{name}@example.com {Path(f'{path}.pub').read_text()}"


def require(clone, signers, signed=EVERYTHING, **settings):
    """Put the policy on main."""
    config = json.dumps({"verify": [CHECK], "signed": signed, **settings})
    clone.commit({".gitkb/config.yaml": config, SIGNERS: signers})
    clone.git("push", "-q", "--no-verify", "origin", "main")


def listed(clone):
    return (clone.path / SIGNERS).read_text()


def push_branch(clone, name, files):
    clone.git("checkout", "-q", "-b", name)
    clone.commit(files)
    clone.git("push", "-q", "--no-verify", "origin", name)
    clone.git("checkout", "-q", "main")


def gate(ci, head="breaking", code=None):
    """Run the gate in a clone that has no store, on whatever has been published."""
    ci.git("fetch", "-q")
    return ci.json("gate", "--base", "origin/main", "--head", f"origin/{head}", code=code)


def problems(report):
    return {each["alias"]: each["problem"] for each in report["unsigned"]}


def signature_id(clone, name="ADR-1", topic="rules"):
    return statements.record_id(topic, clone.api().records.get(name).id)


def statements_in(clone, record):
    return clone.call(records.get, record).to_json()["statements"]


def plant(clone, record, texts):
    """Store some statements in a record of signatures, as another program might."""
    seen = [event.id for event in clone.store().events(record)]
    clone.tamper(foreign_event("signature", record, seen=seen, add={"statements": texts}))


@contextlib.contextmanager
def key_agent(clone):
    """Run an ssh-agent of the test's own, and yield the environment that leads to it."""
    command = ["ssh-agent", "-D", "-a", "agent.sock"]  # a socket's whole path might be too long
    with subprocess.Popen(command, cwd=clone.path, stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            yield {"SSH_AUTH_SOCK": "agent.sock"}
        finally:
            agent.terminate()


class Team:
    """`lead` is listed and has signed ADR-1, `dev` has a key that is not, and `ci` has no store."""

    def __init__(self, world):
        self.lead, self.dev, self.ci = (
            Member(world, world.root / x) for x in ("lead", "dev", "ci")
        )

    def sync(self):
        for clone in (self.dev, self.lead, self.dev):
            clone.kb("sync")


def start_team(world):
    team = Team(world)
    join(world.clone("lead"))
    team.lead.commit({"src/app.txt": "clean\n"})
    require(team.lead, give_key(team.lead, "lead"))
    team.lead.kb("decide", "No pickle", "-m", "It runs code.", *RULE)
    team.lead.api().sync()
    join(world.clone("dev"))
    give_key(team.dev, "dev")
    push_branch(team.dev, "breaking", BREAKING)
    world.clone("ci")


@pytest.fixture
def team(world):
    names = ["lead", "dev", "ci", "remote.git"]
    made_once(world, "signing", names, lambda: start_team(world))
    world.remote = Clone(world, world.root / "remote.git")
    return Team(world)


def program(clone, name, body):
    """Return an environment in which a script stands before the real program of this name."""
    clone.script(f".git/bin/{name}", body)
    return {"PATH": f"{clone.path / '.git/bin'}{os.pathsep}{os.environ['PATH']}"}
