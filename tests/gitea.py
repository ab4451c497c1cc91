"""A real Gitea on loopback, started once for each test process.

Import the fixture in the conftest.py of a folder that uses it: `from tests.gitea import gitea`.
"""

import atexit
import functools
import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest

from tests.world import SYSTEM_GIT, TOOLS

PROGRAM = TOOLS / "bin" / "gitea"
# Read now, since each test gets a TMPDIR of its own and the server outlives them.
TEMP = tempfile.gettempdir()
SETTINGS = """\
RUN_MODE = prod
WORK_PATH = {root}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
DISABLE_REGISTRATION = true
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
[log]
LEVEL = Warn
"""


class User(NamedTuple):
    name: str
    password: str
    token: str


class Project:
    """One repository on the server."""

    def __init__(self, server, owner, name):
        self.server, self.owner, self.name = server, owner, name
        self.url = f"{server.url}/{owner.name}/{name}"

    def clone_url(self, user=None):
        user = user or self.owner
        return self.url.replace("://", f"://{user.name}:{user.token}@") + ".git"

    def api(self, method, path="", body=None, *, user=None, **options):
        """As Gitea.api, for a path below this repository, by default as its owner."""
        path = f"/repos/{self.owner.name}/{self.name}{path}"
        return self.server.api(method, path, body, user=user or self.owner, **options)

    def invite(self, user, permission="write"):
        self.api("PUT", f"/collaborators/{user.name}", {"permission": permission})
        return user


class Gitea:
    def __init__(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.root = Path(tempfile.mkdtemp(prefix="gitea-", dir=TEMP))
        self.http = httpx.Client(base_url=f"{self.url}/api/v1", trust_env=False, timeout=60)
        self.process = None
        self.users = {}
        (self.root / "app.ini").write_text(SETTINGS.format(root=self.root, port=port))

    def start(self):
        command = [self._program(), "--config", self.root / "app.ini"]
        options = {
            "cwd": self.root,
            "env": {"HOME": str(self.root), "PATH": f"{SYSTEM_GIT}:/usr/bin:/bin"},
            "stdin": subprocess.DEVNULL,
            "stderr": subprocess.STDOUT,
            **self._account(),
        }
        with open(self.root / "output", "wb") as output:
            self.process = subprocess.Popen([*command, "web"], stdout=output, **options)
        self._wait()
        password = secrets.token_hex(12)
        create = ["admin", "user", "create", "--admin", "--must-change-password=false"]
        create += ["--username", "keeper", "--email", "keeper@example.com", "--password", password]
        made = subprocess.run([*command, *create], stdout=subprocess.PIPE, timeout=120, **options)
        assert made.returncode == 0, made.stdout.decode()
        self.admin = self._with_token("keeper", password)

    def stop(self):
        self.http.close()
        if self.process:
            self.process.kill()
            self.process.wait()
        shutil.rmtree(self.root, ignore_errors=True)

    def api(self, method, path, body=None, *, user=None, code=None, **query):
        """The JSON of an answer, which must be a success or have the status `code`."""
        headers = {"Authorization": f"token {(user or self.admin).token}"}
        answer = self.http.request(method, path, json=body, params=query or None, headers=headers)
        expected = answer.status_code == code if code else answer.is_success
        assert expected, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def user(self, name):
        """An account with a token, made on first use and shared by the tests of a process."""
        if name not in self.users:
            password = secrets.token_hex(12)
            account = {"username": name, "email": f"{name}@example.com", "password": password}
            self.api("POST", "/admin/users", {**account, "must_change_password": False})
            self.users[name] = self._with_token(name, password)
        return self.users[name]

    def project(self, owner=None, **settings):
        """A new, empty, private repository. Settings are those of POST /user/repos."""
        owner, name = owner or self.user("owner"), f"project-{secrets.token_hex(4)}"
        wanted = {"name": name, "private": True, "default_branch": "main", **settings}
        self.api("POST", "/user/repos", wanted, user=owner)
        return Project(self, owner, name)

    def _with_token(self, name, password):
        wanted = {"name": "tests", "scopes": ["all"]}
        answer = self.http.post(f"/users/{name}/tokens", json=wanted, auth=(name, password))
        return User(name, password, answer.raise_for_status().json()["sha1"])

    def _program(self):
        """Root's checkout may be closed to the server's account, which then gets a copy."""
        program = PROGRAM.resolve()
        if os.geteuid() or all(folder.stat().st_mode & 0o001 for folder in program.parents):
            return program
        return shutil.copy(program, self.root / "gitea")

    def _account(self):
        """Gitea refuses to run as root, so root starts it as nobody."""
        if os.geteuid():
            return {}
        nobody = pwd.getpwnam("nobody")
        for path in (self.root, self.root / "app.ini"):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def _wait(self):
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.http.get("/version").is_success:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.05)
        pytest.fail(f"Gitea did not start:\n{(self.root / 'output').read_text()}")


@functools.cache
def _running():
    """Cached here because a fixture that is imported is set up again in each module."""
    server = Gitea()
    atexit.register(server.stop)
    server.start()
    return server


@pytest.fixture
def gitea():
    if not PROGRAM.exists():
        pytest.skip("needs gitea; run 'make tools'")
    return _running()
