"""`merge --all`: many cards land with one test run, under the guards of a single merge."""

from unittest import mock

import pytest

from gitkb.api import batches, queue, sync
from gitkb.landing import merging
from tests.cards.team import CHECK
from tests.landing.test_confirmations import answering_yes, object_to
from tests.landing.test_merging import files_on

ALL = ("merge", "--all", "--yes")
long = pytest.mark.long


def offers(member, *names):
    return [member.offer({name: name})[0] for name in names]


def landed(batch):
    return [card.id for card in batch.landed]


def reasons(batch):
    return {each.card: " ".join(each.reasons) for each in batch.left}


def before_landing(deed):
    """Do something once, after a batch was verified and before the target moves."""
    land, deeds = merging.land, [deed]

    def late(*args):
        if deeds:
            deeds.pop()()
        return land(*args)

    return mock.patch.object(merging, "land", late)


@long
@pytest.mark.parametrize(("method", "commits"), [("merge", 6), ("squash", 3), ("rebase", 3)])
def test_a_batch_lands_from_another_clone_with_one_test_run(world, dev, lead, method, commits):
    dev.configure(merge={"method": method})
    cards, before = offers(dev, "a", "b", "c"), world.remote.tip("main")
    batch = lead.api().queue.merge_all()
    assert (landed(batch), batch.left, batch.test_runs) == (cards, (), 1)
    assert files_on(world.remote) == files_on(lead) == {"a", "b", "c"}
    assert lead.git("rev-list", "--count", f"{before}..main") == str(commits)
    assert batch.landed[-1].landed == world.remote.tip("main")
    dev.call(sync.sync)
    assert {dev.status(card) for card in cards} == {"complete"}


@long
def test_twelve_cards_with_a_bad_pair_land_but_for_one_which_is_sent_back(world, solo):
    log = world.root / "runs"
    solo.configure(verify=[f"echo >> {log}; {CHECK} || {{ echo they clash; exit 1; }}"])
    names = [*"abcd", "left", *"efgh", "right", *"ij"]
    culprit = offers(solo, *names)[9]
    log.write_text("")
    said = solo.kb(*ALL, code=1).out
    runs = log.read_text().count("\n")
    assert runs <= 8
    assert f"Merged 11 cards into main, after {runs} test runs" in said
    assert f"Sent back\n  {culprit[:8]} Build it" in said and "      they clash" in said
    assert files_on(solo) == set(names) - {"right"}
    assert solo.status(culprit) == "in-progress"
    assert "      they clash" not in solo.kb(*ALL, code=1).out
    assert log.read_text().count("\n") == runs


def test_the_culprits_worker_gets_the_output(solo):
    solo.configure(verify=[f"{CHECK} || {{ printf 'they %s' clash; exit 1; }}"])
    _, right = offers(solo, "left", "right")
    (left,) = solo.call(batches.merge_all).left
    assert (left.card, left.sent_back, left.output) == (right, True, ("they clash",))
    assert files_on(solo) == {"left"}
    assert solo.api().cards.get(right).lease.status == "running"
    work = solo.at(solo.queue()[right]["worktree"])
    assert "they clash" in work.as_agent("context").out


def test_only_a_person_merges_a_batch_and_only_with_yes(solo, solo_offer):
    assert "only a person" in solo.as_agent(*ALL, code=1).err
    assert "--yes" in solo.kb("merge", "--all", code=2).err
    assert "takes no card" in solo.kb(*ALL, solo_offer[0], code=2).err
    assert "--all" in solo.kb("merge", "--yes", code=2).err
    assert files_on(solo) == set()
    assert solo.json(*ALL)["test_runs"] == 0  # its worker verified this very tree
    assert solo.kb(*ALL).out == "No card is ready to merge.\n"


@long
def test_what_came_after_the_listing_is_left_out_until_it_is_shown(solo):
    (steady, _), (moved, work) = solo.offer({"a": ""}), solo.offer({"b": ""})
    assert work.tip("HEAD")[:8] in solo.kb("queue").out
    work.commit({"sneaked": ""})
    assert work.verify().passed
    (new,) = offers(solo, "c")
    batch = solo.call(batches.merge_all)
    assert landed(batch) == [steady]
    assert "has moved" in reasons(batch)[moved] and "last listed" in reasons(batch)[new]
    solo.kb("queue")
    assert len(solo.call(batches.merge_all).landed) == 2


@long
def test_the_prompt_lands_only_the_commits_that_it_listed(solo):
    solo.offer({"a": ""})
    _, work = solo.offer({"b": ""})
    shown = work.tip("HEAD")

    def meanwhile():
        work.commit({"sneaked": ""})
        assert work.verify().passed
        solo.offer({"late": ""})

    with answering_yes(meanwhile):
        result = solo.kb("merge", "--all")
    assert shown[:8] in result.err and "has moved" in result.out
    assert files_on(solo) == {"a"}


