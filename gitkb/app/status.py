"""One screen: where I am, what I hold, and what needs me."""

from gitkb.app import views
from gitkb.app.hook_files import HookFiles
from gitkb.app.kb import Kb
from gitkb.app.setup import remote_url
from gitkb.cards.leases import taken_here
from gitkb.store import sync


def status(kb: Kb) -> views.View:
    show, store, code = views.Views(kb), kb.stores[0], kb.code_if_any
    workspace, link = kb.workspace_if_any(), store.upstream
    return {
        "store": store.label,
        "remote": link and link.remote,
        "url": link and remote_url(store.repo, link.remote),
        "read_only": bool(link and sync.denied_since(store)),
        "unpublished": sync.unpublished(store) if link else 0,
        "workspace": workspace and show.of(*workspace),
        "leases": [
            show.of(each, lease)
            for each in (kb.stores if code else ())
            for lease in taken_here(each, kb.code)
        ],
        "waiting": [
            show.of(each, record) for each in kb.stores for record in each.select(status="proposed")
        ],
        "conflicts": [conflict for each in kb.stores for conflict in views.of_conflicts(each)],
        "damaged": [
            {"path": path, "problem": problem, "store": each.label}
            for each in kb.stores
            for path, problem in each.damaged()
        ],
        "hooks": HookFiles(code).are_active() if code else None,
    }
