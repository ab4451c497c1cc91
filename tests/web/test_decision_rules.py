"""A decision's rules on its page, and among the proposals."""

from gitkb.api import records
from tests.web.memory import words


def test_a_decisions_page_lists_its_rules_with_their_examples(web, solo):
    solo.kb("decide", "Layers", "--forbid-import", "shop.web", "--good", "a <b> c", "--warn")
    said = "1. forbids importing shop.web (it only warns) good: a <b> c"
    assert said in words(web, "/records/ADR-1")
    assert "Has a rule" in words(web, "/decisions")


def test_a_proposed_rule_is_shown_to_whoever_accepts_it(web, solo):
    solo.api("agent-1").entries.decide("Layers", forbid_import="shop.web")
    assert "forbids importing shop.web" in words(web, "/proposals")


def test_the_form_makes_an_import_rule(web, solo):
    web.post("entries/create", kind="decision", title="Layers", forbid_import="shop.web")
    assert solo.call(records.get, "ADR-1").to_json()["rules"] == [{"forbid_import": "shop.web"}]
