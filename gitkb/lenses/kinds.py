"""The kind of record that lenses keep. It is apart so that other commands need no lens code."""

from gitkb.store.kinds import Field, Kind, as_text
from gitkb.text import times

WAIVER = Kind(
    "waiver",
    (
        Field("reason", as_text, required=True),
        Field("until", lambda store, text: times.parse(text)),
    ),
    body="reason",
    guard=lambda store, before, change: store.actor.require_person("waive a finding"),
)
