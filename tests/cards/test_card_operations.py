"""Cards and leases through the API, and the rules that every front end shares with it."""

import pytest

from gitkb.api import cards, leases, workspaces
from gitkb.cards import moves
from gitkb.errors import BadInput, NotFound, Refused


def create(clone, *titles, **fields):
    return [clone.call(cards.create, title, **fields).id for title in titles]


def titles(found):
    return "".join(card.title for card in found)


@pytest.mark.parametrize(("given", "expected"), [(None, "app"), ("ops", "ops"), ("", None)])
def test_a_new_card_joins_the_named_workspace_or_else_the_current_one(solo, given, expected):
    for name in ("app", "ops"):
        solo.api().workspaces.create(name, name)
    solo.call(workspaces.start, "app")
    assert solo.call(cards.create, "Back up", workspace=given).workspace == expected


def test_a_personal_workspace_is_passed_over_if_current_and_refused_if_named(solo):
    solo.kb("work", "create", "mine", "Mine", "--personal")
    solo.call(workspaces.start, "mine")
    assert solo.call(cards.create, "Back up").workspace is None
    with pytest.raises(NotFound, match="no workspace 'mine'"):
        solo.call(cards.create, "Back up", workspace="mine")


def test_an_edit_changes_what_is_given_and_clears_what_is_empty(solo):
    (card,) = create(solo, "Old", tags=["a"], assignee="me", criteria=["Works"])
    edited = solo.call(cards.edit, card, title="New", tags=[], assignee="")
    assert (edited.title, edited.tags, edited.assignee) == ("New", (), None)
    assert edited.criteria == ("Works",)


def test_comments_are_listed_oldest_first(solo):
    (card,) = create(solo, "a")
    for text in ("One", "Two"):
        solo.call(cards.comment, card, text)
    assert [each.text for each in solo.call(cards.comments, card)] == ["One", "Two"]


def test_a_critical_card_is_ready_only_once_it_is_approved(solo):
    (card,) = create(solo, "a", risk="critical")
    assert solo.ready() == []
    with pytest.raises(Refused, match="a person must approve it"):
        solo.call(leases.take)
    solo.api().proposals.accept(card)
    assert solo.ready() == [card]


def test_the_board_command_shows_the_order_that_moves_gave(solo):
    a, b, c = create(solo, "a", "b", "c")
    solo.call(cards.move, c, before=a)
    solo.call(cards.move, a, after=b)
    assert [card.title for card in solo.call(cards.board)] == ["c", "b", "a"]
    assert titles(solo.call(cards.list_cards, ready=True)) == "cba"


def test_a_card_takes_the_priority_of_the_one_that_it_is_moved_beside(solo):
    (low,), (high,) = create(solo, "a", priority="low"), create(solo, "b", priority="high")
    assert solo.call(cards.move, low, before=high).priority == "high"


def test_a_card_is_placed_between_others_of_equal_rank():
    own, second, third = moves.ranks_at([1, 1, 1, 2], 1)
    assert 1 < own < second < third < 2


def test_a_leased_card_keeps_its_column(solo):
    (card,) = create(solo, "a")
    solo.call(leases.take, card)
    with pytest.raises(Refused, match="its column follows that work"):
        solo.call(cards.move, card, status="backlog")


def test_an_agent_outside_its_worktree_means_the_one_card_that_it_holds(solo):
    (card,) = create(solo, "a")
    with pytest.raises(BadInput, match="you hold no card"):
        solo.call(cards.named_or_own, None, "the list", session="agent-1")
    solo.call(leases.take, card, session="agent-1")
    assert solo.as_agent("lease", "heartbeat", "--json").json["card"] == card


def test_a_verify_command_runs_as_the_session_that_was_opened(solo):
    (card,) = create(solo, "a")
    lease = solo.call(leases.take, session="agent-1")
    solo.at(lease.worktree).commit({"a.txt": "a"})
    report = solo.call(cards.verify, card, commands=["echo $GITKB_SESSION"], session="agent-1")
    assert report.passed
    assert report.commands[-1].output == "agent-1"
