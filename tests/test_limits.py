"""Past a limit the refusal is quick and clear: each runs under a cap on memory and on CPU time."""

import json

import pytest

from tests.web.served import Served
from tests.world import foreign_event

MB = 1 << 20
ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)
)


def capped(repo, command, *, code, feed="true", megabytes=400):
    """`feed` may print for ever. The caps fall on git's processes too."""
    caps = f"ulimit -d {megabytes * 1024} -t 5"
    return repo.run("bash", "-c", f"{feed} | ({caps}; exec gitkb {command})", code=code)


def sparse(repo, name, size):
    with open(repo.path / name, "wb") as file:
        file.write(b"# text\n" * 2000)
        file.truncate(size)


@pytest.mark.parametrize("feed", ["yes", f"yes | head -c {9 * MB}"])
def test_a_record(repo, feed):
    tip = repo.tip()
    assert "8 MB" in capped(repo, "add fact net -F -", feed=feed, code=2).err
    assert repo.tip() == tip


def test_a_peers_oversized_event_is_set_aside_unread(repo):
    repo.tamper(foreign_event(body="x" * 40 * MB))
    (damaged,) = capped(repo, "status --json", code=0, megabytes=100).json["damaged"]
    assert "larger than an event may be" in damaged["problem"]


def test_an_import(repo):
    sparse(repo, "huge.jsonl", 2 << 30)
    assert "larger than 1,024 MB" in capped(repo, "import jsonl huge.jsonl", code=2).err
    sparse(repo, "0001-huge.md", 2 << 30)
    assert "larger than 4 MB" in capped(repo, "import adr 0001-huge.md", code=None).all


def test_a_line_of_an_import(repo):
    good = json.dumps({"kind": "fact", "area": "net", "text": "kept"})
    repo.write({"long.jsonl": f"{good}\n" + "x" * 129 * MB})
    assert "longer than 128 MB" in capped(repo, "import jsonl long.jsonl", code=None).all
    (repo.path / "long.jsonl").unlink()


def test_nesting_in_an_import(repo):
    repo.write({"deep.jsonl": '{"text": ' + "[" * MB})
    assert "nest" in capped(repo, "import jsonl deep.jsonl", code=None).all


@pytest.mark.parametrize(
    "yaml",
    ["a: " + "[" * MB, ALIASES, "a: [" + "0," * (MB + MB // 2) + "]"],
    ids=["nesting", "aliases", "values"],
)
def test_yaml(repo, yaml):
    repo.write({".gitkb/config.yaml": yaml})
    said = capped(repo, "lens list", code=3).err
    assert ".gitkb/config.yaml:" in said and ("too large" in said or "nest" in said)


@pytest.mark.parametrize("command", ["lens list", "lease take --next"])
def test_a_policy_file(repo, command):
    (repo.path / ".gitkb").mkdir()
    sparse(repo, ".gitkb/config.yaml", 2 << 30)
    assert "larger than 4 MB" in capped(repo, command, code=3).err


def test_a_blob_too_large_to_scan_is_listed_as_skipped(repo):
    repo.stage({"data.txt": "word\n" * 4 * MB})
    report = capped(repo, "check --staged --json", code=None, megabytes=100)
    (skip,) = (each for each in report.json["skipped"] if each["path"] == "data.txt")
    assert report.code and "20 MB is too large to scan" in skip["reason"]


def test_a_blob_of_one_long_line_is_scanned(repo):
    repo.stage({"data.txt": "key = 'a' " * 100_000})
    assert capped(repo, "check --staged --json", code=0).json["skipped"] == []


def test_an_agent_hooks_input(repo):
    said = capped(repo, "agent hook claude", feed="yes", code=0)
    assert "over 32 MB" in said.err and said.out == ""


def test_a_git_hooks_input(repo):
    assert "over 32 MB" in capped(repo, "hooks run pre-push origin", feed="yes", code=0).err


def test_a_request_body(repo, world, monkeypatch):
    program = repo.run("sh", "-c", "command -v gitkb").out.strip()
    world.here.script("capped/gitkb", f'ulimit -d 400000; ulimit -t 10; exec {program} "$@"')
    served = Served(repo, "--quiet", env={"PATH": f"{world.root}/capped:/usr/bin:/bin"})
    try:
        chunks = (b" " * MB for _ in range(500))
        response = served.http.post("/api/proposals/accept", content=chunks)
        assert response.status_code == 400 and "4 MB at most" in response.text
    finally:
        served.close()
