"""Landing by pull request: push the branch, and open the request or say where to."""

import shutil
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from gitkb import reports
from gitkb.errors import Failed, Refused
from gitkb.git import GitError, transport
from gitkb.git.process import child_environment, run
from gitkb.landing import verification
from gitkb.landing.work import Desk
from gitkb.store import Record

_LONGEST_LINK = 7000


class Submitted(NamedTuple):
    branch: str
    title: str
    body: str
    url: str | None
    opened: bool


def _body(card: Record, report: Record) -> str:
    ran = report.fields.get("commands")
    evidence = [f"`{each['command']}` passed in {each['seconds']} s" for each in ran or ()]
    evidence.append(f"Lenses: {', '.join(report.items('lenses')) or 'none'}")
    sections = {
        "Acceptance criteria": card.items("criteria"),
        f"Verified at {report.text('commit')[:12]}": evidence,
        "Decisions covering this change": report.items("decisions"),
        "Waivers": report.items("waivers"),
        "Risks": report.items("risks"),
        "Open questions": report.items("questions"),
    }
    parts = [
        f"## {name}\n\n" + "\n".join(f"- {x}" for x in items)
        for name, items in sections.items()
        if items
    ]
    return "\n\n".join(filter(None, [card.text("description"), *parts, f"Card: {card.id}"])) + "\n"


def _link(url: str, base: str, draft: Submitted) -> str | None:
    key, parts = transport.repository_key(url), urlsplit(transport.without_credentials(url))
    if key.startswith(("/", ".")):
        return None
    site = (
        parts.geturl().removesuffix("/").removesuffix(".git")
        if parts.scheme.startswith("http")
        else f"https://{key}"
    )
    if "gitlab" in key.partition("/")[0]:
        names = {
            "source_branch": draft.branch,
            "target_branch": base,
            "title": draft.title,
            "description": draft.body,
        }
        page, query = "-/merge_requests/new", {f"merge_request[{k}]": v for k, v in names.items()}
    else:
        page, query = (
            f"compare/{quote(base)}...{quote(draft.branch)}",
            {"expand": "1", "title": draft.title, "body": draft.body},
        )
    if len(urlencode(query)) > _LONGEST_LINK:
        query.popitem()
    return f"{site}/{page}?{urlencode(query)}"


def _open_request(desk: Desk, url: str, draft: Submitted) -> str | None:
    host = transport.repository_key(url).partition("/")[0]
    if "gitlab" in host:
        argv = [
            "glab",
            "mr",
            "create",
            "--yes",
            f"--source-branch={draft.branch}",
            f"--target-branch={desk.target}",
            f"--description={draft.body}",
        ]
    else:
        argv = [
            "gh",
            "pr",
            "create",
            f"--head={draft.branch}",
            f"--base={desk.target}",
            f"--body={draft.body}",
        ]
    if not shutil.which(argv[0]):
        return None
    result = run(
        [*argv, f"--title={draft.title}"],
        cwd=desk.code.folder,
        env=child_environment(),
        timeout=120,
    )
    said = (
        result.text if result.code == 0 or "already exists" not in result.stderr else result.stderr
    )
    if links := [word for word in said.split() if word.startswith("http")]:
        return links[-1]
    desk.warn(f"{argv[0]} did not open the request: {GitError('', result.stderr).cause}")
    return None


def submit(desk: Desk, card: Record) -> Submitted:
    work = desk.require_work(card)
    if desk.remote is None:
        raise Refused(
            "there is no remote to submit to", f"land it with 'git kb merge {card.name} --yes'"
        )
    report = reports.latest(desk.store, verification.TYPE, card.id, work.commit)
    if not (
        report and report.text("commit") == work.commit and report.fields.get("passed") is True
    ):
        raise Refused(
            f"the latest commit of card '{card.name}' is not verified",
            f"run 'git kb card verify {card.name}'",
        )
    # The user's own kind of push, which goes to their fork if they have one, and runs their hooks.
    remote = desk.code.setting("remote.pushdefault") or desk.remote
    pushed = desk.code.attempt(
        "push", "--quiet", "--", remote, f"{work.commit}:refs/heads/{work.branch}"
    )
    if pushed.code:
        raise Failed(
            f"the branch was not pushed: {GitError('', pushed.stderr).cause}",
            f"try 'git push {remote} {work.branch}'",
        )
    draft = Submitted(work.branch, card.text("title"), _body(card, report), None, False)
    url = desk.code.setting(f"remote.{remote}.url") or remote
    opened = _open_request(desk, url, draft)
    if opened and opened != card.text("request"):
        desk.store.write([card.change("submit", {"request": opened})], "claim")
    return draft._replace(url=opened or _link(url, desk.target, draft), opened=bool(opened))
