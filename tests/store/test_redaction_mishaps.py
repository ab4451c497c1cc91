"""Redaction beside copies, repairs, forks and plain git."""

import pytest

from gitkb.api import entries, setup
from gitkb.api.opening import open_kb
from gitkb.errors import Refused
from gitkb.setup import doctor
from gitkb.work import documents
from tests.store.test_redaction import SLIP, add, erase, exchange, traces
from tests.world import REF


@pytest.fixture(autouse=True)
def only_checks_of_the_store(monkeypatch):
    monkeypatch.setattr(doctor, "_OF_THE_PROJECT", {})


def problems(clone, fix=False):
    outcomes = doctor.run(open_kb(folder=str(clone.path)), fix=fix)
    return [problem for outcome in outcomes for problem in outcome.seen.problems]


def lose_blob(clone, record):
    (path,) = (path for path in clone.event_paths() if record in path)
    oid = clone.tip(f"{REF}:{path}")
    (clone.path / ".git/objects" / oid[:2] / oid[2:]).unlink()


def test_a_newcomer_still_finds_a_store_in_a_branch(world):
    first = world.clone("first")
    first.call(setup.init, branch="kb", hooks=False)
    add(first, "kept")
    erase(first, add(first, SLIP))
    newcomer = world.clone("newcomer")
    assert newcomer.call(setup.init, hooks=False).ref == "refs/heads/kb"
    assert newcomer.texts() == ["kept"]


@pytest.mark.parametrize("stale", ["clone", "remote"])
def test_mending_lost_objects_does_not_bring_it_back(world, a, b, stale):
    slip = add(a, SLIP)
    exchange(a, b)
    if stale == "remote":
        away = world.remote.path.rename(world.root / "away")
        erase(b, slip)
        away.rename(world.remote.path)
    else:
        erase(a, slip)
    lose_blob(b, add(b, "lost"))
    add(b, "kept")
    assert problems(b, fix=True) == []
    exchange(b)
    assert b.texts() == ["kept"] and traces(b) == traces(world.remote) == []


def test_doctor_finds_text_that_a_plain_merge_brought_back(world, a, b):
    slip = add(a, SLIP)
    exchange(a, b)
    b.git("checkout", "-q", "--detach", REF)
    erase(a, slip)
    b.git("-c", "core.hooksPath=/dev/null", "pull", "-q", "--no-edit", "origin", REF)
    b.git("push", "-q", "--no-verify", "origin", f"HEAD:{REF}")
    exchange(a)
    (problem,) = problems(a)
    assert f"git kb redact {slip}" in problem.hint and traces(world.remote)
    erase(a, slip)
    assert problems(a) == traces(a) == traces(world.remote) == []


def test_an_edit_to_a_document_written_again_is_kept_or_refused_and_never_ignored(repo):
    repo.api().workspaces.create("w", "W")
    store = repo.store()
    (workspace,) = store.select("workspace")
    old = documents.write(store, workspace, "pay", SLIP)
    erase(repo, old.id)
    documents.write(store, workspace, "pay", "clean")
    with pytest.raises(Refused, match="was redacted"):
        documents.write(store, workspace, "pay", f"{SLIP}, edited", seen=old.heads)
    both = documents.write(store, workspace, "pay", "begun on an empty page", seen=())
    assert both.text_of("text") == "begun on an empty page"
    assert [loser.value for loser in both.conflicts["text"]] == ["clean"]


def test_copies_are_named_whatever_field_or_store_holds_them(repo):
    repo.git("config", "color.ui", "always")
    said, remedy = f'He said "{SLIP}"', "ask payroll for the new figures"
    slip = repo.json("add", "gotcha", "net", said, "--resolution", remedy, "--personal")["id"]
    repo.call(entries.promote, slip)
    title, line, _ = (
        repo.card(said),
        add(repo, f"First {remedy}"),
        add(repo, "unrelated to all that"),
    )
    done = repo.kb("redact", slip, "--yes", "--json")
    named = {(each["id"], each["store"]) for each in done.json["quoted_in"]}
    assert named == {(slip, "personal"), (title, "project"), (line, "project")}
    assert f"is a copy; 'git kb redact {slip[:8]} --personal'" in done.err
    done = repo.kb("redact", slip, "--yes", "--personal")
    assert "personal.git gc --prune=now" in done.out
    assert f"card {title[:8]} in the project store" in done.err and "a copy" not in done.err


def test_a_workspace_takes_its_folders_copy_along_and_names_what_keeps_its_slug(repo):
    repo.api().workspaces.create("w", "W")
    slip = repo.api().documents.write("pay", SLIP, workspace="w").id
    line = repo.api().workspaces.write_journal("Began", workspace="w").id
    repo.api().documents.sync(workspace="w")
    assert f"1 record filed under it: journal {line[:8]}" in repo.kb("redact", "w", slip, "-y").err
    assert traces(repo) == []


def test_a_lease_that_this_clone_has_not_fetched_still_protects_its_card(a, b):
    card = a.card("Build it", "--files", "src/**")
    exchange(a, b)
    b.api().leases.take(card)
    assert "is leased" in a.kb("redact", card, "--yes", code=1).err
    assert a.json("show", card)["title"] == "Build it"


def test_without_push_access_it_says_who_can_finish_and_only_if_anyone_must(a, b):
    published = add(a, SLIP)
    exchange(a, b)
    b.git("config", "remote.origin.pushurl", "no_push")
    assert b.kb("redact", add(b, "never published"), "--yes").err == ""
    assert f"run 'git kb redact {published[:8]}'" in b.kb("redact", published, "-y", code=3).err
    for _ in range(2):
        report = b.api().sync()
        assert (report.received, report.unpublished) == (0, 2)
    (problem,) = problems(b)
    assert "ask someone" in problem.hint and published in problem.hint


def test_a_clone_that_was_unlinked_says_that_the_remote_was_left(a):
    slip = add(a, SLIP)
    a.call(setup.deinit)
    assert "linked to no remote" in a.kb("redact", slip, "--yes").err
