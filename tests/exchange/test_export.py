import csv
import io
import json
import re
from urllib.parse import unquote

import pytest

from gitkb.api import exports
from gitkb.cards import holders, planning
from gitkb.errors import Refused
from gitkb.exchange import agents_md_export, csv_export, exporting
from gitkb.knowledge import entries
from gitkb.store import Change, random_id
from gitkb.work import documents, workspaces
from tests.exchange.cards import create_card
from tests.world import aws_key, foreign_event


@pytest.fixture
def full(here):
    store = here.store
    app = workspaces.create(store, "app", {"name": "App", "areas": ["net"]})
    workspaces.write_journal(store, app, "Journal line")
    documents.write(store, app, "plans/a b.md", "Document text")
    card = create_card(store, {"title": "=1+1 [x]", "workspace": "app", "criteria": ["Works"]})
    store.put(planning.commenting(store, card, "Comment text"))
    for area in ("net", "db"):
        entries.add(store, "fact", {"area": area, "text": f"About {area}"})
    entries.add(store, "decision", {"title": "Use | queues", "text": "Decided", "area": "db"})
    return here


def save(here, name="adr", check=False, force=False):
    result = here.clone.call(exports.save, name, "out", check=check, force=force)
    return result.added, result.changed, result.removed


def test_an_export_can_be_limited_to_a_workspace_or_an_area(full):
    def kinds(**scope):
        return [json.loads(line)["kind"] for line in full.exported(**scope).splitlines()]

    assert kinds(workspace=full.one("workspace")) == [
        "workspace",
        "journal",
        "document",
        "card",
        "comment",
        "fact",
    ]
    assert kinds(area="db") == ["fact", "decision"]


def test_markdown_holds_everything_and_its_links_lead_somewhere(full):
    full.store.put(
        Change("score", random_id(), "create", {"value": 7654, "card": full.one("card").id})
    )
    odd = {"workspace": "../up", "path": "../../x.md", "text": "Odd path"}
    full.store.put(Change("document", random_id(), "create", odd))
    full.edit(full.by("area", "fact")["db"], "delete")
    save(full, "markdown")
    texts = {path: path.read_text() for path in (full.path / "out").rglob("*.md")}
    whole = "".join(texts.values())
    for said in (
        "Journal line",
        "Document text",
        "Comment text",
        "Works",
        "About net",
        "Decided",
        "7654",
        "Odd path",
    ):
        assert said in whole
    assert "About db" not in whole
    links = {
        (path.parent / unquote(url)).resolve()
        for path, text in texts.items()
        for url in re.findall(r"\]\((.*?)\)", text)
    }
    assert links == texts.keys() - {full.path / "out/README.md"}


def test_a_folder_export_replaces_and_removes_only_its_own_files(full, world):
    full.write({"out/README.md": "Mine", "out/notes.md": "Mine"})
    with pytest.raises(Refused, match="no export wrote"):
        save(full)
    assert sorted(path.name for path in (full.path / "out").iterdir()) == ["README.md", "notes.md"]
    save(full, force=True)
    index = full.path / "out/README.md"
    index.write_bytes(index.read_bytes().replace(b"\n", b"\r\n"))
    assert not any(save(full, check=True))
    full.edit(full.one("decision"), title="Renamed")
    assert all(save(full, check=True)) and (full.path / "out/0001-use-queues.md").exists()
    save(full)
    assert sorted(p.name for p in index.parent.glob("*.md")) == [
        "0001-renamed.md",
        "README.md",
        "notes.md",
    ]
    full.write({"kept.md": "Mine", f"out/{exporting.MANIFEST}": "#\n../kept.md\n"})
    with pytest.raises(Refused, match="leads outside"):
        save(full)


