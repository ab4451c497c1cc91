"""Collisions between pieces of work in flight, and with the target."""

import pytest

from gitkb.api import context, leases
from gitkb.context import collision_watch
from gitkb.context.builder import Turn
from gitkb.git import rehearsals
from gitkb.landing import collision_notices
from tests.agents.talk import Talk
from tests.cards.team import HOUR, unreachable
from tests.mcp.client import connect


def text(**changed):
    """Forty numbered lines, with `n5="x"` in place of the fifth."""
    return "".join(f"{changed.get(f'n{n}', f'line {n}')}\n" for n in range(1, 41))


def begin(clone, title):
    with clone.api() as kb:
        lease = kb.leases.take(kb.cards.create(title).id)
    work = clone.at(lease.worktree)
    work.id = lease.card
    return work


def collisions(clone, work):
    [worker] = (each for each in clone.call(leases.list_leases) if each.card == work.id)
    return [(each.card, each.places, each.certain) for each in worker.collisions]


@pytest.fixture
def pair(solo):
    solo.commit({"app.txt": text(), "other.txt": text()})
    return begin(solo, "Rename the port"), begin(solo, "Raise the limit")


@pytest.fixture
def apart(dev, lead):
    dev.commit({"app.txt": text()})
    dev.git("push", "-q", "origin", "main")
    return begin(dev, "Rename the port"), begin(lead, "Raise the limit")


def test_uncommitted_edits_to_one_line_collide_at_each_workers_own_lines(solo, pair):
    one, two = pair
    one.write({"app.txt": text(n20="one")})
    two.write({"app.txt": text(n1="two\nmore\nlines", n20="two\nagain")})
    listed = {each["card"]: each["collisions"] for each in solo.json("lease", "list")}
    assert listed[one.id] == [
        {
            "card": two.id,
            "title": "Raise the limit",
            "target": None,
            "paths": ["app.txt"],
            "certain": True,
            "places": ["app.txt:20"],
        }
    ]
    assert listed[two.id][0]["places"] == ["app.txt:22-23"]
    said = f"conflicts with {two.id[:8]} (Raise the limit) in app.txt:20"
    assert said in solo.kb("lease", "list").out


@pytest.mark.parametrize("theirs", [text(n35="two"), text(n5="one")], ids=["distant", "the same"])
def test_edits_that_merge_are_no_collision(solo, pair, theirs):
    one, two = pair
    one.commit({"app.txt": text(n5="one")})
    two.write({"app.txt": theirs})
    assert collisions(solo, one) == []


def test_distant_edits_need_no_trial(solo, pair, monkeypatch):
    one, two = pair
    one.commit({"app.txt": text(n5="one")})
    two.write({"app.txt": text(n20="two")})
    solo.commit({"app.txt": text(n35="main")})
    monkeypatch.delattr(rehearsals, "opened")
    assert collisions(solo, one) == collisions(solo, two) == []


@pytest.mark.parametrize(("line", "places"), [("n6", [("app.txt:5-6",)]), ("n7", [])])
def test_neighbouring_lines_collide_as_they_would_for_git(solo, pair, line, places):
    one, two = pair
    one.write({"app.txt": text(n5="one")})
    two.write({"app.txt": text(**{line: "two"})})
    assert [found[1] for found in collisions(solo, one)] == places


def test_distant_edits_collide_in_a_file_that_git_must_not_merge(solo):
    solo.commit({".gitattributes": "app.txt -merge\n", "app.txt": text()})
    one, two = begin(solo, "One"), begin(solo, "Two")
    one.write({"app.txt": text(n5="one")})
    two.write({"app.txt": text(n35="two")})
    assert collisions(solo, one) == [(two.id, ("app.txt",), True)]


def test_new_and_deleted_files_collide(solo, pair):
    one, two = pair
    one.write({"né w.txt": "one\n", "app.txt": text(n5="one")})
    two.write({"né w.txt": "two\n"})
    (two.path / "app.txt").unlink()
    assert collisions(solo, one) == [(two.id, ("app.txt", "né w.txt:1"), True)]


def test_an_edit_follows_a_file_that_the_other_has_moved(solo, pair):
    one, two = pair
    one.write({"app.txt": text(n5="one")})
    (two.path / "app.txt").rename(two.path / "moved.txt")
    assert collisions(solo, one) == []


