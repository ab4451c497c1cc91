"""Redaction."""

import click

from gitkb.cli.call import Call, command
from gitkb.errors import BadInput

_STILL_HELD = (
    "It may still be held by:",
    "  this clone, as unreachable objects, until 'git gc --prune=now'",
    "  every other clone, until it syncs and then collects its garbage",
    "  the host, which may serve old commits by their ids; ask it to purge them",
    "  forks, backups, exports, a synced tracker, and agents' transcripts",
    "If it was a credential, replace it: treat it as known.",
)


@command()
@click.argument("names", metavar="ID...", nargs=-1, required=True)
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
def redact(call: Call, names: tuple[str, ...], yes: bool) -> int:
    """Erase a record from all of history, here and on the remote. Only a person may.

    Every version of it goes, and nothing can bring it back. Exits 3 if the remote still has it.
    """
    from gitkb.app import redacting

    found = [call.kb.find(name, deleted=True) for name in names]
    store, records = found[0][0], list({record.id: record for _, record in found}.values())
    store.actor.require_person("redact a record")
    if any(other is not store for other, _ in found):
        raise BadInput("those records are in different stores", "redact one store's at a time")
    named = ", ".join(f"{record.kind} {record.id[:8]}" for record in records)
    if not (yes or call.confirm(f"Erase every version of {named}, for good?")):
        raise BadInput("nothing was redacted", f"add --yes to erase every version of {named}")
    done = redacting.redact(call.kb, store, records)
    where = f"here and on {store.upstream.remote}" if store.upstream and done.published else "here"
    view = {
        "records": [{"id": record.id, "kind": record.kind} for record in records],
        "published": done.published,
        "quoted_in": [{"id": other.id, "kind": other.kind} for other in done.quoted_in],
    }
    call.out.result(view, [f"Redacted {named}, {where}.", *_STILL_HELD])
    call.out.warn(
        *(
            f"{other.kind} {other.id[:8]} has a line of the same text"
            for other in done.quoted_in[:10]
        )
    )
    if done.why_not:
        call.out.warn(f"the remote was not changed: {done.why_not}; 'git kb sync' finishes this")
    return 3 if done.why_not else 0
