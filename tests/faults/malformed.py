"""What a broken or careless peer might publish."""

import hashlib

from tests.world import foreign_event

READS = ("list", "status", "log", "board", "search note", "context", "work list", "lease list",
         "queue", "conflicts", "area list", "stale", "card tree", "session list")  # fmt: skip
KINDS = ("fact", "decision", "gotcha", "flow", "area", "workspace", "journal", "document", "card",
         "comment", "lease", "waiver", "proposal", "session", "report", "unheard-of")  # fmt: skip
FIELDS = ("text", "title", "slug", "area", "tags", "files", "status", "number", "anchor", "rule",
          "expires", "card", "needs", "parent", "after", "priority", "risk", "workspace", "steps",
          "links", "criteria", "change", "branch", "supersedes", "path", "rank")  # fmt: skip
ODD_VALUES = (None, True, -1, 2**70, 1.5, "", "\0", "../..", "[", [], [None], [[]], {}, {"a": []})


def _named(data, kind="fact", record="ab" * 10):
    name = hashlib.sha256(data).hexdigest()[:32]
    return {f"events/{name[:2]}/{name[2]}/{name}.{kind}.{record}.create": data}


def _file(random, existing):
    record, odd = random.randbytes(10).hex(), random.choice(ODD_VALUES)
    (whole,) = foreign_event(record=record, set={"text": "x"}).values()
    values = {field: random.choice(ODD_VALUES) for field in random.sample(FIELDS, 8)}
    return random.choice(
        (
            _named(random.randbytes(random.randrange(200))),
            _named(whole[: random.randrange(len(whole))].encode(), record=record),
            _named(b"[" * 5000 + b"]" * 5000 + b"\n\n"),
            foreign_event(record=record, **{random.choice(("clock", "seen", "set", "add")): odd}),
            foreign_event(record=record, set={"text": random.choice(("\ud800", float("nan")))}),
            foreign_event(record=record, time="yesterday", seen=[record], clock=2**53 - 1),
            *(foreign_event(random.choice(KINDS), record, set=values) for _ in range(4)),
            {f"events/{record[:2]}/stray {record}": "not an event"},
            {random.choice(existing): random.choice((None, "altered"))},
        )
    )


def files(random, existing):
    """Changes for `Clone.tamper`. What others wrote may be removed or altered, too."""
    plain = [path for path in existing if path.isascii() and " " not in path]
    return {path: data for _ in range(4) for path, data in _file(random, plain).items()}
