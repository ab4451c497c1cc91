"""Where a store is found, and where its records go."""

import pytest

from gitkb.api import documents, leases, records, status, workspaces
from tests.world import REF, aws_key, foreign_event

BRANCHES_ONLY = (
    "case $1 in refs/heads/*) ;; *) exit 1;; esac; case $3 in *[!0]*) ;; *) exit 1;; esac"
)


def snapshot(repo):
    watched = [repo.path / ".git/config", *(repo.path / ".git").glob("**/hooks/*")]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in watched}, repo.tip()


def test_init_says_what_it_did_and_a_second_run_changes_nothing(world):
    a = world.clone("a")
    first = a.kb("init").out
    assert (
        "  pre-commit, prepare-commit-msg, commit-msg, pre-push" in first
        and str(world.remote.path) in first
        and "can read them" in first
    )
    before = snapshot(a)
    assert "nothing was changed" in a.kb("init").out
    assert snapshot(a) == before


def test_a_local_store_stays_local_until_it_is_given_a_remote(world):
    a = world.clone("a")
    a.kb("init", "--local")
    a.fact("private")
    a.kb("init")
    assert "warning" not in a.run("git", "push").err and "nothing to sync" in a.kb("sync").out
    assert world.remote.tip() is None
    a.kb("init", "--remote", "origin")
    a.git("push")
    assert world.remote.texts() == ["private"]


def test_going_local_keeps_what_was_only_fetched(a, b):
    a.fact("fetched")
    a.api().sync()
    b.git("fetch")
    b.kb("init", "--local")
    assert b.texts() == ["fetched"]


def test_a_remote_added_later_is_pointed_out(world, repo):
    repo.git("remote", "add", "origin", world.remote.path)
    assert "git kb init" in repo.run("git", "push", "origin", "main:side").err
    repo.kb("init")
    assert repo.call(status.status)["remote"] == "origin"


def test_tracked_config_names_a_separate_remote_and_a_branch(world):
    private = world.repo("private.git", "--bare")
    private.script("hooks/update", BRANCHES_ONLY)
    a = world.clone("a")
    a.commit({".gitkb/config.yaml": f"store:\n  remote: {private.path}\n  branch: kb\n"})
    a.kb("init")
    a.git("fetch", "--all")
    card = a.card()
    a.git("push")
    b = world.clone("b")
    b.kb("init")
    b.api().leases.take(card)
    a.refusal(leases.take, card)
    b.api().leases.release(card)
    a.fact("later")
    a.commit({"x.txt": "x"})
    a.git("push")
    b.git("pull")
    assert b.texts() == ["later"] and world.remote.tip() is None
    assert private.git("for-each-ref", "--format=%(refname)") == "refs/heads/kb"
    assert private.git("log", "-1", "--format=%ae", "kb") == "a@example.com"


def test_a_host_that_refuses_custom_refs_is_answered_with_a_branch(world):
    world.remote.script("hooks/update", BRANCHES_ONLY)
    a, b = world.clone("a"), world.clone("b", "--single-branch")
    a.kb("init")
    a.fact("one")
    assert "--branch" in a.kb("sync", code=3).err
    for clone in (a, b):
        clone.kb("init", "--branch", "kb")
    a.git("push")
    b.git("pull")
    assert b.texts() == ["one"]


def test_a_branch_of_code_is_never_taken_for_the_store(world, a):
    before = snapshot(a)
    assert "not a gitkb store" in a.kb("init", "--branch", "main", code=1).err
    assert snapshot(a) == before


@pytest.mark.parametrize("remote", ["--upload-pack=touch x", "ext::sh -c touch% x"])
def test_tracked_config_cannot_make_init_run_a_command(world, remote):
    a = world.clone("a")
    a.write({".gitkb/config.yaml": f"store:\n  remote: '{remote}'\n"})
    assert "config.yaml:2" in a.kb("init", code=3).err


def test_a_misspelt_remote_gets_a_suggestion(a):
    assert "did you mean 'origin'" in a.kb("init", "--remote", "orign", code=2).err


def test_a_store_started_offline_joins_later(world, a):
    a.fact("theirs")
    a.api().sync()
    b = world.clone("b")
    b.git("remote", "set-url", "origin", world.root / "nowhere")
    assert "git kb init --local" in b.kb("init", code=3).err
    b.kb("init", "--local")
    b.fact("ours")
    b.git("remote", "set-url", "origin", world.remote.path)
    b.kb("init", "--remote", "origin")
    b.api().sync()
    assert b.texts() == ["ours", "theirs"]


@pytest.fixture
def contributor(world, a):
    """A clone of a fork, who may read the upstream and not push to it."""
    a.fact("upstream knows")
    a.card("Open work")
    a.api().sync()
    world.here.git("clone", "-q", "--bare", world.remote.path, "fork.git")
    clone = world.clone("c", source=world.here.at("fork.git"))
    clone.git("remote", "add", "upstream", world.remote.path)
    clone.git("config", "remote.upstream.receivepack", "echo 'ERROR: Permission denied' >&2; false")
    assert "cannot push there" in clone.kb("init").out
    return clone


