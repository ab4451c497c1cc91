"""From a goal to the next card's brief, in two clones, through the installed command."""

from tests.review.reviewers import BAD, GOOD, draft, finding

AGENT = {"GITKB_SESSION": "worker"}
POLICY = """\
verify: ["test -e src/cart.py"]
review:
  before_lease: [ready, approval]
  before_merge: [review, done, signoff]
"""


def test_the_whole_loop(a, b, reviewer):
    person, agent = a, b
    person.commit({".gitkb/config.yaml": POLICY})
    person.git("push", "-q", "origin", "main")

    reviewer.model.play([{"cards": [draft("total"), draft("discount", "total")]}])
    plan = person.api().cards.plan("Shoppers see what they will pay")
    total, discount = (card.id for card in plan.children)
    reviewer.model.play(reviewer.answer)
    for card in (total, discount):
        person.kb("card", "lint", card)
    assert person.json("accept", plan.id)["decision"] is None

    agent.trust()
    lease = agent.api("worker").leases.take()
    work = agent.at(lease.worktree)
    assert lease.card == total
    assert "Bind SQL parameters" in work.kb("lens", "prime", env=AGENT).out

    reviewer.faults = {"code-quality": [finding(lesson="Total whole carts, never slices of them")]}
    work.commit({"src/cart.py": BAD})
    assert "total([5]) gives 0" in work.kb("review", env=AGENT, code=1).out
    work.commit({"src/cart.py": GOOD})
    assert work.verify(session="worker").passed
    assert "Proposed decision" in work.kb("review", env=AGENT).out

    preflight = person.kb("queue", total).out
    assert "Approve" in preflight and "it is not signed off" in preflight
    person.kb("merge", total, "--yes", "--accept-risk", code=1)
    work.kb("signoff", "--approve", env=AGENT, code=1)
    reason = "Prices stay in whole cents, because floats drift."
    decision = person.json("signoff", total, "--approve", "-m", reason)["decision"]
    assert (decision["files"], decision["card"]) == (["src/cart.py"], total)
    assert "approved at" in person.kb("queue", total).out
    person.api().queue.merge(total)

    agent.git("pull", "-q")
    brief = agent.kb("lease", "take", discount, env=AGENT).out
    assert f"{decision['alias']}: Prices stay in whole cents" in brief
    assert "[proposed]: Total whole carts, never slices of them" in brief
    assert "[stale]" not in brief
    assert reviewer.calls == 4
