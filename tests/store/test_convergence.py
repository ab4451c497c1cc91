"""Whatever is written, deleted and synced, in whatever order, every clone ends up the same."""

import random
import shutil

import pytest

from gitkb.api import setup
from gitkb.store import Change, random_id
from gitkb.store.sync import Exchange
from tests.store.second_reader import as_we_read, example

YEAR = 365 * 86400


def _sync(store):
    return Exchange(store, store.upstream).sync()


def _contents(store):
    store.refresh()
    words = store.word_rows(
        "SELECT id FROM records WHERE row IN (SELECT rowid FROM words('title*'))"
    )
    return {
        "records": [
            record._replace(heads=list(record.heads)) for record in store.select(deleted=None)
        ],
        "files": store.rows("SELECT path, oid, sides, clock, problem FROM files ORDER BY 1, 2"),
        "words": sorted(words),
        "indexed": store.rows("SELECT count(*) FROM words('title*')"),
        "anchors": sorted(store.rows("SELECT id, prefix FROM anchors JOIN records USING (row)")),
    }


def _rebuilt(clone, store):
    store.close()
    for index in (clone.path / ".git/kb").glob("index-*"):
        index.unlink()
    return _contents(store)


def _random_change(rng, store, step):
    records = store.select("fact", deleted=None)
    if not records or rng.random() < 0.2:
        return Change("fact", random_id(), "create", {"title": f"title{step}"}, add={"tags": ["a"]})
    record = rng.choice(records[:4])
    if record.deleted:
        return record.change("restore")
    field, tag = rng.choice(["title", "text"]), rng.choice("abc")
    return rng.choice(
        [
            record.change("edit", {field: f"{field}{step}"}),
            record.change("edit", {field: f"{field}{step}"}),
            record.change("edit", {field: None}),
            record.change("edit")._replace(add={"tags": [tag], "files": [f"{tag}/**"]}),
            record.change("edit")._replace(remove={"tags": [tag], "files": [f"{tag}/**"]}),
            record.change("delete"),
        ]
    )


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 6))]
)
def test_random_histories_converge_and_lose_nothing(world, seed):
    rng = random.Random(seed)
    clones = [world.clone(name) for name in "abcd"[: 3 + seed % 2]]
    for clone in clones:
        clone.call(setup.init, hooks=False)  # each starts a store of its own
    stores = [clone.store(skew=rng.choice([-YEAR, 0, 3600, YEAR])) for clone in clones]
    acknowledged = set()
    for step in range(70):
        clone, store = rng.choice(list(zip(clones, stores, strict=True)))
        store.refresh()
        roll = rng.random()
        if roll < 0.65:
            commit = store.write([_random_change(rng, store, step)])
            acknowledged |= set(
                clone.git("diff-tree", "-r", "--name-only", f"{commit}^", commit).split()
            )
        elif roll < 0.83:
            _sync(store)
        elif roll < 0.94:
            clone.git("fetch", "-q", "--prune")
            assert example.read(str(clone.path)) == as_we_read(store)
        elif roll < 0.97:
            world.remote.git("update-ref", "-d", "refs/kb/main")
        else:
            assert _contents(store) == _rebuilt(clone, store)
    for store in stores * 2:
        _sync(store)

    assert {clone.tip() for clone in clones} == {world.remote.tip()}
    assert acknowledged <= set(clones[0].event_paths())
    assert {event.path for event in stores[0].events()} == set(clones[0].event_paths())
    assert example.read(str(world.remote.path)) == as_we_read(stores[0])
    states = [_contents(store) for store in stores]
    assert all(state["records"] == states[0]["records"] for state in states)
    assert states == [_rebuilt(clone, store) for clone, store in zip(clones, stores, strict=True)]


def test_a_round_of_syncs_ends_and_pushes_nothing_more(world, a, b):
    a.fact("one")
    b.fact("two")
    for clone in (a, b, a):
        clone.api().sync()
    settled = world.remote.tip()
    for clone in (b, a, b):
        assert clone.api().sync().published == 0
    assert world.remote.tip() == a.tip() == b.tip() == settled


def test_the_index_can_be_deleted_or_ruined(repo):
    repo.fact("kept")
    shutil.rmtree(repo.path / ".git/kb")
    assert repo.texts() == ["kept"]
    (index,) = (repo.path / ".git/kb").glob("index-*.db")
    whole = index.read_bytes()
    for ruin in (
        b"not a database" * 100,
        whole[:5000],
        whole[:4096] + b"\xff" * (len(whole) - 4096),
    ):
        index.write_bytes(ruin)
        assert repo.texts() == ["kept"]
    repo.fact("more")
    assert repo.texts() == ["kept", "more"]