def test_a_fork_reads_the_upstream_leases_locally_and_is_not_nagged(world, contributor):
    assert contributor.texts() == ["upstream knows"]
    before = world.remote.tip()
    assert contributor.api().leases.take(contributor.api().cards.list()[0].id).provisional
    contributor.commit({"x.txt": "x"})
    assert "warning" not in contributor.run("git", "push").err
    assert contributor.api().sync().read_only and world.remote.tip() == before
    assert world.here.at("fork.git").tip() is None


def test_access_that_is_granted_later_is_noticed(world, contributor):
    contributor.fact("mine")
    contributor.git("config", "--unset", "remote.upstream.receivepack")
    assert contributor.api().sync().published == 1
    assert not contributor.call(status.status)["read_only"]


def test_a_contributors_records_arrive_as_proposals(world, a, contributor):
    (theirs,) = (entry.id for entry in contributor.api().entries.list())
    decision = contributor.api().entries.decide("Use tabs", files=["src/**"]).id
    fact = contributor.fact("unwanted")
    contributor.api().entries.edit(theirs, text="upstream knows better")
    contributor.api().leases.take(contributor.api().cards.list()[0].id)
    contributor.kb("sync", "--to", "origin")
    a.api().entries.decide("Ours")

    proposals = a.json("sync", "--from", "../fork.git")["proposals"]
    assert sorted(each["kind"] for each in proposals) == ["decision", "fact", "proposal"]
    assert {each["status"] for each in a.call(status.status)["waiting"]} == {"proposed"}
    assert (
        a.call(records.get, theirs).to_json()["text"] == "upstream knows"
        and a.api().leases.list() == []
    )
    assert a.json("sync", "--from", "../fork.git")["proposals"] == []

    a.as_agent("accept", decision, code=1)
    accepted = a.api().proposals.accept(decision).to_json()
    assert (accepted["status"], accepted["alias"], accepted["author"]) == (
        "accepted",
        "ADR-2",
        "Clone C <c@example.com>",
    )
    a.api().proposals.reject(fact)
    a.api().proposals.accept(next(each["id"] for each in proposals if each["kind"] == "proposal"))
    contributor.api().sync()
    for clone in (a, contributor):
        assert clone.call(records.get, theirs).to_json()["text"] == "upstream knows better"
        assert (
            clone.call(records.get, fact).to_json()["status"] == "rejected"
            and clone.call(records.conflicts) == []
        )


def test_a_contributors_deletion_waits_for_a_person(a, contributor):
    contributor.api().records.delete(contributor.api().entries.list()[0].id)
    (proposal,) = a.json("sync", "--from", contributor.path)["proposals"]
    assert a.texts() == ["upstream knows"]
    a.api().proposals.accept(proposal["id"])
    assert a.texts() == []


def test_a_contributed_secret_is_left_out(a, contributor):
    contributor.tamper(foreign_event(set={"text": f"key {aws_key()}"}))
    assert "holds a secret" in a.kb("sync", "--from", contributor.path).err
    a.git("grep", aws_key(), REF, code=1)


def test_copying_the_store_elsewhere_takes_nothing_in(a, contributor):
    contributor.api().entries.decide("Unreviewed")
    contributor.kb("sync", "--to", "origin")
    a.fact("new")
    a.kb("sync", "--to", "../fork.git")
    assert a.texts() == ["new", "upstream knows"]


def test_accepting_an_edit_of_an_older_version_shows_a_conflict(a, contributor):
    (fact,) = (entry.id for entry in a.api().entries.list())
    a.api().entries.edit(fact, text="later")
    contributor.fact("so that their clock is ahead")
    contributor.api().entries.edit(fact, text="theirs")
    proposals = a.json("sync", "--from", contributor.path)["proposals"]
    a.api().proposals.accept(next(each["id"] for each in proposals if each["kind"] == "proposal"))
    assert a.call(records.conflicts)[0]["losers"][0]["value"] == "later"


def test_a_rejected_workspace_or_document_is_out_of_the_way(a, contributor):
    contributor.api().workspaces.create("app", "Theirs")
    contributor.api().documents.write("plan", "theirs", workspace="app")
    proposals = a.json("sync", "--from", contributor.path)["proposals"]
    a.refusal(workspaces.start, "app")
    for proposal in proposals:
        a.api().proposals.reject(proposal["id"])
    assert a.api().workspaces.create("app", "Ours").status == "open"
    a.call(workspaces.start, "app")
    assert (
        "status"
        not in a.call(documents.write, "plan", "ours", workspace="app", session="agent-1").to_json()
    )


def test_a_store_in_a_branch_is_found_without_being_named(world):
    a = world.clone("a")
    assert "config.yaml" in a.kb("init", "--branch", "records").err
    a.fact("found")
    a.api().sync()
    assert world.clone("b").json("init")["ref"] == "refs/heads/records"


def test_a_new_store_has_no_workspace_to_speak_of(repo):
    assert "Workspace" not in repo.kb("status").out
