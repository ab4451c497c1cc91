import json
from unittest import mock

import pytest

from gitkb.api import leases, queue, records, setup, sync
from gitkb.errors import Failed
from gitkb.landing import merging
from tests.cards.team import Member, join, unreachable


def files_on(clone, ref="main"):
    return set(clone.git("ls-tree", "--name-only", ref).split()) - {
        ".gitkb",
        "README.md",
        "NOTES.md",
    }


@pytest.mark.parametrize(
    ("method", "parents", "new"), [("merge", 2, 3), ("squash", 1, 1), ("rebase", 1, 2)]
)
def test_each_method_lands_from_another_clone_onto_a_moved_target(
    world, dev, lead, method, parents, new
):
    dev.configure(merge={"method": method})
    card, work = dev.offer({"a.txt": "a"})
    work.commit({"b.txt": "b"})
    assert work.verify().passed
    dependant = dev.card("Next", "--needs", card)
    before = dev.commit({"moved.txt": "x"})
    dev.git("push", "-q")
    dev.call(sync.sync)
    assert dev.ready() == []
    merged = lead.call(queue.merge, card).to_json()
    assert merged["status"] == "complete" and merged["landed"] == world.remote.tip("main")
    assert files_on(world.remote) == {"a.txt", "b.txt", "moved.txt"}
    assert len(lead.git("log", "-1", "--format=%p").split()) == parents
    assert lead.git("rev-list", "--count", f"{before}..main") == str(new)
    assert ("DEV" in lead.git("log", "-1", "--format=%an")) == (method != "merge")
    assert lead.git("status", "--porcelain") == "" and (lead.path / "a.txt").exists()
    assert lead.git("worktree", "list").count("\n") == 0
    assert dev.call(leases.take).card == dependant
    removed, _ = dev.call(leases.prune)
    assert removed == [str(work.path)]


def test_only_a_person_merges_and_only_with_yes(solo, solo_offer):
    card, _ = solo_offer
    assert "only a person" in solo.as_agent("merge", card, "--yes", code=1).err
    assert "--yes" in solo.kb("merge", card, code=2).err
    assert files_on(solo) == set()
    landed = solo.call(queue.merge, card).landed
    assert solo.call(queue.merge, card).landed == landed == solo.tip("main")


def test_warnings_need_accept_risk_which_is_recorded(solo):
    card = solo.card()
    solo.take(card).commit({"a.txt": "a"})
    assert "--accept-risk" in solo.kb("merge", card, "--yes", code=1).err
    solo.call(queue.merge_shown, card, accept_risk=True)
    assert solo.call(records.get, card).to_json()["accepted_risks"] == ["it has not been verified"]


def test_two_cards_that_break_together_never_land(solo):
    left, _ = solo.offer({"left": ""})
    right, _ = solo.offer({"right": ""})
    solo.call(queue.merge, left)
    assert "fails together" in solo.kb("merge", right, "--yes", "--accept-risk", code=1).err
    assert files_on(solo) == {"left"} and solo.status(right) == "in-review"


def test_a_stored_reports_commands_are_never_run(world, solo, solo_offer):
    card, work = solo_offer
    assert work.verify(commands=[f"echo ran >> {world.root}/log"]).passed
    solo.commit({"moved.txt": "x"})
    solo.call(queue.merge, card)
    assert (world.root / "log").read_text() == "ran\n"


def test_only_the_commit_that_was_reviewed_lands(solo, solo_offer):
    card, work = solo_offer
    reviewed = solo.json("queue", card)["commit"]
    work.commit({"sneaked.txt": "x"})
    assert work.verify().passed
    assert "has moved" in solo.kb("merge", card, "--yes", "--accept-risk", code=1).err
    solo.kb("queue", card)
    solo.refusal(queue.merge, card, commit=reviewed[:8])
    work.write({"uncommitted.txt": "x"})
    solo.call(queue.merge, card)
    assert files_on(solo) == {"a.txt", "sneaked.txt"}


def test_local_changes_in_the_way_stop_it_and_others_are_kept(world, dev):
    card, _ = dev.offer({"README.md": "theirs", "new.txt": "theirs"})
    before = world.remote.tip("main")
    for path in ("README.md", "new.txt"):
        dev.write({path: "mine"})
        assert "in the way" in dev.refusal(queue.merge, card)
        assert (dev.path / path).read_text() == "mine" and world.remote.tip("main") == before
        dev.git("stash", "-q", "--include-untracked")
    dev.write({"NOTES.md": "mine"})
    dev.call(queue.merge, card)
    assert dev.git("status", "--porcelain") == "M NOTES.md"


def test_a_locked_index_is_named_and_not_taken_for_local_changes(dev):
    card, _ = dev.offer({"new.txt": "theirs"})
    lock = dev.path / ".git/index.lock"
    lock.touch()
    with pytest.raises(Failed) as failure:
        dev.call(queue.merge, card)
    assert f"remove '{lock}'" in failure.value.hint
    lock.unlink()
    dev.call(queue.merge, card)
    assert (dev.path / "new.txt").read_text() == "theirs"


