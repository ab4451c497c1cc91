"""Ordinary git work around a card: rebases, undone merges, moved folders, reopened cards."""

from gitkb.api import queue, records, setup
from gitkb.api.opening import open_kb
from gitkb.setup.doctor import work as doctor_work
from gitkb.setup.doctor.outcomes import examine

STOP_AT_FIRST = {"GIT_SEQUENCE_EDITOR": "echo break >"}


def doctor_fix(clone, monkeypatch):
    """The problems that doctor's checks of leases and worktrees fix, and those that are left."""
    monkeypatch.chdir(clone.path)
    kb = open_kb()
    checks = (lambda: doctor_work.leases(kb), lambda: doctor_work.checkouts(kb))
    outcomes = [examine("", None, check, fix=True) for check in checks]
    kb.close()
    fixed = [problem.message for each in outcomes for problem in each.fixed]
    return fixed, [problem.message for each in outcomes for problem in each.seen.problems]


def test_a_rebase_under_way_stops_merging_and_verifying_and_is_no_fault(solo, monkeypatch):
    solo.commit({"b.txt": "b"})
    card, work = solo.offer({"a.txt": "a"})
    before = solo.tip("main")
    solo.git("rebase", "-qi", "HEAD~", env=STOP_AT_FIRST)
    assert "middle of a rebase" in solo.kb("merge", card, "--yes", code=1).err
    assert solo.tip("main") == before
    solo.git("rebase", "--abort")
    work.kb("lease", "block", "-m", "Rebasing")
    work.git("rebase", "-qi", "HEAD~", env=STOP_AT_FIRST)
    assert doctor_fix(solo, monkeypatch) == ([], [])
    assert "middle of a rebase" in solo.kb("card", "verify", card, code=1).err
    work.git("rebase", "--abort")
    work.git("switch", "-qc", "other")
    assert "git switch joyzoning/" in solo.kb("lease", "recover", card, code=1).err


def test_the_work_of_an_undone_merge_is_kept_and_can_land_again(solo, monkeypatch, solo_offer):
    card, work = solo_offer
    solo.call(queue.merge, card)
    solo.git("reset", "-q", "--hard", "HEAD~")
    assert "main does not have" in solo.json("lease", "prune")["kept"][str(work.path)]
    assert doctor_fix(solo, monkeypatch) == ([], [])
    assert "main no longer has" in solo.kb("merge", card, "--yes", code=1).err
    solo.api().cards.edit(card, status="planned")
    assert solo.take(card).verify().passed
    solo.call(queue.merge, card)
    assert (solo.path / "a.txt").exists()


def test_doctor_reconnects_worktrees_once_the_repository_has_moved(world, solo, monkeypatch):
    card = solo.card()
    work = solo.take(card)
    work.stage({"draft.txt": "x"})
    moved = solo.at(world.root / "renamed")
    solo.path.rename(moved.path)
    assert "doctor --fix" in moved.kb("lease", "list").out
    assert "doctor --fix" in moved.kb("card", "verify", card, code=1).err
    moved.api().leases.recover(card)
    assert work.git("status", "--short") == "A  draft.txt"
    (world.root / "new").mkdir()
    moved.path.rename(world.root / "new/solo")
    work.path.parent.rename(world.root / "new/solo.worktrees")
    fixed, left = doctor_fix(solo.at(world.root / "new/solo"), monkeypatch)
    assert len(fixed) == 1 and "cut off" in fixed[0] and not left
    work = solo.at(world.root / "new/solo.worktrees" / work.path.name)
    assert work.git("status", "--short") == "A  draft.txt"


def test_a_reopened_card_starts_from_the_target_and_not_from_its_squashed_commits(world, dev):
    dev.configure(merge={"method": "squash"})
    card, work = dev.offer({"a.txt": "a"})
    dev.call(queue.merge, card)
    dev.api().cards.edit(card, status="planned")
    dev.commit({"unpushed.txt": "x"})
    assert "your main has 1 commit that 'origin' lacks" in dev.kb("lease", "take", card).err
    assert work.tip("HEAD") == world.remote.tip("main")
    again = work.commit({"a.txt": "better"})
    assert work.verify().passed
    assert world.remote.tip(f"joyzoning/card-{card}") == again
    dev.call(setup.deinit)
    assert "kb-sync" not in dev.git("for-each-ref")


def test_a_typed_command_that_asks_is_to_be_typed_again_after_the_answer(solo):
    card = solo.card()
    hint = solo.kb("lease", "run", card, "--", "git", "kb", "ask", "Which?", code=1).err
    assert f"then 'git kb lease run {card[:8]} -- COMMAND'" in hint and "--run" not in hint


def test_messages_name_the_step_that_works(solo):
    card = solo.card()
    hint = solo.kb("lease", "run", card, "--", "false", code=1).err
    assert f"lease run {card[:8]} -- COMMAND' goes on" in hint
    refusal = solo.kb("lease", "take", card, code=1).err
    assert "is blocked" in refusal and "it is yours" in refusal
    assert "no card is ready" in solo.kb("card", "list", "--ready").err
    work = solo.at(solo.api().leases.recover(card).worktree)
    work.kb("card", "comment", "Half way")
    work.kb("card", "edit", "--priority", "high")
    shown = work.json("card", "show")
    assert (shown["comments"][0]["text"], shown["priority"]) == ("Half way", "high")
    work.commit({"a.txt": "a"})
    solo.commit({"a.txt": "b"})
    assert "run 'git merge main' on its branch" in solo.kb("queue", card).out
    assert "run 'git merge main' on its branch" in solo.refusal(queue.merge, card)


def test_new_files_cannot_put_a_rule_out_of_its_languages_reach(solo):
    solo.api().entries.decide("No prints", forbid_regex=r"print\(", lang="python")
    assert "can never match" in solo.kb("edit", "ADR-1", "--files", "*.md", code=2).err
    assert solo.api().entries.edit("ADR-1", files=["src/**"]).files == ("src/**",)


def test_whoever_takes_a_card_over_may_rebase_what_was_published(world, dev, lead, dev_offer):
    card, first = dev_offer
    first.kb("lease", "release")
    second = lead.take(card, env={"GITKB_SESSION": "night-shift"})
    assert "agent night-shift" in lead.kb("lease", "list").out
    lead.commit({"b.txt": "b"})
    lead.git("push", "-q")
    second.git("rebase", "-q", "main")
    assert second.verify(session="night-shift").passed
    assert world.remote.tip(f"joyzoning/card-{card}") == second.tip("HEAD") != first.tip("HEAD")


def test_an_entry_about_files_that_have_not_landed_is_not_stale(dev):
    work = dev.take(dev.card())
    work.commit({"new.py": "x = 1\n"})
    fact = work.fact("It starts at one", "--files", "new.py")
    seen = dev.call(records.get, fact).to_json()
    assert (seen["status"], seen["stale"]) == ("pending", False)
