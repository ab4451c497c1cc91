"""Work on a card in a tool that gitkb does not run: a branch, and no lease."""

from gitkb.cards import claims, holding, target
from gitkb.cards.leases import Leases
from gitkb.errors import BadInput
from gitkb.local import LocalState
from gitkb.store import Change, Record


def start(leases: Leases, name: str, branch: str | None) -> Record:
    code, store = leases.code, leases.store
    base = target.branch(code, leases.config)
    if branch and (branch == base or code.attempt("check-ref-format", "--branch", branch).code):
        raise BadInput(
            f"'{branch}' cannot be a card's branch", "name a branch other than the target"
        )
    clone = LocalState.of_clone(code).clone_id()

    def plan(provisional: bool) -> list[Change]:
        card = leases.card(name)
        lease = holding.current(store, card.id)
        if lease and claims.is_firm(store, lease, leases.config):
            raise claims.held(card, lease)
        claims.require_workable(store, card)
        values = {
            "branch": branch or holding.BRANCH_PREFIX + card.id,
            "status": "in-progress",
            "commit": None,
        }
        return [
            card.change("start", values | {"worker": str(store.actor.identity), "clone": clone})
        ]

    leases.claim(plan)
    card = leases.card(name)
    if not code.commit_of(f"refs/heads/{card.text('branch')}"):
        with target.fresh_tip(code, base, preferring=card.text("branch")) as tip:
            code.run("branch", "--no-track", "--", card.text("branch"), tip)
    return card