def test_a_card_with_a_risk_lands_only_once_that_is_accepted(solo):
    card = solo.card()
    commit = solo.take(card).commit({"a": ""})
    assert "has not been verified" in solo.kb(*ALL, "--accept-risk", code=1).out
    assert not solo.call(batches.merge_all, commits={card: commit}).landed
    risks = ["it has not been verified"]
    batch = solo.call(batches.merge_all, commits={card: commit}, accept_risks=risks)
    assert (batch.landed[0].accepted_risks, batch.test_runs) == (tuple(risks), 1)


@long
def test_the_first_of_two_cards_that_conflict_lands_with_no_risk(solo):
    first, second = (solo.offer({"a": text})[0] for text in "12")
    solo.call(queue.merge, first)
    third, fourth = (solo.offer({"b": text})[0] for text in "34")
    assert "would conflict" in solo.kb("merge", fourth, "--yes", code=1).err
    batch = solo.call(batches.merge_all)
    assert landed(batch) == [third]
    assert reasons(batch) == {
        second: "it conflicts with main in a",
        fourth: f"it would conflict with card {third[:8]} in b",
    }


@long
def test_an_accepted_conflict_never_lands_with_its_markers(solo):
    for text in "12":
        solo.offer({"a": text})
    assert "it conflicts with main in a" in solo.kb(*ALL, "--accept-risk").out
    assert (solo.path / "a").read_text() == "1"


@long
def test_an_objection_made_during_the_tests_keeps_that_card_out(world, dev, lead):
    first, second, third = offers(dev, "a", "b", "c")
    with before_landing(lambda: object_to(lead, second)):
        batch = dev.call(batches.merge_all)
    assert landed(batch) == [first, third] and "Do not merge" in reasons(batch)[second]
    assert files_on(world.remote) == {"a", "c"}


@long
def test_a_target_that_moves_during_the_tests_is_verified_again(world, dev, lead):
    first, second = offers(dev, "a", "left")

    def push():
        lead.commit({"right": ""})
        lead.git("push", "-q", "origin", "main")

    with before_landing(push):
        batch = dev.call(batches.merge_all)
    assert (landed(batch), list(reasons(batch))) == ([first], [second])
    assert files_on(world.remote) == {"a", "right"}


@long
def test_no_card_is_blamed_for_a_target_that_fails_by_itself(solo):
    cards = offers(solo, "a", "b")
    tip = solo.commit({"broken": ""})
    assert "main fails by itself" in solo.kb(*ALL, code=1).err
    assert solo.tip("main") == tip
    assert [solo.queue()[card]["flags"] for card in cards] == [[], []]


@long
def test_a_policy_that_one_card_brings_holds_for_the_next(solo):
    policy = f'{{"verify": ["{CHECK}"], "review": {{"before_merge": ["signoff"]}}}}'
    first, _ = solo.offer({".gitkb/config.yaml": policy})
    (second,) = offers(solo, "a")
    batch = solo.call(batches.merge_all)
    assert landed(batch) == [first] and "not signed off" in reasons(batch)[second]


@long
def test_with_no_verify_command_a_second_card_is_a_risk(solo):
    solo.configure(verify=[])
    for name in "ab":
        work = solo.take(solo.card())
        work.commit({name: ""})
        assert work.verify(commands=["true"]).passed
    assert "no configured command can verify" in solo.kb(*ALL).out
    assert files_on(solo) == {"a"}


@long
@pytest.mark.parametrize("step", ["_move_target", "_follow_locally", "detect_merged.completion"])
def test_an_interrupted_batch_is_finished_by_running_it_again(world, dev, step):
    dev.configure(merge={"method": "squash"})
    cards, before = offers(dev, "a", "b"), world.remote.tip("main")
    with (
        mock.patch(f"gitkb.landing.merging.{step}", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        dev.call(batches.merge_all)
    assert (world.remote.tip("main") == before) == (step == "_move_target")
    assert sorted(landed(dev.call(batches.merge_all))) == sorted(cards)
    assert dev.git("rev-list", "--count", f"{before}..main") == "2"


@long
def test_a_reopened_card_is_not_taken_for_its_interrupted_merge(dev, dev_offer):
    card, work = dev_offer
    with (
        mock.patch.object(merging, "_follow_locally", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        dev.call(batches.merge_all)
    dev.call(sync.sync)
    dev.api().cards.edit(card, status="planned")
    work = dev.take(card)
    work.commit({"more": ""})
    assert work.verify().passed
    assert landed(dev.call(batches.merge_all)) == [card]
    assert "more" in files_on(dev.world.remote)
