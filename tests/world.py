"""Real repositories in a scratch folder, driven through the installed command."""

import contextlib
import functools
import hashlib
import json
import os
import random
import shutil
import string
import subprocess
import sys
import time
from pathlib import Path

import pytest

import gitkb
from gitkb.actor import current_actor
from gitkb.api import cards, entries, redaction, setup
from gitkb.api.kinds import SCHEMA
from gitkb.api.opening import open_kb
from gitkb.errors import Refused
from gitkb.git import Repo
from gitkb.project.rules import ProjectRules
from gitkb.store import Store
from tests.launcher import ADDRESS_VARIABLE, START_UP_VARIABLES

PROJECT = Path(__file__).resolve().parent.parent
TOOLS = PROJECT / ".tools"
MODEL = TOOLS / "model"
REF = "refs/kb/main"
HOOKED = {"commit", "merge", "pull", "push", "rebase"}  # the git commands that run our hooks
SYSTEM_GIT = os.path.dirname(shutil.which("git"))


def isolated_environment(home, ceiling):
    (home / "tmp").mkdir(parents=True)
    (home / ".gitconfig").write_text(
        "[init]\ndefaultBranch = main\n[pull]\nrebase = false\n[maintenance]\nauto = false\n"
        "[receive]\nautogc = false\n[kb]\nembeddings = off\n"
    )
    return {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), SYSTEM_GIT, "/usr/bin", "/bin"]),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(ceiling),
        "GIT_TERMINAL_PROMPT": "0",
    }


def aws_key(seed=0):
    """Built at run time, so that no token-shaped text is in the repository."""
    return "AKIA" + "".join(random.Random(seed).sample(string.ascii_uppercase + "234567", 16))


def command_lens(command):
    """A project's lens that runs a command on any code."""
    front = f"applies_when: {{baseline: true}}\nchecks: [{{id: x, command: {json.dumps(command)}}}]"
    return {".gitkb/lenses/x.md": f"---\n{front}\n---\n"}


def foreign_event(kind="fact", record="ab" * 10, body="", **header):
    """An event made from the documented format alone."""
    line = json.dumps(
        {"kind": kind, "record": record, "action": "create", "clock": 1, "seen": [], **header}
    )
    data = f"{line}\n\n{body}"
    name = hashlib.sha256(data.encode()).hexdigest()[:32]
    return {f"events/{name[:2]}/{name[2]}/{name}.{kind}.{record}.create": data}


class _Program(subprocess.Popen):
    def wait(self, timeout=None):
        """Wait once its output has ended. With a time limit, Popen would sleep and ask again."""
        return super().wait()


