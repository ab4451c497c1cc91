"""Taking, renewing and releasing leases. Each is a claim: it counts once the remote accepts it."""

import contextlib
import os
from collections.abc import Callable

from gitkb.cards import holding, planning, target
from gitkb.config import Config
from gitkb.errors import KbError, NotFound, Refused
from gitkb.git import Repo, worktrees
from gitkb.git.transport import Unreachable
from gitkb.local import LocalState
from gitkb.store import Change, Record, Store, random_id, sync
from gitkb.store.kinds import resolve
from gitkb.text import times


def taken_here(store: Store, code: Repo) -> list[Record]:
    """This clone's open leases, the newest for each card, whether or not they still hold."""
    clone = LocalState.of_clone(code).get("clone")
    mine = (x for x in store.select("lease") if x.text("clone") == clone) if clone else ()
    return [x for x in {x.text("card"): x for x in mine}.values() if holding.is_open(x)]


def lost(store: Store, code: Repo) -> list[tuple[Record, Record]]:
    """This clone's leases that another has replaced or beaten, each with the holder's."""
    pairs = ((x, holding.current(store, x.text("card"))) for x in taken_here(store, code))
    return [(x, now) for x, now in pairs if now and now.id != x.id and holding.is_open(now)]


class Leases:
    def __init__(self, store: Store, code: Repo, config: Config) -> None:
        self._store = store
        self._code = code
        self._config = config
        self._local = LocalState.of_clone(code)

    def take(self, name: str, *, offline: bool = False) -> Record:
        branch = target.branch(self._code, self._config)
        lease_id, clone = random_id(), self._local.clone_id()

        def plan(provisional: bool) -> list[Change]:
            card = resolve([self._store], name, ["card"])[1]
            self._require_free(card)
            earlier = self._store.select("lease", card=card.id)
            confirmed = [lease for lease in earlier if not holding.is_provisional(lease)]
            replaced = {
                x.id for x in (*holding.unreplaced(earlier), *holding.unreplaced(confirmed))
            }
            values = {
                "card": card.id,
                "status": holding.LEASED,
                "branch": holding.BRANCH_PREFIX + card.id,
                "target": branch,
                "clone": clone,
                "expires": self._expiry(card),
                "provisional": provisional,
                "after": sorted(replaced),
            }
            return [Change("lease", lease_id, "take", values)]

        try:
            self._claim(plan, offline=offline)
        except Unreachable as error:
            error.hint = "try again when connected, or add --offline for a provisional claim"
            raise
        lease = self._store.require(lease_id)
        try:
            self._make_worktree(lease, offline)
        except (KbError, KeyboardInterrupt) as error:
            with contextlib.suppress(KbError):
                self.release(lease.text("card"))
                if isinstance(error, KbError):
                    error.details += ("the worktree could not be made, so the lease was released",)
            raise
        return lease

    def renew(self, name: str) -> Record:
        def renewal(card: Record, lease: Record) -> Change:
            self._require_current(card, lease)
            return lease.change("renew", {"expires": self._expiry(card)})

        return self._update(name, renewal)

    def release(self, name: str) -> Record:
        """Give the card back. The worktree and its branch stay as they are."""
        return self._update(name, lambda _, x: x.change("release", {"status": holding.RELEASED}))

    def _update(self, name: str, change: Callable[[Record, Record], Change]) -> Record:
        card = resolve([self._store], name, ["card"], deleted=True)[1]
        lease = self._own(card)

        def plan(provisional: bool) -> list[Change]:
            return [change(card, self._own(card))]

        self._claim(plan, offline=holding.is_provisional(lease))
        return self._store.require(lease.id)

    def _claim(self, plan: Callable[[bool], list[Change]], *, offline: bool) -> None:
        if not offline:
            try:
                sync.claim(self._store, lambda: plan(False))
                return
            except sync.ReadOnly:
                pass  # without push access, leases are local
        self._store.write(lambda: plan(self._store.upstream is not None), "claim")

    def _own(self, card: Record) -> Record:
        session = self._store.actor.session
        for lease in taken_here(self._store, self._code):
            # A person may act for the agents in their clone; an agent, not for another agent.
            if lease.text("card") == card.id and (not session or lease.session in (session, None)):
                return lease
        holder = holding.current(self._store, card.id)
        if holder and holding.is_open(holder):
            raise self._held(card, holder)
        raise NotFound(
            f"you hold no lease on card '{card.name}'",
            f"take one with 'git kb lease take {card.name}'",
        )

    def _require_current(self, card: Record, lease: Record) -> None:
        holder = holding.current(self._store, card.id)
        if holder and holder.id != lease.id:
            raise Refused(
                f"your lease on card '{card.name}' has passed to {holder_name(holder)}",
                f"your work is safe on branch '{lease.text('branch')}'; offer it to them",
            )

    def _require_free(self, card: Record) -> None:
        if card.text("status") in (*planning.CLOSED, "proposed", "rejected"):
            raise Refused(
                f"card '{card.name}' is {card.text('status')}", "choose one from 'git kb card list'"
            )
        holder = holding.current(self._store, card.id)
        # The holder's clock may be behind ours.
        patient = self._store.now() - self._config.leases_skew_minutes * 60
        if holder and holding.is_open(holder) and not holding.has_expired(holder, patient):
            raise self._held(card, holder)

    def _held(self, card: Record, holder: Record) -> Refused:
        folder = worktrees.by_branch(self._code).get(holder.text("branch"))
        here = folder and holder.text("clone") == self._local.get("clone")
        return Refused(
            f"card '{card.name}' is leased by {holder_name(holder)}"
            f" until {times.local(holder.text('expires'))}",
            f"its worktree is '{folder}'" if here else "choose another from 'git kb card list'",
        )

    def _expiry(self, card: Record) -> str:
        return times.stamp(
            self._store.now() + self._config.leases_hours[planning.risk(card)] * 3600
        )

    def _make_worktree(self, lease: Record, offline: bool) -> None:
        branch = lease.text("branch")
        if branch in worktrees.by_branch(self._code):
            return
        main = worktrees.main_folder(self._code)
        beside = main.removesuffix(".git").rstrip("/") + ".worktrees"
        parent = os.path.expanduser(self._code.setting("kb.worktreedir") or beside)
        folder = os.path.normpath(os.path.join(main, parent, f"card-{lease.text('card')[:8]}"))
        with target.fresh_tip(self._code, lease.text("target"), offline=offline) as start:
            worktrees.add(self._code, folder, branch, start)


def holder_name(lease: Record) -> str:
    return f"{lease.author} (agent {lease.session})" if lease.session else str(lease.author)
