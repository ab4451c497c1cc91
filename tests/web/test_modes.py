"""What planning, execution and habitat show and do, through their routes."""

import json
import shlex

from gitkb.api import leases, sessions, setup
from tests.world import foreign_event

AGENT = {"env": {"GITKB_SESSION": "agent-1"}}


def column(web, status="planned", **query):
    found = next(c for c in web.get("planning", **query)["columns"] if c["status"] == status)
    return "".join(card["title"] for card in found["cards"])


def test_the_board_orders_filters_and_reorders(web, solo):
    a, b = solo.card("a", "--tags", "ui"), solo.card("b")
    c, d = solo.card("c", "--needs", a), solo.card("d", "--priority", "high")
    solo.card("e", "--backlog")
    assert (column(web), column(web, "backlog")) == ("dabc", "e")
    assert (column(web, tag="ui"), column(web, priority="high"), column(web, q=b[:8])) == (
        "a",
        "d",
        "b",
    )
    assert (column(web, ready="on"), column(web, limit="2")) == ("dab", "da")
    assert [each["id"] for each in web.get("planning", card=a)["card"]["needed_by"]] == [c]

    def move(card, code=200, **where):
        return web.post("planning/move", code, card=card, seen=web.seen(card), **where)

    move(c, before=b)
    assert column(web) == "dacb"
    move(b, before=a)
    assert column(web) == "dbac"
    assert move(a, before=d)["priority"] == "high"
    move(b, status="backlog")
    assert (column(web), column(web, "backlog")) == ("adc", "be")
    assert "has moved" in move(c, 409, after=b)["error"]
    assert solo.status(b) == "backlog"


def test_an_edit_on_a_stale_view_is_reported_and_overwrites_nothing(web, solo):
    card = solo.card("Old")
    seen = web.seen(card)
    solo.api().cards.edit(card, title="Theirs")
    before = solo.tip()
    refusal = web.post("planning/edit", 409, card=card, seen=seen, title="Mine")
    assert "title is now “Theirs”" in refusal["details"][0]
    web.post("planning/move", 409, card=card, seen=seen, status="backlog")
    assert solo.tip() == before
    saved = web.post("planning/edit", card=card, seen=refusal["seen"], criteria=["It works"])
    assert (saved["title"], saved["criteria"], saved["conflicts"]) == ("Theirs", ["It works"], [])


def test_dispatch_takes_the_lease_and_shows_a_command_that_no_text_can_shape(web, solo):
    card = solo.card("$(touch ran); 'x'")
    lease = web.post("planning/dispatch", card=card, command="touch ran")
    assert solo.api().leases.list()[0].worktree == lease["worktree"]
    assert shlex.split(lease["commands"]["codex"])[:4] == ["cd", lease["worktree"], "&&", "codex"]
    assert "touch" not in json.dumps(lease["commands"]) and not list(solo.world.root.rglob("ran"))
    assert "is leased by" in web.post("planning/dispatch", 409, card=card)["error"]


def test_workers_are_shown_blocked_and_recovered(web, solo):
    card, outside = solo.card("Managed"), solo.card("Outside")
    work = solo.take(card, **AGENT)
    work.kb("lease", "heartbeat", **AGENT)
    work.commit({"a.txt": "a\n"}, "Add a")
    work.write({"b.txt": "b\n"})
    solo.call(leases.start_external, outside, branch="side")
    managed, external = web.get("execution")["workers"]
    assert managed["changed_files"] == ["a.txt", "b.txt"] and managed["heartbeat"]
    assert {"Add a", "Took the lease"} <= {moment["text"] for moment in managed["timeline"]}
    assert (external["managed"], external["branch"], external["recommendedMode"]) == (
        False,
        "side",
        "execution",
    )

    web.post("execution/block", 400, card=card, reason=" ")
    web.post("execution/block", 409, card=card, reason="Wait", lease="an-earlier-one")
    web.post("execution/block", card=card, reason="Wait", lease=managed["id"])
    assert solo.status(card) == "blocked"
    web.post("execution/recover", card=card)
    assert solo.status(card) == "in-progress"


def test_sessions_that_need_input_come_first_and_can_be_overridden_and_bound(web, solo):
    def report(name, *words):
        solo.kb("session", "status", *words, env={"GITKB_SESSION": name})

    solo.api().workspaces.create("pay", "Payments")
    report("parent", "working")
    report("child", "needs-input", "-m", "Which?", "--parent", "parent")
    report("other", "working")
    parent, other = web.get("execution")["sessions"]
    assert (parent["id"], parent["children"][0]["id"], other["id"]) == ("parent", "child", "other")

    report("other", "blocked", "-m", "No disk")
    web.post("execution/override", 409, session="other", seen=other["seen"], status="done")
    child = web.post(
        "execution/override", session="child", seen=parent["children"][0]["seen"], status="done"
    )
    assert child["status"] == "done" and child["overridden_by"]
    assert web.post("execution/bind", session="other", workspace="pay")["workspaces"] == ["pay"]
    assert (
        web.post("execution/bind", session="other", workspace="pay", unbind=True)["workspaces"]
        == []
    )


