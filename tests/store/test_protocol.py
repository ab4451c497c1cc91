"""What peers, hosts and other versions can do to a shared store."""

import json
import re

import pytest

from gitkb.api import edits, entries, records, setup, status, sync, workspaces
from gitkb.errors import BadInput, Failed
from tests.world import REF, aws_key, foreign_event


def test_a_write_is_one_commit_by_its_author_holding_one_readable_event(repo):
    before = repo.tip()
    fact = repo.fact("DNS uses CoreDNS")
    (path,) = repo.event_paths()
    header, body = repo.git("show", f"{REF}:{path}").split("\n\n")
    assert body == "DNS uses CoreDNS"
    assert json.loads(header).keys() >= {
        "record",
        "seen",
        "clock",
        "author",
        "session",
        "time",
        "nonce",
    }
    assert (
        repo.git("log", "--format=%an|%s", f"{before}..{REF}")
        == f"Clone SOLO|fact {fact[:8]}: create"
    )
    assert re.fullmatch(rf"events/.././\w{{32}}\.fact\.{fact}\.create", path)
    assert repo.git("show", f"{REF}:format") == "1"
    assert repo.git("merge-base", REF, "main", code=1) == ""


def test_neither_reads_nor_writes_touch_the_index_work_tree_or_head(repo):
    repo.stage({"staged.txt": "x"})
    watched = [repo.path / ".git" / name for name in ("index", "HEAD", "logs/HEAD")]
    before = (
        [(path.read_bytes(), path.stat().st_mtime_ns) for path in watched],
        sorted(repo.path.iterdir()),
    )
    repo.api().workspaces.create("w", "W")
    repo.call(workspaces.start, "w")
    repo.api().documents.write("plan.md", "text")
    fact, tip = repo.fact("x"), repo.tip()
    for read in (["list"], ["show", fact], ["log"], ["status"], ["conflicts"], ["work", "show"]):
        repo.kb(*read)
    assert repo.tip() == tip
    assert before == (
        [(p.read_bytes(), p.stat().st_mtime_ns) for p in watched],
        sorted(repo.path.iterdir()),
    )


def test_a_descendant_that_drops_or_alters_events_loses_nothing(world, a, b):
    a.fact("dropped")
    a.fact("altered")
    a.call(sync.sync)
    first, second = sorted(
        a.event_paths(), key=lambda path: "altered" in a.git("show", f"{REF}:{path}")
    )
    forged = a.git("show", f"{REF}:{second}").replace("altered", "forged")
    world.remote.tamper({first: None, second: forged, "format": None})
    assert "restored" in a.kb("sync").err
    b.call(sync.sync)
    assert a.texts() == b.texts() == ["altered", "dropped"]
    assert "forged" in b.git("grep", "-h", "forged", REF) and b.git("show", f"{REF}:format") == "1"
    (damaged,) = b.call(status.status)["damaged"]
    assert "altered" in damaged["problem"]
    world.remote.tamper({path: None for path in a.event_paths() if "~" in path})
    for clone in (a, b, a):
        clone.call(sync.sync)
    assert a.tip() == b.tip() and len(a.event_paths()) == 3


def test_a_file_in_place_of_a_folder_cannot_wipe_the_events(world, a, b):
    a.fact("safe")
    a.call(sync.sync)
    world.remote.tamper({"events": "junk"})
    b.call(sync.sync)
    b.fact("also safe")
    for clone in (a, b, a):
        clone.call(sync.sync)
    assert a.texts() == b.texts() == ["also safe", "safe"]
    world.remote.git("fsck", "--strict")


def test_damaged_events_are_set_aside_and_the_rest_loads(world, a):
    a.fact("sound")
    a.call(sync.sync)
    world.remote.tamper({"events/zz/junk \x1b[31m": "?", **foreign_event(clock="soon")})
    assert "2 damaged events" in a.kb("sync").err
    assert a.texts() == ["sound"]
    status = a.kb("status").out
    assert "wrong type" in status and "\x1b" not in status


def test_unknown_kinds_fields_and_files_are_carried_untouched(world, a, b):
    future = foreign_event("hologram", "cd" * 10, set={"depth": [1, {"z": 2}]}, novelty=True)
    odd = foreign_event(
        set={"text": "known", "colour": "teal", "tags": 7, "area": [], "files": ["["]}
    )
    world.remote.tamper({**future, **odd, "later/thing": "kept"})
    a.call(sync.sync)
    a.api().entries.edit("abab", tags=["x"])
    a.call(sync.sync)
    b.call(sync.sync)
    assert b.call(records.get, "abab").to_json()["colour"] == "teal"
    assert b.call(records.get, "cdcd").to_json()["depth"] == [1, {"z": 2}]
    assert b.git("show", f"{REF}:later/thing") == "kept"
    for read in (
        ["list"],
        ["show", "abab"],
        ["show", "cdcd"],
        ["log"],
        ["list", "--kind", "hologram"],
    ):
        assert b.kb(*read).out


