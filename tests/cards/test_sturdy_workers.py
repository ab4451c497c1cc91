"""A failing agent cannot use up the board, and parallel cards have ports of their own."""

import socket

import pytest

from gitkb.cards import ports
from gitkb.git import Repo
from tests.cards.scripted_workers import COMMIT, run

DRAIN = ("lease", "run", "--next", "--json", "--jobs")


@pytest.mark.parametrize("jobs", ["1", pytest.param("3", marks=pytest.mark.long)])
def test_a_logged_out_agent_stops_the_run_and_holds_no_card(solo, agent, jobs):
    cards = [solo.card() for _ in range(6)]
    agent.does("echo Please log in >&2; exit 1")
    result = solo.kb(*DRAIN, jobs, code=1)
    assert 3 <= len(result.json) <= 2 + int(jobs)
    assert {each["status"] for each in result.json} == {"released"}
    assert "failures in a row" in result.err and "exited with 1\n  Please log in" in result.err
    assert sorted(solo.ready()) == sorted(cards)


@pytest.mark.long
def test_a_failed_card_that_has_work_is_kept(solo, agent):
    cards = [solo.card() for _ in range(4)]
    agent.does(
        f"case $GITKB_CARD in {cards[0]}) touch half; exit 1;;"
        f" {cards[1]}) touch broken; {COMMIT};; esac"
    )
    runs = solo.kb(*DRAIN, "1", code=1).json
    assert [each["status"] for each in runs] == ["blocked", "running", "released"]


@pytest.mark.long
def test_a_success_resets_the_count_and_asking_is_no_failure(solo, agent):
    cards = [solo.card() for _ in range(7)]
    agent.does(
        f"case $GITKB_CARD in {cards[2]}) {COMMIT};; {cards[4]}) gitkb ask Which;;"
        f" {cards[5]}) gitkb lease block -m Stuck;; *) exit 1;; esac"
    )
    result = solo.kb(*DRAIN, "1", code=1)
    assert len(result.json) == 7 and "in a row" not in result.err


def test_several_leases_are_released_even_if_one_cannot_be(solo):
    first, unheld, last = (solo.card() for _ in range(3))
    solo.take(first), solo.take(last)
    result = solo.kb("lease", "release", first, unheld, last, "--json", code=1)
    assert [each["card"] for each in result.json] == [first, last]
    assert unheld[:8] in result.err and solo.api().leases.list() == []


def test_blocked_and_all_leave_work_in_review_alone(solo, solo_offer):
    blocked, working = solo.card(), solo.card()
    solo.take(blocked), solo.take(working)
    solo.api().leases.block(blocked, "Stuck")
    assert solo.json("lease", "release", "--all", env={"GITKB_SESSION": "other"}) == []
    assert [each["card"] for each in solo.json("lease", "release", "--blocked")] == [blocked]
    assert [each["card"] for each in solo.json("lease", "release", "--all")] == [working]
    assert solo.status(solo_offer[0]) == "in-review"


def test_set_up_worker_and_verification_share_a_range_that_no_other_card_has(world, solo):
    note = f'echo $GITKB_PORT $GITKB_LAST_PORT >> {world.root}/"$GITKB_CARD"'
    solo.configure(verify=[note], worktree={"run": note})
    cards, ranges = [solo.card(), solo.card()], []
    run(solo, "--next", "--jobs", "2", script=f"{note}; {COMMIT}")
    for card in cards:
        set_up, worker, verification = (world.root / card).read_text().splitlines()
        assert set_up == worker == verification
        first, last = map(int, worker.split())
        ranges.append(set(range(first, last + 1)))
    assert len(ranges[0] | ranges[1]) == 20


def first_port(clone, name):
    (folder := clone.path / name).mkdir(exist_ok=True)
    return int(ports.environment(Repo.discover(str(clone.path)), "c", str(folder))["GITKB_PORT"])


def test_a_range_is_passed_over_if_it_is_taken_or_a_port_is_in_use(solo, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        busy = server.getsockname()[1]
        monkeypatch.setattr(ports, "_STARTS", [busy - 3, *range(20_000, 21_000, 10)])
        monkeypatch.setattr(ports.zlib, "crc32", lambda _: 0)
        assert len({busy - 3, first_port(solo, "a"), first_port(solo, "b")}) == 3