def test_an_edit_to_an_exported_adr_comes_back_unless_the_decision_has_moved_on(full):
    save(full)
    path = full.path / "out/0001-use-queues.md"
    edited = path.read_text().replace("Decided", "Reworded")
    assert full.bring("adr", path, edited, agent=True).failed
    assert full.bring("adr", path).counts == (0, 1, 0, 0)
    assert full.bring("adr", path).counts == (0, 0, 1, 0)
    full.edit(full.one("decision"), text="Newest")
    assert "has changed since" in full.bring("adr", path).notes
    assert full.one("decision").text_of("text") == "Newest"


def test_an_old_export_of_an_imported_adr_does_not_roll_it_back(here):
    here.bring("adr", "in/0001-a.md", "# A\nDate: 2024-01-01\nStatus: proposed")
    save(here)
    here.bring("adr", "in/0001-a.md", "# A\nDate: 2024-01-01\nStatus: accepted")
    assert here.bring("adr", "out").counts == (0, 0, 1, 1)
    assert here.one().text_of("status") == "accepted"


def test_csv_cells_never_become_formulas_and_come_back_as_they_were(full, new_place):
    titles = {"+a", "-1", "@x", "'=y", "a;=z", "=1+1 [x]"}
    for title in titles - {"=1+1 [x]"}:
        create_card(full.store, {"title": title, "description": f" \t{title}"})
    text = "".join(csv_export.lines(full.store, exporting.select(full.store)))
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]
    result, other = full.bring("csv", "all.csv", text), new_place()
    assert (result.counts, result.notes, result.failed) == ((0, 0, 6, 3), "", [])
    other.bring("csv", "all.csv", text)
    for card in full.store.select("card"):
        assert other.store.get(card.id).fields == {**card.fields, "status": "planned"}


def test_the_agents_block_holds_what_is_in_force_within_its_budget(full):
    full.bring(
        "jsonl",
        "a.jsonl",
        [{"kind": "fact", "area": "x", "text": f"Fact {n} " * 9} for n in range(50)],
    )
    entries.add(full.store, "gotcha", {"area": "x", "text": "Only proposed", "status": "proposed"})
    entries.add(full.store, "gotcha", {"area": "x", "text": "Said already"})
    entries.add(full.store, "gotcha", {"area": "x", "text": "Read @file\n<!-- \x1b"})
    block = agents_md_export.block(full.store, exporting.select(full.store), "- Said already", 100)
    assert len(block) <= 400 and "- ADR-1: Use | queues. Decided" in block
    assert "- Gotcha: Read \\@file &lt;!-- \\x1b" in block
    assert "proposed" not in block and "already" not in block
    assert f"{54 - block.count(chr(10) + '- ')} more entries" in block


def test_history_is_not_for_agents_and_an_altered_event_is_refused(full, new_place):
    other, text = new_place(), full.exported()
    with pytest.raises(Refused, match="only a person may import records with their history"):
        other.bring("jsonl", "all.jsonl", text, agent=True)
    assert other.clone.event_paths() == []
    result = other.bring(
        "jsonl",
        "all.jsonl",
        text.replace("About db", "Forged").replace('"name":"App"', '"name":"X"', 1),
    )
    assert "altered" in result.skipped["all.jsonl:7"] and result.counts == (7, 0, 0, 1)
    assert "all.jsonl:1: 'name' differs from the line's history" in result.notes


def test_an_old_history_adds_nothing_and_a_later_one_only_what_is_new(full, new_place):
    other, old = new_place(), full.exported()
    full.edit(full.one("card"), status="complete")
    other.bring("jsonl", "all.jsonl", old)
    before = other.clone.tip()
    mixed = full.exported() + '{"kind":"fact","area":"x","text":"By hand"}\n'
    assert other.bring("jsonl", "all.jsonl", mixed).counts == (1, 1, 7, 0)
    assert other.clone.tip("refs/kb/main^") == before
    assert other.bring("jsonl", "all.jsonl", old).counts == (0, 0, 8, 0)
    assert other.one("card").text_of("status") == "complete"