def test_a_conflict_with_the_target_is_not_blamed_on_newer_work(solo, pair):
    one, _ = pair
    one.write({"app.txt": text(n5="one")})
    solo.commit({"app.txt": text(n5="main")})
    newer = begin(solo, "Later")
    newer.write({"app.txt": text(n5="main", n35="newer")})
    assert collisions(solo, one) == [(None, ("app.txt:5",), True)]
    assert collisions(solo, newer) == []


def test_work_that_builds_on_another_does_not_collide_with_it(solo, pair):
    one, two = pair
    one.commit({"app.txt": text(n5="one")})
    two.git("merge", "-q", one.tip("HEAD"))
    two.write({"app.txt": text(n5="two")})
    solo.commit({"other.txt": "moved on\n"})
    assert collisions(solo, one) == []


def test_a_file_that_merges_by_union_never_collides(solo):
    solo.commit({".gitattributes": "app.txt merge=union\n", "app.txt": text()})
    one, two = begin(solo, "One"), begin(solo, "Two")
    one.write({"app.txt": text(n5="one")})
    two.write({"app.txt": text(n5="two")})
    assert collisions(solo, one) == []


def test_a_trial_leaves_worktrees_indexes_refs_and_objects_as_they_were(solo, pair):
    one, two = pair
    one.stage({"app.txt": text(n5="staged")})
    one.write({"app.txt": text(n5="one"), "new.txt": "new\n"})
    two.write({"app.txt": text(n5="two")})

    def files():
        found = (path for top in (solo, one, two) for path in top.path.rglob("*") if path.is_file())
        ours = solo.path / ".git/kb"
        return {p: (p.read_bytes(), p.stat().st_ino) for p in found if ours not in p.parents}

    before = files()
    assert collisions(solo, one) == [(two.id, ("app.txt:5",), True)]
    assert files() == before


def test_an_answer_is_kept_until_the_content_changes(solo, pair, monkeypatch):
    one, two = pair
    one.write({"app.txt": text(n5="one")})
    two.write({"app.txt": text(n5="two")})
    found = collisions(solo, one)
    with monkeypatch.context() as patch:
        patch.delattr(rehearsals, "opened")
        two.write({"app.txt": text(n5="two")})
        assert collisions(solo, one) == found != []
    two.write({"app.txt": text(n8="two")})
    assert collisions(solo, one) == []


def test_a_broken_worktree_hides_nobody_elses_collision(solo, pair):
    one, two = pair
    one.write({"app.txt": text(n5="one")})
    two.write({"app.txt": text(n5="two")})
    (begin(solo, "Broken").path / ".git").write_text("nonsense")
    assert collisions(solo, one) == [(two.id, ("app.txt:5",), True)]


@pytest.mark.long
@pytest.mark.parametrize("command", [("sync",), ("lease", "heartbeat")])
def test_paths_that_another_clone_reports_may_collide(world, lead, apart, command):
    theirs, ours = apart
    theirs.write({"app.txt": text(n5="one"), "private.txt": "x"})
    ours.write({"app.txt": text(n35="two")})
    theirs.kb(*command, later=3 * HOUR)
    lead.kb("sync")
    with unreachable(world):
        assert collisions(lead, ours) == [(theirs.id, ("app.txt",), False)]
    listed = {each.card: each.changed_files for each in lead.api().leases.list()}
    assert listed[theirs.id] == ("app.txt", "private.txt")


@pytest.mark.long
def test_a_published_branch_settles_the_doubt(lead, apart):
    theirs, ours = apart
    theirs.write({"app.txt": text(n5="one")})
    theirs.api().sync()
    theirs.commit({"app.txt": text(n5="one")})
    assert theirs.verify().passed
    lead.api().sync()
    ours.write({"app.txt": text(n35="two")})
    assert collisions(lead, ours) == []
    ours.write({"app.txt": text(n5="two")})
    assert collisions(lead, ours) == [(theirs.id, ("app.txt:5",), True)]


def test_sync_reports_paths_only_when_they_have_changed(dev):
    begin(dev, "One").write({"new.txt": "x"})
    assert [dev.api().sync().published for _ in range(2)] == [1, 0]


