"""The queue, a commit's evidence, and landing it, through review's routes."""

import json
import os
import threading

from gitkb.web import diffs, rendering
from tests.cards.team import wait_for
from tests.review.reviewers import BAD, planned, reviewer  # noqa: F401
from tests.world import aws_key


def test_a_merge_names_the_commit_that_was_displayed(routes, dev, lead):
    card, work = dev.offer({"a.txt": "a\n"})
    web = routes(lead)
    before = web.get("pulse")
    lead.git("pull", "-q")
    assert web.get("pulse") != before
    shown = web.get("review")["item"]
    assert (shown["card"], shown["commit"], shown["verified"]) == (card, work.tip("HEAD"), True)

    moved = work.commit({"b.txt": "b\n"})
    assert work.verify().passed
    target = dev.world.remote.tip("main")
    assert "has moved" in web.post("review/merge", 409, card=card, commit=shown["commit"])["error"]
    web.post("review/signoff", 409, card=card, commit=shown["commit"], verdict="approve")
    assert dev.world.remote.tip("main") == target

    assert web.post("review/merge", card=card, commit=moved)["status"] == "complete"
    assert dev.world.remote.git("show", "main:b.txt") == "b"
    landed = web.get("review", card=card)
    assert [each["card"] for each in landed["buckets"]["merged"]] == [card]
    assert landed["item"]["diff"]["total"] == 2


def test_only_risks_that_were_shown_are_accepted_and_revoking_keeps_the_work(web, solo):
    card, rival = solo.card(), solo.card("Hurry", "--priority", "high")
    commit = solo.take(card).commit({"a.txt": "a\n"})
    shown = web.get("review")["item"]["warns"]
    assert web.post("review/merge", 409, card=card, commit=commit)["details"] == shown

    other = solo.take(rival)
    other.commit({"a.txt": "b\n"})
    accepting = {"card": card, "commit": commit, "accept_risk": True, "risks": shown}
    assert "would conflict" in web.post("review/merge", 409, **accepting)["details"][0]
    web.post("review/revoke", 409, card=rival, lease="an-earlier-one")
    web.post("review/revoke", card=rival, reason="Twice the same")
    assert web.get("review")["buckets"]["abandoned"][0]["recommendedMode"] == "planning"
    assert (other.path / "a.txt").read_text() == "b\n"
    assert web.post("review/merge", **accepting)["accepted_risks"] == shown


def test_a_long_verification_holds_nothing_up_and_ends_with_the_server(server, solo):
    gate, began = solo.world.root / "gate", solo.world.root / "began"
    solo.configure(verify=[f"while test -e {gate}; do touch {began}; sleep 0.05; done"])
    card, work = solo.offer({"a.txt": "a\n"})
    target = solo.commit({"b.txt": "b\n"})
    gate.touch()
    request, answers = {"card": card, "commit": work.tip("HEAD")}, []

    def merge():
        with server.client(headers=server.http.headers) as client:
            answers.append(client.post("/api/review/merge", json=request).json())

    merging = threading.Thread(target=merge)
    merging.start()
    try:
        wait_for(began.exists)
        solo.card("From the command line")
        server.post("planning/create", title="From the page")
        assert server.get("planning")["total"] == 3
        assert "already" in server.post("review/merge", 409, **request)["error"]
        server.close()
    finally:
        gate.unlink()
        merging.join()
    assert answers[0]["error"] == "interrupted" and solo.tip("main") == target


def test_findings_synthesis_decisions_and_sign_off(routes, solo, reviewer):  # noqa: F811
    solo.api().entries.decide("Prices are in cents", "Floats drift.", files=["src/**"])
    card = planned(solo)
    work = solo.take(card)
    commit = work.commit({"src/cart.py": BAD, "src/keys.txt": f"id = {aws_key()}\n"})
    assert not work.verify().passed
    solo.kb("review", card, code=1)
    web = routes(solo)
    item = web.get("review")["item"]
    found = {
        (file["path"], line["new"]): [each["lens"] for each in line["findings"]]
        for file in item["diff"]["files"]
        for line in file["lines"]
        if line["findings"]
    }
    assert found == {("src/cart.py", 2): ["code-quality"], ("src/keys.txt", 1): ["security"]}
    assert "review-failed" in item["flags"] and item["recommendedMode"] == "execution"
    page = web.http.get("/?mode=review").text
    for text in ("Request changes", "Every price counts", "Prices are in cents", "Sum the whole"):
        assert text in page
    assert '<b class="k">return</b>' in page and aws_key() not in page + json.dumps(item)

    web.post("review/signoff", 400, card=card, commit=commit, verdict="maybe")
    web.post("review/signoff", card=card, commit=commit, verdict="changes", message="Count all")
    assert "Changes requested by Clone SOLO: Count all" in web.http.get("/?mode=review").text


