"""Setting a clone up: its store, its hooks and the project's commands."""

from collections.abc import Iterator

import click

from gitkb.api import setup as api
from gitkb.cli import progress
from gitkb.cli.call import Call, Group, command
from gitkb.cli.render.status import included_lines
from gitkb.text import counted
from gitkb.text.terminal import Line, Span, block

_yes = click.option("-y", "--yes", is_flag=True, help="Do not ask.")
_INIT_KEYS = ("store", "started", "joined", "records", "remote", "ref", "changes", "imports")


def _hook_lines(hooks: api.Hooks | None) -> list[Line]:
    if not (hooks and hooks.changes):
        return []
    if all(change.endswith(": installed") for change in hooks.changes):
        names = ", ".join(change.partition(":")[0] for change in hooks.changes)
        return [f"Installed hooks in {hooks.folder}:", f"  {names}"]
    return [f"Hooks in {hooks.folder}:", *(f"  {change}" for change in hooks.changes)]


def _history_lines(history: api.Indexed | None) -> Iterator[Line]:
    if history and history.commits:
        commits = counted(history.commits, "commit")
        yield f"The code's history ({commits}) is indexed for 'git kb why', 'search' and 'locate'."
        yield from (f"Note: {limit}." for limit in history.limits)


def _sharing(done: api.Setup) -> Iterator[Line]:
    where = f"{done.remote} ({done.url})"
    if done.remote is None:
        yield "Records stay on this machine. To share them: git kb init --remote NAME-OR-URL"
    elif done.read_only:
        yield f"Records come from {where}. You cannot push there, so yours stay here."
        yield "Offer them with 'git kb sync --to YOUR-FORK'; a maintainer then uses --from."
    else:
        how = "git kb sync --personal" if done.store == "personal" else "git push"
        yield f"Records go to {done.ref} on {where} with '{how}'."
        yield "Whoever can read it can read them; 'git kb init --local' keeps them here."


@command()
@click.option("--remote", metavar="R", help="Share the store through this remote or URL.")
@click.option(
    "--branch", metavar="B", help="Keep it in a branch there, for hosts that refuse other refs."
)
@click.option("--local", is_flag=True, help="Keep records on this machine.")
@click.option("--no-hooks", is_flag=True, help="Do not install git hooks.")
@click.option("-y", "--yes", is_flag=True, help="Install hooks even in a tracked or shared folder.")
def init(
    call: Call, remote: str | None, branch: str | None, local: bool, no_hooks: bool, yes: bool
) -> None:
    """Join this repository's store or start one, install hooks, and index the history."""
    with progress.bar(call.out, "Indexing the history") as advance:
        done = api.init(
            call.kb,
            remote=remote,
            branch=branch,
            local=local,
            hooks=not no_hooks,
            confirm=lambda question: yes or call.confirm(question),
            trusts=call.confirm,
            progress=advance,
        )
    changes = [*done.changes, *(done.hooks.changes if done.hooks else ())]
    if done.started:
        opening = "Started a new store in refs/kb/main."
    elif done.joined:
        opening = f"Joined the existing store, with {counted(done.records, 'record')}."
    else:
        opening = "Updated the set-up." if changes else "Already set up; nothing was changed."
    lines: list[Line] = [Span(opening, "bold"), *(f"  {change}" for change in done.changes)]
    lines += [*_hook_lines(done.hooks), *_sharing(done)]
    lines += [
        *included_lines(each.to_json() for each in done.included),
        *_history_lines(done.history),
    ]
    if done.imports:
        lines += ["Found records that can be imported:", *(f"  {each}" for each in done.imports)]
    data = {key: getattr(done, key) for key in _INIT_KEYS}
    data |= {"changes": changes, "history": done.history, "included": done.included}
    call.out.result(data, lines)
    call.out.warn(*done.warnings)
    if done.unknown_to_colleagues:
        call.out.hint("name it under 'store:' in .gitkb/config.yaml, for colleagues and CI")
    if done.joined:
        call.out.hint("next: 'git kb status'")
    elif done.started and done.history and done.history.commits > 1:
        call.out.hint("next: 'git kb import history' proposes a few records from the commits")
    elif done.started:
        call.out.hint("next: record what you know with 'git kb add' or 'git kb decide'")


hooks = Group("hooks", help="Install or remove the git hooks.")


