"""What a holder is told when their branch, submodule or lease has changed under them."""

import shutil

LOCAL_SUBMODULES = ("-c", "protocol.file.allow=always")


def test_a_submodule_that_lost_its_repository_is_named_with_a_remedy(world, solo):
    solo.git(*LOCAL_SUBMODULES, "submodule", "add", "-q", str(world.remote.path), "lib")
    solo.commit()
    card = solo.card()
    work = solo.take(card)
    work.git(*LOCAL_SUBMODULES, "submodule", "update", "-q", "--init")
    work.write({"lib/draft.txt": "draft"})
    shutil.rmtree(solo.path / ".git/worktrees")
    assert "move 'lib' out" in solo.kb("lease", "recover", card, code=1).err
    assert "submodule 'lib'" in solo.kb("doctor", code=1).out
    (work.path / "lib").rename(world.root / "aside")
    work.git(*LOCAL_SUBMODULES, "submodule", "update", "--init", "--recursive")
    solo.api().leases.recover(card)
    assert work.git("status", "--porcelain") == ""
    assert (world.root / "aside/draft.txt").read_text() == "draft"


def test_recover_finds_the_card_of_a_renamed_branch(solo):
    card = solo.card()
    work = solo.take(card)
    work.git("branch", "-m", "nice")
    work.kb("lease", "recover")
    assert work.git("branch", "--show-current") == f"joyzoning/card-{card}"


def test_the_hook_warns_that_a_renamed_branch_is_not_held_to_its_paths(solo):
    work = solo.take(solo.card("Write it", "--files", "docs/**"))
    work.git("branch", "-m", "nice")
    work.stage({"a.txt": "a"})
    warning = work.kb("hooks", "run", "pre-commit").err
    assert "were not checked" in warning
    assert "renamed to 'nice'" in warning


def test_recover_says_who_revoked_the_lease_and_why(lead, dev):
    card = dev.card()
    dev.take(card)
    lead.api().queue.revoke(card, reason="Wrong approach")
    error = dev.kb("lease", "recover", card, code=None).err
    assert lead.git("config", "user.name") in error
    assert f"revoked the lease on card '{card[:8]}': Wrong approach" in error


def test_verify_names_a_renamed_branch_as_the_cause(solo):
    work = solo.take(solo.card())
    work.commit({"a.txt": "a"})
    work.git("branch", "-m", "nice")
    assert "renamed to 'nice'" in work.kb("card", "verify", code=None).err
