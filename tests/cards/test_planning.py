from gitkb.api import cards, leases, queue, sync


def test_a_card_keeps_every_field_and_its_comments(solo):
    solo.api().workspaces.create("app", "App")
    parent, needed = solo.card(), solo.card()
    flags = "--priority p1 --risk high --type bug --tags a,b --assignee me -w app --criterion Works"
    links = (
        "--parent",
        parent[:8],
        "--needs",
        needed[:8],
        "--files",
        "src/**",
        "--exclude",
        "*.md",
    )
    card = solo.card("Fix it", "-m", "Because", *flags.split(), *links)
    solo.call(cards.comment, card, "Mind the cache")
    expected = {
        "description": "Because",
        "criteria": ["Works"],
        "priority": "high",
        "risk": "high",
        "type": "bug",
        "tags": ["a", "b"],
        "assignee": "me",
        "workspace": "app",
        "parent": parent,
        "needs": [needed],
        "files": ["src/**"],
        "exclude": ["*.md"],
    }
    assert expected.items() <= solo.call(cards.get, card).to_json().items()
    assert "Mind the cache" in solo.kb("card", "show", card).out


def test_ready_is_unblocked_unleased_and_unparked_in_priority_order(solo):
    low, usual = solo.card("Low", "--priority", "low"), solo.card()
    urgent = solo.card("Urgent", "--priority", "0")
    solo.card("Parked", "--backlog", "--priority", "0")
    waiting = solo.card("Waits", "--needs", low, "--priority", "0")
    assert solo.ready() == [urgent, usual, low]
    assert "waits for 1 card" in solo.refusal(leases.take, waiting)
    assert solo.call(leases.take).card == urgent
    solo.call(cards.done, low)
    assert solo.ready() == [waiting, usual]
    board = solo.kb("board", env={"COLUMNS": "120"}).out.splitlines()
    assert " ".join(board[0].split()) == "backlog (1) planned (2) in progress (1) complete (1)"
    assert f"Waits [planned]\n└─ {low[:8]} Low [complete]" in solo.kb("card", "tree").out


def test_a_cycle_is_refused_or_reported_when_a_sync_makes_one(dev, lead):
    one, two = dev.card(), dev.card()
    dev.call(sync.sync)
    lead.call(sync.sync)
    dev.kb("card", "edit", one, "--needs", two, "--parent", two)
    for flag in ("--needs", "--parent"):
        assert "cycle" in dev.kb("card", "edit", two, flag, one, code=1).err
    dev.call(sync.sync)
    lead.kb("card", "edit", two, "--needs", one)
    assert "wait for each other" in lead.kb("sync").err
    drawn = lead.kb("card", "tree")
    assert "see above" in drawn.out and "wait for each other" in drawn.err and lead.ready() == []


def test_an_agent_narrows_scope_and_raises_risk_but_not_the_reverse(solo):
    card = solo.card("Scoped", "--files", "src/**", "--files", "docs/**", "--exclude", "src/db/**")
    for flags in ("--files lib/**", "--unset files", "--unset exclude", "--risk low"):
        assert "only a person" in solo.as_agent("card", "edit", card, *flags.split(), code=1).err
    solo.call(cards.edit, card, files=["src/**"], risk="high", session="agent-1")
    solo.kb("card", "edit", card, "--unset", "files", "--risk", "low")


def test_an_agent_adds_criteria_to_a_leased_card_but_drops_none(solo):
    card = solo.card("Held", "--criterion", "one")
    solo.take(card)
    solo.call(cards.edit, card, criteria=["one", "two"], session="agent-1")
    assert "only a person" in solo.as_agent("card", "edit", card, "--criterion", "two", code=1).err


def test_merge_takes_any_name_for_the_reviewed_commit(solo, solo_offer):
    card, work = solo_offer
    solo.refusal(queue.merge, card, commit="main")
    solo.call(queue.merge, card, commit=work.git("branch", "--show-current"))
