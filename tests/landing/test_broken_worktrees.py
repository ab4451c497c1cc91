"""A broken worktree is flagged, takes nothing else down, and is mended with its work kept."""

import shutil

import pytest

from gitkb.api import leases
from tests.mcp.client import connect

AGENT = {"GITKB_SESSION": "agent-1"}
LOCAL_SUBMODULES = ("-c", "protocol.file.allow=always")


def registration(work):
    return work.path.parent.parent / "solo/.git/worktrees" / work.path.name


def delete_branch(work):
    work.at("../../solo").git("update-ref", "-d", work.git("symbolic-ref", "HEAD"))


BREAKAGES = {
    "no link": lambda work: (work.path / ".git").unlink(),
    "garbled link": lambda work: work.write({".git": "nonsense"}),
    "empty index": lambda work: (registration(work) / "index").write_bytes(b""),
    "no index": lambda work: (registration(work) / "index").unlink(),
    "empty HEAD": lambda work: (registration(work) / "HEAD").write_bytes(b""),
    "no way back": lambda work: (registration(work) / "gitdir").unlink(),
    "no registration": lambda work: shutil.rmtree(registration(work)),
    "renamed branch": lambda work: work.git("branch", "-m", "nice"),
    "deleted branch": delete_branch,
}


@pytest.fixture
def busy(solo):
    """A card, and its worktree with one commit and one file that is not committed."""
    card = solo.card()
    work = solo.take(card, env=AGENT)
    work.commit({"done.txt": "done"}, "Do half")
    work.write({"draft.txt": "draft"})
    return card, work


def assert_whole(card, work):
    assert work.git("symbolic-ref", "--short", "HEAD") == f"joyzoning/card-{card}"
    assert work.git("log", "-1", "--format=%s") == "Do half"
    assert work.git("status", "--porcelain") == "?? draft.txt"


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_listings_flag_the_worker_and_their_remedy_works(solo, busy, breakage):
    card, work = busy
    other, _ = solo.offer({"other.txt": "x"})
    BREAKAGES[breakage](work)
    for listed in (solo.json("lease", "list"), solo.json("status")["leases"]):
        faults = {each["card"]: each["fault"] for each in listed}
        assert "git kb doctor --fix" in faults[card]
        assert faults[other] is None
    assert solo.queue()[other]["flags"] == []
    solo.kb("board")
    assert "doctor --fix" in solo.kb("card", "verify", card, code=1).err
    assert work.path.name in solo.kb("doctor", code=1).out
    solo.kb("doctor", "--fix")
    assert_whole(card, work)


@pytest.mark.parametrize("breakage", ["empty index", "no registration", "renamed branch"])
def test_recover_mends_the_worktree_and_keeps_the_work(solo, busy, breakage):
    card, work = busy
    BREAKAGES[breakage](work)
    assert solo.call(leases.recover, card).worktree == str(work.path)
    assert_whole(card, work)


def test_a_registration_that_stops_git_listing_any_worktree_is_mended(solo, busy):
    card, work = busy
    (registration(work) / "commondir").write_bytes(b"")
    assert "doctor --fix" in solo.kb("lease", "list").out
    solo.kb("lease", "recover", card)
    assert_whole(card, work)


def test_a_branch_that_was_renamed_in_the_users_own_checkout_is_found(solo):
    card = solo.card()
    solo.take(card, "--here").commit({"done.txt": "done"})
    solo.git("branch", "-m", "nice")
    solo.call(leases.recover, card)
    report = solo.verify()
    assert report.passed and report.changed == ("done.txt",)


def test_a_new_lease_leaves_an_attempt_that_was_set_aside_under_another_name(solo, busy):
    card, work = busy
    solo.call(leases.release, card)
    work.git("branch", "-m", "first-attempt")
    attempt = work.tip("HEAD")
    solo.git("worktree", "remove", "--force", str(work.path))
    assert solo.take(card).tip("HEAD") == solo.tip("main")
    assert solo.tip("first-attempt") == attempt


def test_the_hint_for_a_worktree_whose_branch_was_replaced_works(solo, busy):
    card, work = busy
    branch = f"joyzoning/card-{card}"
    work.git("switch", "-qc", "other")
    work.git("branch", "-D", branch)
    assert f"'git switch -c {branch}'" in solo.kb("lease", "recover", card, code=1).err
    work.git("switch", "-c", branch)
    solo.kb("lease", "recover", card)
    assert_whole(card, work)


def test_the_queue_flags_a_broken_worktree_and_its_commit_can_still_land(solo, solo_offer):
    card, work = solo_offer
    BREAKAGES["empty index"](work)
    assert solo.json("queue", card)["flags"] == ["broken-worktree"]
    solo.kb("merge", card, "--yes")
    assert "doctor --fix" in solo.json("lease", "prune")["kept"][str(work.path)]
    solo.kb("doctor", "--fix")
    assert not work.path.exists()


def test_an_agent_whose_worktree_is_broken_keeps_its_tools_and_recovers(solo, busy):
    card, work = busy
    BREAKAGES["no link"](work)
    with connect(solo, **AGENT) as client:
        assert card[:8] in client.call("kb_card_list")
        assert str(work.path) in client.call("kb_lease_update", action="recover")
    assert_whole(card, work)


@pytest.fixture
def with_submodule(world, solo):
    """The worktree of a merged card, in which a submodule is checked out."""
    solo.git(*LOCAL_SUBMODULES, "submodule", "add", "-q", str(world.remote.path), "lib")
    solo.git("config", "--file", ".gitmodules", "submodule.lib.ignore", "all")
    solo.git("commit", "-qam", "Use the library")
    card, work = solo.offer({"a.txt": "a"})
    work.git(*LOCAL_SUBMODULES, "submodule", "update", "-q", "--init")
    solo.kb("merge", card, "--yes")
    return work


def test_prune_removes_a_worktree_whose_submodule_is_clean(solo, with_submodule):
    removed, _ = solo.call(leases.prune)
    assert removed == [str(with_submodule.path)]
    assert not with_submodule.path.exists()


def test_prune_names_a_submodule_with_uncommitted_changes(solo, with_submodule):
    with_submodule.write({"lib/draft.txt": "x"})
    assert "submodule 'lib' has uncommitted changes" in solo.kb("lease", "prune").out
    assert (with_submodule.path / "lib/draft.txt").exists()


@pytest.mark.parametrize("is_checked_out", [True, False])
def test_prune_names_a_submodule_with_unpushed_commits(solo, with_submodule, is_checked_out):
    library = with_submodule.at("lib")
    library.git("switch", "-qc", "fix")
    library.git("-c", "user.name=A", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "Fix")
    library.git("switch", "-q", "--detach", "HEAD~")
    if not is_checked_out:
        with_submodule.git("submodule", "deinit", "-q", "lib")
    assert "submodule 'lib' has commits" in solo.kb("lease", "prune").out
    assert with_submodule.path.exists()


def test_prune_says_how_to_free_a_locked_worktree(solo, solo_offer):
    card, work = solo_offer
    solo.kb("merge", card, "--yes")
    solo.git("worktree", "lock", str(work.path))
    assert f"git worktree unlock {work.path}" in solo.kb("lease", "prune").out
