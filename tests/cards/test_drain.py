"""Eight agents in four clones drain 100 dependent cards, while a person merges and some die."""

import itertools
import multiprocessing
import os
import random
import signal
import time

import pytest

from gitkb.cards import holders as holding
from gitkb.cards import planning
from gitkb.store import random_id
from tests.cards.team import join

CARDS, WORKERS = 100, 8


def note(world, *words):
    with open(world.root / "log", "a") as log:
        log.write(" ".join(words) + "\n")


def work_through(clone, session, needs, tickets, dies_after):
    """A ticket says that a card may have become free, which saves polling for one.

    An alarm that nothing handles kills the worker `dies_after` that share of its second card.
    """
    os.environ["GITKB_SESSION"] = session
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    duration = 0
    while tickets.acquire():
        began = time.monotonic()
        if duration and dies_after:
            signal.setitimer(signal.ITIMER_REAL, duration * dies_after)
            dies_after = None
        taken = clone.kb("lease", "take", "--next", "--json", code=None)
        if taken.code:
            assert taken.code == 1, taken.err
            continue
        card, work = taken.json["card"], clone.at(taken.json["worktree"])
        note(clone.world, "begin", card, session)
        assert all((work.path / needed).exists() for needed in needs[card])
        note(clone.world, "commit", work.commit({card: session}), str(clone.path))
        note(clone.world, "end", card, session)
        assert work.verify().passed
        duration = time.monotonic() - began


def plan(clone, rng):
    needs, store, changes = {}, clone.store(), []
    for number in range(CARDS):
        card, earlier = random_id(), list(needs)
        needs[card] = rng.sample(earlier, 2) if number >= 10 else []
        creation = planning.CARD.creation(store, card, {"title": f"Card {number}"})
        changes.append(creation._replace(add={"needs": needs[card]}))
    store.write(changes)
    store.close()
    clone.api().sync()
    return needs


@pytest.mark.long
def test_the_drain(world, dev):
    rng, forks = random.Random(5), multiprocessing.get_context("fork")
    dev.configure(verify="none")
    needs = plan(dev, rng)
    clones = [dev, *(join(world.clone(f"c{number}")) for number in range(3))]
    tickets, numbers, workers, dead, done = forks.Semaphore(10), itertools.count(), {}, [], set()

    def hire():
        number = next(numbers)
        dies_after = rng.uniform(0.05, 0.8) if number < WORKERS else None
        arguments = (clones[number % 4], f"agent-{number}", needs, tickets, dies_after)
        workers[arguments[1]] = forks.Process(target=work_through, args=arguments)
        workers[arguments[1]].start()

    def open_leases():
        store = world.remote.store()
        leases = [lease for lease in holding.by_card(store).values() if lease.is_open]
        store.close()  # a database must not be open across a fork
        return leases

    for _ in range(WORKERS):
        hire()
    deadline = time.monotonic() + 1200
    try:
        while len(done) < CARDS:
            assert time.monotonic() < deadline
            for session in [name for name, worker in workers.items() if not worker.is_alive()]:
                assert workers.pop(session).exitcode == -signal.SIGALRM
                note(world, "killed", session, "-")
                dead.append(session)
                hire()
                tickets.release()
            for lease in open_leases():
                card = lease.card
                if lease.state == "ready":
                    dev.kb("merge", card, "--yes")
                    done.add(card)
                    for wanted in needs.values():
                        if card in wanted and done.issuperset(wanted):
                            tickets.release()
                elif lease.session in dead:
                    dev.kb("revoke", card, "--yes")
                    tickets.release()
            time.sleep(0.1)
    finally:
        for worker in workers.values():
            worker.kill()
            worker.join()

    holders, commits = {}, []
    for event, subject, who in map(str.split, (world.root / "log").read_text().splitlines()):
        if event == "begin":
            assert holders.setdefault(subject, who) == who
        elif event == "end":
            assert holders.pop(subject) == who
        elif event == "killed":
            holders = {card: holder for card, holder in holders.items() if holder != subject}
        else:
            commits.append((subject, who))
    kept = {str(clone.path): clone.git("rev-list", "--branches") for clone in clones}
    assert len(commits) >= CARDS and all(commit in kept[where] for commit, where in commits)
    assert len(dead) == WORKERS
    assert set(needs) <= set(world.remote.git("ls-tree", "--name-only", "main").split())

    # By the remote's own record, each lease began only once the one before it had ended.
    store = world.remote.store()
    assert {card.status for card in store.select("card")} == {"complete"}
    histories = store.histories([lease.id for lease in store.select("lease")])
    for card in needs:
        leases = store.select("lease", card=card)
        assert [x.state for x in leases] == ["revoked"] * (len(leases) - 1) + ["merged"]
        for earlier, later in itertools.pairwise(leases):
            (ending,) = (event for event in histories[earlier.id] if event.action == "revoke")
            assert ending.clock < later.clock
