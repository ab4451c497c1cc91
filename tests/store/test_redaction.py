import pytest

from gitkb.api import setup
from gitkb.api.opening import open_kb
from gitkb.knowledge import entries
from gitkb.project import redaction
from gitkb.store import packing, sync
from tests.world import REF

SLIP = "zzyzx the salary of the whole team"


def traces(clone):
    """Where the text is, in anything that a ref or reflog reaches, or in gitkb's own files."""
    objects = clone.git("rev-list", "--all", "--reflog", "--objects", "--no-object-names")
    found = ["objects"] * ("zzyzx" in clone.git("cat-file", "--batch", stdin=objects + "\n"))
    own = (p for folder in (".git/kb", ".gitkb") for p in (clone.path / folder).rglob("*"))
    return found + [p.name for p in own if p.is_file() and b"zzyzx" in p.read_bytes()]


def erase(clone, *ids):
    store = clone.store()
    return redaction.redact(open_kb(folder=str(clone.path)), store, list(store.many(ids).values()))


def exchange(*clones):
    for store in (clone.store() for clone in clones):
        sync.Exchange(store, store.upstream).sync()


def add(clone, text):
    return entries.add(clone.store(), "fact", {"area": "net", "text": text}).id


def test_a_stale_clone_keeps_its_writes_and_brings_nothing_back(world, a, b):
    a.fact("before")
    first = a.tip()
    slip = a.api().entries.decide(SLIP).id
    a.api().entries.edit(slip, title="harmless now")
    a.fact("after")
    a.api().sync()
    a.git("fetch")
    b.git("pull")
    b.fact("unpublished")
    b.api().entries.edit(slip, text=f"still {SLIP}")
    for clone in (a, b):
        clone.kb("search", "zzyzx")
    assert traces(a) and traces(b) and traces(world.remote)
    a.as_agent("redact", slip, "--yes", code=1)
    assert "add --yes" in a.kb("redact", slip, code=2).err
    assert "may still be held by" in a.kb("redact", slip, "--yes").out
    assert traces(a) == traces(world.remote) == []
    assert a.git("merge-base", first, REF) == first
    assert a.git("log", "--format=%s", REF).count("fact ") == 2
    b.git("pull")
    for words in (("log",), ("conflicts",), ("search", "zzyzx")):
        assert "zzyzx" not in b.kb(*words).out
    assert "lost" not in b.kb("sync").err
    a.api().sync()
    for clone in (a, b):
        assert clone.texts() == ["after", "before", "unpublished"]
    for clone in (a, b, world.remote):
        assert traces(clone) == []
        clone.git("fsck", "--strict")
    assert "was redacted" in a.kb("restore", slip, code=1).err
    assert a.api().entries.decide("Next").alias == "ADR-2"


def test_two_clones_redact_different_records_offline(world, a, b):
    one, two = add(a, SLIP), add(a, f"{SLIP}, again")
    exchange(a, b)
    away = world.remote.path.rename(world.root / "away")
    assert "'git kb sync' finishes" in a.kb("redact", one, "--yes", code=3).err
    assert not erase(b, two).published
    add(a, "a's")
    add(b, "b's")
    away.rename(world.remote.path)
    exchange(a, b, a)
    assert a.texts() == ["a's", "b's"] and a.tip() == b.tip() == world.remote.tip()
    assert traces(a) == traces(b) == traces(world.remote) == []


def test_a_stale_forced_push_is_undone(world, a, b):
    slip = add(a, SLIP)
    exchange(a, b)
    erase(a, slip)
    add(b, "forced in")
    b.git("push", "--force", "--no-verify", "origin", REF)
    a.git("fetch")
    assert a.texts() == ["forced in"]
    exchange(a)
    assert traces(a) == traces(world.remote) == []


def test_a_remote_that_forbids_rewriting_changes_nothing_unless_it_never_had_the_text(world):
    clone = world.clone("a")
    world.remote.git("config", "receive.denyNonFastForwards", "true")
    clone.call(setup.init, branch="kb")
    published = add(clone, "published")
    exchange(clone)
    assert "allow forced pushes" in clone.kb("redact", published, "--yes", code=3).err
    assert erase(clone, add(clone, SLIP)).published
    assert clone.texts() == ["published"] and traces(clone) == traces(world.remote) == []


def test_a_document_leaves_its_folder_can_be_written_again_and_copies_are_named(repo):
    repo.kb("work", "create", "w", "W")
    slip = repo.json("doc", "write", "-w", "w", "pay", SLIP)["id"]
    repo.kb("doc", "sync", "-w", "w")
    copy = add(repo, f"As they said: {SLIP}")
    named = repo.json("redact", slip, "--yes")["quoted_in"]
    assert named == [{"id": copy, "kind": "fact", "store": "project"}]
    erase(repo, copy)
    assert traces(repo) == []
    repo.kb("doc", "write", "-w", "w", "pay", "clean")
    (index,) = (repo.path / ".git/kb").glob("index-*.db")
    index.unlink()
    assert repo.json("doc", "show", "-w", "w", "pay")["text"] == "clean"


@pytest.mark.parametrize("door", ["export", "fork"])
def test_an_old_copy_does_not_bring_it_back(world, a, b, door):
    slip = add(a, SLIP)
    exchange(a, b)
    a.kb("export", "jsonl", "../old.jsonl")
    erase(a, slip)
    words = ("import", "jsonl", "../old.jsonl") if door == "export" else ("sync", "--from", b.path)
    a.kb(*words, code=None)
    assert traces(a) == [] and a.texts() == []


def test_packing_happens_by_itself_and_leaves_the_users_objects(repo, monkeypatch):
    monkeypatch.setattr(packing, "WRITES_A_PACK", 5)
    dangling = repo.git("hash-object", "-w", "--stdin", stdin="the user's")
    loose = int(repo.git("count-objects").split()[0])
    for number in range(10):
        add(repo, f"fact {number}")
    assert len(list(repo.path.glob(".git/objects/pack/*.pack"))) == 2
    assert int(repo.git("count-objects").split()[0]) < loose + 7
    assert (repo.path / ".git/objects" / dangling[:2] / dangling[2:]).exists()
    assert len(repo.texts()) == 10
    repo.git("fsck", "--strict")


@pytest.mark.parametrize("with_workspace", [False, True])
def test_a_sync_takes_a_redacted_document_out_of_a_colleagues_folder(a, b, with_workspace):
    a.api().workspaces.create("w", "W")
    slip = a.api().documents.write("pay", SLIP, workspace="w").id
    exchange(a, b)
    b.api().documents.sync(workspace="w")
    assert "pay.md" in traces(b)
    a.redact(slip, *["w"] * with_workspace)
    b.api().sync()
    assert traces(b) == []
