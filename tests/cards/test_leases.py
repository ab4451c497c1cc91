"""A claim counts once the remote accepts it."""

import shutil

import pytest

from gitkb.api import edits, setup, status, sync
from gitkb.cards.leases import Leases
from gitkb.config import Config
from gitkb.errors import Refused
from tests.cards.team import HOUR, Member, join, made_once, race
from tests.world import REF, Clone


@pytest.fixture
def a(world):
    def build():
        join(world.clone("a")).call(sync.sync)
        join(world.clone("b"))

    made_once(world, "a and b", ["a", "b", "remote.git"], build)
    world.remote = Clone(world, world.root / "remote.git")
    return Member(world, world.root / "a")


@pytest.fixture
def b(world, a):
    return Member(world, world.root / "b")


@pytest.fixture
def card(world, a, b):
    def build():
        made = a.card()
        a.call(sync.sync)
        b.call(sync.sync)
        return made

    return made_once(world, "a's card", ["a", "b", "remote.git"], build)


def leases(clone, skew=0):
    store = clone.store(skew)
    return Leases(store, store.repo, Config())


def holders(clone):
    return [lease.holder for lease in clone.api().leases.list()]


@pytest.mark.long
def test_sixteen_clones_under_one_identity_give_one_winner(world, card):
    clones = [join(world.clone(f"c{number}", identity="same")) for number in range(16)]
    race(clones, card)
    assert sum(".lease." in path for path in world.remote.event_paths()) == 1
    assert sum(len(clone.call(status.status)["leases"]) for clone in clones) == 1


def test_racers_in_one_clone_give_one_winner(a, card):
    race([a] * 5, card)


def test_with_no_remote_the_local_ref_decides(solo):
    race([solo] * 5, solo.card())
    assert solo.api().leases.list()[0].provisional is False


def test_the_worktree_starts_from_the_freshly_fetched_target_and_knows_its_card(a, b):
    a.api().workspaces.create("app", "App")
    card = a.card("Fresh", "-w", "app")
    head = a.commit({"new.txt": "x"})
    a.git("push")
    a.call(sync.sync)
    lease = b.api().leases.take(card[:8])
    work = b.at(lease.worktree)
    assert work.tip("HEAD") == head and not lease.worktree.startswith(f"{b.path}/")
    assert work.json("card", "show")["status"] == "in-progress"
    assert work.api().workspaces.write_journal("here").workspace == "app"
    work.write({"draft.txt": "unsaved"})
    work.kb("lease", "release")
    assert b.api().leases.take(card).worktree == lease.worktree
    assert (work.path / "draft.txt").exists()


def test_a_claim_publishes_local_events_first(world, a):
    a.api().leases.take(a.card())
    assert len(world.remote.api().cards.list()) == 1 and a.call(status.status)["unpublished"] == 0


def test_a_refused_claim_leaves_no_trace(world, a, card):
    world.remote.script("hooks/pre-receive", "exit 1")
    tip = a.tip()
    a.kb("lease", "take", card, code=3)
    assert a.tip() == tip and a.git("worktree", "list").count("\n") == 0


def test_a_push_whose_answer_is_lost_is_settled_by_fetching(world, a, card):
    world.remote.script("hooks/reference-transaction", '[ "$1" != committed ] || kill -9 $PPID')
    assert a.api().leases.take(card).status == "leased"


def test_a_pushurl_at_a_fork_does_not_split_the_claim(world, a, b, card):
    b.git("config", "remote.origin.pushurl", world.repo("fork.git", "--bare").path)
    b.api().leases.take(card)
    a.kb("lease", "take", card, code=1)


def test_after_a_rewind_two_claims_settle_on_one_and_the_loser_is_told(world, a, b, card):
    before = world.remote.tip()
    a.api().leases.take(card)
    world.remote.git("update-ref", REF, before)
    b.api().leases.take(card)
    told = ["you lost the lease" in clone.kb("sync").err for clone in (a, b)]
    assert sorted(told) == [False, True]
    assert (
        holders(a)
        == holders(b)
        == ["Clone B <b@example.com>" if told[0] else "Clone A <a@example.com>"]
    )


def test_offline_a_claim_is_provisional_and_loses_to_a_confirmed_one(world, a, b, card):
    shutil.move(world.remote.path, world.root / "away")
    assert "--offline" in a.kb("lease", "take", card, code=3).err
    assert a.api().leases.take(card, offline=True).provisional
    shutil.move(world.root / "away", world.remote.path)
    b.fact("so that the confirmed claim has the later clock")
    b.api().leases.take(card)
    assert "you lost the lease" in a.kb("sync").err
    assert holders(a) == ["Clone B <b@example.com>"]


def test_expiry_allows_for_skew_and_a_former_holder_is_fenced_out(a, b, card):
    old = a.api().leases.take(card)
    with pytest.raises(Refused, match="leased by Clone A"):
        leases(b, skew=4 * HOUR + 60).take(card)
    leases(b, skew=5 * HOUR).take(card)
    stale = a.store()
    stale.write([stale.require(old.id).change("renew", {"expires": "2999-01-01T00:00:00Z"})])
    work = a.at(old.worktree)
    work.commit({"late.txt": "x"})
    assert "changed hands" in work.kb("card", "verify", "--cmd", "true", code=1).err
    assert a.world.remote.tip(old.branch) is None
    assert "has passed to Clone B" in a.kb("lease", "heartbeat", card, code=1).err
    a.call(sync.sync)
    b.call(sync.sync)
    assert holders(a) == holders(b) == ["Clone B <b@example.com>"]
    assert a.at(old.worktree).tip("HEAD")


def test_a_renewal_keeps_the_card(a, b, card):
    a.api().leases.take(card)
    leases(a, skew=3 * HOUR).heartbeat(card)
    with pytest.raises(Refused):
        leases(b, skew=5 * HOUR).take(card)


def test_only_the_holder_releases_and_a_leased_card_is_not_deleted(a, b, card):
    a.api("agent-1").leases.take(card)
    b.call(sync.sync)
    assert "leased by Clone A" in b.kb("lease", "release", card, code=1).err
    a.as_agent("lease", "release", card, session="agent-2", code=1)
    b.refusal(edits.delete, card)
    assert "lease release" in a.refusal(edits.undo, session="agent-1")
    a.api("agent-1").leases.release(card)
    b.api().leases.take(card)


def test_a_worktree_that_cannot_be_made_releases_the_claim(a, b, card):
    a.write({"../a.worktrees": "a file in the way"})
    assert "the lease was released" in a.kb("lease", "take", card, code=3).err
    b.api().leases.take(card)


def test_a_lease_works_from_a_bare_repository_and_needs_a_commit(world):
    bare = world.clone("bare.git", "--bare")
    bare.call(setup.init)
    assert (
        bare.api().leases.take(bare.card()).worktree.startswith(str(world.root / "bare.worktrees"))
    )
    empty = world.repo("empty")
    empty.call(setup.init)
    assert "first commit" in empty.kb("lease", "take", empty.card(), code=1).err
