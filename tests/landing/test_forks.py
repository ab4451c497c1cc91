"""A contributor who can push only to a fork."""

from unittest import mock

from tests.cards.team import join
from tests.world import aws_key


def test_work_in_a_fork_starts_from_the_upstream_and_is_noticed_there(world, dev):
    card = dev.card()
    dev.kb("sync")
    fork = world.repo("fork.git", "--bare")
    dev.git("push", "-q", fork.path, "main")
    ahead = dev.commit({"upstream.txt": f"key = {aws_key()}"})
    dev.git("push", "-q")
    guest = join(world.clone("guest", source=fork))
    for name, owner, there in (("upstream", "team", world.remote), ("origin", "guest", fork)):
        url = f"https://forge.example.com/{owner}/r.git"
        guest.git("config", f"url.file://{there.path}.insteadOf", url)
        guest.git("config", f"remote.{name}.url", url)
    guest.git("config", "remote.upstream.receivepack", "echo permission denied >&2; false")
    assert "init --remote upstream" in guest.kb("init", "--no-hooks").err
    guest.kb("init", "--no-hooks", "--remote", "upstream")

    work = guest.take(card)
    assert work.tip("HEAD") == ahead
    work.commit({"a.txt": "a"})
    pushing = f"HEAD {work.tip('HEAD')} refs/heads/new {'0' * 40}\n"
    work.run("gitkb", "hooks", "run", "pre-push", "origin", stdin=pushing)  # the key is not theirs
    with mock.patch("shutil.which", return_value=None):
        assert "card submit" in work.kb("card", "verify").err
        link = work.json("card", "submit")["url"]
        work.git("commit", "-q", "--amend", "-m", f"Better\n\nCard: {card}")
        work.kb("card", "verify")
        work.kb("card", "submit")
    branch = f"joyzoning/card-{card}"
    assert link.startswith(f"https://forge.example.com/team/r/compare/main...guest:{branch}?")
    assert fork.tip(branch) == work.tip("HEAD")

    dev.git("pull", "-q", "--no-ff", "--no-edit", fork.path, branch)
    assert dev.kb("sync").err == ""  # only the remote's target counts
    dev.git("push", "-q")
    assert "has landed" in dev.kb("sync").err
    guest.kb("sync")
    assert guest.json("lease", "prune")["removed"] == [str(work.path)]
    dev.kb("card", "edit", card, "--status", "planned")
    dev.commit()
    dev.git("push", "-q")
    assert dev.kb("sync").err == "" and dev.ready() == [card]


def test_submitting_to_a_folder_says_who_can_merge(dev):
    work = dev.offer({"a.txt": "a"})[1]
    assert "ask someone who may push to its main" in work.kb("card", "submit").out
    dev.script(".git/hooks/pre-push", "echo not today; exit 1")
    assert "not today" in work.kb("card", "submit", code=3).err