def test_a_peer_with_the_largest_clock_cannot_stop_later_edits(world, a):
    world.remote.tamper(foreign_event(clock=2**53 - 1, set={"text": "theirs", "area": "net"}))
    a.call(sync.sync)
    a.api().entries.edit("abab", text="ours")
    a.api().entries.edit("abab", text="ours again")
    assert a.texts() == ["ours again"] and not a.call(status.status)["damaged"]


def test_a_newer_format_is_refused_with_upgrade(world, a):
    world.remote.tamper({"format": "2\n"})
    theirs, ours = world.remote.tip(), a.tip()
    assert "upgrade" in a.refusal(sync.sync, error=Failed)
    a.git("fetch")
    for command in (["list"], ["add", "fact", "net", "x"]):
        assert "upgrade" in a.kb(*command, code=3).err
    assert (world.remote.tip(), a.tip()) == (theirs, ours)


def test_stores_started_separately_converge_and_one_slug_is_one_workspace(world):
    a, b = world.clone("a"), world.clone("b")
    for clone, area in ((a, "x"), (b, "y")):
        clone.call(setup.init)
        clone.call(workspaces.create, "app", "App", areas=[area])
        clone.fact(area)
    for clone in (a, b, a):
        clone.call(sync.sync)
    (workspace,) = a.api().workspaces.list()
    assert sorted(workspace.areas) == a.texts() == b.texts() == ["x", "y"]
    assert a.call(records.conflicts) == []


def test_a_deleted_record_stays_deleted_when_a_stale_clone_syncs(a, b):
    fact = a.fact("doomed")
    a.call(sync.sync)
    b.call(sync.sync)
    a.call(edits.delete, fact)
    a.call(sync.sync)
    b.fact("other")
    for clone in (b, a):
        clone.call(sync.sync)
        assert clone.texts() == ["other"]
    assert "was deleted" in b.refusal(records.get, fact)


def test_decisions_numbered_offline_both_survive_and_the_first_published_keeps_its_number(a, b):
    theirs, ours = (
        b.call(entries.decide, "From B").to_json(),
        a.call(entries.decide, "From A").to_json(),
    )
    assert theirs["number"] == ours["number"] == 1
    for clone in (a, b, a):
        clone.call(sync.sync)
    for clone in (a, b):
        assert [
            clone.call(records.get, name).to_json()["title"] for name in ("ADR-1", "adr-2")
        ] == [
            "From A",
            "From B",
        ]


def test_published_duplicates_get_suffixes(world, a):
    for record, clock in (("ab" * 10, 5), ("cd" * 10, 3)):
        world.remote.tamper(
            foreign_event("decision", record, clock=clock, set={"title": record, "number": 4})
        )
    a.call(sync.sync)
    assert [each.alias for each in a.call(entries.list_entries)] == ["ADR-4", "ADR-4b"]
    assert a.call(records.get, "ADR-4b").id == "ab" * 10


def test_an_ambiguous_prefix_lists_its_candidates(world, a):
    for record in ("ab" * 10, "ab" + "0" * 18):
        world.remote.tamper(foreign_event(record=record, set={"text": "x"}))
    a.call(sync.sync)
    assert "ab" * 10 in a.refusal(records.get, "ab", error=BadInput)
    a.api().workspaces.create("ab", "A slug comes first")
    assert a.call(records.get, "ab").to_json()["kind"] == "workspace"


@pytest.mark.parametrize(
    "command",
    [
        ["add", "fact", "net", "the key is KEY"],
        ["add", "fact", "net", "text", "--tags", "KEY"],
        ["decide", "Use KEY"],
        ["card", "create", "Title", "--criterion", "KEY works"],
        ["work", "create", "w", "W", "--wiki", "https://wiki.example/?k=KEY"],
    ],
)
def test_a_write_that_holds_a_secret_is_refused(repo, command):
    tip = repo.tip()
    refusal = repo.kb(*(word.replace("KEY", aws_key()) for word in command), code=1).all
    assert "AKIA****" in refusal and aws_key() not in refusal and repo.tip() == tip
    assert repo.run("grep", "-r", aws_key(), ".git", code=1).out == ""


@pytest.mark.long
def test_packed_history_costs_under_two_kilobytes_an_event(repo):
    store = repo.store()
    record = store.require(repo.fact("start"))
    for number in range(300):
        store.write([record.change("edit", {"text": f"revision {number} of a short note"})])
    repo.git("gc", "-q")
    assert (
        sum(path.stat().st_size for path in (repo.path / ".git/objects/pack").iterdir())
        < 301 * 2048
    )
