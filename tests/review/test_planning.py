"""`card plan` and `card lint`."""

import json

from gitkb.api import leases, plans, proposals
from tests.review.reviewers import draft, planned
from tests.scripted_model import Status


def titles(member):
    return {card.title: card.status for card in member.api().cards.list()}


def test_a_plan_is_proposed_refined_and_accepted(solo, reviewer):
    solo.commit({"src/cart.py": ""})
    solo.api().entries.decide("Money is whole cents", files=["src/**"])
    first = {"cards": [draft("page", "total"), draft("total")]}
    second = {"cards": [draft("page"), draft("total", "page"), draft("tax", "total")]}
    reviewer.model.play([first, second])

    proposal = solo.api().cards.plan("Show a total in src/cart.py")
    assert solo.ready() == []
    solo.refusal(leases.take, proposal.children[0].id)
    solo.api().cards.edit(proposal.children[0].id, criteria=["Edited by hand"])
    revised = solo.json("card", "plan", "--revise", "Do the page first, and add tax")
    solo.refusal(proposals.accept, proposal.id, session="agent-1")
    reason = "Totals must never include tax, because rates differ by country"
    accepted = solo.json("accept", proposal.id, "-m", reason)

    opening, turn = (request.text for request in reviewer.model.requests)
    assert "Money is whole cents" in opening and ".gitkb/config.yaml" in opening
    assert "Edited by hand" in turn and "Do the page first" in turn
    page, total, tax = accepted["children"]
    assert revised["id"] == proposal.id == tax["parent"]
    assert (total["needs"], tax["needs"]) == ([page["id"]], [total["id"]])
    assert all(card["approved_by"] for card in (page, total, tax))
    assert solo.ready() == [page["id"]] and len(titles(solo)) == 4
    assert accepted["decision"]["files"] == ["src/**"]


def test_rejecting_a_plan_rejects_its_cards_and_spares_an_existing_parent(solo, reviewer):
    card = planned(solo)
    reviewer.model.play([{"cards": [draft("total")]}])
    solo.api("agent-1").cards.plan(card)

    solo.api().proposals.reject(card)

    assert titles(solo) == {"Total the cart": "planned", "Build the total": "rejected"}


def test_an_unusable_plan_is_asked_for_again_and_never_stored(solo, reviewer):
    for cards, said in [
        ([draft("a", "b"), draft("b", "a")], "cycle"),
        ([draft("a", "absent")], "not in the plan"),
        ([draft("a"), draft("a")], "same key"),
        ([draft("a") | {"title": " "}], "needs its title"),
    ]:
        reviewer.model.play([{"cards": cards}])

        assert said in solo.kb("card", "plan", "Show a total", code=3).err
        assert said in reviewer.model.requests[1].text and titles(solo) == {}


def test_planning_needs_a_goal_and_a_model(solo):
    solo.kb("card", "plan", code=2)
    assert "needs a model" in solo.kb("card", "plan", "Show a total", code=3).err


def test_lint_names_each_gap(repo):
    assert len(repo.json("card", "lint", repo.card(), code=1)["gaps"]) == 4


def test_with_no_model_lint_lists_the_criteria_as_unjudged(solo):
    shown = solo.kb("card", "lint", planned(solo)).out

    assert "no model judged the rest" in shown and "trust boundary" in shown


def test_lint_puts_the_ready_criteria_to_the_plan_and_policy_can_require_it(solo, reviewer):
    solo.configure(review={"before_lease": ["ready"]})
    card = planned(solo)
    assert "has not been linted" in solo.kb("lease", "take", card, code=1).err
    reviewer.failures["security"] = Status(500)
    solo.kb("card", "lint", card, code=3)
    reviewer.failures, reviewer.checklists = {}, {"security": ["unmet"]}

    report = solo.json("card", "lint", card, code=1)
    solo.kb("card", "lint", card, code=1, env={"GITKB_MODEL_RUNNER": "none"})

    (unmet,) = (each for each in report["checklist"] if each["status"] == "unmet")
    assert "trust boundary" in unmet["text"]
    assert "Shoppers see a total." in reviewer.model.requests[-1].text
    assert "is not ready" in solo.kb("lease", "take", card, code=1).err
    reviewer.checklists = {}
    solo.api().cards.edit(card, description="It crosses no boundary.")
    solo.kb("card", "lint", card)
    solo.kb("card", "lint", card)
    assert reviewer.calls == 3
    solo.api().leases.take(card)


def as_shown(request, **changes):
    lines = (line for line in request.text.split("\n") if line.startswith('{"key"'))
    return {"cards": [json.loads(line) | changes for line in lines]}


def test_a_revision_keeps_what_people_added_to_the_cards(solo, reviewer):
    other = solo.card("Other")
    reviewer.model.play([{"cards": [draft("total"), draft("page", "total")]}])
    goal = solo.api().cards.plan("Shoppers see a total")
    total, page = (each.id for each in goal.children)
    edits = ("--priority", "high", "--tags", "cart", "--exclude", "src/gen/**", "--needs", other)
    solo.kb("card", "edit", total, *edits)
    solo.card("Later", "--needs", page)

    def kept(card):
        return [card[field] for field in ("priority", "tags", "exclude", "needs")]

    reviewer.model.play(lambda request: as_shown(request, risk="high"))
    first, second = solo.json("card", "plan", "--revise", "It is riskier")["children"]
    assert (first["id"], first["risk"], second["id"]) == (total, "high", page)
    assert kept(first) == ["high", ["cart"], ["src/gen/**"], [other]]
    assert solo.ready() == [other]

    # An agent may not widen a card, so it proposes a new one.
    reviewer.model.play(lambda request: as_shown(request, files=["**"]))
    again = solo.call(plans.plan, goal.id, session="agent-1").to_json()["children"]
    assert again[0]["id"] != total and kept(again[0]) == kept(first)
    assert again[1]["needs"] == [again[0]["id"]]
    assert "Revision to make now" not in reviewer.model.requests[-1].text
