from gitkb.api import leases, setup
from tests.cards.team import join


def commit(clone, *flags, code=0):
    return clone.run("git", "commit", "-q", "-m", "Work", *flags, code=code).err


def test_hooks_keep_a_card_to_its_paths_and_commits_name_it(world, dev):
    dev.call(setup.install_hooks)
    card = dev.card("Scoped", "--files", "src/**", "--exclude", "src/db/**")
    work = dev.take(card)
    work.stage({"src/ok.txt": "x", "src/db/no.txt": "x"})
    work.git("mv", "README.md", "src/README.md")
    refused = commit(work, code=1)
    assert "  README.md\n  src/db/no.txt\n" in refused and "ok.txt" not in refused
    commit(work, "--no-verify")
    assert work.git("log", "-1", "--format=%(trailers:key=Card,valueonly)") == card
    assert "outside the paths" in work.run("git", "push", "origin", "HEAD", code=1).err

    assert work.json("card", "show")["lease"]["status"] == "leased"
    work.git("mv", "src/README.md", "README.md")
    work.git("rm", "-q", "src/db/no.txt")
    assert commit(work) == "" and work.git("log", "-1").count("Card:") == 1
    assert work.json("card", "show")["lease"]["status"] == "running"

    other = join(world.clone("other"))
    other.commit({"theirs.txt": "x"})
    other.git("push", "-q")
    work.git("pull", "-q", "--no-edit", "origin", "main")
    work.git("push", "-q", "origin", "HEAD")


def test_an_adopted_branch_is_kept_to_its_paths_while_it_is_the_cards(solo):
    solo.call(setup.install_hooks)
    card = solo.card("Scoped", "--files", "src/**")
    solo.git("switch", "-q", "-c", "Feature/x")
    solo.call(leases.start_external, card, branch="Feature/x")
    assert solo.json("card", "show")["id"] == card
    solo.stage({"stray.txt": "x"})
    assert "stray.txt" in commit(solo, code=1)
    solo.api().queue.revoke(card)
    assert commit(solo) == "" and "Card:" not in solo.git("log", "-1")


def test_a_commit_under_a_revoked_lease_warns_and_an_empty_message_still_cancels(solo):
    solo.call(setup.install_hooks)
    card = solo.card()
    work = solo.take(card)
    solo.api().queue.revoke(card)
    work.stage({"a.txt": "a"})
    cancelled = work.run("git", "commit", env={"GIT_EDITOR": "true"}, code=1).err
    assert "was revoked" in cancelled and "empty commit message" in cancelled
    assert "was revoked" in commit(work)
