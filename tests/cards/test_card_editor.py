"""`card edit` with no flags, which puts the whole card in an editor."""

import re
import shlex

import pytest

from gitkb.api import card_editor, cards
from gitkb.errors import BadInput


def edited(member, card, *replacements):
    opened = text = member.call(card_editor.text_of, card)
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return member.call(card_editor.save, card, text, opened=opened)


def test_every_field_can_be_changed(solo):
    solo.api().workspaces.create("app", "App")
    parent, needed, card = (solo.call(cards.create, x, workspace="").id for x in "abc")

    result = edited(
        solo,
        card,
        ("title: c", "title: Fix #12: no"),
        ("status: planned", "status: backlog"),
        ("priority: medium", "priority: high"),
        ("risk: medium", "risk: low"),
        ("type:", "type: bug"),
        ("assignee:", "assignee: Release team"),
        ("workspace:", "workspace: app"),
        ("parent:", f"parent: {parent[:8]}"),
        ("defer:", "defer: 2999-01-05"),
        ("criteria:", "criteria:\n- One, two\n  - yes"),
        ("files:", "files:\n  - *.py"),
        ("exclude:", "exclude:\n  - docs/**"),
        ("needs:", f"needs:\n  - {needed[:8]} b"),
        ("tags:", "tags: a, b"),
        ("\n---\n", "\n---\ntitle: stays text\n---\n"),
    )

    assert {
        "title": "Fix #12: no",
        "status": "backlog",
        "priority": "high",
        "risk": "low",
        "type": "bug",
        "assignee": "Release team",
        "workspace": "app",
        "parent": parent,
        "defer": "2999-01-05T00:00:00Z",
        "criteria": ["One, two", "yes"],
        "files": ["*.py"],
        "exclude": ["docs/**"],
        "needs": [needed],
        "tags": ["a", "b"],
        "description": "title: stays text\n---",
    }.items() <= result.record.to_json().items()
    assert not edited(solo, card).is_changed


def test_an_edit_made_meanwhile_is_kept(solo):
    card = solo.call(cards.create, "Old", tags=["a"]).id
    opened = solo.call(card_editor.text_of, card)
    solo.call(cards.edit, card, priority="high", tags=["a", "b"])

    text = opened.replace("Old", "New").replace("  - a", "  - a\n  - c")
    saved = solo.call(card_editor.save, card, text, opened=opened).record

    assert (saved.title, saved.priority, saved.tags) == ("New", "high", ("a", "b", "c"))


def test_a_mistake_names_its_line(solo):
    card = solo.call(cards.create, "Old", description="Why").id
    for old, new, said in [
        ("priority:", "priorty:", "line 5: a card has no 'priorty'"),
        ("\n---\n", "\n", "expected 'field: value'"),
        ("type:", "type:\ntype: bug", "given twice"),
        ("files:", "files: a, b", "a line of its own"),
        ("type:", "type:\n- bug", "only these take a list"),
    ]:
        with pytest.raises(BadInput, match=said):
            edited(solo, card, (old, new))


def test_a_refused_edit_is_taken_up_again_by_following_its_hint(solo):
    card = solo.card("Old")
    mistake = "sed -i -e 's/^title: Old/title: New/' -e 's/^risk: medium/risk: hihg/'"
    refused = solo.kb("card", "edit", card, env={"GIT_EDITOR": mistake}, code=2)
    assert solo.call(cards.get, card).title == "Old"

    again = shlex.split(re.search(r"correct it with 'git kb (.*)'", refused.err)[1])
    saved = solo.json(*again, env={"GIT_EDITOR": "sed -i s/hihg/high/"})

    assert (saved["title"], saved["risk"]) == ("New", "high")


def test_a_text_with_no_fields_is_the_description(solo):
    card = solo.card("Old")

    saved = solo.json("card", "edit", card, env={"GIT_EDITOR": "echo 'Only this' >"})

    assert (saved["title"], saved["description"]) == ("Old", "Only this")
