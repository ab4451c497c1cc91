"""The branch that work starts from and lands on."""

import contextlib
from collections.abc import Iterator, Sequence

from gitkb.config import Config
from gitkb.errors import Refused
from gitkb.git import Repo, transport


def remote_of(code: Repo, branch: str) -> str | None:
    remote = code.setting(f"branch.{branch}.remote")
    return next((name for name in (remote, "origin") if name in code.remotes), None)


def branch(code: Repo, config: Config) -> str:
    """The configured target; else the remote's default branch, main, master, or the current one."""
    default = code.attempt("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").text
    usual = (default.removeprefix("refs/remotes/origin/"), "main", "master", code.branch)
    for name in [config.target] if config.target else usual:
        if name and known_tip(code, name):
            return name
    if config.target and remote_of(code, config.target):
        return config.target
    raise Refused(
        f"there is no commit on '{config.target or code.branch or 'main'}' to start from",
        "make a first commit, or name the branch as 'target:' in .gitkb/config.yaml",
    )


def known_tip(code: Repo, name: str) -> str | None:
    tracking = f"refs/remotes/{remote_of(code, name)}/{name}"
    return code.commit_of(tracking) or code.commit_of(f"refs/heads/{name}")


@contextlib.contextmanager
def fresh_tip(
    code: Repo,
    name: str,
    *,
    offline: bool = False,
    strict: bool = False,
    preferring: str | None = None,
) -> Iterator[str]:
    """The target as its remote has it now or, unless strict, as we last knew it."""
    remote, tip = remote_of(code, name), None
    with transport.private_ref(code) as held:
        for wanted in filter(None, (preferring, name)) if remote and not offline else ():
            try:
                timeout = code.seconds("kb.timeout", 300)
                tip = tip or transport.fetch(
                    code, remote or "", f"refs/heads/{wanted}", held, timeout, whole=False
                )
            except transport.Unreachable:
                if strict:
                    raise
        tip = tip or known_tip(code, name)
        if tip is None:
            raise Refused(f"the target branch '{name}' does not exist", "create it, or fetch it")
        yield tip


def note_remote_tip(code: Repo, remote: str, name: str, tip: str) -> None:
    """Move the tracking ref, as the user's own push or fetch would have."""
    code.attempt("update-ref", "-m", "gitkb", f"refs/remotes/{remote}/{name}", tip)


def fetch_branches(code: Repo, remote: str, names: Sequence[str]) -> None:
    """Those that the remote has. Out of reach, we make do with what is here."""
    timeout = code.seconds("kb.timeout", 60)
    with contextlib.suppress(transport.Unreachable):
        for name in names:
            with transport.private_ref(code) as held:
                if tip := transport.fetch(
                    code, remote, f"refs/heads/{name}", held, timeout, whole=False
                ):
                    note_remote_tip(code, remote, name, tip)
