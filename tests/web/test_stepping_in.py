"""Merging, signing off, revoking and recovering from a page that may be out of date."""

import pytest
from playwright.sync_api import expect

from tests.landing.test_broken_worktrees import BREAKAGES
from tests.web.browsing import press, visit
from tests.web.served import CHROMIUM

in_a_browser = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")


class TestWithAColleague:
    @pytest.fixture
    def server(self, serve, dev):
        return serve(dev)

    @pytest.fixture
    def web(self, routes, dev):
        return routes(dev)

    @in_a_browser
    def test_the_merge_dialog_accepts_only_the_risks_that_it_shows(self, page, dev, lead):
        dev.configure(merge={"large_change": 1})
        card, work = dev.offer({"a.txt": "a"})
        visit(page, "/?mode=review")
        press(page, "Merge…")
        lead.kb("signoff", card, "--changes", "-m", "Do not merge")
        dialog = page.get_by_role("dialog")
        dialog.get_by_role("checkbox").check()
        press(dialog, f"Merge {work.tip('HEAD')[:8]}")
        expect(dialog.get_by_role("alert")).to_contain_text("Do not merge", timeout=10_000)
        assert not (dev.path / "a.txt").exists()

    @in_a_browser
    def test_recover_asks_before_it_takes_a_colleagues_lease(self, page, dev, lead):
        card = lead.card()
        lead.take(card).kb("lease", "block", "-m", "Waiting")
        dev.kb("sync")
        visit(page, "/?mode=execution")
        page.get_by_role("button", name="Recover").click()
        dialog = page.get_by_role("dialog")
        expect(dialog).to_contain_text("takes the card from Clone LEAD", timeout=10_000)
        assert dev.status(card) == "blocked"
        press(dialog, "Recover")
        expect(page.locator(".worker")).to_contain_text("Clone DEV")

    def test_a_signoff_does_not_overrule_an_objection_that_was_not_shown(self, web, dev, lead):
        card, work = dev.offer({"a.txt": "a"})
        lead.kb("signoff", card, "--changes", "-m", "Do not merge")
        request = {"card": card, "commit": work.tip("HEAD"), "verdict": "approve", "risks": []}
        assert "Do not merge" in web.post("review/signoff", 409, **request)["details"][0]

    @pytest.mark.parametrize("route", ["review/revoke", "execution/recover"])
    def test_a_lease_that_was_shown_blocked_and_runs_again_is_left(self, web, dev, lead, route):
        card = lead.card()
        work = lead.take(card)
        lease = work.json("lease", "block", "-m", "Waiting")["id"]
        dev.kb("sync")
        work.kb("lease", "recover")
        refusal = web.post(route, 409, card=card, lease=lease, status="blocked")
        assert "is now running" in refusal["error"]


def test_a_signoff_is_for_the_plan_that_was_shown(web, solo):
    card, work = solo.offer({"a.txt": "a"})
    plan = web.get("review")["item"].get("plan")
    solo.api().cards.edit(card, criteria=["Something else"])
    web.post(
        "review/signoff", 409, card=card, commit=work.tip("HEAD"), verdict="approve", plan=plan
    )


@in_a_browser
def test_recover_asks_before_it_discards_a_verification(page, solo):
    lease = solo.json("lease", "take", solo.card())["id"]
    store = solo.store()
    store.write([store.get(lease).change("verify", {"status": "verifying"})], "claim")
    visit(page, "/?mode=execution")
    page.get_by_role("button", name="Recover").click()
    expect(page.get_by_role("dialog")).to_contain_text("result is discarded", timeout=10_000)


@pytest.mark.parametrize("breakage", ["no link", "empty index"])
def test_pages_flag_a_broken_worktree_and_show_the_rest(web, solo, breakage):
    card, work = solo.offer({"a.txt": "a"}, "--priority", "high")
    other, _ = solo.offer({"b.txt": "b"})
    BREAKAGES[breakage](work)
    for mode in ("execution", "review", "habitat", "planning"):
        response = web.http.get("/", params={"mode": mode, "card": card})
        assert response.status_code == 200
        if mode in ("execution", "review"):
            assert other in response.text
            assert "doctor --fix" in response.text
    web.post("execution/recover", card=card)
    assert [each["fault"] for each in web.get("execution")["workers"]] == [None, None]