def test_an_ignored_file_in_the_way_is_not_overwritten(solo):
    solo.commit({".gitignore": "local.cfg\n"})
    card, _ = solo.offer({"local.cfg": "theirs"})
    solo.write({"local.cfg": "mine"})
    assert solo.kb("merge", card, "--yes", code=None).code
    assert (solo.path / "local.cfg").read_text() == "mine" and solo.status(card) == "in-review"


@pytest.mark.parametrize("step", ["_move_target", "_follow_locally", "detect_merged.completion"])
def test_an_interrupted_merge_is_finished_by_running_it_again(world, dev, step):
    dev.configure(merge={"method": "squash"})
    card, _ = dev.offer({"a.txt": "a"})
    before = world.remote.tip("main")
    with (
        mock.patch(f"gitkb.landing.merging.{step}", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        dev.call(queue.merge, card)
    assert (world.remote.tip("main") == before) == (step == "_move_target")
    assert dev.status(card) == "in-review" and dev.git("status", "--porcelain") == ""
    assert dev.call(queue.merge, card).landed == world.remote.tip("main") == dev.tip("main")
    assert dev.git("rev-list", "--count", f"{before}..main") == "1"


def test_a_push_of_the_target_whose_answer_is_lost_is_finished(world, dev, dev_offer):
    card, _ = dev_offer
    hook = '[ "$1" != committed ] || ! grep -q refs/heads/main || kill -9 $PPID'
    world.remote.script("hooks/reference-transaction", hook)
    assert "again" in dev.refusal(queue.merge, card, error=Failed)
    assert dev.call(queue.merge, card).to_json()["landed"] == world.remote.tip("main")


def during_the_merge(deed):
    """Do something once, after the result was verified and before it is pushed."""
    verify, deeds = merging._verify_together, [deed]

    def then(*args):
        risks = verify(*args)
        if deeds:
            deeds.pop()()
        return risks

    return mock.patch.object(merging, "_verify_together", then)


def test_a_target_that_moves_during_the_merge_is_verified_again(world, dev, lead):
    card, _ = dev.offer({"left": ""})
    lead.commit({"right": ""})
    with during_the_merge(lambda: lead.git("push", "-q")):
        assert "fails together" in dev.refusal(queue.merge, card)
    assert files_on(world.remote) == {"right"}


def test_work_revoked_during_the_merge_does_not_land(world, dev, lead, dev_offer):
    card, _ = dev_offer
    with during_the_merge(lambda: lead.call(queue.revoke, card)):
        assert "was revoked" in dev.refusal(queue.merge, card)
    assert files_on(world.remote) == set()


def test_a_protected_or_absent_remote_leaves_everything_as_it_was(world, dev, dev_offer):
    card, _ = dev_offer
    world.remote.script("hooks/update", '[ "$1" != refs/heads/main ]')
    assert f"card submit {card[:8]}" in dev.refusal(queue.merge, card)
    with unreachable(world):
        dev.refusal(queue.merge, card, error=Failed)
    assert files_on(dev) == files_on(world.remote) == set() and dev.status(card) == "in-review"


def merge_on_host(world, work, method):
    host, branch = world.clone("host"), work.git("branch", "--show-current")
    host.commit({"before.txt": "x"})
    if method == "rebase":
        host.git("cherry-pick", f"..origin/{branch}")
    else:
        host.git("merge", "--no-commit", method, f"origin/{branch}")
        host.commit(message=f"Pull request\n\nCard: {branch.rpartition('-')[2]}")
    landed = host.tip("HEAD")
    host.commit({"a.txt": "changed again"})
    host.git("push", "-q", "origin", "main", f":{branch}")
    return landed


@pytest.mark.parametrize("method", ["--no-ff", "--squash", "rebase"])
def test_a_card_merged_on_the_host_is_noticed(world, dev, method, dev_offer):
    card, work = dev_offer
    landed = merge_on_host(world, work, method)
    assert "has landed" in dev.kb("sync").err
    assert (
        dev.call(records.get, card).to_json()["landed"] == landed
        and dev.queue()[card]["bucket"] == "merged"
    )
    dev.api().cards.edit(card, status="planned")
    dev.call(sync.sync)
    assert "reopened" in dev.refusal(queue.merge, card) and dev.ready() == [card]


def test_a_pull_notices_it_in_a_clone_that_never_had_the_branch(world, dev, lead):
    lead.call(setup.install_hooks)
    card, work = dev.offer({"a.txt": "a"})
    merge_on_host(world, work, "--squash")
    assert "has landed" in lead.run("git", "pull", "-q", "origin", "main").err
    assert lead.status(card) == "complete"


def test_a_local_merge_or_a_reset_branch_does_not_complete_the_card(dev, dev_offer):
    card, work = dev_offer
    dev.git("merge", "-q", work.tip("HEAD"))
    dev.call(sync.sync)
    work.git("reset", "-q", "--hard", "origin/main")
    dev.call(sync.sync)
    assert dev.status(card) == "in-review"


@pytest.mark.parametrize(
    ("url", "program", "link"),
    [
        (
            "https://forge.example.com/o/r.git",
            "gh",
            "https://forge.example.com/o/r/compare/main...",
        ),
        (
            "git@gitlab.example.com:o/r.git",
            "glab",
            "https://gitlab.example.com/o/r/-/merge_requests/new?",
        ),
    ],
)
def test_submit_prints_a_link_or_opens_the_request(world, dev, url, program, link):
    dev.kb("decide", "Plain text only", "--files", "*.txt")
    card, work = dev.offer({"a.txt": "a"}, "--criterion", "It restores")
    dev.git("config", f"url.file://{world.remote.path}.insteadOf", url)
    dev.git("remote", "set-url", "origin", url)
    with mock.patch("shutil.which", return_value=None):
        sent = work.json("card", "submit")
    assert sent["url"].startswith(link) and not sent["opened"]
    for part in ("It restores", "passed in", "ADR-1 Plain text only", f"Card: {card}"):
        assert part in sent["body"]
    stand_in = f'printf "%s\\n" "$@" > {world.root}/asked; echo https://example.com/pull/1'
    world.here.script(f"bin/{program}", stand_in)
    path = {"PATH": f"{world.root}/bin:{work.run('printenv', 'PATH').out.strip()}"}
    assert "Opened https://example.com/pull/1" in work.kb("card", "submit", env=path).out
    assert sent["body"] in (world.root / "asked").read_text()
    work.commit({"b.txt": "b"})
    assert "not verified" in work.kb("card", "submit", code=1).err


def test_revoke_warns_and_nothing_deletes_unmerged_or_uncommitted_work(solo):
    (revoked, one), (dirty, two), (ahead, three) = (solo.offer({n: "x"}) for n in "abc")
    one.write({"draft.txt": "x"})
    solo.refusal(queue.revoke, revoked, session="agent-1")
    warning = solo.kb("revoke", revoked, "--yes").err
    assert "2 changed files" in warning and str(one.path) in warning
    for card in (dirty, ahead):
        solo.call(queue.merge, card)
    two.write({"draft.txt": "x"})
    three.commit({"later.txt": "x"})
    pruned = solo.json("lease", "prune")
    assert pruned["removed"] == [] and list(pruned["kept"]) == [
        str(w.path) for w in (one, two, three)
    ]
    assert (one.path / "draft.txt").exists() and solo.ready() == [revoked]


def test_in_a_bare_layout_only_the_leases_own_worktree_is_removed(world, dev):
    bare = join(world.clone("bare.git", "--bare"))
    bare.git("worktree", "add", "-q", "../trunk", "main")
    bare.git("worktree", "add", "-q", "--detach", "../mine")
    trunk, mine = (Member(world, world.root / name) for name in ("trunk", "mine"))
    card, work = bare.offer({"a.txt": "a"})
    second = bare.card()
    mine.take(second, "--here").commit({"b.txt": "b"})
    assert mine.verify().passed
    for each in (card, second):
        work.call(queue.merge, each)
    removed, _ = bare.call(leases.prune)
    assert removed == [str(work.path)]
    assert (trunk.path / "a.txt").exists() and (mine.path / "b.txt").exists()
    assert trunk.git("status", "--porcelain") == ""


def test_external_work_is_listed_verified_and_merged_like_any_other(dev, lead):
    card = dev.card("By hand", "--criterion", "It restores")
    started = dev.call(leases.start_external, card).to_json()
    assert "It restores" in started["prompt"] and started["lease"] is None
    assert "Clone DEV" in lead.refusal(leases.take, card)
    lead.refusal(leases.start_external, card)
    dev.git("switch", "-q", started["branch"])
    dev.commit({"a.txt": "a"})
    (worker,) = dev.call(leases.list_leases)
    assert (worker.managed, worker.changed_files) == (False, ("a.txt",))
    assert worker.branch == started["branch"] and worker.last_activity
    assert dev.verify().passed
    assert lead.call(queue.merge, card).status == "complete"


def test_an_adopted_branch_is_verified_in_a_scratch_checkout_and_can_be_revoked(solo):
    card = solo.card()
    solo.git("switch", "-q", "-c", "feature")
    head = solo.commit({"broken": ""})
    solo.git("switch", "-q", "main")
    solo.kb("card", "start", card, "--external", "--branch", "main", code=2)
    solo.call(leases.start_external, card, branch="feature")
    assert json.loads(solo.kb("card", "verify", card, "--json", code=1).out)["commit"] == head
    assert "1 changed file" in solo.kb("revoke", card, "--yes").err
    assert solo.queue()[card]["bucket"] == "abandoned" and solo.tip("feature") == head
    solo.kb("card", "verify", card, code=1)


def test_pruning_is_suggested_only_where_the_worktree_is(dev, lead):
    theirs, ours = (member.offer({name: name})[0] for member, name in ((dev, "a"), (lead, "b")))
    assert "lease prune" not in lead.kb("merge", theirs, "--yes").err
    assert "lease prune" in lead.kb("merge", ours, "--yes").err
