"""The store beside the user's own fetches, pulls and pushes."""

import shutil

import pytest

from gitkb.api import setup, status
from tests.world import REF

TRACKING = "refs/kb-remotes/origin/main"


def test_a_plain_clone_explains_that_it_has_no_store_yet(world, a):
    fresh = world.clone("fresh")
    for command in (["list"], ["add", "fact", "net", "x"], ["status"], ["sync"]):
        assert "git kb init" in fresh.kb(*command, code=1).err
    assert fresh.tip() is None


def test_init_adds_one_wildcard_refspec_which_an_empty_remote_does_not_break(world):
    a = world.clone("a")
    a.call(setup.init)
    assert a.git("config", "--get-all", "remote.origin.fetch").splitlines()[1:] == [
        "+refs/kb/*:refs/kb-remotes/origin/*"
    ]
    a.git("config", "remote.origin.push", code=1)
    a.git("fetch")
    assert a.git("status", "--porcelain", "--ignored") == ""
    head = a.commit({"code.txt": "x"})
    a.git("push")
    assert (world.remote.tip("main"), world.remote.tip()) == (head, a.tip())


@pytest.mark.parametrize("flags", [[], ["--prune"], ["--force", "--prune", "--prune-tags"]])
def test_a_fetch_shows_new_records_and_keeps_unpublished_ones(a, b, flags):
    a.fact("theirs")
    a.api().sync()
    b.fact("ours")
    tip = b.tip()
    b.git("fetch", *flags)
    assert b.texts() == ["ours", "theirs"] and b.tip() == tip
    assert b.call(status.status)["unpublished"] == 1
    assert b.git("reflog", REF)


def test_a_push_into_the_repository_is_seen(world, a):
    assert world.remote.api().entries.list() == []
    a.fact("pushed")
    a.git("push")
    assert world.remote.texts() == ["pushed"]


@pytest.mark.parametrize("pull", [["origin", "main"], ["--rebase", "origin", "main"]])
def test_a_pull_that_names_a_branch_brings_the_store_with_the_code(a, b, pull):
    a.fact("news")
    a.commit({"a.txt": "a"})
    a.git("push")
    b.commit({"b.txt": "b"})
    b.git("pull", "--no-edit", *pull)
    assert b.texts() == ["news"]


def test_a_local_merge_amend_or_write_never_asks_the_remote(world, a):
    asked = world.root / "asked"
    a.git("config", "remote.origin.uploadpack", f"touch {asked}; git-upload-pack")
    a.git("config", "remote.origin.receivepack", f"touch {asked}; git-receive-pack")
    a.git("switch", "-qc", "side")
    a.commit({"side.txt": "x"}, verify=True)
    a.git("commit", "-q", "--amend", "-m", "Amended")
    a.git("switch", "-q", "main")
    a.git("merge", "-q", "side")
    a.fact("offline")
    a.kb("status")
    assert not asked.exists()


def test_a_hanging_remote_does_not_hold_a_pull_up(world, a, b):
    a.commit({"a.txt": "a"})
    a.git("push")
    once = world.root / "once"
    b.git(
        "config",
        "remote.origin.uploadpack",
        f"[ -e {once} ] && sleep 600; touch {once}; git-upload-pack",
    )
    b.git("config", "kb.timeout", "1")
    assert "no answer within 1 seconds" in b.run("git", "pull", "origin", "main").err


@pytest.mark.parametrize("dry", [["push", "--dry-run"], ["push", "-qn", "origin"], ["rehearse"]])
def test_a_dry_run_publishes_nothing(world, a, dry):
    a.git("config", "alias.rehearse", "push --dry")
    before = world.remote.tip()
    a.fact("not yet")
    a.git(*dry)
    assert world.remote.tip() == before
    a.git("push")
    assert world.remote.tip() == a.tip()


def test_following_tags_does_not_make_the_users_push_fail(world, a):
    a.git("config", "push.followTags", "true")
    a.git("tag", "-am", "Old", "v0")
    a.commit({"x.txt": "x"})
    a.git("tag", "-am", "New", "v1")
    a.fact("x")
    a.git("push")
    assert world.remote.git("tag") == "v0\nv1" and world.remote.tip() == a.tip()


def test_a_push_that_names_the_store_is_left_to_git(world, a):
    a.fact("x")
    a.git("push", "origin", REF)
    assert world.remote.tip() == a.tip()


def test_the_store_goes_only_to_its_own_remote(world, a):
    mirror = world.repo("public.git", "--bare")
    a.fact("ours")
    a.git("push", mirror.path, "main")
    assert mirror.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_a_refused_store_warns_and_lets_the_code_through(world, a):
    world.remote.script("hooks/update", 'case $1 in refs/kb/*) echo "not today" >&2; exit 1;; esac')
    a.fact("one")
    a.fact("two")
    head = a.commit({"x.txt": "x"})
    assert "records were not published" in a.run("git", "push").err
    assert world.remote.tip("main") == head
    failure = a.kb("sync", code=3).err
    assert "not today" in failure and "2 changes still unpublished" in failure
    assert a.call(status.status)["unpublished"] == 2


