"""The CI gate. Policy comes from the base, so a change cannot weaken the check on itself."""

import contextlib
from collections.abc import Iterator

from gitkb import config
from gitkb.app import checking, targets
from gitkb.app.kb import Kb
from gitkb.context.standing import Standing
from gitkb.errors import Failed, explain
from gitkb.git import Repo, diffs, transport
from gitkb.lenses import enforcement, policy
from gitkb.lenses.checks import GATE
from gitkb.lenses.engine import Request, Target
from gitkb.lenses.findings import Finding, Report, Skip, fingerprint
from gitkb.lenses.weakening import weakenings
from gitkb.store import Store
from gitkb.store.merging import format_at
from gitkb.store.upstream import REF
from gitkb.text.structured import BadFile


def run(kb: Kb, base: str, head: str, *, use_store: bool = True) -> Report:
    """Never raises: whatever stops the gate is reported as something it could not check."""
    try:
        return _run(kb, base, head, use_store)
    except Exception as exception:
        error = explain(exception)
        stopped = Skip(f"{error.message}; {error.hint}", failed=True, check="gate")
        return Report(f"{base}...{head}", 0, skipped=[stopped])


def _run(kb: Kb, base: str, head: str, use_store: bool) -> Report:
    code = kb.code
    start = targets.fork_point(code, base, head)
    base_commit, end = targets.commit(code, base), targets.commit(code, head)
    commits, bases = diffs.commits_and_bases(code, [end, "--not", base_commit])
    targets.require_whole_history(code, commits)
    changes = diffs.between(code, bases or [start], end)
    target = Target(f"{start[:8]}..{end[:8]}", changes, end, diffs.in_commits(code, commits))
    judge = policy.at_commit(code, base_commit)
    with contextlib.ExitStack() as held:
        stores = held.enter_context(_stores(kb, judge.config)) if use_store else []
        strict = judge.config.gate_new_waivers == "refuse"
        around = checking.Surroundings(code, stores, Standing())
        report = checking.judged(around, judge, target, Request(GATE), refuse_new_waivers=strict)
        report = report._replace(decisions=checking.marked_if_stale(kb, report.decisions))
        lifted = [each for store in stores for each in enforcement.lifted(store)]
    touched = (version.path for change in changes for version in (change.now, *change.earlier))
    attempts = []
    if any(path.partition("/")[0] == config.FOLDER for path in touched):
        attempts = list(_policy_findings(code, start, end))
    unread = [] if use_store else [Skip("left out by --no-store", check="decisions")]
    findings = sorted([*report.findings, *attempts], key=lambda finding: not finding.blocking)
    return report._replace(findings=findings, lifted=lifted, skipped=[*report.skipped, *unread])


@contextlib.contextmanager
def _stores(kb: Kb, settings: config.Config) -> Iterator[list[Store]]:
    """The remote's store as it is now. A fresh clone is left without a store of its own."""
    store, code = kb.own, kb.code
    link = store.upstream
    remote = settings.store_remote or (link and link.remote)
    if not remote and "origin" in code.remotes and not code.flag("kb.local"):
        remote = "origin"
    ref = (
        f"refs/heads/{settings.store_branch}"
        if settings.store_branch
        else link.ref
        if link
        else REF
    )
    is_configured = bool(settings.store_remote or settings.store_branch)
    with transport.private_ref(code) as held:
        try:
            timeout = code.seconds("kb.timeout", 300)
            tip = transport.fetch(code, remote, ref, held, timeout) if remote else None
        except transport.Unreachable as error:
            error.hint = "give this job read access to it"
            error.hint += (
                "" if is_configured or link else ", or pass --no-store if there is no store"
            )
            raise
        if (is_configured and not tip) or (tip and not format_at(code, tip)):
            where = transport.without_credentials(remote or "any remote")
            raise Failed(
                f"there is no store at '{ref}' on '{where}'", "publish it with 'git kb sync'"
            )
        if tip:
            store.read_with(tip)
        yield kb.shared_stores()


def _policy_findings(code: Repo, start: str, end: str) -> Iterator[Finding]:
    def finding(rule: str, severity: str, path: str, message: str) -> Finding:
        identity = fingerprint(f"{rule}\0{message}")
        return Finding(
            "security", rule, severity, path, 1, message, identity, severity == "high", "gate"
        )

    try:
        proposed = policy.at_commit(code, end)
    except BadFile as error:
        message = f"once merged, this would stop every check: {error.message}"
        yield finding("policy-invalid", "high", error.source, message)
        return
    with contextlib.suppress(BadFile):  # this change is the repair
        for path, what in weakenings(policy.at_commit(code, start), proposed):
            message = f"this change would weaken the gate: it {what}; the base's policy was used"
            yield finding("policy-weakened", "medium", path, message)