def test_the_pet_follows_the_real_state(web, solo):
    def reading():
        habitat = web.get("habitat")
        assert habitat["authoritative"] is False
        low = {m["name"]: (m["reason"], m["mode"]) for m in habitat["meters"] if m["value"] < 80}
        return habitat["mood"]["name"], low

    assert reading() == ("asleep", {})
    card = solo.card("Build it", "-m", "Why")
    assert reading() == ("calm", {})
    work = solo.take(card)
    assert reading() == ("happy", {})
    work.commit({"broken": "x"})
    assert not work.verify().passed
    assert reading() == ("worried", {"confidence": ("1 card failed verification", "review")})
    work.kb("lease", "block", "-m", "Stuck")
    solo.call(
        sessions.set_status, None, {"status": "needs-input", "reason": "Help"}, session="agent-1"
    )
    mood, low = reading()
    assert (mood, low["energy"]) == ("alarmed", ("1 worker is blocked", "execution"))
    for record, needs in (("aa" * 10, "bb" * 10), ("bb" * 10, "aa" * 10)):
        solo.tamper(foreign_event("card", record, set={"title": "Loop"}, add={"needs": [needs]}))
    assert reading()[1]["clarity"] == ("Some cards wait for each other", "planning")
    assert len(web.get("planning")["cycle"]) == 3


def test_records_with_fields_of_any_type_break_no_page(web, solo):
    names = (
        "title",
        "text",
        "description",
        "criteria",
        "tags",
        "needs",
        "rank",
        "priority",
        "slug",
        "key",
        "name",
        "reason",
        "links",
        "files",
        "url",
        "date",
        "parent",
        "objective",
        "history",
        "chain",
        "comments",
        "items",
        "branch",
    )
    kinds = ("card", "decision", "link", "workspace", "session", "report", "unheard")
    records = {}
    for row, kind in enumerate(kinds):
        for place, value in enumerate((7, [{"a": None}], {"a": [1]})):
            record = f"{row}{place}" * 10
            status = (
                "proposed"
                if place and kind != "session"
                else "working"
                if kind == "session"
                else "planned"
            )
            records[record] = foreign_event(
                kind, record, set=dict.fromkeys(names, value) | {"status": status}
            )
    solo.tamper({path: text for event in records.values() for path, text in event.items()})
    pages = ["/decisions", "/proposals", "/workspaces", "/trends", "/search?q=a"]
    pages += [
        f"/?mode={mode}&card={'0' * 20}" for mode in ("planning", "execution", "review", "habitat")
    ]
    for path in (*pages, *(f"/records/{record}" for record in records)):
        assert web.http.get(path).status_code == 200, path


def test_a_repository_with_no_commit_has_every_mode(routes, world):
    new = world.repo("new")
    new.call(setup.init, hooks=False)
    web = routes(new)
    card = web.post("planning/create", title="First")["id"]
    for mode in ("planning", "execution", "review", "habitat"):
        assert web.http.get("/", params={"mode": mode}).status_code == 200
    assert "first commit" in web.post("planning/dispatch", 409, card=card)["hint"]


def test_each_worker_costs_the_execution_page_one_git_process(serve, solo, tmp_path):
    trace = tmp_path / "trace"
    web = serve(solo, env={"GIT_TRACE": str(trace)})

    def processes_with_another_worker(name):
        solo.take(solo.card(name)).commit({name: "text\n"}, f"Add {name}")
        web.get("execution")
        trace.write_text("")
        web.get("execution")
        return trace.read_text().count("trace: built-in: git ")

    with_one = processes_with_another_worker("a")
    assert processes_with_another_worker("b") == with_one + 1


def test_a_misspelt_field_or_filter_is_refused_and_not_dropped(web):
    refusal = web.post("planning/create", 400, title="a", priorty="high")
    assert "did you mean 'priority'" in refusal["error"]
    first = web.post("planning/create", title="a")
    web.post("planning/edit", 400, card=first["id"], seen=first["seen"], titel="b")
    web.post("planning/create", title="b", needs=[first["id"]])

    assert (column(web, ready="true"), column(web, ready="false")) == ("a", "ab")
    assert web.http.get("/api/planning?priority=soon").status_code == 400


def test_an_escalated_card_with_no_lease_is_blocked_on_the_board_as_elsewhere(web, solo):
    fields = {"title": "a", "status": "planned", "escalation": "It keeps failing review"}
    solo.tamper(foreign_event("card", "ab" * 10, set=fields))
    assert solo.status("ab" * 10) == "blocked"
    assert (column(web, "blocked"), column(web, "planned")) == ("a", "")


def test_merged_work_shows_the_decisions_that_it_was_merged_with(web, solo):
    old = solo.api().entries.decide("Keep it short", files=["*.txt"])
    card, _ = solo.offer({"a.txt": "a"})
    solo.api().queue.merge(card)
    solo.api().entries.decide("Keep it long", files=["*.txt"], supersedes=[old.id])
    assert [each["id"] for each in web.get("review", card=card)["item"]["decisions"]] == [old.id]
