"""Adding to a card's paths, removing from them, and replacing them."""

import re

import pytest

from gitkb.api import cards, setup
from gitkb.errors import Refused
from gitkb.mcp.tools.cards import kb_card_edit


def files(clone, card):
    return sorted(clone.call(cards.get, card).files)


def test_adding_and_removing_keep_the_other_paths(solo):
    card = solo.card("Scoped", "--files", "src/**", "--files", "docs/**")
    said = solo.kb("card", "edit", card, "--add-files", "NEWS.md", "--remove-files", "docs/**")
    assert files(solo, card) == ["NEWS.md", "src/**"]
    assert "warning" not in said.err


def test_a_replacement_says_what_it_dropped(solo):
    card = solo.card("Scoped", "--files", "src/**")
    assert "dropped src/**" in solo.kb("card", "edit", card, "--files", "NEWS.md").err


def test_the_first_path_of_a_card_is_said_to_narrow_it(solo):
    said = solo.kb("card", "edit", solo.card(), "--add-files", "NEWS.md")
    assert "may now change only NEWS.md" in said.err


def test_an_agent_may_narrow_the_paths_and_never_widen_them(solo):
    card = solo.card("Scoped", "--files", "src/**", "--files", "docs/**")
    assert solo.call(kb_card_edit, card, remove_files=["docs/**"], session="a").endswith(": src/**")
    for change in ({"add_files": ["NEWS.md"]}, {"remove_files": ["src/**"]}):
        with pytest.raises(Refused, match="widen a card's scope"):
            solo.call(cards.edit, card, session="a", **change)
    assert files(solo, card) == ["src/**"]


@pytest.mark.parametrize("path", ["NEWS.md", "notes/it's *.md", "src/db/x.txt"])
def test_following_the_scope_hint_lets_the_commit_through(solo, path):
    solo.call(setup.install_hooks)
    card = solo.card("Scoped", "--files", "src/**", "--exclude", "src/db/**", "--exclude", "*.lock")
    work = solo.take(card)
    work.stage({path: "x", "src/ok.txt": "x"})
    refusal = work.run("git", "commit", "-qm", "Work", code=1).err
    work.run(
        "sh",
        "-c",
        re.search(r"ask a person to run (?:'(git .*)'|(git .*))", refusal).expand(r"\1\2"),
    )
    work.git("commit", "-qm", "Work")
    assert "*.lock" in solo.call(cards.get, card).exclude