@hooks.command()
@_yes
def install(call: Call, yes: bool) -> int:
    """Install the hooks beside any that exist."""
    done = api.install_hooks(call.kb, confirm=lambda question: yes or call.confirm(question))
    lines = _hook_lines(done)
    if done.complete and not lines:
        lines = ["The hooks are already installed."]
    call.out.result({"folder": done.folder, "changes": done.changes}, lines)
    return 0 if done.complete else 1


@hooks.command()
@_yes
def uninstall(call: Call, yes: bool) -> None:
    """Remove the hooks, and put back what was there."""
    done = api.uninstall_hooks(call.kb, shared=yes)
    lines = _hook_lines(done) or ["gitkb's hooks are off in this repository."]
    call.out.result({"folder": done.folder, "changes": done.changes}, lines)
    if not done.complete:
        call.out.hint(f"other repositories may use the shims in {done.folder}; --yes removes them")


@hooks.command(context_settings={"ignore_unknown_options": True})
@click.argument("hook")
@click.argument("arguments", nargs=-1)
def run(call: Call, hook: str, arguments: tuple[str, ...]) -> int:
    """Run one hook, as git does."""
    from gitkb.hooks.git import run_hook

    return run_hook(hook, list(arguments))


@command()
@_yes
def trust(call: Call, yes: bool) -> None:
    """Allow the commands in the project's .gitkb/ to run here, and its includes to be fetched."""
    to_fetch: list[str] = []

    def approve(new: api.Trusted) -> bool:
        to_fetch.extend(new.includes)
        for what, items in (("run", new.commands), ("include the store at", new.includes)):
            if items:
                call.out.tell([f"The project wants to {what}:", *(f"  {each}" for each in items)])
        if not new.commands:
            return yes or call.confirm("Fetch from there?")
        also = ", and fetch from there" if new.includes else ""
        return yes or call.confirm(f"Run these on your machine, from hooks too{also}?")

    done = api.trust_commands(call.kb, approve)
    parts = ((done.commands, "command"), (done.includes, "included store"))
    trusted = " and ".join(counted(len(items), noun) for items, noun in parts if items)
    call.out.result(
        done, [f"Trusted {trusted}." if trusted else "The project defines no commands."]
    )
    if to_fetch:
        call.out.hint("next: 'git kb sync'")


@command("setup")
@_yes
def propose_setup(call: Call, yes: bool) -> None:
    """Propose the commands that install and test this project, and how to merge its changelog."""
    found = api.detect_commands(call.kb)
    additions = {
        api.CONFIG_PATH: found.addition.splitlines(),
        ".gitattributes, so that many cards can add to the changelog": found.attributes,
    }

    def listed(verb: str) -> list[Line]:
        return [
            line
            for place, added in additions.items()
            if added
            for line in (f"{verb} {place}:", *(f"  {each}" for each in added))
        ]

    lines = listed("Proposed for")
    if lines and not yes:
        call.out.tell(lines)
    is_written = bool(lines) and (yes or call.confirm("Add this?"))
    if is_written:
        api.add_detected(call.kb, found)
        trusting = " Then run 'git kb trust'." if found.addition else ""
        sharing = "Commit this to the branch where work lands, and push if it has a remote."
        lines = [*listed("Added to"), sharing + trusting]
    elif lines:
        lines = ["Nothing was written; 'git kb setup --yes' adds it."]
    else:
        lines = [f"Nothing to propose. List test commands under 'verify:' in {api.CONFIG_PATH}."]
    data = {"install": found.install, "verify": found.verify, "written": is_written}
    data["attributes"] = found.attributes
    call.out.result(data, lines)


@command()
@click.argument("folder", required=False, type=click.Path(file_okay=False))
def demo(call: Call, folder: str | None) -> None:
    """Play a two-clone story in a scratch folder, left for you to explore."""

    def narrate(text: str, command: str, clone: str) -> None:
        if call.out.json:
            return
        if command:
            shown = block(text, "    ") if text.strip() else ()
            call.out.result(None, [Span(f"  {clone}$ {command}", "cyan"), *shown])
        else:
            call.out.result(None, ["", Span(text, "bold")])

    call.out.pager = False
    places = api.demo(call.kb, folder, narrate)
    call.out.result(places, ["", "Explore it:", *(f"  {k:<9} {v}" for k, v in places.items())])
