"""`doctor`: check everything that gitkb relies on, and repair what can lose nothing.

Checks run from the ground up, so that one repair lets the next check look. None of them assumes
that the store can be opened.
"""

import functools
import os
from collections.abc import Callable, Iterator

from gitkb.git import Repo
from gitkb.places import personal_folder
from gitkb.project.kb import Kb
from gitkb.setup.doctor import (
    contents,
    decisions,
    files,
    history,
    includes,
    refs,
    sharing,
    surroundings,
    work,
)
from gitkb.setup.doctor.outcomes import Outcome, Seen, examine
from gitkb.store import Store
from gitkb.store.events import PERSONAL
from gitkb.store.tips import NoStore

_OF_A_STORE: dict[str, Callable[[Store], Seen]] = {
    "locks": files.locks,
    "local state": files.local_state,
    "refspec": sharing.refspec,
    "refs": refs.check,
    "events": contents.events,
    "index": contents.index,
    "remote": sharing.remote,
}
_OF_THE_PROJECT: dict[str, Callable[[Kb], Seen]] = {
    "config": surroundings.config,
    "hooks": surroundings.hooks,
    "agents": surroundings.agents,
    "semgrep": surroundings.semgrep,
    "history": history.check,
    "leases": work.leases,
    "worktrees": work.checkouts,
    "decisions": decisions.check,
}


def _stores(kb: Kb) -> list[Store]:
    """List the stores to check. Unlike `kb.stores`, this reads no event and starts no store."""
    folder = personal_folder()
    has_personal = os.path.isfile(os.path.join(folder, "HEAD"))
    personal = [kb.open(Repo(folder, folder, None), PERSONAL)] if has_personal else []
    if kb.wants_personal and not personal:
        raise NoStore("there is no personal store yet", "start one with 'git kb init --personal'")
    if kb.wants_personal or (personal and not (kb.code_if_any or kb.elsewhere)):
        return personal
    own = [kb.own] if kb.code_if_any and kb.own is not kb.team and kb.own.has_refs() else []
    return [kb.team, *own, *personal]


def run(kb: Kb, *, fix: bool) -> Iterator[Outcome]:
    for store in _stores(kb):
        with store.unscoped():
            for name, check in _OF_A_STORE.items():
                outcome = examine(name, store.label, functools.partial(check, store), fix=fix)
                yield outcome
                if outcome.seen == refs.NO_STORE:
                    break
    if kb.code_if_any and not kb.wants_personal:
        for name, look in _OF_THE_PROJECT.items():
            yield examine(name, None, functools.partial(look, kb), fix=fix)
        if kb.may_include:
            yield examine("includes", None, functools.partial(includes.check, kb), fix=fix)
