"""Caps, expiry, recovery, briefs and set-up."""

import shutil
from datetime import datetime

from gitkb.api import queue
from tests.cards.team import HOUR, unreachable

AGENT = {"GITKB_SESSION": "agent-1"}


def test_caps_count_leases_at_work_on_the_remotes_tip(dev, lead):
    dev.configure(leases={"max_active": 2, "max_per_session": 1})
    first, second, third = (dev.card() for _ in range(3))
    work = dev.take(first, env=AGENT)
    assert "max_per_session" in dev.as_agent("lease", "take", "--next", code=1).err
    lead.take(second)
    assert "max_active" in dev.kb("lease", "take", third, code=1).err
    work.commit({"a.txt": "a"})
    assert work.verify().passed
    dev.take(third, env=AGENT)


def test_a_critical_card_needs_a_persons_approval_and_has_its_own_cap(solo):
    first, second = (solo.card("Risky", "--risk", "critical") for _ in range(2))
    assert "git kb accept" in solo.kb("lease", "take", first, code=1).err
    solo.as_agent("accept", first, code=1)
    for card in (first, second):
        solo.api().proposals.accept(card)
    solo.take(first, env=AGENT)
    assert "max_critical" in solo.kb("lease", "take", second, code=1).err


def test_leases_last_by_risk(solo):
    solo.configure(leases={"hours": {"medium": 6}})
    for risk, hours in {"low": 8, "medium": 6, "high": 2, "critical": 2}.items():
        card = solo.card("Timed", "--risk", risk)
        solo.kb("accept", card, code=None)
        lease = solo.json("lease", "take", card)
        made, ends = (datetime.fromisoformat(lease[key]) for key in ("created", "expires"))
        assert round((ends - made).total_seconds() / HOUR, 1) == hours


def test_heartbeats_are_local_until_half_the_time_is_gone(world, dev):
    work = dev.take(dev.card())
    first = work.json("lease", "heartbeat")
    tips = dev.tip(), world.remote.tip()
    with unreachable(world):
        work.kb("lease", "heartbeat", later=HOUR)
    assert (dev.tip(), world.remote.tip()) == tips
    assert dev.api().leases.list()[0].last_activity > first["updated"]
    assert work.json("lease", "heartbeat", later=3 * HOUR)["expires"] > first["expires"]
    assert world.remote.tip() == dev.tip() != tips[0]


def test_an_expired_lease_blocks_and_its_holder_is_refused_after_a_takeover(dev, lead):
    card = dev.card()
    work = dev.take(card)
    head = work.commit({"a.txt": "a"})
    assert dev.status(card, later=4 * HOUR + 60) == "blocked"
    lead.kb("lease", "take", "--next", later=4 * HOUR + 60, code=1)
    assert lead.json("lease", "take", "--next", later=5 * HOUR)["card"] == card
    for command in (["lease", "heartbeat"], ["card", "verify"], ["lease", "block", "-m", "x"]):
        assert "passed to Clone LEAD" in work.as_agent(*command, later=5 * HOUR, code=1).err
    assert work.tip("HEAD") == head


def test_a_lease_waiting_for_review_never_expires_and_a_successor_carries_on(dev, lead, dev_offer):
    card, work = dev_offer
    assert "waits for review" in lead.kb("lease", "take", card, later=900 * HOUR, code=1).err
    work.kb("lease", "release")
    assert lead.take(card).tip("HEAD") == work.tip("HEAD")


def test_recover_reopens_reattaches_or_replaces(dev, lead):
    card = dev.card()
    dev.kb("lease", "recover", card, code=1)
    work = dev.take(card)
    head = work.commit({"a.txt": "a"})
    assert work.kb("lease", "recover", later=9 * HOUR).out.startswith("Reopened")
    assert dev.status(card, later=10 * HOUR) == "in-progress"
    shutil.rmtree(work.path)
    assert dev.kb("lease", "recover", card).out.startswith("Reattached")
    assert work.tip("HEAD") == head
    lead.kb("lease", "recover", card, code=1)
    work.kb("lease", "block", "-m", "Stuck")
    lead.as_agent("lease", "recover", card, code=1)
    assert lead.kb("lease", "recover", card).out.startswith("Replaced")


def test_an_offline_claim_that_nobody_beat_is_confirmed_at_sync(world, dev, lead):
    card = dev.card()
    with unreachable(world):
        assert "provisional" in dev.kb("lease", "take", card, "--offline").err
    dev.api().sync()
    assert "leased by Clone DEV" in lead.kb("lease", "take", card, code=1).err


def test_an_offline_claim_is_told_it_lost_even_once_the_winner_has_landed(dev, lead):
    card = dev.card()
    dev.api().sync()
    dev.take(card, "--offline")
    lead.take(card).commit({"a.txt": "a"})
    lead.call(queue.merge_shown, card, accept_risk=True)
    assert "you lost the lease" in dev.kb("sync").err
    dev.api().leases.release(card)
    assert dev.kb("sync").err == ""


def test_here_uses_this_worktree_or_gives_the_card_back(solo):
    elsewhere, card = solo.card(), solo.card()
    solo.take(elsewhere).kb("lease", "release")
    assert "was released" in solo.kb("lease", "take", elsewhere, "--here", code=3).err
    assert solo.take(card, "--here").path == solo.path
    assert solo.json("card", "show")["id"] == card and solo.ready() == [elsewhere]


def test_the_brief_has_the_goal_criteria_scope_lenses_and_decisions(solo):
    solo.api().entries.decide("Hash with argon2", "It resists GPUs", files=["src/auth/**"])
    flags = ("--criterion", "Old hashes work", "--files", "src/auth/*.py", "--exclude", "*.lock")
    card = solo.card("Add login", "-m", "People need accounts", *flags)
    brief = solo.kb("lease", "take", card).out
    for part in ("People need", "Old hashes", "src/auth/*.py", "*.lock", "## Security", "resists"):
        assert part in brief
    work = solo.at(solo.api().leases.list()[0].worktree)
    assert "Hash with argon2" in work.kb("lens", "prime").out


def test_set_up_copies_only_ignored_files_and_runs_only_a_trusted_command(world, solo):
    solo.commit({".gitignore": ".env\ncache/\nlink\n"})
    solo.write({".env": "A=1", "cache/x": "x", "notes.txt": "x", "../outside": "x"})
    (solo.path / "link").symlink_to(world.root / "outside")
    names = [".env", "cache", "absent", "notes.txt", "../outside", "link"]
    solo.configure(worktree={"copy": names, "run": "cp .env made"})
    taken = solo.kb("lease", "take", solo.card(), "--json")
    made = {path.name for path in solo.at(taken.json["worktree"]).path.iterdir()}
    assert made - {".git", ".gitkb", ".gitignore"} == {".env", "cache", "made"}
    assert taken.err.count("was not copied") == 3
    solo.commit({".gitkb/config.yaml": "worktree: {run: touch made}"})
    taken = solo.kb("lease", "take", solo.card(), "--json")
    assert (
        "git kb trust" in taken.err and not solo.at(taken.json["worktree"] + "/made").path.exists()
    )