def test_a_model_proposes_a_breakdown_which_waits_as_one_plan(web, solo, monkeypatch):
    assert "breakdown" not in web.http.get("/?mode=planning").text
    draft = {"description": "Why", "criteria": ["Works"], "files": ["src/**"], "risk": "low"}
    cards = [draft | {"key": key, "title": key, "needs": []} for key in ("Store", "Show")]
    reply = solo.world.root / "reply.json"
    reply.write_text(json.dumps({"cards": cards}))
    monkeypatch.setenv("GITKB_MODEL_COMMAND", f"cat >/dev/null; cat {reply}")
    assert "Manager chat" in web.http.get("/?mode=planning").text
    goal = web.post("planning/breakdown", goal="Add a cart")["id"]
    (plan,) = web.get("proposals")["proposals"]
    assert sorted(each["title"] for each in plan["children"]) == ["Show", "Store"]
    assert solo.ready() == []

    def accept(code, plan):
        shown = {name: plan[name] for name in ("id", "seen", "children_seen")}
        web.post("proposals/accept", code, **shown)

    reply.write_text(reply.read_text().replace("Works", "Works offline"))
    web.post("planning/breakdown", card=goal)
    accept(409, plan)
    accept(200, web.get("proposals")["proposals"][0])
    assert len(solo.ready()) == 2


def test_a_diff_keeps_odd_names_and_shows_what_could_disguise_code(web, solo):
    solo.commit({"old name.txt": "one\ntwo\nthree\n", "gone.txt": "x\n"})
    work = solo.take(solo.card())
    work.git("mv", "old name.txt", 'né "b" b.txt')
    work.git("rm", "-q", "gone.txt")
    files = {
        "a b/c.py": "x = 1\r\n# \u202eevil\x0c\ny = 2",
        "t\tab": "++ x\n",
        "pic": b"\0\1\2\3\0\5",
    }
    work.commit(files | {os.fsdecode(b"\xff.txt"): b"\xff\n", "big.txt": "line\n" * 9000})
    shown = {each["path"]: each for each in web.get("review")["item"]["diff"]["files"]}
    assert shown.keys() == {*files, 'né "b" b.txt', "gone.txt", "\ufffd.txt", "big.txt"}
    assert shown['né "b" b.txt']["renamed_from"] == "old name.txt"
    assert (shown["gone.txt"]["notes"], shown["pic"]["notes"]) == (["deleted"], ["new", "binary"])
    assert (shown["big.txt"]["lines"], shown["big.txt"]["added"]) == (None, 9000)
    assert len(web.get("review", file="big.txt")["item"]["diff"]["files"][0]["lines"]) == 9001
    page = web.http.get("/?mode=review").text
    assert "\\u202eevil\\x0c" in page and "\u202e" not in page
    assert web.http.get("/?mode=execution").status_code == 200


def test_colours_keep_to_their_lines_and_no_finding_is_dropped():
    patch = 'diff --git a/a.py b/a.py\n@@ -1,2 +1,3 @@\n \n-old = 1\n+"""<a>\n+b"""\n'
    findings = [{"path": path, "line": line} for path, line in (("a.py", 3), ("a.py", 9), ("z", 1))]
    diff = diffs.parse(patch, findings)
    (file,) = diff["files"]
    assert [file["lines"][-1]["findings"], file["findings"], diff["elsewhere"]] == [
        [f] for f in findings
    ]
    code = [str(html) for _, html in rendering.highlighted(file)]
    assert code[1:3] == ["", 'old = <b class="n">1</b>']
    assert all('<b class="s">' in line for line in code[3:]) and "&lt;a&gt;" in code[3]


def test_a_reviewer_sees_the_questions_that_are_open_on_the_card(web, solo):
    card, _ = solo.offer({"a.txt": "a\n"})
    ask = solo.api("agent-1").questions.ask
    asked = ask("Which port?", card=card)
    ask("Which region?", card=solo.card("Another"))
    assert [each["id"] for each in web.get("review", card=card)["item"]["questions"]] == [asked.id]
    page = web.http.get("/", params={"mode": "review", "card": card}).text
    assert "Which port?" in page and f'id="open-answer-{asked.id}"' in page
    assert "Open questions\n  Which port?\n" in solo.kb("queue", card).out
    solo.api().questions.answer(asked.id, "8080")
    assert web.get("review", card=card)["item"]["questions"] == []
