from unittest import mock

from gitkb.api import cards, leases, queue, sync
from gitkb.git import merges
from tests.cards.team import HOUR


def test_work_is_grouped_by_what_can_happen_to_it(solo):
    merged, _ = solo.offer({"shared.txt": "first"})
    conflicted, _ = solo.offer({"shared.txt": "second"})
    ready, _ = solo.offer({"own.txt": "x"})
    revoked, kept = solo.offer({"other.txt": "x"})
    by_hand, _ = solo.offer({"more.txt": "x"})
    solo.call(queue.merge_shown, merged, accept_risk=True)
    solo.api().queue.revoke(revoked)
    solo.call(cards.done, by_hand)
    assert [(card, item["bucket"]) for card, item in solo.queue().items()] == [
        (ready, "ready"),
        (conflicted, "conflicted"),
        (merged, "merged"),
        (revoked, "abandoned"),
        (by_hand, "abandoned"),
    ]
    shown = solo.kb("queue").out
    assert shown.startswith("Ready, in the order to merge\n")
    assert "conflicts with main in shared.txt" in shown and str(kept.path) in shown
    for card in (conflicted, revoked, by_hand):
        solo.kb("merge", card, "--yes", "--accept-risk", code=1)


def test_flags_follow_the_work(solo):
    card = solo.card()
    work = solo.take(card)

    def flags(**options):
        return solo.queue(**options)[card]["flags"]

    assert solo.queue() == {}
    work.commit({"broken": ""})
    assert flags() == ["verification-missing"]
    assert flags(later=5 * HOUR) == ["verification-missing", "stale-worker"]
    work.kb("card", "verify", code=1)
    assert flags() == ["verification-failed"]
    solo.kb("merge", card, "--yes", "--accept-risk", code=1)
    work.git("rm", "-q", "broken")
    work.commit({f"{number}.txt": "x" for number in range(19)})
    work.kb("card", "verify")
    assert flags(later=500 * HOUR) == []
    work.commit({"19.txt": "x"})
    work.write({"draft.txt": "x"})
    assert flags() == ["dirty-worktree", "verification-outdated", "large-change"]


def test_a_new_inline_waiver_is_flagged(solo):
    line = "<" * 7 + " ours\n=======\n" + ">" * 7 + " theirs\n"
    card, _ = solo.offer({"a.txt": f"# kb-waive: conflict-markers shown in a lesson\n{line}"})
    assert solo.queue()[card]["flags"] == ["new-waivers"]


def test_overlap_is_told_from_conflict_by_trial_merges_which_are_cached(solo):
    lines = [f"{number}\n" for number in range(20)]
    solo.commit({"list.txt": "".join(lines)})
    top, _ = solo.offer({"list.txt": "".join(["top\n", *lines[1:]])})
    rival, _ = solo.offer({"list.txt": "".join(["rival\n", *lines[1:]])})
    end, _ = solo.offer({"list.txt": "".join([*lines, "end\n"])}, "--priority", "high")
    alone, _ = solo.offer({"alone.txt": "x"}, "--priority", "low")
    queue = solo.queue()
    assert list(queue) == [end, top, alone, rival]
    assert [queue[card]["warns"] for card in (end, top)] == [[], []]
    assert queue[rival]["warns"] == [f"it would conflict with card {top[:8]} in list.txt"]
    assert queue[top]["notes"] == [
        f"it overlaps card {end[:8]} in list.txt",
        f"it would conflict with card {rival[:8]} in list.txt",
    ]
    with mock.patch.object(merges, "trial", side_effect=AssertionError):
        assert solo.queue() == queue


def test_the_preflight_shows_a_reviewer_in_another_clone_everything(dev, lead):
    card, work = dev.offer({"a.txt": "the new line\n"}, "--criterion", "It restores")
    shown = lead.kb("queue", card).out
    for part in ("It restores", "+the new line", "passed", f"git kb merge {card[:8]} --yes"):
        assert part in shown
    assert lead.queue()[card]["commit"] == work.tip("HEAD")


def test_what_others_landed_before_the_lease_is_not_the_cards_change(dev, lead):
    lead.commit({"theirs.txt": "x"})
    lead.git("push", "-q")
    tracked = dev.tip("origin/main")
    card, _ = dev.offer({"mine.txt": "x"})
    assert dev.call(queue.get, card).files == dev.call(leases.list_leases)[0].changed_files
    assert dev.call(queue.get, card).files == ("mine.txt",) and dev.tip("origin/main") == tracked


def test_a_branch_with_no_common_history_does_not_break_the_queue(solo):
    card = solo.card()
    orphan = solo.git("commit-tree", "HEAD:.gitkb", "-m", "Orphan")
    solo.git("branch", "orphan", orphan)
    solo.call(leases.start_external, card, branch="orphan")
    assert solo.queue()[card]["bucket"] == "conflicted"


def test_requested_changes_lead_back_to_running(dev, lead, dev_offer):
    card, work = dev_offer
    lead.call(sync.sync)
    lead.as_agent("signoff", card, "--changes", "-m", "Add a test", code=1)
    lead.api().queue.sign_off(card, approve=False, message="Add a test")
    assert "Add a test" in lead.kb("merge", card, "--yes", code=1).err
    dev.call(sync.sync)
    assert work.json("card", "show")["lease"]["status"] == "running"
    work.commit({"test_a.txt": "t"})
    assert work.verify().passed
    lead.api().queue.sign_off(card, approve=True)
    lead.api().queue.merge(card)


def test_work_that_was_sent_back_is_not_listed_as_ready(solo):
    card, _ = solo.offer({"a.txt": "a"})
    solo.api().queue.sign_off(card, approve=False, message="Name the bucket")
    listed = solo.kb("queue").out
    assert listed.startswith("Blocked, or back with its worker")
    assert listed.count("Name the bucket") == 1


def test_work_that_fails_with_the_target_is_not_listed_as_ready(solo):
    card, _ = solo.offer({"left": "x"})
    solo.commit({"right": "x"})
    solo.kb("merge", "--yes", card, code=1)
    assert solo.kb("queue").out.startswith("Blocked")