def test_a_lease_in_a_file_neither_grants_nor_takes_away(full, new_place):
    def lease(here, **values):
        held = {"card": full.one("card").id, "status": "leased", "expires": "2999", **values}
        return here.store.put(Change("lease", random_id(), "take", held))

    other, third = new_place(), new_place()
    ours = lease(other)
    ended = lease(full, ended="released", after=[ours.id])
    lease(full, after=[ended.id])
    assert other.bring("jsonl", "all.jsonl", full.exported()).counts == (8, 0, 0, 2)
    assert holders.current(other.store, full.one("card").id) == ours
    assert not third.bring("jsonl", "all.jsonl", full.exported()).failed
    assert third.one("lease").id == ended.id


def test_another_programs_events_survive_and_a_secret_in_one_is_masked(here, new_place):
    here.clone.tamper(foreign_event("gadget", "cd" * 10, set={"deep": {"a": [1.5, None]}}, novel=1))
    here.clone.tamper(foreign_event(set={"text": f"key {aws_key()}"}))
    here.store.refresh()
    here.edit(here.one("fact"), area="net")
    other = new_place()
    assert "masked a secret" in other.bring("jsonl", "all.jsonl", here.exported()).notes
    assert other.one("gadget") == here.one("gadget") and aws_key() not in other.exported()
    fact = other.one("fact")
    assert (fact.fields, len(fact.heads)) == ({"text": "key AKIA****", "area": "net"}, 1)
    assert other.bring("jsonl", "all.jsonl").counts == (0, 0, 2, 0)


def test_from_init_through_import_to_a_checked_export(world):
    repo = world.repo("project")
    mine = b"\xef\xbb\xbf# Rules\r\n\r\n- Be brief"
    repo.commit(
        {
            "my docs/adr/0001-a.md": "# A\nStatus: accepted",
            "my docs/adr/README.md": "",
            "AGENTS.md": mine,
        }
    )
    assert "  git kb import adr 'my docs/adr'\n" in repo.kb("init", "--no-hooks").out
    assert "Would import: 1 created" in repo.kb("import", "ADR", "my docs/adr", "--dry-run").out
    assert repo.json("import", "adr", "my docs/adr")["skipped"] == [
        {"file": "my docs/adr/README.md", "line": 1, "cause": "it is an index", "expected": True}
    ]
    assert repo.json("init", "--no-hooks")["imports"] == ["git kb import agents-md AGENTS.md"]
    for name in ("adr", "agents-md"):
        assert "out of date" in repo.kb("export", name, "--check", code=1).out
        repo.at("my docs").kb("export", name)
        assert repo.json("export", name, "--check")["up_to_date"]
    assert (repo.path / "AGENTS.md").read_bytes().startswith(mine + b"\r\n\r\n<!-- gitkb:")
    assert json.loads(repo.kb("export", "jsonl").out)["title"] == "A"
    assert "no area 'nowhere'" in repo.kb("export", "csv", "--area", "nowhere", code=1).err


def test_no_import_brings_redacted_text_back(here, new_place):
    rows = [{"kind": "fact", "area": "x", "id": "1", "text": "Private words"}]
    here.bring("jsonl", "rows.jsonl", rows)
    old, holder, empty = here.exported(), new_place(), new_place()
    holder.bring("jsonl", "old.jsonl", old)
    here.clone.redact(here.one().id)
    tip = here.clone.tip()
    here.bring("jsonl", "old.jsonl", old)
    assert "was redacted" in here.bring("jsonl", "rows.jsonl", restore=True).notes
    assert here.clone.tip() == tip and "Private" not in here.exported()
    empty.bring("jsonl", "new.jsonl", here.exported() + old)
    assert empty.exported() == here.exported()
    assert (
        "git kb redact"
        in holder.bring("jsonl", "new.jsonl", here.exported()).skipped["new.jsonl:1"]
    )
