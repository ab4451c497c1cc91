"""Parents and children, and cards that are deferred."""

import random
from types import SimpleNamespace

import pytest

from gitkb.api import board, cards, descriptions, imports, leases
from gitkb.cards.dependencies import Waits
from gitkb.errors import BadInput
from gitkb.mcp.tools.cards import kb_card_create, kb_card_edit, kb_card_list


def add(member, title="Card", **fields):
    return member.call(cards.create, title, **fields).id


def ready(member):
    """The ready cards, on which the list and the web shell's board must agree."""
    listed = [card.id for card in member.call(cards.list_cards, ready=True)]
    shown = member.call(board.overview, board.BoardFilters(ready=True), limit=30)
    assert [tile["id"] for column in shown.columns for tile in column["cards"]] == listed
    return listed


def test_the_child_is_handed_out_and_not_its_parent(solo):
    parent = add(solo, "Parent", priority="high")
    child = add(solo, "Child", parent=parent)

    assert "1 open child" in solo.refusal(leases.take, parent)
    assert solo.call(leases.take).card == child


def test_a_parent_is_ready_once_its_children_are_closed(solo):
    parent = add(solo)
    first, second = add(solo, parent=parent), add(solo, parent=parent)
    assert ready(solo) == [first, second]

    solo.call(cards.done, first)
    solo.call(cards.edit, second, status="dropped")

    assert ready(solo) == [parent]


def test_a_parent_is_not_completed_while_a_child_is_open(solo):
    parent = add(solo)
    add(solo, "Paint it", parent=parent, backlog=True)

    assert "Paint it" in solo.refusal(cards.done, parent)
    assert "1 open child" in solo.refusal(cards.edit, parent, status="complete")
    assert "1 open child" in solo.refusal(cards.move, parent, status="complete")


def test_a_parent_that_gains_a_child_while_leased_cannot_merge(solo):
    parent = add(solo)
    work = solo.take(parent)
    work.commit({"a.txt": "a\n"})
    assert work.verify().passed
    child = add(solo, parent=parent)

    assert f"it waits for {child[:8]}" in solo.kb("merge", parent, "--yes", code=1).all


def test_a_parent_shows_its_children_and_their_progress(solo):
    parent = add(solo, "Fence")
    done, _, dropped = (add(solo, title, parent=parent) for title in ("Build", "Paint", "Gild"))
    solo.call(cards.done, done)
    solo.call(cards.edit, dropped, status="dropped")

    shown = solo.kb("card", "show", parent).out
    assert "1 of 2 children complete" in shown and "Paint [planned]" in shown
    assert "Fence [1/2 done]" in solo.kb("card", "list").out
    assert f"[1/2 done]\n├─ {done[:8]} Build" in solo.kb("card", "tree").out


def test_a_card_names_its_parent_and_needs_by_title(solo):
    parent, needed = add(solo, "Fence"), add(solo, "Survey")

    shown = solo.kb("card", "show", add(solo, parent=parent, needs=[needed])).out

    assert f"parent      {parent[:8]} Fence [planned]" in shown
    assert f"needs       {needed[:8]} Survey [planned]" in shown
    assert parent not in shown


def test_a_card_tells_people_and_agents_why_it_is_not_ready(solo):
    card = add(solo, risk="critical", parent=add(solo, defer="2999-01-05"))

    shown = solo.kb("card", "show", card).out
    told = "\n".join(solo.call(descriptions.in_full, solo.call(cards.get, card)))

    assert "until 2999-01-05\n" in shown and f"'git kb accept {card[:8]}'" in shown
    assert "deferred with its parent until: 2999-01-0" in told and "approval" in told


def test_a_card_shows_each_reply_beneath_its_thread(solo):
    card, _ = solo.offer({"a.txt": "one\ntwo\n"})
    threads = solo.api().threads
    first = threads.start(card, "Why one?", "a.txt:1")
    threads.start(card, "Why two?", "a.txt:2")
    threads.reply(first.id, "It comes first.")

    shown = solo.kb("card", "show", card).out

    words = ["a.txt:1", "Why one?", "It comes first.", "a.txt:2", "Why two?"]
    assert sorted(words, key=shown.index) == words


def test_descendants_wait_for_what_a_parent_needs(solo):
    needed = add(solo, "Survey")
    parent = add(solo, needs=[needed])
    grandchild = add(solo, parent=add(solo, parent=parent))
    assert ready(solo) == [needed]
    assert "Survey" in solo.refusal(leases.take, grandchild)

    solo.call(cards.done, needed)

    assert ready(solo) == [grandchild]


