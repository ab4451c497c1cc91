"""With no model, the review is handed to whoever is at work."""

import asyncio
import json
import os
import re
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from gitkb.api import reviews
from tests.review.reviewers import BAD, GOOD, answer, finding, planned, result, verdicts
from tests.world import aws_key


def test_the_packet_names_one_path_for_each_lens_and_is_no_pass(solo):
    solo.stage({"src/cart.py": BAD})
    store = solo.tip()

    report, text = solo.json("review"), solo.kb("review").out

    assert report["recommendation"] == "incomplete"
    assert set(verdicts(report).values()) == {"not-reviewed"}
    assert report["packet"]["results"].keys() == verdicts(report).keys()
    assert all(text.count(path) == 1 for path in report["packet"]["results"].values())
    assert "sum(prices[1:])" in text and "Untrusted input reaching a query" in text
    assert "no model is configured" in solo.kb("review", "--format", "github", code=3).out
    assert (solo.tip(), solo.git("status", "--porcelain")) == (store, "A  src/cart.py")


def test_the_checks_still_block(solo):
    solo.stage({"src/cart.py": f"key = '{aws_key()}'\n"})

    shown = solo.kb("review", code=1)

    assert "Blockers" in shown.out and "# Review packet" in shown.out
    assert aws_key() not in shown.all


def test_results_add_up_and_say_who_submitted_them(solo):
    card = planned(solo)
    work = solo.take(card)
    work.commit({"src/cart.py": BAD})
    packet = work.json("review")["packet"]
    assert "no lens has written" in solo.kb("review", "--submit", packet["path"], code=1).err

    answer(packet, leave_out=["security"])
    partly = solo.as_agent("review", "--submit", packet["path"], "--json", code=3).json
    rest = work.json("review")["packet"]
    answer(rest, security=[finding()])
    report = solo.json("review", "--submit", rest["results"]["security"], code=1)

    assert verdicts(partly)["security"] == "not-reviewed" and list(rest["results"]) == ["security"]
    me = "Clone SOLO <solo@example.com>"
    assert report["submitted_by"] == [me, f"{me} (agent agent-1)"]
    assert (report["card"], report["findings"][0]["lens"]) == (card, "security")
    assert f"submitted by {me}" in work.kb("review", code=1).out

    answer(packet, testability=[finding()])
    corrected = solo.json("review", "--submit", packet["results"]["testability"], code=1)
    assert verdicts(corrected)["testability"] == "fail"


def test_a_packet_stays_in_the_users_temporary_folder(solo):
    solo.stage({"src/cart.py": GOOD})

    packet = solo.call(reviews.review, reviews.ReviewRequest()).to_json()["packet"]

    assert Path(packet["path"]).is_relative_to(os.environ["TMPDIR"])


def test_asking_again_keeps_what_is_written(solo):
    solo.stage({"src/cart.py": GOOD})
    answer(solo.json("review")["packet"])

    report = solo.json("review", "--submit", solo.json("review")["packet"]["path"])

    assert set(verdicts(report).values()) == {"pass"}


def test_a_fresh_review_is_not_answered_by_the_last_ones_files(solo):
    solo.stage({"src/cart.py": GOOD})
    first = solo.json("review")["packet"]
    answer(first)
    written = Path(first["results"]["security"]).read_text()
    solo.kb("review", "--submit", first["path"])

    again = solo.json("review", "--fresh")["packet"]

    assert "no lens has written" in solo.kb("review", "--submit", again["path"], code=1).err
    assert Path(again["path"]).with_name("earlier").joinpath("security.json").read_text() == written


def test_a_submission_does_not_stand_in_for_a_configured_model(solo, reviewer):
    solo.stage({"src/cart.py": BAD})
    without = {"GITKB_MODEL_RUNNER": "none"}
    packet = solo.json("review", env=without)["packet"]
    answer(packet)
    solo.kb("review", "--submit", packet["path"], env=without)

    assert solo.json("review", code=1)["submitted_by"] == []


def test_results_for_code_that_has_changed_are_refused(solo):
    solo.stage({"src/cart.py": GOOD})
    packet = solo.json("review")["packet"]
    answer(packet)
    solo.stage({"src/cart.py": BAD})

    assert "not for this change" in solo.kb("review", "--submit", packet["path"], code=1).err


def test_invalid_results_store_nothing(solo):
    solo.stage({"src/cart.py": GOOD})
    packet, store = solo.json("review")["packet"], solo.tip()
    for content, said in [
        ("{", "not valid JSON"),
        ("[]", "is not a result of the lens"),
        (result("testability"), "is not a result of the lens"),
        (result("security", finding(severity="grave")), "findings[0].severity"),
        (result("security") | {"recommendation": "approve"}, "'recommendation' was unexpected"),
        (result("security", examined=None), "did not cite"),
    ]:
        text = content if isinstance(content, str) else json.dumps(content)
        Path(packet["results"]["security"]).write_text(text)

        assert said in solo.kb("review", "--submit", packet["path"], code=2).err
        assert solo.tip() == store


def test_one_file_of_results_can_be_piped_in(solo):
    solo.commit({"src/cart.py": GOOD})
    short = {"lens": "security", "examined": ["cart.py"], "findings": [], "verdict": "pass"}
    fenced = f"```json\n{json.dumps([short | {'checklist': None}])}\n```\n"
    words = ("review", "--diff", "HEAD~", "--only", "security", "--submit", "-", "--json")

    report = solo.run("gitkb", *words, stdin=fenced).json

    assert verdicts(report) == {"security": "pass"}


def test_the_same_through_mcp(solo):
    card = planned(solo)
    solo.take(card).commit({"src/cart.py": BAD, "src/long.py": "é = 'ü'\n" * 1500})
    solo.write({"../outside.md": "Not the project's.\n"})
    server = StdioServerParameters(
        command="gitkb", args=["mcp"], cwd=solo.path, env={**os.environ, "GITKB_SESSION": "s1"}
    )

    async def converse():
        async with stdio_client(server) as pipes, ClientSession(*pipes) as client:
            await client.initialize()

            async def call(name, **arguments):
                return (await client.call_tool(name, arguments)).content[0].text

            assert "no model judged" in await call("kb_card_lint", card=card)
            assert "outside this repository" in await call("kb_review", file="../outside.md")
            first = await call("kb_review", card=card)
            assert "Page 1 of 2" in first
            last = await call("kb_review", card=card, page=2)
            assert (first + last).count("é = 'ü'") == 1500
            lenses = re.findall(r"(?m)^## Lens: (\S+)", first)
            results = [result(x, *[finding()] * (x == "security")) for x in lenses]
            packet = re.search(r"packet '(\w+)'", last)[1]
            return await call("kb_review_submit", packet=packet, results=results)

    said = asyncio.run(converse())

    assert said.startswith("Request changes: 1 blocker") and "blocks src/cart.py:2" in said
    assert "(agent s1)" in solo.json("review", card, code=1)["submitted_by"][0]
