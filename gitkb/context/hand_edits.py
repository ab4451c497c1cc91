"""Documents that were edited in their folder and are not yet in the store."""

import contextlib
import os
from collections.abc import Collection, Iterator

from gitkb import text
from gitkb.context import budget, wording
from gitkb.context.budget import Item
from gitkb.sessions.membership import Member
from gitkb.work import documents

_READ_BYTES = 1 << 20
Stamps = dict[str, list[int]]


def stamps(folder: str) -> Stamps:
    """Each document's time and size: cheap enough for every prompt."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for where in (os.path.join(parent, name) for name in names):
            path = os.path.relpath(where, folder).replace(os.sep, "/")
            if documents.is_safe_path(path) and os.path.isfile(where) and not os.path.islink(where):
                with contextlib.suppress(OSError):
                    status = os.stat(where)
                    found[path] = [status.st_mtime_ns, status.st_size]
    return found


def key_of(member: Member, path: str) -> str:
    return f"{member.workspace.id}:file:{path}"


def items(member: Member, folder: str, paths: Collection[str]) -> Iterator[Item]:
    from gitkb import secrets

    store, workspace, _ = member
    stored = {d.text("path"): d.text("text") for d in documents.listing(store, workspace)}
    for path in sorted(paths):
        try:
            with open(os.path.join(folder, path), "rb") as file:
                content = text.decode_document(file.read(_READ_BYTES))
        except FileNotFoundError:
            if path not in stored:
                continue
            said = "was removed from the documents folder"
        else:
            if content == stored.get(path):
                continue
            known = set(stored.get(path, "").split("\n"))
            # Masked whole, since a secret may span lines that the stored text does not all lack.
            added = [line for line in secrets.mask(content).split("\n") if line not in known]
            lines = budget.clipped("\n".join(added), 600)
            said = "was edited by hand" + f"; its new lines:\n{lines}" * bool(lines)
        yield Item(
            key_of(member, path),
            budget.version_of(said),
            wording.home(workspace.name),
            budget.RECENT,
            f"document {path} {said}",
            f"it differs from the store in {folder}",
        )