def test_children_do_not_inherit_a_need_of_each_other(solo):
    parent = add(solo)
    children = [add(solo, parent=parent), add(solo, parent=parent)]

    solo.call(cards.edit, parent, needs=children)

    assert ready(solo) == children


def test_a_child_that_needs_its_parent_comes_after_it(solo):
    parent = add(solo)
    first, follower = add(solo, parent=parent), add(solo, parent=parent, needs=[parent])
    assert ready(solo) == [first]

    solo.call(cards.done, first)
    assert ready(solo) == [parent]

    solo.call(cards.done, parent)
    assert ready(solo) == [follower]


def test_a_child_does_not_inherit_a_need_that_waits_for_it(solo):
    parent = add(solo)
    child, sibling = add(solo, parent=parent), add(solo, parent=parent)
    follower = add(solo, needs=[child])
    solo.call(cards.edit, parent, needs=[follower])
    assert ready(solo) == [child]

    solo.call(cards.done, child)
    assert ready(solo) == [follower]

    solo.call(cards.done, follower)
    assert ready(solo) == [sibling]


@pytest.mark.parametrize("seed", range(5))
def test_any_parents_and_needs_without_a_cycle_of_their_own_can_be_finished(seed):
    chance = random.Random(seed)
    for _ in range(100):
        by_need, by_parent = chance.sample("abcdefgh", 8), chance.sample("abcdefgh", 8)
        found = {
            name: SimpleNamespace(
                id=name,
                status="planned",
                needs=[x for x in by_need[: by_need.index(name)] if chance.random() < 0.2],
                parent=chance.choice(["", *by_parent[: by_parent.index(name)]]),
            )
            for name in by_need
        }
        for _ in found:
            waits = Waits.among(found)
            free = [x for x in found.values() if x.status == "planned" and not waits.cards(x)]
            assert free, found
            chance.choice(free).status = "complete"


def test_a_deferred_card_and_its_children_are_not_ready_until_then(solo):
    alone = solo.card("Later", "--defer", "2999-01-05")
    parent = add(solo, defer="2999-01-05")
    child = add(solo, parent=parent)
    assert ready(solo) == []
    assert "Later [deferred until 2999-01-05]" in solo.kb("card", "list").out

    solo.kb("card", "edit", alone, "--defer", "2001-01-05")
    solo.kb("card", "edit", parent, "--defer", "")

    assert ready(solo) == [alone, child]


def test_an_agents_tools_make_children_and_defer_them(solo):
    parent, other = add(solo, "Fence"), add(solo, "Oil")

    solo.call(kb_card_create, "Paint", parent=parent, defer="2999-01-05", session="a")
    solo.call(kb_card_edit, other, parent=parent, defer="2999-01-05", session="a")

    assert "0/2 children done] Fence" in solo.call(kb_card_list, session="a")
    assert solo.call(kb_card_list, ready=True, session="a") == "No cards."
    solo.call(kb_card_edit, other, defer="", session="a")
    assert ready(solo) == [other]


def test_a_deferral_is_stored_as_the_start_of_the_local_day(solo):
    command = ("gitkb", "card", "create", "Later", "--defer", "2999-01-05", "--json")

    created = solo.run(*command, env={"TZ": "EST5"}).json

    assert created["defer"] == "2999-01-05T05:00:00Z"


@pytest.mark.parametrize("date", ["soon", "01/02/2030", "2030-02-30"])
def test_a_deferral_must_be_a_date(solo, date):
    assert "2026-03-31" in solo.refusal(cards.create, "Later", defer=date, error=BadInput)


def test_cards_are_listed_by_assignee_and_by_date(solo):
    mine, theirs = add(solo, assignee="solo@example.com"), add(solo, assignee="Release team")

    def listed(*flags):
        return [card["id"] for card in solo.json("card", "list", *flags)]

    assert (listed("--assignee", "me"), listed("--assignee", "release")) == ([mine], [theirs])
    assert (listed("--since", "2001-01-01"), listed("--until", "2001-01-01")) == (
        [mine, theirs],
        [],
    )


def test_a_card_changes_when_its_lease_does(solo):
    solo.write({"../old.csv": "id,title,status,created\nX-1,Paint,open,2020-01-01\n"})
    solo.call(imports.run, "csv", "../old.csv")
    cards = solo.api().cards
    (card,) = cards.list(until="2021-01-01")
    solo.take(card.id)
    assert (len(cards.list(since="2h")), cards.list(until="2021-01-01")) == (1, [])
