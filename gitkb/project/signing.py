"""Where a command meets signatures. It loads `gitkb.signing` only if they may be in use."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, cast

from gitkb.knowledge.records import DecisionRecord
from gitkb.lenses.kinds import WaiverRecord
from gitkb.project.stores import OpenStores
from gitkb.signing.kinds import SIGNABLE_KINDS, IncludedDecision, SignatureRecord, topic_of
from gitkb.store import Change, Record, Store
from gitkb.store.kinds import View

if TYPE_CHECKING:
    from gitkb.includes.store import IncludedStore
    from gitkb.signing.authority import Authority
    from gitkb.signing.ledger import Ledger


def _has_rule(before: Record | None, change: Change) -> bool:
    fields = (DecisionRecord.rule.name, DecisionRecord.rules.name)
    had = before.fields if before else {}
    return any(had.get(name) or change.set.get(name) for name in fields)


def _is_approval(before: Record | None, change: Change) -> bool:
    """Tell whether a change is to a waiver or a sign-off."""
    is_answer = change.set.get("type") in ("signoff", "resolution")
    return is_answer if change.kind == "report" else change.kind == "waiver"


class Signing:
    """The signatures of the open stores, under the target branch as it was last fetched."""

    def __init__(self, stores: OpenStores, included: Callable[[], Sequence[Store]]) -> None:
        self._stores = stores
        self._included = included

    @functools.cached_property
    def authority(self) -> "Authority | None":
        from gitkb.signing import authority

        code = self._stores.code_if_any
        return authority.of_target(code) if code else None

    def _may_be_on(self, store: Store) -> bool:
        """Guess without running git. A branch that is older than the list of signers lacks it."""
        from gitkb.policy_files import SIGNERS  # an idle hook loads nothing that runs git

        code = self._stores.code_if_any
        is_listed = code and code.worktree and os.path.exists(os.path.join(code.worktree, SIGNERS))
        return bool(is_listed or store.select(SignatureRecord, last=1, deleted=None))

    def ledger(self, store: Store, *, from_history: bool = False) -> "Ledger | None":
        """Return a store's signatures, or None if none are asked of it."""
        if store not in self._stores.shared_stores() or self.authority is None:
            return None
        from gitkb.signing.ledger import Ledger

        return Ledger(store, self.authority, from_history=from_history)

    def ledger_for(
        self, store: Store, record: Record, *, from_history: bool = False
    ) -> "Ledger | None":
        """Return the signatures by which one record is judged.

        A waiver of an included store's signed rule can also be signed by that store's signers.
        """
        theirs = self._signers_of_waived(record) if isinstance(record, WaiverRecord) else ""
        if not theirs or store not in self._stores.shared_stores():
            return self.ledger(store, from_history=from_history)
        from gitkb.signing import authority, ledger

        code = self._stores.code
        tip = authority.target_tip(code) or code.head() or ""
        waiving = authority.for_waiving(code, tip, self.authority, theirs)
        return ledger.Ledger(store, waiving, from_history=from_history)

    def _signers_of_waived(self, waiver: WaiverRecord) -> str:
        """Return the lists of signers of the included stores whose signed rule a waiver may be for.

        A waiver that was made from a fingerprint alone does not name its rule.
        """

        def has_rule(store: Store) -> bool:
            decisions = map(IncludedDecision._make, store.select(DecisionRecord))
            return any(x.signed_by and waiver.rule in ("", store.alias(x)) for x in decisions)

        included = cast("Sequence[IncludedStore]", self._included())
        return "".join(x.fetched.signers for x in included if x.fetched.signers and has_rule(x))

    def _warn(self, warning: str) -> None:
        if warning not in self._stores.warnings:  # a write that lost a race is planned again
            self._stores.warnings.append(warning)

    def signatures(
        self, store: Store, written: Sequence[tuple[Record | None, Change]]
    ) -> Iterable[Change]:
        """Sign what a write approves or lifts, and warn of what stays unsigned."""
        changes = [each for each in written if each[1].kind in SIGNABLE_KINDS]
        may_matter = any(_is_approval(*each) for each in changes) or (
            any(_has_rule(*each) for each in changes) and self._may_be_on(store)
        )
        if not (may_matter and (self.authority or self._included())):
            return ()
        from gitkb.signing import writes

        ledger_for = functools.partial(self.ledger_for, store)
        return writes.signatures(ledger_for, writes.written(store, changes), self._warn)

    def warn_of_drift(self, store: Store, record_ids: Iterable[str]) -> None:
        """Warn of those records that no longer say what was signed."""
        # Asked first, the store would have to index all that an import has just copied.
        if self.authority and self._may_be_on(store) and (ledger := self.ledger(store)):
            from gitkb.signing import rules

            for warning in rules.warnings(ledger, set(record_ids)):
                self._warn(warning)

    def view(self, store: Store, record: Record) -> View:
        """Say who signed a record and what to know of that, if it is of a sort that is signed."""
        is_plain = isinstance(record, DecisionRecord) and not record.all_rules
        may_be_theirs = isinstance(record, WaiverRecord) and "/" in record.rule
        if topic_of(record) is None or not (may_be_theirs or self._may_be_on(store)):
            return {}
        if is_plain and not store.select(SignatureRecord, last=1, deleted=None):
            return {}
        from gitkb.signing import views

        ledger = self.ledger_for(store, record)
        return views.of(ledger, record) if ledger else {}
