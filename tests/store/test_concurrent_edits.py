"""Two edits to one text or list meet: in an editor, in the documents folder, or at a sync."""

import pytest

from gitkb.api import proposals, records
from gitkb.api.sync import sync_for_user
from gitkb.store.combining import merge_values

TEXT = "First part.\n\nSecond part.\n\nThird part."
OURS = TEXT.replace("First", "Our first")
THEIRS = TEXT.replace("Third", "Their third")
BOTH = OURS.replace("Third", "Their third")


def sync(*clones):
    for clone in clones:
        clone.call(sync_for_user)


def editor(clone, meanwhile, substitution):
    """An editor in which a command runs before the text is changed and saved."""
    clone.script("editor", f'{meanwhile} >/dev/null\nsed -i "{substitution}" "$1"')
    return {"GIT_EDITOR": str(clone.path / "editor")}


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        (TEXT, OURS, THEIRS, BOTH),
        ("One. Two. Three.", "Uno. Two. Three.", "One. Two. Tres.", "Uno. Two. Tres."),
        ("- a\n- b", "- A\n- b", "- a\n- B", "- A\n- B"),
        ("a\n\nb", "a\n\nB", "a\n\nb\n\nc", "a\n\nB\n\nc"),
        ("a\r\n\0\r\nb\r\n", "A\r\n\0\r\nb\r\n", "a\r\n\0\r\nB\r\n", "A\r\n\0\r\nB\r\n"),
        (["a"], ["a", "b"], ["a", "c"], ["a", "c", "b"]),
        (["a", "b"], ["b"], ["a"], None),
        (["a", "b"], ["A", "b"], ["a", "B"], ["A", "B"]),
        (None, ["a"], ["b"], ["b", "a"]),
    ],
)
def test_changes_to_different_parts_merge(repo, base, ours, theirs, merged):
    assert merge_values(repo.store().repo, base, ours, theirs) == (merged, True)


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("Use port 80 here", "Use port 81 here", "Use port 80 there"),
        (TEXT, None, THEIRS),
        (TEXT, f"{TEXT}\n\nOurs.", f"{TEXT}\n\nTheirs."),
        (["a"], ["b"], ["c"]),
        (TEXT, OURS, {"not": "text"}),
    ],
)
def test_changes_to_the_same_part_do_not(repo, base, ours, theirs):
    assert not merge_values(repo.store().repo, base, ours, theirs).is_clean


def test_a_sync_merges_a_description_and_criteria(a, b):
    card = a.card("Build it", "-m", TEXT, "--criterion", "Old")
    sync(a, b)
    a.api().cards.edit(card, description=OURS, criteria=["Old", "Ours"])
    b.api().cards.edit(card, description=THEIRS, criteria=["Old", "Theirs"])
    sync(a, b, a)
    for clone in (a, b):
        shown = clone.call(records.get, card).to_json()
        assert (shown["description"], shown["conflicts"]) == (BOTH, [])
        assert sorted(shown["criteria"]) == ["Old", "Ours", "Theirs"]


def crossed(a, b):
    """A fact that both clones have edited. Each has fetched the other's edit with plain git."""
    fact = a.fact(TEXT)
    sync(a, b)
    a.api().entries.edit(fact, text=OURS)
    b.api().entries.edit(fact, text=THEIRS)
    for clone, other in ((a, b), (b, a)):
        clone.git("fetch", "-q", other.path, "+refs/kb/main:refs/kb-remotes/origin/main")
    return fact


def test_reading_merges_nothing(a, b):
    fact = crossed(a, b)
    before = a.tip()
    assert a.call(records.get, fact).to_json()["conflicts"] == ["text"]
    assert a.tip() == before


def test_clones_that_both_merge_converge_and_keep_a_later_edit(a, b):
    fact = crossed(a, b)
    for clone in (a, b):
        clone.kb("edit", fact, env={"GIT_EDITOR": "true"})
        assert clone.texts() == [BOTH]
    later = BOTH.replace("Our first", "Our very first")
    a.api().entries.edit(fact, text=later)
    sync(a, b, a)
    assert a.texts() == b.texts() == [later]
    assert a.call(records.conflicts) == []
    assert a.tip() == b.tip()


def test_an_agents_edit_that_crossed_with_an_acceptance_is_not_merged_in(a, b):
    decision = a.api("agent-1").entries.decide("Title", TEXT).id
    sync(a, b)
    b.api("agent-1").entries.edit(decision, text=THEIRS)
    a.api().entries.edit(decision, text=OURS)
    a.call(proposals.accept, decision)
    sync(b, a)
    assert a.call(records.get, decision).to_json()["text"] == OURS


def test_a_write_that_lands_while_the_editor_is_open_survives(repo):
    fact = repo.fact(TEXT)
    env = editor(repo, f"git kb edit {fact} -m '{THEIRS}'", "s/First/Our first/")
    edited = repo.json("edit", fact, env=env)
    assert (edited["text"], edited["conflicts"]) == (BOTH, [])


def test_both_texts_are_shown_when_the_editors_cannot_be_merged(repo):
    fact = repo.fact(TEXT)
    env = editor(repo, f"git kb edit {fact} -m '{THEIRS}'", "s/Third/Our third/")
    said = repo.kb("edit", fact, env=env).err
    assert "Their third part." in said
    assert "Our third part." in said
    assert repo.call(records.get, fact).to_json()["conflicts"] == ["text"]


def test_a_document_in_the_editor_is_merged(repo):
    repo.kb("work", "create", "pay", "Payments")
    document = repo.json("doc", "write", "plan.md", "-m", TEXT, "-w", "pay")["id"]
    env = editor(repo, f"git kb doc write plan.md -w pay -m '{THEIRS}'", "s/First/Our first/")
    assert repo.json("edit", document, env=env)["text"].strip() == BOTH


def test_the_documents_folder_merges_its_edit_with_the_stores(repo):
    repo.api().workspaces.create("pay", "Payments")
    repo.api().documents.write("plan.md", TEXT, workspace="pay")
    repo.api().documents.sync(workspace="pay")
    file = repo.path / ".gitkb/docs/pay/plan.md"
    file.write_text(OURS)
    repo.api().documents.write("plan.md", THEIRS, workspace="pay")
    assert repo.api().documents.sync(workspace="pay").conflicts == ()
    assert file.read_text() == BOTH
