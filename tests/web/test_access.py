"""Who may reach the server, and what each mode's routes allow."""

import re
from pathlib import Path

from starlette.requests import Request

from gitkb.web.guard import Access

MODES = ("planning", "execution", "review", "habitat")
PAGES = ("/", "/search", "/decisions", "/proposals", "/workspaces", "/trends", "/static/shell.js")
READS = (*PAGES, "/api/pulse", "/api/operational-modes", *(f"/api/{mode}" for mode in MODES))
NEW_CARD = {"url": "/api/planning/create", "json": {"title": "Made"}}


def test_every_route_needs_the_token_which_is_exchanged_for_a_cookie(server, solo):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{43}", server.url)
    with server.client() as visitor:
        for path in (*READS, "/records/x", "/nowhere", "/?token=wrong", "/?token=é", "/?token="):
            assert visitor.get(path).status_code == 401, path
        assert visitor.post(**NEW_CARD, headers={"Origin": server.base}).status_code == 401

        exchange = visitor.get(f"{server.url}&mode=review")
        assert (exchange.status_code, exchange.headers["location"]) == (303, "/?mode=review")
        assert {"HttpOnly", "SameSite=strict"} <= set(exchange.headers["set-cookie"].split("; "))
        for path in READS:
            response = visitor.get(path)
            assert response.status_code == 200, path
            policy = response.headers["content-security-policy"]
            assert policy.startswith("default-src 'none'") and "unsafe" not in policy
            assert server.token not in response.text
        doubled = visitor.get(f"{server.base}//example.com/?token={server.token}")
        assert doubled.headers["location"] == "/example.com/"

        for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
            assert visitor.post(**NEW_CARD, headers=headers).status_code == 403, headers
        assert visitor.get("/", headers={"Host": f"example.com:{server.port}"}).status_code == 403
        assert (
            visitor.get("/api/review", headers={"Origin": "https://example.com"}).status_code == 403
        )
        assert solo.api().cards.list() == []
        assert visitor.post(**NEW_CARD, headers={"Origin": server.base}).status_code == 200

    table = Path("/proc/net/tcp")
    if table.exists():
        bound = {row.split()[1] for row in table.read_text().splitlines()}
        assert f"0100007F:{server.port:04X}" in bound and f"00000000:{server.port:04X}" not in bound
    taken = solo.run("gitkb", "web", "--no-open", "--port", str(server.port), code=3)
    assert "--port" in taken.err and not taken.out


def test_the_token_that_a_browser_is_started_with_works_once():
    access = Access(8000, read_only=False)
    scope = {"type": "http", "method": "GET", "path": "/", "raw_path": b"/"}
    scope |= {"headers": [(b"host", b"127.0.0.1:8000")]}
    scope |= {"query_string": f"token={access.ticket}".encode()}
    assert [access.intercept(Request(scope)).status_code for _ in range(2)] == [303, 401]


def test_with_no_store_it_says_what_to_do_and_prints_no_address(world):
    result = world.repo("bare").kb("web", "--no-open", code=1)
    assert "git kb init" in result.err and not result.out


def test_started_by_an_agent_it_is_read_only(serve, solo):
    card, _ = solo.offer({"a.txt": "a\n"})
    web, before = serve(solo, env={"GITKB_SESSION": "agent-1"}), solo.tip()
    routes = [
        f"{m['slug']}/{action}" for m in web.get("operational-modes") for action in m["actions"]
    ]
    for route in (*routes, "proposals/accept", "workspaces/edit"):
        assert "read-only" in web.post(route, 403, card=card, title="Made")["error"]
    for mode in MODES:
        page = web.http.get("/", params={"mode": mode, "card": card})
        assert page.status_code == 200 and "Read-only" in page.text
        assert "data-action" not in page.text and "data-movable" not in page.text
    assert solo.tip() == before


def test_each_mode_has_only_its_own_fields_and_actions(web, solo):
    registry = web.get("operational-modes")
    assert registry == solo.json("modes")
    assert tuple(mode["slug"] for mode in registry) == MODES
    assert "Can I merge?" in solo.kb("modes").out
    card, work = solo.offer({"a.txt": "a\n"})
    for mode in registry:
        assert (
            ("merge" in mode["actions"])
            == ("revoke" in mode["actions"])
            == (mode["slug"] == "review")
        )
        for action in mode["forbiddenActions"]:
            refusal = web.post(f"{mode['slug']}/{action}", 404, card=card, commit=work.tip("HEAD"))
            assert refusal["error"] == f"{mode['slug']} cannot {action}"
    assert web.http.get("/api/review/merge").status_code == 405
    assert (
        "follows"
        in web.post("planning/move", 409, card=card, seen=web.seen(card), status="complete")[
            "error"
        ]
    )
    assert solo.status(card) == "in-review"

    own = {"planning": "columns", "execution": "workers", "review": "buckets", "habitat": "meters"}
    for mode, field in own.items():
        assert web.get(mode).keys() & own.values() == {field}
    worker, item = web.get("execution")["workers"][0], web.get("review")["buckets"]["ready"][0]
    assert worker["recommendedMode"] == item["recommendedMode"] == "review"
    assert worker["availableModeTransitions"] == registry[1]["transitions"]
    assert item["availableModeTransitions"] == registry[2]["transitions"]


def test_bad_requests_are_explained_and_write_nothing(web, solo):
    card, before = solo.card(), solo.tip()
    for values in (
        {},
        {"title": 3},
        {"title": "T", "tags": "a"},
        {"title": "T", "risk": "huge"},
        {"title": "T", "backlog": "no"},
    ):
        assert web.post("planning/create", 400, **values)["hint"]
    for body in (b"", b"[]", b"{", b"\xff", b"[" * 100_000, b'{"title": "\\ud800"}'):
        assert web.http.post("/api/planning/create", content=body).status_code == 400
    assert "seen" in web.post("planning/edit", 400, card=card, title="New")["error"]
    web.post("planning/dispatch", 404, card="ffff")
    web.post("review/merge", 400, card=card)
    web.post("review/merge", 400, card=card, commit="HEAD")
    assert web.http.get("/?mode=planning&limit=-1").status_code == 400
    assert web.http.get("/records/nothing").status_code == 404
    missing = web.http.get("/?mode=reveiw")
    assert missing.status_code == 404 and "did you mean" in missing.text
    assert solo.tip() == before
