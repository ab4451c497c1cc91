"""What stops a running worker, and that nothing of it is left."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from gitkb.landing import lease_watch
from tests.cards.scripted_workers import COMMIT, is_alive, run
from tests.cards.team import wait_for


def stopped_by(clone, card, agent, order):
    """Run a worker that hangs, give an order meanwhile, and return how the run ended."""

    def step_in():
        pids = agent.processes()
        order()
        return pids

    with ThreadPoolExecutor() as beside:
        stepping_in = beside.submit(step_in)
        ended = clone.api().leases.run(card)
    assert not any(map(is_alive, stepping_in.result()))
    return ended


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("lease block -m Wrong", "blocked"),
        pytest.param("revoke --yes", "revoked", marks=pytest.mark.long),
        pytest.param("lease release", "released", marks=pytest.mark.long),
    ],
)
def test_an_order_stops_the_worker_and_its_tools(solo, agent, words, status):
    card = solo.card()
    agent.hangs()
    ended = stopped_by(solo, card, agent, lambda: solo.run("gitkb", *words.split(), card))
    assert ended.status == status


def test_a_block_outlasts_the_holders_unpublished_steps(dev, lead):
    card = dev.card()
    holder = dev.api("agent-1").leases
    holder.take(card)
    lead.api().sync()
    lead.api().leases.block(card, "Wrong approach")
    for _ in range(3):  # so that its write is the later one, and wins the field
        dev.fact("Meanwhile")
    holder.heartbeat(card)
    dev.api().sync()
    (worker,) = dev.api().leases.list()
    assert (worker.status, worker.reason) == ("blocked", "Wrong approach")
    assert holder.recover(card).status == "running"


@pytest.mark.long
def test_a_block_from_another_clone_stops_it(dev, lead, agent, monkeypatch):
    monkeypatch.setattr(lease_watch, "_FETCH_SECONDS", 1)
    card = dev.card()
    agent.hangs()

    def block():
        lead.run("gitkb", "sync")
        lead.run("gitkb", "lease", "block", card, "-m", "Wrong approach")

    ended = stopped_by(dev, card, agent, block)
    assert (ended.status, ended.problems) == ("blocked", ("Wrong approach",))


@pytest.mark.long
def test_revoking_stops_its_verification_too(world, solo, agent):
    solo.configure(
        verify=[f"echo $$ > {world.root}/new; mv {world.root}/new {world.root}/pids; sleep 600"]
    )
    card = solo.card()
    ended = stopped_by(solo, card, agent, lambda: solo.run("gitkb", "revoke", card, "--yes"))
    assert ended.status == "revoked"


@pytest.mark.long
@pytest.mark.parametrize("during", ["work", "verification"])
def test_a_killed_run_leaves_no_process_and_can_be_run_again(world, solo, agent, during):
    card = solo.card()
    agent.hangs()
    if during == "verification":
        solo.configure(verify=["pi"])
    script = "exec pi" if during == "work" else COMMIT
    process = solo.start("gitkb", "lease", "run", card, "--", "sh", "-c", script)
    pids = agent.processes()
    process.kill()
    process.communicate(timeout=60)
    wait_for(lambda: not any(map(is_alive, pids)))
    agent.does("true")
    assert run(solo, card, script=COMMIT)[0]["status"] == "ready"


def test_what_a_worker_leaves_in_the_background_ends_with_it(world, solo):
    run(solo, solo.card(), script=f"sleep 600 & echo $! > {world.root}/pid; {COMMIT}")
    assert not is_alive(int((world.root / "pid").read_text()))


@pytest.mark.long
def test_a_card_has_one_worker_at_a_time(solo, agent):
    card, refusals = solo.card(), []
    agent.hangs()

    def run_another():
        refusals.append(solo.run("gitkb", "lease", "run", card, code=1).err)
        solo.run("gitkb", "lease", "release", card)

    stopped_by(solo, card, agent, run_another)
    assert "already running" in refusals[0]
