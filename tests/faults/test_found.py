"""Faults that the harness meets only by chance, each made certain."""

import os
import signal
import sys

import pytest

from tests.cards import team
from tests.store.test_disk import wrap_git
from tests.world import REF

dev, solo = team.dev, team.solo


def test_no_damaged_page_of_the_index_changes_an_answer(solo):
    solo.fact("kept")
    solo.kb("search", "kept")
    (index,) = (solo.path / ".git/kb").glob("index-*.db")
    whole = index.read_bytes()
    page_ends = [end for end in range(16384, len(whole) + 1, 16384) if any(whole[end - 99 : end])]
    damaged = [whole[: end - 4096] + bytes(4096) + whole[end:] for end in page_ends]
    for content in [*damaged, whole.replace(b"kept", b"lost")]:
        index.write_bytes(content)
        assert [found["text"] for found in solo.json("search", "kept")] == ["kept"]


@pytest.mark.parametrize("step", ["update-ref -d", "push"])
def test_git_commands_that_take_locks_outlive_a_kill(dev, world, step):
    dev.fact("kept")
    reached, go, done = (world.root / name for name in ("reached", "go", "done"))
    pause = f"""case "$*" in *" {step} "*) touch {reached}
        until [ -e {go} ]; do sleep 0.02; done
        "$real" "$@" >/dev/null; touch {done}; exit;; esac"""
    victim = dev.start("gitkb", "sync", env=wrap_git(world, pause), start_new_session=True)
    team.wait_for(reached.exists)
    os.killpg(victim.pid, signal.SIGKILL)
    victim.communicate()
    go.touch()
    team.wait_for(done.exists)


def test_an_update_that_finished_gives_no_claim_to_a_later_lock(solo):
    (solo.path / ".git/kb/write.lock").write_text(solo.tip())
    (lock := solo.path / f".git/{REF}.lock").touch()
    assert str(lock) in solo.kb("add", "fact", "net", "x", code=3).err and lock.exists()


def test_a_stale_lock_on_the_remote_is_named(dev, world, monkeypatch):
    monkeypatch.setattr("gitkb.store.sync._LONGEST_PAUSE", 0)
    (lock := world.remote.path / f"{REF}.lock").parent.mkdir(exist_ok=True)
    lock.touch()
    assert f"remove '{lock}'" in dev.kb("sync", code=3).err


def test_a_take_that_died_before_it_made_the_worktree_names_the_remedy(solo, monkeypatch):
    card = solo.card()
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr("gitkb.cards.checkouts.attach", lambda *_, **__: sys.exit())
        solo.take(card)
    assert f"git kb lease recover {card[:8]}" in solo.kb("lease", "take", card, code=1).err
    assert "recover" not in solo.as_agent("lease", "take", card, code=1).err
    assert os.path.isdir(solo.json("lease", "recover", card)["worktree"])
