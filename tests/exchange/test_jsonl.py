import json

import pytest

from gitkb.api import edits
from tests.world import REF, aws_key


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def fact(text, **more):
    return {"kind": "fact", "area": "net", "text": text, **more}


def imported(clone, content, *flags, **options):
    result = clone.json("import", "jsonl", "-", *flags, stdin=content, **options)
    return result["created"], result["updated"], result["unchanged"], len(result["skipped"])


def test_a_bulk_import_is_one_commit_and_one_pack_and_repeating_it_changes_nothing(repo):
    content = lines(*(fact(f"fact {number}") for number in range(300)))
    loose, before = repo.git("count-objects"), repo.tip()
    assert imported(repo, content, "--dry-run") == (300, 0, 0, 0) and repo.tip() == before
    assert imported(repo, content) == (300, 0, 0, 0)
    assert imported(repo, content) == (0, 0, 300, 0)
    assert repo.tip(f"{REF}^") == before and repo.git("count-objects") == loose
    assert len(list((repo.path / ".git/objects/pack").iterdir())) == 2
    assert [entry.text for entry in repo.api().entries.list(limit=2)] == ["fact 298", "fact 299"]
    repo.call(edits.undo)
    assert repo.texts() == []


def test_the_same_import_in_two_clones_gives_one_set_of_events(a, b):
    for clone in (a, b):
        imported(clone, lines(fact("one"), fact("two", id="x")))
    assert a.event_paths() == b.event_paths()
    a.api().entries.edit(a.api().entries.list()[1].id, text="two, edited")
    imported(b, lines(fact("two, revised", id="x", source="new")))
    for clone in (a, b, a):
        clone.api().sync()
    assert [(e.text, e.source) for e in a.api().entries.list(kind="fact") if e.source] == [
        ("two, edited", "new")
    ]


def test_an_old_file_never_rolls_back_or_revives(repo):
    old = lines({"kind": "card", "id": "1", "title": "Old"}, fact("gone"))
    imported(repo, old)
    imported(repo, lines({"kind": "card", "id": "1", "title": "New"}))
    repo.kb("edit", repo.json("card", "list")[0]["id"], "--status", "complete")
    repo.kb("rm", repo.json("list")[0]["id"])
    assert imported(repo, old) == (0, 0, 2, 0)
    notes = repo.kb("import", "jsonl", "-", stdin=old).err
    assert "has changed since" in notes and "stays deleted" in notes
    assert [(card["title"], card["status"]) for card in repo.json("card", "list")] == [
        ("New", "complete")
    ]
    assert repo.texts() == []


def test_bad_lines_are_reported_by_number_and_the_rest_is_imported(repo):
    content = (
        lines(fact("good"), {"kind": "fcat"}, {"kind": "fact", "area": "x"}, fact(["a"]), 7)
        + "\n{oops\n"
    )
    result = repo.json("import", "jsonl", "-", stdin=content, code=1)
    causes = {each["line"]: each["cause"] for each in result["skipped"]}
    assert list(causes) == [2, 3, 4, 5, 7] and "did you mean 'fact'" in causes[2]
    assert repo.texts() == ["good"]


def test_other_kinds_unknown_fields_and_secrets(repo):
    content = lines(
        {"kind": "workspace", "id": "app", "name": "App", "state": {"phase": "build"}},
        {"kind": "journal", "workspace": "app", "text": "entry", "created": "2020-01-02"},
        {"kind": "document", "workspace": "app", "path": "a/b.md", "text": "doc"},
        {"kind": "card", "id": "2", "title": "Second", "needs": ["1"]},
        {"kind": "card", "id": "1", "title": "First"},
        {"kind": "decision", "title": "Decided"},
        fact(f"key {aws_key()}", colour="teal"),
    )
    assert "masked a secret" in repo.kb("import", "jsonl", "-", stdin=content).err
    workspace, (second, first) = repo.json("work", "show", "app"), repo.json("card", "list")
    assert workspace["state"]["phase"] == "build" and workspace["journal"][0]["created"].startswith(
        "2020-01-02"
    )
    assert second["needs"] == [first["id"]] and workspace["documents"][0]["path"] == "a/b.md"
    decision, note = repo.json("list")
    assert (decision["alias"], note["text"], note["colour"]) == ("ADR-1", "key AKIA****", "teal")


def test_an_agents_import_only_proposes(repo):
    row = {"kind": "decision", "id": "1", "title": "Mine", "status": "accepted"}
    repo.as_agent("import", "jsonl", "-", stdin=lines(row))
    (decision,) = repo.json("list")
    assert decision["status"] == "proposed"
    repo.kb("accept", decision["id"])
    assert (
        "only a person"
        in repo.as_agent("import", "jsonl", "-", stdin=lines(row | {"title": "X"}), code=1).err
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_files_as_windows_saves_them_give_the_same_records(repo, encoding):
    content = lines(fact("café"), fact("naïve"))
    imported(repo, content)
    assert imported(repo, content.replace("\n", "\r\n\r\n").encode(encoding)) == (0, 0, 2, 0)


def test_an_agent_can_neither_drop_a_proposals_status_nor_sign_for_a_person(here):
    here.bring("jsonl", "a.jsonl", [fact("idea", id="1", status="proposed")])
    rows = [fact("idea", id="1"), fact("mine", author="A <a@example.com>", verified_by="A")]
    assert "only a person" in here.bring("jsonl", "a.jsonl", rows, agent=True).skipped["a.jsonl:1"]
    idea, mine = (here.by("text")[text] for text in ("idea", "mine"))
    assert idea.text_of("status") == "proposed"
    assert mine.author is None and "verified_by" not in mine.fields


def test_what_a_listing_printed_is_known_again(repo):
    repo.fact("mine")
    assert imported(repo, repo.kb("list", "--json").out)[:3] == (0, 0, 1)