def _run_program(words, *, input, timeout, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with _Program(words, **pipes, **options) as program:
        try:
            printed = program.communicate(input, timeout)
        except BaseException:
            program.kill()
            raise
    return subprocess.CompletedProcess(words, program.returncode, *printed)


class Result:
    def __init__(self, process):
        self.code = process.returncode
        self.out = process.stdout.decode(errors="replace")
        self.err = process.stderr.decode(errors="replace")
        self.all = self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


class Clone:
    def __init__(self, world, path):
        self.world = world
        self.path = Path(path)

    def start(self, *argv, env=None, **options):
        return subprocess.Popen(
            [os.fspath(word) for word in argv],
            cwd=self.path,
            env={**os.environ, **(env or {})},
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            | options,
        )

    def run(self, *argv, code=0, stdin=b"", env=None):
        """Run a command and insist on its exit code; None accepts any."""
        words = [os.fspath(word) for word in argv]
        options = {"cwd": self.path, "env": {**os.environ, **(env or {})}, "timeout": 300}
        options["input"] = stdin.encode() if isinstance(stdin, str) else stdin
        is_plain = all(isinstance(word, str) for word in words) and "--help" not in words
        is_usual = not any(name.startswith(START_UP_VARIABLES) for name in env or ())
        launcher = self.world.launcher if is_usual else None
        if launcher and words[:2] == ["git", "kb"] and is_plain:
            process = launcher.run(words[2:], **options)
        else:
            if launcher and words[0] == "git":
                options["env"][ADDRESS_VARIABLE] = launcher.address
                if self.world.forks_hooks and not HOOKED.isdisjoint(words):
                    launcher.take_over_hooks(self.world.root)
            process = _run_program(words, **options)
        result = Result(process)
        assert "Traceback" not in result.err and "internal error" not in result.err, result.err
        assert code is None or result.code == code, f"{argv}: exit {result.code}\n{result.all}"
        return result

    def git(self, *args, **options):
        return self.run("git", *args, **options).out.strip()

    def kb(self, *args, **options):
        return self.run("git", "kb", *args, **options)

    def json(self, *args, **options):
        return self.kb(*args, "--json", **options).json

    def as_agent(self, *args, session="agent-1", **options):
        return self.kb(*args, env={"GITKB_SESSION": session}, **options)

    def write(self, files):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def stage(self, files):
        self.write(files)
        self.git("--literal-pathspecs", "add", "--force", "--", *files)

    def commit(self, files=None, message="Change", verify=False):
        if files:
            self.stage(files)
        self.git("commit", "-q", "--allow-empty", "-m", message, *["--no-verify"] * (not verify))
        return self._head()

    def _head(self):
        """Read HEAD's commit from its branch's file or, where there is none, ask git."""
        with contextlib.suppress(OSError):
            branch = (self.path / ".git/HEAD").read_text().removeprefix("ref: ").strip()
            return (self.path / ".git" / branch).read_text().strip()
        return self.git("rev-parse", "HEAD")

    def script(self, name, body):
        self.write({name: f"#!/bin/sh\n{body}\n"})
        (self.path / name).chmod(0o755)

    def at(self, path):
        return Clone(self.world, self.path / path)

    @property
    def starts_commands(self):
        """Whether the installed command is under test, so that no helper may go round it."""
        return self.world.launcher is None

    def fact(self, text, *flags):
        if flags or self.starts_commands:
            return self.json("add", "fact", "net", text, *flags)["id"]
        return self.call(entries.add, "fact", "net", text).id

    def card(self, title="Build it", *flags):
        if flags or self.starts_commands:
            return self.json("card", "create", title, *flags)["id"]
        return self.call(cards.create, title).id

    def texts(self):
        if self.starts_commands:
            return sorted(entry["text"] for entry in self.json("list"))
        return sorted(entry.text for entry in self.call(entries.list_entries))

    def tip(self, ref=REF):
        return self.git("rev-parse", "-q", "--verify", ref, code=None) or None

    def event_paths(self, ref=REF):
        listing = self.git("ls-tree", "-r", "--name-only", ref).splitlines()
        return [path for path in listing if path.startswith("events/")]

    def tamper(self, changes, ref=REF):
        """Commit to the store with plain git, as another program might. None deletes a file."""
        env = {"GIT_INDEX_FILE": str(self.world.root / "tamper-index")}
        self.git("read-tree", ref, env=env)
        for path, content in changes.items():
            entry = f"0 {'0' * len(self.tip(ref))}\t{path}\n"
            if content is not None:
                blob = self.git("hash-object", "-w", "--stdin", stdin=content)
                entry = f"100644 {blob}\t{path}\n"
            self.git("update-index", "--add", "--replace", "--index-info", stdin=entry, env=env)
        tree = self.git("write-tree", env=env)
        self.git("update-ref", ref, self.git("commit-tree", tree, "-p", ref, "-m", "tamper"))

    def api(self, session=None):
        return gitkb.open(self.path, session=session)

    def call(self, operation, *args, session=None, **options):
        """Run an operation of `gitkb.api` in this process, on freshly opened stores."""
        with contextlib.closing(open_kb(folder=str(self.path), session=session)) as kb:
            return operation(kb, *args, **options)

    def refusal(self, operation, *args, error=Refused, **options):
        """Insist that an operation raises an error, and return all that the error says."""
        with pytest.raises(error) as raised:
            self.call(operation, *args, **options)
        return "\n".join([raised.value.message, *raised.value.details, raised.value.hint])

    def trust(self):
        """Allow the project's commands to run here."""
        return self.call(setup.trust_commands, lambda _: True)

    def redact(self, *names):
        """Erase records from all of history, and insist that the remote keeps none of them."""
        assert self.call(redaction.erase, names, lambda _: True).why_not is None

    def verify(self, **options):
        """Verify the card that this worktree is for."""

        def verify_own(kb, **options):
            return cards.verify(kb, cards.named_or_own(kb, None, "the cards"), **options)

        return self.call(verify_own, **options)

    def store(self, skew=0):
        """The store in this process, with a clock that is off by `skew` seconds."""
        repo = Repo.discover(str(self.path))
        store = Store(
            repo, current_actor(repo), SCHEMA, ProjectRules(), now=lambda: time.time() + skew
        )
        self.world.stores.append(store)
        return store


class World:
    def __init__(self, root, launcher=None, forks_hooks=False):
        self.launcher = launcher
        self.forks_hooks = forks_hooks
        self.root = root
        self.here = Clone(self, root)
        self.stores = []
        self.init_flags = []

    def close(self):
        for store in self.stores:
            store.close()

    def repo(self, name, *flags):
        self.here.git("init", "-q", *self.init_flags, *flags, name)
        return self._named(name)

    def _named(self, name, identity=None):
        clone = Clone(self, self.root / name)
        settings = {
            "name": f"Clone {(identity or name).upper()}",
            "email": f"{identity or name}@example.com",
        }
        config = clone.path / ".git/config"
        if config.is_file():  # which spares two processes
            with config.open("a") as file:
                file.write("[user]\n" + "".join(f"\t{k} = {v}\n" for k, v in settings.items()))
        else:
            for key, value in settings.items():
                clone.git("config", f"user.{key}", value)
        return clone

    @functools.cached_property
    def remote(self):
        """A bare repository with two commits on main."""
        bare, seed = self.repo("remote.git", "--bare"), self.repo("seed")
        bare.git("config", "uploadpack.allowFilter", "true")
        seed.commit({"README.md": "# Project\n"})
        seed.commit({"NOTES.md": "Notes\n"})
        seed.git("push", "-q", bare.path, "main")
        return bare

    def clone(self, name, *flags, identity=None, source=None):
        self.here.git("clone", "-q", *flags, f"file://{(source or self.remote).path}", name)
        return self._named(name, identity)
