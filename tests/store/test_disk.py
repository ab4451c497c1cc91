"""Writers that race, die, or meet a garbage collection."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitkb.api import setup
from tests.world import REF


def wrap_git(world, body):
    """An environment whose `git` runs shell code first; $real is the true one."""
    world.here.script("wrapped/git", f'real={shutil.which("git")}\n{body}\nexec "$real" "$@"')
    return {"PATH": f"{world.root / 'wrapped'}{os.pathsep}{os.environ['PATH']}"}


def test_sixteen_processes_writing_at_once_lose_nothing(repo):
    def write(writer):
        commands = (("add", "fact", "net"), ("decide",))
        return {
            repo.kb(*words, "-q", f"w{writer}-{n}").err for n in (1, 2, 3) for words in commands
        }

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(write, range(16))) == [{""}] * 16
    facts, decisions = (repo.json("list", "--kind", kind) for kind in ("fact", "decision"))
    assert {fact["text"] for fact in facts} == {f"w{w}-{n}" for w in range(16) for n in (1, 2, 3)}
    assert sorted(decision["number"] for decision in decisions) == list(range(1, 49))
    assert repo.git("rev-list", "--count", REF) == "97"
    repo.git("fsck", "--strict")


def test_objects_and_the_ref_are_synced_before_a_write_is_acknowledged(repo, world):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    log = world.root / "calls"
    trace = ["strace", "-f", "-y", "-o", log, "-e", "trace=fsync,rename,renameat,renameat2,write"]
    repo.run(*trace, "gitkb", "add", "fact", "net", "durable")
    calls = log.read_text().splitlines()

    def positions(*words):
        return [at for at, call in enumerate(calls) if all(word in call for word in words)]

    objects, (moved,) = positions("fsync(", "tmp_obj"), positions("rename", "refs/kb/main.lock")
    assert len(objects) == 6  # the event, four trees and the commit
    steps = [*objects, *positions("fsync(", "main.lock"), moved, *positions("fsync(", "refs/kb>")]
    assert (
        len(steps) == 9 and steps == sorted(steps) and steps[-1] < positions("write(1", "Added")[0]
    )


@pytest.mark.parametrize("written", ["$new", ""])
def test_the_lock_of_our_own_killed_update_is_removed(repo, world, written):
    die = f"""case "$*" in *update-ref*)
        new=$(echo "$*" | sed 's|.*{REF} ||; s| .*||')
        printf %s "{written}" > "$GIT_DIR/{REF}.lock"; kill -9 $$;; esac"""
    repo.run("gitkb", "add", "fact", "net", "lost", env=wrap_git(world, die), code=3)
    assert (repo.path / f".git/{REF}.lock").exists()
    repo.fact("next")
    assert repo.texts() == ["next"]


def test_a_lock_that_is_not_ours_is_left_and_the_remedy_named(repo):
    lock = repo.path / f".git/{REF}.lock"
    lock.write_text(repo.tip())
    assert f"remove '{lock}'" in repo.kb("add", "fact", "net", "x", code=3).err
    assert lock.exists() and repo.texts() == []


def test_on_reftable_the_remedy_for_a_foreign_lock_is_named(world, recent_git):
    repo = world.repo("solo", "--ref-format=reftable")
    repo.kb("init")
    (repo.path / ".git/reftable/tables.list.lock").touch()
    assert "tables.list.lock" in repo.kb("add", "fact", "net", "x", code=3).err


def test_killing_a_writers_process_group_does_not_interrupt_the_ref_update(repo, world):
    pause = f"""case "$*" in *update-ref*) touch {world.root}/reached
        until [ -e {world.root}/go ]; do sleep 0.02; done;; esac"""
    writer = repo.start(
        "gitkb", "add", "fact", "net", "first", env=wrap_git(world, pause), start_new_session=True
    )
    while not (world.root / "reached").exists():
        assert writer.poll() is None
        time.sleep(0.02)
    os.killpg(writer.pid, signal.SIGKILL)
    writer.communicate()
    assert repo.texts() == []  # readers take no lock
    (world.root / "go").touch()
    repo.fact("second")
    assert repo.texts() == ["first", "second"]


@pytest.mark.parametrize("moment", ["cat-file*batch-check", "update-ref"])
def test_a_prune_in_the_middle_of_a_write_loses_nothing(repo, world, moment):
    once = world.root / "pruned"
    prune = f'case "$*" in *{moment}*) mkdir {once} 2>&- && "$real" gc -q --prune=now;; esac'
    repo.run("gitkb", "add", "fact", "net", "kept", env=wrap_git(world, prune))
    assert once.exists() and repo.texts() == ["kept"]
    repo.git("fsck", "--strict")


def test_objects_that_a_running_gc_prunes_after_the_write_are_written_again(repo):
    (repo.path / ".git/gc.pid").write_text(f"{os.getpid()} host")
    repo.fact("kept")
    for oid in (repo.git("rev-parse", f"{REF}:{repo.event_paths()[0]}"), repo.tip()):
        (repo.path / ".git/objects" / oid[:2] / oid[2:]).unlink()
    (repo.path / ".git/gc.pid").unlink()
    assert repo.texts() == ["kept"]
    repo.git("fsck", "--strict")
    assert not list((repo.path / ".git/kb/spool").iterdir())


def test_a_shared_repository_keeps_its_group_access(world):
    repo = world.repo("shared", "--shared=group")
    repo.run("sh", "-c", "umask 077; git kb init && git kb work create w W && git kb work start w")
    ours = [*(repo.path / ".git/kb").rglob("*"), *(repo.path / ".git/objects").glob("??/*")]
    assert [path for path in ours if not path.stat().st_mode & 0o040] == []
    assert all(path.stat().st_mode & 0o020 for path in (repo.path / ".git/kb").glob("*.*"))


def test_packed_sha256_alternates_are_read(world):
    world.init_flags = ["--object-format=sha256"]
    a = world.clone("a")
    a.call(setup.init)
    a.fact("borrowed")
    a.api().sync()
    world.remote.git("gc", "-q")
    b = world.clone("b", "--reference", world.remote.path)
    b.call(setup.init)
    b.fact("own")
    assert b.texts() == ["borrowed", "own"]


@contextlib.contextmanager
def read_only(repo):
    """Yields a command prefix under which the git directory cannot be written, even by root."""
    if os.geteuid():
        repo.run("chmod", "-R", "a-w", ".git")
        yield []
        repo.run("chmod", "-R", "u+w", ".git")
        return
    prefix = ["unshare", "-m", "sh", "-c", 'mount --bind -o ro .git .git && exec "$@"', "-"]
    if not shutil.which("unshare") or repo.run(*prefix, "true", code=None).code:
        pytest.skip("root cannot make a read-only mount here")
    yield prefix


@pytest.mark.parametrize("index", ["current", "behind", "absent"])
def test_reads_work_where_the_git_directory_is_read_only(repo, index):
    repo.kb("work", "create", "w", "W")
    repo.kb("work", "start", "w")
    saved = {path: path.read_bytes() for path in (repo.path / ".git/kb").glob("index-*")}
    repo.fact("seen")
    for path, content in saved.items():
        if index == "behind":
            path.write_bytes(content)
        elif index == "absent":
            path.unlink()
    with read_only(repo) as prefix:
        assert "seen" in repo.run(*prefix, "gitkb", "list").out
        assert "Workspace: w" in repo.run(*prefix, "gitkb", "status").out
        repo.run(*prefix, "gitkb", "check", "--staged")
        assert (
            "reading still works" in repo.run(*prefix, "gitkb", "add", "fact", "a", "x", code=3).err
        )


def test_no_process_outlives_a_command(a):
    if sys.platform != "linux":
        pytest.skip("reads /proc")
    marker = f"GITKB_TEST_{os.urandom(4).hex()}"
    for command in (["add", "fact", "net", "x"], ["sync"], ["status"]):
        a.kb(*command, env={marker: "1"})
    found = subprocess.run(
        f"grep -ls {marker}= /proc/[0-9]*/environ", shell=True, capture_output=True
    )
    assert found.stdout == b""
