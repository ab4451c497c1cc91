"""Verifying a commit: the target's commands, the routed lenses' checks, and the card's scope."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitkb import reports, secrets, trust
from gitkb.cards import checkouts, planning, target
from gitkb.config import Config
from gitkb.errors import BadInput, Refused
from gitkb.git import Repo, merges, transport, worktrees
from gitkb.git.process import child_environment, run
from gitkb.landing.work import Desk, Work, paths_of
from gitkb.store import Change, Record

TYPE = "verification"
NO_COMMAND = "there is no command to verify with; see 'git kb setup', or pass --cmd"
_KEPT_OUTPUT = 4000
_LISTED = 200


class Notes(NamedTuple):
    commands: Sequence[str] = ()  # besides the configured ones
    risks: Sequence[str] = ()
    questions: Sequence[str] = ()


def _run(command: str, folder: str, timeout: float) -> dict[str, Any]:
    began = time.monotonic()
    argv = ["sh", "-c", 'exec 2>&1; sh -c "$0"', command]
    result = run(argv, cwd=folder, env=child_environment(), timeout=timeout)
    # Masked before it is cut, so that the cut cannot leave half of a secret.
    output = secrets.mask(
        (result.stdout[-50 * _KEPT_OUTPUT :].decode(errors="replace") or result.stderr).strip()
    )
    return {
        "command": secrets.mask(command),
        "exit": result.code,
        "seconds": round(time.monotonic() - began, 2),
        "output": "…" * (len(output) > _KEPT_OUTPUT) + output[-_KEPT_OUTPUT:],
    }


def configured_commands(code: Repo, config: Config) -> Sequence[str]:
    if waiting := trust.untrusted(code, config.verify):
        raise Refused(
            "the project's verify commands are not trusted in this clone",
            "run 'git kb trust'",
            tuple(waiting),
        )
    return config.verify


def examine(
    desk: Desk, card: Record, tip: str, commit: str, folder: str | None, extra: Sequence[str] = ()
) -> dict[str, Any]:
    """Run everything on a commit, in `folder` if it is checked out there."""
    config = desk.config_at(tip)
    commands = [*configured_commands(desk.code, config), *extra]
    with contextlib.ExitStack() as cleanup:
        if commands and folder is None:
            folder = cleanup.enter_context(merges.scratch_checkout(desk.code, commit))
            checkouts.set_up(desk.code, folder, config, desk.warn)
        results = [_run(command, folder or "", config.verify_timeout) for command in commands]
    files, checked = paths_of(desk.changes(tip, commit)), desk.check(tip, commit)
    problems = [
        f"'{each['command']}' exited with {each['exit']}" for each in results if each["exit"]
    ]
    problems += [f"{f.path}:{f.line}: {f.message} [{f.fingerprint}]" for f in checked.blocking]
    problems += [
        f"could not check {skip.path or skip.check}: {skip.reason}" for skip in checked.failures
    ]
    problems += [
        f"{path} is outside the card's paths" for path in planning.outside_scope(card, files)
    ]
    if not (commands or config.verify_none):
        problems.append(NO_COMMAND)
    if not files:
        problems.append("the branch changes nothing")
    return {
        "passed": not problems,
        "problems": problems[:_LISTED],
        "commands": results,
        "changed": [path.encode(errors="replace").decode() for path in files[:_LISTED]],
        "lenses": [lens.id for lens in checked.lenses],
        "advice": [f"{f.path}:{f.line}: {f.message}" for f in checked.findings if not f.blocking][
            :_LISTED
        ],
        "waivers": [
            f"{f.path}:{f.line} {f.rule}: {w.reason}"
            for f, w in checked.waived
            if w.source == "inline"
        ],
        "decisions": [f"{each['alias']} {each['title']}" for each in checked.decisions],
        "base": tip,
    }


def _require_committed(work: Work) -> None:
    if work.worktree and (dirty := worktrees.uncommitted(work.worktree)):
        raise Refused(
            f"'{work.worktree}' has uncommitted changes",
            "commit them first; only a commit can be verified",
            tuple(dirty[:10]),
        )


def verify(desk: Desk, card: Record, notes: Notes = Notes()) -> Record:  # noqa: B008 - immutable
    if any(not command.strip() for command in notes.commands):
        raise BadInput("--cmd is empty", "give a shell command")
    if planning.is_closed(card):
        raise Refused(f"card '{card.name}' is {card.text('status')}", "see 'git kb board'")
    work = desk.require_work(card)
    assert work.commit
    _require_committed(work)
    with target.fresh_tip(desk.code, desk.target) as tip:
        configured_commands(desk.code, desk.config_at(tip))
        lease = work.lease and desk.leases.move(card.id, "verify")
        found = examine(desk, card, tip, work.commit, work.worktree, notes.commands)
    if work.worktree and worktrees.has_moved(work.worktree, work.commit):
        found |= {
            "passed": False,
            "problems": [*found["problems"], "tracked files changed during the run"],
        }
    said = {"risks": list(notes.risks), "questions": list(notes.questions)}
    report = reports.creation(TYPE, card.id, work.commit, secrets.mask_within(found | said))
    if found["passed"]:
        _offer(desk, work, lease, report)
    elif lease:
        desk.leases.move(card.id, "fail", lease_id=lease.id, also=[report])
    else:
        desk.store.write([report, card.change("verify", {"status": "in-progress"})], "claim")
    return desk.store.require(report.record)


def _offer(desk: Desk, work: Work, lease: Record | None, report: Change) -> None:
    """Publish the branch with its event: in one atomic push, where the two share a remote."""
    assert work.commit
    # A rebased branch may replace what this same work published before, and nothing else.
    is_rewritten = work.offered and not desk.code.is_ancestor(work.offered, work.commit)
    branch = transport.Companion(
        work.commit, f"refs/heads/{work.branch}", work.offered if is_rewritten else None
    )
    link = desk.store.upstream
    is_shared = link and desk.store.repo is desk.code and link.remote == desk.remote
    companion = branch if is_shared and not (lease and lease.fields.get("provisional")) else None
    if desk.remote and not companion:
        pushed = transport.push(
            desk.code, desk.remote, None, "", desk.code.seconds("kb.timeout", 300), companion=branch
        )
        if pushed.outcome is not transport.Outcome.ACCEPTED:
            desk.warn(
                f"the branch was not published: {pushed.reason}; 'git kb card submit' tries again"
            )
    if lease:
        desk.leases.move(
            work.card.id,
            "ready",
            lease_id=lease.id,
            also=[report],
            companion=companion,
            commit=work.commit,
        )
    else:
        offered = work.card.change("verify", {"status": "in-review", "commit": work.commit})
        desk.leases.claim(lambda _: [report, offered], companion=companion)
