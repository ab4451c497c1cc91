"""Checking a change with what the stores know: decisions, their rules, and waivers."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gitkb.actor import current_actor
from gitkb.context.covering import covering, moved_under
from gitkb.context.renames import Renames
from gitkb.context.statuses import EntryStatuses
from gitkb.errors import BadInput, KbError, explain
from gitkb.git import Repo
from gitkb.knowledge import anchors
from gitkb.knowledge.records import DecisionRecord, EntryRecord
from gitkb.lenses import enforcement, policies
from gitkb.lenses.checks import GATE, ON_DEMAND, PRE_COMMIT, PRE_PUSH
from gitkb.lenses.engine import CheckOptions, CheckTarget, Engine
from gitkb.lenses.findings import CheckResult, Finding, Skip
from gitkb.lenses.policies import Policy
from gitkb.lenses.rules import PatternRule
from gitkb.project import staleness
from gitkb.project.kb import Kb
from gitkb.review import targets
from gitkb.store import Store
from gitkb.text import beyond_title, globs, is_included
from gitkb.tuples import NamedTuple

if TYPE_CHECKING:
    from gitkb.includes.store import IncludedStore
    from gitkb.review.touched import Touched
    from gitkb.signing.rules import SignedPolicy

NO_STORE = Skip("no store was found, so no decision or stored waiver applies", check="decisions")


class Covering(NamedTuple):
    """What the stores say about some paths."""

    decisions: list[dict[str, Any]]
    rules: list[PatternRule]
    failures: list[Skip]
    unfollowed: Sequence[Skip] = ()  # rules whose files may have moved out of sight
    uncovered: Sequence[Finding] = ()  # rules whose files are gone, or have moved away


class CheckContext(NamedTuple):
    """The repository, the stores whose decisions and waivers apply, and who is acting."""

    code: Repo
    stores: Sequence[Store]
    statuses: EntryStatuses
    session: str | None
    unread: Sequence[Skip] = ()  # included stores whose rules should apply, and cannot
    signed: "SignedPolicy | None" = None  # only where signatures are asked for


def context_of(kb: Kb, policy: Policy) -> CheckContext:
    """Return the project's own stores, and those that a policy includes."""
    stores, includes = kb.shared_stores(), policy.config.includes
    included, problems = kb.includes.open_all(includes) if includes else ([], [])
    unread = [Skip(f"{each.message}; {each.hint}", None, True, "decisions") for each in problems]
    signed = signed_policy(kb.code, policy, stores, included)
    return CheckContext(kb.code, [*stores, *included], kb.statuses, kb.session, unread, signed)


def signed_policy(
    code: Repo,
    policy: Policy,
    stores: Sequence[Store],
    included: "Sequence[IncludedStore]",
    *,
    from_history: bool = False,
) -> "SignedPolicy | None":
    """Read the signatures, if the policy or an included store asks for any."""
    signing = [(each, each.fetched.signers) for each in included if each.fetched.signers]
    if not (policy.config.signed or signing):
        return None
    from gitkb.signing.rules import SignedPolicy  # most projects sign nothing

    return SignedPolicy.under(code, stores, policy.commit, signing, from_history=from_history)


