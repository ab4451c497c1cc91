"""`lease run`, with shell scripts standing in for agents."""

import os
import signal

import pytest

from gitkb import harnesses
from tests.cards.scripted_workers import COMMIT, run
from tests.cards.team import wait_for


def test_the_worker_gets_the_brief_as_an_agent_and_is_then_verified(solo):
    card = solo.card("Build it", "--criterion", "It restores")
    script = 'cat > ../stdin; cp "$GITKB_BRIEF" ../file; gitkb card done "$GITKB_CARD" 2> ../err'
    (result,) = run(solo, card, script=f"{script}; {COMMIT}")
    assert result["status"] == "ready" and solo.status(card) == "in-review"
    seen = solo.at(result["worktree"]).path.parent
    assert "It restores" in (seen / "stdin").read_text() == (seen / "file").read_text()
    assert "only a person" in (seen / "err").read_text()


@pytest.mark.parametrize(
    ("script", "status", "problem"),
    [
        ("touch broken; exit 7", "blocked", "exited with 7"),
        ("touch broken", "blocked", "uncommitted"),
        ("touch broken; gitkb lease block -m 'No test data'", "blocked", "No test data"),
        (f"touch broken; {COMMIT}", "running", "exited with 1"),
    ],
)
def test_a_worker_that_fails_keeps_its_work(solo, script, status, problem):
    (result,) = run(solo, solo.card(), script=script, code=1)
    assert result["status"] == status and problem in result["problems"][0]
    assert (solo.at(result["worktree"]).path / "broken").exists()


def test_jobs_work_through_the_ready_queue_in_parallel(solo):
    cards = [solo.card() for _ in range(4)]
    solo.card("Waits", "--needs", cards[0])
    # No worker finishes until three have started.
    poll = "until [ $(ls ../*.in | wc -l) -ge 3 ]; do sleep 0.1; done"
    meet = f"touch ../$GITKB_CARD.in; timeout 90 sh -c '{poll}'"
    results = run(solo, "--next", "--jobs", "3", script=f"{meet} && {COMMIT}")
    assert sorted((r["card"], r["status"]) for r in results) == [
        (c, "ready") for c in sorted(cards)
    ]


@pytest.mark.parametrize("during", ["work", "verification"])
def test_ctrl_c_blocks_the_lease_and_keeps_the_work(world, solo, during):
    hang = f"touch {world.root}/started; exec sleep 600"
    solo.configure(verify=[hang])
    script = f"{COMMIT}; {hang}" if during == "work" else COMMIT
    argv = ("gitkb", "lease", "run", solo.card(), "--", "sh", "-c", script)
    process = solo.start(*argv, start_new_session=True)
    wait_for((world.root / "started").exists)
    os.killpg(process.pid, signal.SIGINT)
    process.communicate(timeout=60)
    (lease,) = solo.api().leases.list()
    assert (process.returncode, lease.status, lease.reason) == (130, "blocked", "interrupted")
    assert len(lease.changed_files) == 1


@pytest.mark.parametrize("harness", harnesses.NAMES)
def test_a_known_harness_is_started_with_the_brief(world, solo, harness):
    record = f'{{ printf "%s\\n" "$@"; cat; }} > {world.root}/given'
    world.here.script(f"bin/{harnesses.load(harness).program}", f"{record}; {COMMIT}")
    path = {"PATH": f"{world.root}/bin:{os.environ['PATH']}"}
    solo.kb("lease", "run", solo.card("Paint the shed"), "--agent", harness, env=path)
    given = (world.root / "given").read_text()
    assert given.count("# Paint the shed") == 1
    assert (f"--add-dir\n{solo.path}/.git\n" in given) == (harness == "codex")


def test_wrong_usage_or_an_untrusted_command_takes_no_lease(solo):
    card = solo.card()
    for words in (
        "",
        "--agent nobody",
        "--jobs 2 -- true",
        "-- no-such-program",
        "--agent pi -- x",
    ):
        solo.kb("lease", "run", card, *words.split(), code=2)
    solo.commit({".gitkb/config.yaml": "verify: [make test]"})
    assert "git kb trust" in solo.kb("lease", "run", card, "--", "true", code=1).err
    assert solo.ready() == [card]