def test_an_unreachable_remote_fails_sync_and_nothing_else(world, a):
    shutil.move(world.remote.path, world.root / "away")
    a.fact("offline")
    failure = a.kb("sync", code=3).err
    assert "cannot reach" in failure and "1 change still unpublished" in failure
    shutil.move(world.root / "away", world.remote.path)
    assert a.api().sync().published == 1 and a.call(status.status)["unpublished"] == 0


def test_a_mirror_push_that_wipes_the_store_is_repaired_from_any_clone(world, a, b):
    a.fact("precious")
    a.api().sync()
    b.git("pull")
    world.clone("careless").git("push", "--mirror")
    assert world.remote.tip() is None
    assert "had lost 1 change" in b.kb("sync").err
    assert world.remote.texts() == ["precious"]


@pytest.mark.long
def test_our_fetches_do_not_disturb_the_users(world, a, b):
    b.git("fetch", "origin", "main")
    fetch_head = (b.path / ".git/FETCH_HEAD").read_bytes()
    a.fact("first")
    a.kb("sync")
    b.fact("ours")
    b.kb("sync")
    assert (b.path / ".git/FETCH_HEAD").read_bytes() == fetch_head and b.tip(TRACKING) is None
    for number in range(8):
        a.fact(f"news {number}")
        a.commit({"x.txt": str(number)})
        a.git("push")
        ours = b.start("gitkb", "sync")
        b.git("pull")
        assert ours.communicate()[1] == b""
    assert b.git("for-each-ref", "refs/kb-sync/held") == ""


def test_init_refuses_a_clone_whose_fetches_would_overwrite_the_store(world):
    mirror = world.clone("mirror", "--mirror")
    assert "would overwrite" in mirror.kb("init", code=1).err
    assert mirror.tip() is None


def test_a_renamed_remote_is_followed(a, b):
    b.git("remote", "rename", "origin", "team")
    a.fact("after")
    a.api().sync()
    b.git("pull")
    assert b.texts() == ["after"]
    assert b.call(setup.init).changes == ()
    assert b.git("config", "--get-regexp", r"remote\..*\.fetch").count("refs/kb/") == 1


def test_a_shallow_fetch_of_the_store_is_deepened_and_the_code_left_shallow(world, a):
    b = world.clone("b", "--depth=1")
    b.call(setup.init)
    b.fact("ours")
    for text in ("one", "two", "three"):
        a.fact(text)
    a.api().sync()
    b.git("fetch", "--depth=1")
    b.api().sync()
    assert b.git("rev-list", "--count", REF) == world.remote.git("rev-list", "--count", REF)
    assert b.git("rev-list", "--count", "main") == "1" and len(world.remote.texts()) == 4


def test_a_wiped_remote_is_restored_even_from_a_shallow_store(world, a, b):
    for text in ("one", "two", "three"):
        a.fact(text)
    a.api().sync()
    b.git("fetch", "--depth=1")
    b.fact("four")
    world.remote.git("update-ref", "-d", REF)
    world.remote.git("gc", "-q", "--prune=now")
    b.api().sync()
    assert len(world.remote.texts()) == 4


@pytest.mark.parametrize("wanted", ["blob:none", "tree:0"])
def test_an_incomplete_tip_is_not_folded_and_sync_completes_it(world, a, wanted):
    b = world.clone("b", f"--filter={wanted}")
    b.call(setup.init, hooks=False)
    b.fact("ours")
    a.fact("theirs")
    a.api().sync()
    b.git("fetch")
    listed = b.kb("list")
    assert "ours" in listed.out and "theirs" not in listed.out and "git kb sync" in listed.err
    assert b.call(status.status)["damaged"] == []
    b.fact("still writable")
    b.api().sync()
    assert b.texts() == ["ours", "still writable", "theirs"] and b.kb("list").err == ""


def test_records_ignore_which_commit_is_checked_out(a):
    card = a.card()
    a.api().cards.edit(card, status="complete")
    a.git("switch", "-q", "--detach", "HEAD~1")
    assert a.api().cards.get(card).status == "complete"


def test_git_log_can_leave_the_store_out(a):
    a.fact("x")
    assert "create" in a.git("log", "--all", "--format=%s")
    assert a.git("log", "--exclude=refs/kb*", "--all") == a.git("log", "main")


def test_a_submodule_has_a_store_of_its_own(world, a):
    parent = world.repo("parent")
    parent.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", world.remote.path, "lib"
    )
    a.fact("the library's")
    a.api().sync()
    parent.at("lib").call(setup.init)
    assert parent.at("lib").texts() == ["the library's"] and parent.tip() is None


def test_with_no_identity_commits_still_have_a_valid_author(world):
    world.here.git("init", "-q", "bare-minimum")
    repo = world.here.at("bare-minimum")
    repo.call(setup.init)
    repo.fact("x")
    assert "@" in repo.git("log", "-1", "--format=%ae", REF)
    repo.git("fsck", "--strict")