def _held(context: CheckContext, pinned: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """List the rules that hold whatever their decisions now say: the pinned and the signed."""
    signed = context.signed.rules if context.signed else ()
    return [*pinned, *(x for x in signed if not any(_is_same(x, other) for other in pinned))]


def _adds_to(
    context: CheckContext, pinned: Sequence[Mapping[str, Any]], described: Mapping[str, Any]
) -> bool:
    """Tell whether a stored rule is one more to enforce. An edit of a signed one is not."""
    is_signed = context.signed and described["id"] in context.signed.decisions
    return not (is_signed or any(_is_same(described, other) for other in pinned))


def _followed(
    context: CheckContext, renames: Renames, rule: Mapping[str, Any], paths: Sequence[str]
) -> list[str]:
    """List the paths to which a rule has followed its files."""
    made = rule.get("created") or ""  # a signed rule has a date of its own, and a pinned one none
    for store in () if made else context.stores:
        with contextlib.suppress(Exception):  # known_about reports a store that cannot be read
            made = store.require(rule["id"], DecisionRecord).created or ""
    return moved_under(rule.get("files") or (), paths, renames, made)


def known_about(
    context: CheckContext,
    paths: Sequence[str],
    pinned: Sequence[Mapping[str, Any]],
    renames: Renames,
    left: Sequence[str] = (),
) -> Covering:
    """Find the decisions and rules that cover some paths. `left` are paths that files move from."""
    known = Covering([], [], list(context.signed.failures) if context.signed else [])
    enforced = [(x, _followed(context, renames, x, paths)) for x in _held(context, pinned)]
    for store in context.stores:
        try:
            covers = covering(store, paths, ["decision"], renames)
        except Exception as error:  # a store that cannot be read must not stop the other checks
            problem = explain(error)
            known.failures.append(
                Skip(f"{problem.message}; {problem.hint}", None, True, "decisions")
            )
            continue
        if not store.complete:
            reason = "this clone lacks some fetched records; run 'git kb sync'"
            known.failures.append(Skip(reason, None, True, "decisions"))
        for cover in sorted(covers, key=lambda each: -each.specificity):
            if not context.statuses.is_in_force(store, cover.entry):
                continue
            described = enforcement.as_pinned(store, cover.entry)
            names = {key: described[key] for key in ("id", "alias", "title")}
            text = beyond_title(described["title"], described["reason"])
            known.decisions.append({**names, "text": text, "paths": cover.paths})
            if described["rule"] and _adds_to(context, pinned, described):
                enforced.append((described, list(cover.former)))
    for each, renamed in enforced:
        try:
            rules = enforcement.as_rules(each)
        except BadInput as error:
            known.failures.append(Skip(f"{error.message}; {error.hint}", None, True, "decisions"))
            continue
        if renamed and left:  # so that what broke the rule there stays an old finding
            renamed = [*renamed, *_followed(context, renames, each, left)]
        rules = [rule._replace(moved=frozenset(renamed)) for rule in rules]
        if any(rules[0].applies_to(path) for path in paths):  # they all cover the same files
            known.rules.extend(rules)
    return known


def marked_if_stale(kb: Kb, decisions: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Add `stale` to each decision. It is slow, so it waits until the decisions are shown."""
    ids = [each["id"] for each in decisions]
    stores = kb.shared_stores() if ids else []
    stale = staleness.of(kb, [r for store in stores for r in store.select(EntryRecord, id=ids)])
    return [{**each, "stale": each["id"] in stale} for each in decisions]


def _is_same(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    return all(one.get(key) == other.get(key) for key in ("id", "rule", "rules", "files"))


def _all_enforced(
    context: CheckContext, pinned: Sequence[Mapping[str, Any]]
) -> list[Mapping[str, Any]]:
    """List the rules in force. A stored one has `anchored`: roots that may once have existed."""
    found = list(pinned)
    for each in _held(context, pinned)[len(pinned) :]:
        roots = {globs.fixed_prefix(pattern) for pattern in each["files"]}
        found.append({**each, "anchored": roots})
    for store in context.stores:
        with contextlib.suppress(Exception):  # known_about reports a store that cannot be read
            for decision in store.select(DecisionRecord):
                if not (decision.all_rules and context.statuses.is_in_force(store, decision)):
                    continue
                described = enforcement.as_pinned(store, decision)
                if _adds_to(context, pinned, described):
                    found.append({**described, "anchored": anchors.once_there(decision)})
    return found


def _renames_in(context: CheckContext, target: CheckTarget) -> Renames:
    # The stores' records say how far back to look, which must not decide what a signed rule covers.
    stores = [] if context.signed else context.stores
    return Renames(context.code, stores, target.head, target.changes)


def engine_for(
    context: CheckContext,
    policy: Policy,
    target: CheckTarget,
    options: CheckOptions,
    renames: Renames | None = None,
) -> tuple[Engine, Covering]:
    """Return an engine that has the rules covering a change, and what is known about them."""
    renames = renames or _renames_in(context, target)
    unfollowed: list[Skip] = []
    uncovered: list[Finding] = []
    code, stage = context.code, options.stage
    # With all of history at hand renames are known, so only the gate pays for a closer look.
    if stage == GATE or code.shallow_commits() or (code.is_partial and stage != PRE_COMMIT):
        from gitkb.review import lost_rules  # kept off pre-commit's usual path

        enforced = _all_enforced(context, policy.pinned)
        lost = lost_rules.trace(enforced, renames)
        unfollowed += lost_rules.unfollowed(code, target.head, enforced, lost)
        if stage == GATE and target.head:
            followed = functools.partial(_followed, context, renames)
            uncovered += lost_rules.losing_files(
                code, target.head, target.changes, enforced, lost, renames, followed
            )
    paths = [change.path for change in target.changes]
    left = [v.path for change in target.changes for v in change.earlier if v.path != change.path]
    known = known_about(context, paths, policy.pinned, renames, left)
    known = known._replace(unfollowed=unfollowed, uncovered=uncovered)
    return Engine(context.code, policy, target, options, known.rules), known


def check_under(
    context: CheckContext,
    policy: Policy,
    target: CheckTarget,
    options: CheckOptions,
    *,
    refuse_new_waivers: bool = False,
    finds_touched: bool = True,
) -> CheckResult:
    """Check a change under a given policy, and apply the waivers."""
    code, stores = context.code, context.stores
    renames = _renames_in(context, target)
    engine, known = engine_for(context, policy, target, options, renames)
    report = engine.check()
    report = report._replace(
        decisions=known.decisions,
        findings=[*report.findings, *known.uncovered],
        skipped=[*report.skipped, *known.failures, *context.unread, *known.unfollowed],
    )
    off = {rule.id for rule in known.rules}.intersection(policy.config.checks_disable)
    if notes := [Skip("the project disables it", check=x) for x in sorted(off) if is_included(x)]:
        report = report._replace(skipped=[*report.skipped, *notes])
    # Each commit of a push has been told.
    if finds_touched and options.stage != PRE_PUSH and not known.failures:
        from gitkb.review.touched import Touched  # an agent's edit does not ask

        touched = Touched(target.changes, stores, context.statuses, renames)
        report = _with_touched(report, touched, options.stage)
    if not report.findings:
        return report
    from gitkb.lenses import waivers  # a clean commit has no use for it

    # With no stores it reads all of history, since a waiver may be older than any anchor.
    renamed_to = functools.cache(functools.partial(present_name, Renames(code, [], target.head)))
    readable = [] if known.failures else stores
    actor = current_actor(code)._replace(session=context.session)
    terms = waivers.WaiverTerms(actor, readable, refuse_new_waivers, renamed_to, context.signed)
    report = waivers.apply(report, (engine.diff, engine.history), target.head, terms)
    with contextlib.suppress(KbError, OSError):  # a convenience, and the folder may be read-only
        waivers.remember(code, report.findings)
    return report


def _with_touched(report: CheckResult, touched: "Touched", stage: str) -> CheckResult:
    """Add the records whose cited code is changed. They never block, and nor does a fault here."""
    try:
        return report._replace(touched=touched.records(is_committing=stage == PRE_COMMIT))
    except Exception as error:
        skip = Skip(explain(error).message, check="cited code")
        return report._replace(skipped=[*report.skipped, skip])


def present_name(renames: Renames, path: str) -> str | None:
    """Return the path to which a file that is gone has moved."""
    if "\n" in path or not renames.vanished([path]):
        return None
    names = renames.later([path]).get(path, [])
    gone = renames.vanished(names) if names else ()
    return next((name for name in names if name not in gone), None)


def _policy_in_a_hook(kb: Kb, target: CheckTarget) -> tuple[Policy, list[Finding], list[Skip]]:
    """Choose a hook's policy, and report it if the work tree's is broken or weaker than HEAD's."""
    code, is_agent = kb.code, kb.session is not None
    try:
        policy = policies.in_worktree(code)
    except KbError as error:
        committed = _policy_at_head(code) if is_agent else None
        used = "HEAD's" if committed else "the shipped"
        reason = f"{error.message}; {used} policy was used instead; {error.hint}"
        return committed or policies.as_shipped(code), [], [Skip(reason, None, True, "policy")]
    if not policies.may_be_uncommitted(code, (change.path for change in target.changes)):
        return policy, [], []
    from gitkb.lenses.weakening import policy_finding, weakenings  # rarely needed by a hook

    committed = _policy_at_head(code) or policies.as_shipped(code)
    used = "HEAD's was used, since an agent is acting" if is_agent else "it was used all the same"
    said = (
        (path, f"the work tree's policy is weaker than HEAD's: it {what}; {used}")
        for path, what in weakenings(committed, policy)
    )
    found = [policy_finding("policy-weakened", "medium", *each, "policy") for each in said]
    return committed if found and is_agent else policy, found, []


def _policy_at_head(code: Repo) -> Policy | None:
    try:
        return policies.at_head(code)
    except KbError:
        return None


def check(kb: Kb, target: CheckTarget, options: CheckOptions) -> CheckResult:
    """Check a change under the work tree's policy, as the command and the hooks do."""
    if options.stage == ON_DEMAND:
        policy, weakened, skipped = policies.in_worktree(kb.code), list[Finding](), list[Skip]()
    else:
        policy, weakened, skipped = _policy_in_a_hook(kb, target)
    context = context_of(kb, policy)
    if options.stage == ON_DEMAND and not context.stores:
        skipped.append(NO_STORE)
    report = check_under(context, policy, target, options)
    findings = sorted([*weakened, *report.findings], key=lambda finding: not finding.blocking)
    report = report._replace(findings=findings, skipped=[*report.skipped, *skipped]).masked()
    is_shown = report.blocking or options.stage == ON_DEMAND
    return report._replace(decisions=marked_if_stale(kb, report.decisions)) if is_shown else report


def check_commit(kb: Kb, tip: str, commit: str) -> CheckResult:
    """Check what a commit would bring to a branch, under the policy at that branch's tip."""
    target = targets.beyond(kb.code, tip, commit, commit[:8])
    policy = policies.at_commit(kb.code, tip)
    return check_under(context_of(kb, policy), policy, target, CheckOptions())
