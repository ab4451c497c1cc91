"""The states of a lease, and who may move it between them."""

from gitkb.actor import Actor
from gitkb.errors import Refused
from gitkb.store import Change, Record

LEASED, RUNNING, VERIFYING, READY, BLOCKED = "leased", "running", "verifying", "ready", "blocked"
MERGED, RELEASED, REVOKED = "merged", "released", "revoked"
ACTIVE = (LEASED, RUNNING, VERIFYING, READY, BLOCKED)
HOLDER, PERSON = "its holder or a person", "a person"

# action -> the states that it starts from, the state that it leads to, and who may take it
TRANSITIONS = {
    "start": ((LEASED,), RUNNING, HOLDER),
    "verify": ((LEASED, RUNNING, VERIFYING, READY), VERIFYING, HOLDER),
    "ready": ((VERIFYING,), READY, HOLDER),  # only a passing verification takes this one
    "fail": ((VERIFYING,), RUNNING, HOLDER),
    "rework": ((READY,), RUNNING, PERSON),
    "block": (ACTIVE, BLOCKED, HOLDER),
    "recover": ((LEASED, RUNNING, VERIFYING, BLOCKED), RUNNING, HOLDER),
    "release": (ACTIVE, RELEASED, HOLDER),
    "revoke": (ACTIVE, REVOKED, PERSON),
    "merge": (ACTIVE, MERGED, PERSON),
}
_COMMANDS = {
    "start": "lease heartbeat",
    "verify": "card verify",
    "rework": "signoff --changes",
    "block": "lease block",
    "recover": "lease recover",
    "release": "lease release",
    "revoke": "revoke",
    "merge": "merge",
}


def of(lease: Record) -> str:
    # An ending has a field of its own, so that a holder's concurrent write cannot undo it.
    return lease.text("ended") or lease.text("status")


def move(lease: Record, action: str, actor: Actor, **fields: object) -> Change:
    starts, result, who = TRANSITIONS[action]
    if who == PERSON:
        actor.require_person(f"{action} a card")
    if of(lease) not in starts:
        legal = [name for name in _COMMANDS if of(lease) in TRANSITIONS[name][0]]
        raise Refused(
            f"a lease that is {of(lease)} cannot become {result}",
            "it can become one of the above" if legal else "it is over; take a new lease",
            tuple(
                f"{TRANSITIONS[n][1]}: 'git kb {_COMMANDS[n]}', by {TRANSITIONS[n][2]}"
                for n in legal
            ),
        )
    state = {"status": result, "reason": None} if result in ACTIVE else {"ended": result}
    return lease.change(action, state | fields)
