"""Stored text cannot drive the terminal of whoever reads an export."""

import pytest

from gitkb.api import exports, imports

TITLE = "Use \x1b[2Jred \x9b and \u202eflipped"
RAW = ("\x1b", "\x9b", "\u202e")


def exported(repo, name):
    repo.call(exports.save, name, "out/AGENTS.md" if name == "agents-md" else "out")
    return {path.name: path.read_text() for path in (repo.path / "out").rglob("*.md")}


@pytest.mark.parametrize("name", ["adr", "markdown", "agents-md"])
def test_no_page_holds_a_control_character(repo, name):
    repo.api().entries.decide(TITLE, context=f"Because\n{TITLE}")
    repo.card(TITLE)
    repo.api().workspaces.create("notes", "Notes")
    repo.api().documents.write("plan.md", f"# Plan\n\n{TITLE}\n", workspace="notes")
    repo.write({"0007-old.md": f"# {TITLE}\n\nStatus: accepted\n\n## Decision\n\n{TITLE}\n"})
    repo.call(imports.run, "adr", "0007-old.md")

    pages = exported(repo, name)

    assert any("Use \\x1b" in text for text in pages.values())
    assert [page for page, text in pages.items() if any(raw in text for raw in RAW)] == []


def test_importing_an_escaped_export_leaves_the_decision_as_it_was(repo):
    decision = repo.api().entries.decide(TITLE).id
    exported(repo, "adr")
    repo.call(imports.run, "adr", "out")
    assert repo.api().entries.get(decision).title == TITLE


def test_another_store_gets_the_exact_text_from_an_escaped_export(repo, here):
    title = f"{TITLE}, not \\x1b"
    decision = repo.api().entries.decide(title).id
    exported(repo, "adr")
    here.bring("adr", repo.path / "out")
    assert here.store.get(decision).title == title
