"""Copies of a redacted document in documents folders."""

from tests.store.test_redaction import SLIP, erase, exchange, traces

PAY = ".gitkb/docs/w/pay.md"


def test_an_edited_copy_is_named_and_never_recorded(world, a, b):
    a.kb("work", "create", "w", "W")
    slip = a.json("doc", "write", "-w", "w", "pay", SLIP)["id"]
    exchange(a, b)
    b.kb("doc", "sync", "-w", "w")
    b.write({PAY: f"{SLIP}\nand a line of my own"})
    erase(a, slip)
    assert "pay.md" in b.kb("sync").err
    assert "was redacted" in b.json("doc", "sync", "-w", "w")["skipped"]["pay.md"]
    assert traces(b) == ["pay.md"]
    b.write({PAY: "a line of my own"})
    b.kb("doc", "write", "-w", "w", "pay", "-F", PAY)
    b.write({PAY: "two lines of my own"})
    assert b.json("doc", "sync", "-w", "w")["recorded"] == ["pay.md"]


def test_it_leaves_every_worktree_even_once_written_again_and_other_files_stay(a, b):
    a.kb("work", "create", "w", "W")
    slip = a.json("doc", "write", "-w", "w", "pay", SLIP)["id"]
    a.kb("doc", "write", "-w", "w", "other", "old")
    exchange(a, b)
    b.git("worktree", "add", "-q", "../second")
    second = b.at("../second")
    second.kb("doc", "sync", "-w", "w")
    erase(a, slip)
    for name in ("pay", "other"):
        a.kb("doc", "write", "-w", "w", name, "new")
    exchange(a)
    assert b.kb("sync").err == ""
    assert [path.read_text() for path in second.path.glob(".gitkb/docs/w/*.md")] == ["old"]
    assert second.json("doc", "sync", "-w", "w")["refreshed"] == ["other.md", "pay.md"]