@pytest.mark.long
def test_each_agent_is_told_once_on_its_next_turn(pair):
    one, two = pair
    first, second = Talk(one, "first"), Talk(two, "second")
    assert "conflicts" not in first.start() + second.start()
    one.write({"app.txt": text(n5="one")})
    assert first.touch(one.path / "app.txt", "Edit") == ""
    two.write({"app.txt": text(n5="two")})
    assert '"Rename the port" at app.txt:5.' in second.touch(two.path / "app.txt", "Edit")
    assert '"Raise the limit" at app.txt:5.' in first.touch(one.path / "other.txt")

    one.write({"app.txt": text(n1="the lines\nshift", n5="one")})
    assert first.prompt() == second.prompt() == ""
    for work in pair:
        work.write({"other.txt": text(n9=work.id)})
    news = first.prompt()
    assert "other.txt:9" in news
    assert "app.txt" not in news


@pytest.mark.long
def test_an_agent_hears_when_the_target_moves_under_it(solo, pair):
    one, _ = pair
    talk = Talk(one)
    talk.start()
    one.write({"app.txt": text(n5="one")})
    assert talk.prompt() == ""
    solo.commit({"app.txt": text(n5="main")})
    assert "conflicts with the target, main, at app.txt:5." in talk.prompt()


@pytest.mark.long
def test_a_hook_tells_of_another_clone_without_the_network(world, lead, apart):
    theirs, ours = apart
    ours.write({"app.txt": text(n5="two")})
    talk = Talk(ours, GIT_TRACE=str(world.root / "trace"))
    talk.start()
    theirs.write({"app.txt": text(n5="one")})
    theirs.kb("sync")
    lead.kb("sync")
    (world.root / "trace").unlink()
    assert "may conflict with card" in talk.prompt()
    assert "upload-pack" not in (world.root / "trace").read_text()


def test_a_turn_in_which_nothing_shared_has_moved_looks_no_further(pair, monkeypatch):
    monkeypatch.setattr(collision_watch, "_CLOCK_TICK", 0)
    one, two = pair
    one.write({"app.txt": text(n5="one")})
    notes = {}
    one.call(context.build, notes, Turn(starts=True))
    monkeypatch.delattr(collision_notices, "watch")
    one.write({"app.txt": text(n5="again"), "other.txt": "mine alone\n"})
    two.write({"unrelated.txt": "two\n"})
    assert one.call(context.build, notes, Turn()).text == ""


def test_an_edit_to_a_shared_file_calls_for_a_look_only_if_it_can_be_news(solo, pair, monkeypatch):
    monkeypatch.setattr(collision_watch, "_CLOCK_TICK", 0)
    (one, two), three = pair, begin(solo, "Drop the flag")
    two.write({"app.txt": text(n5="two")})
    three.write({"app.txt": text(n30="three")})
    notes = {}

    def told_after(starts=False, **lines):
        one.write({"app.txt": text(**lines)})
        return one.call(context.build, notes, Turn(starts=starts)).text

    assert '"Raise the limit" at app.txt:5.' in told_after(starts=True, n5="one")
    with monkeypatch.context() as patch:
        patch.delattr(collision_notices, "watch")
        assert told_after(n5="again", n15="far from both") == ""
    assert '"Drop the flag" at app.txt:30.' in told_after(n5="again", n30="one")

    assert told_after(n1="the lines\nshift", n5="again") == ""
    notes["told"] = {}
    retold = one.call(context.build, notes, Turn()).text
    assert '"Raise the limit" at app.txt:6.' in retold
    assert "Drop the flag" not in retold


def test_an_edit_that_comes_near_the_targets_is_news(solo, pair, monkeypatch):
    monkeypatch.setattr(collision_watch, "_CLOCK_TICK", 0)
    one, notes = pair[0], {}
    solo.commit({"app.txt": text(n30="landed")})
    one.write({"app.txt": text(n5="one")})
    assert "conflicts" not in one.call(context.build, notes, Turn(starts=True)).text
    one.write({"app.txt": text(n30="one")})
    assert "the target, main, at app.txt:30." in one.call(context.build, notes, Turn()).text


@pytest.mark.long
def test_an_agent_without_hooks_is_told_once_by_its_tools(pair):
    one, two = pair
    one.write({"app.txt": text(n5="one")})
    two.write({"app.txt": text(n5="two")})
    with connect(one, GITKB_SESSION="tools") as kb:
        assert '"Raise the limit" at app.txt:5' in kb.call("kb_commit", message="Rename it")
        assert "conflicts" not in kb.call("kb_lease_update", action="heartbeat")
        for work in pair:
            work.write({"other.txt": text(n9=work.id)})
        assert "other.txt:9" in kb.call("kb_lease_update", action="heartbeat")
