"""Cards and leases."""

from typing import TYPE_CHECKING, Any

import click

from gitkb.cards import holding, planning
from gitkb.cli import fields
from gitkb.cli import input as text_input
from gitkb.cli.call import Call, Group, options
from gitkb.cli.render import work as render
from gitkb.errors import BadInput, NotFound
from gitkb.store import Store
from gitkb.store.kinds import one_of
from gitkb.text import times

if TYPE_CHECKING:
    from gitkb.cards.leases import Leases

card = Group("card", help="Cards: the work to do.")
lease = Group("lease", help="Leases: an exclusive hold on a card, with its worktree.")
_this_card = click.argument("name", metavar="[CARD]", required=False)


def _named_or_leased(call: Call, name: str | None) -> str:
    if name:
        return name
    if leased := call.kb.leased_card():
        return leased[1].id
    raise BadInput("this is not a card's worktree", "name a card from 'git kb card list'")


@card.command()
@click.argument("title")
@options(text_input.message_options, fields.card, fields.files, fields.tags)
@click.option("--backlog", is_flag=True, help="Park it in the backlog.")
def create(
    call: Call, /, message: str | None, file: str | None, backlog: bool, **values: Any
) -> None:
    """Create a card, in the active workspace if there is one."""
    store = call.kb.home
    store.refresh()
    home, workspace = call.kb.workspace_if_any(call.workspace) or (None, None)
    if workspace and (home is store or call.workspace):
        values["workspace"] = workspace.name
    values["description"] = text_input.given(message, file)
    created = planning.create(store, values | {"status": "backlog" if backlog else "planned"})
    call.done("Created", store, created)


@card.command("list")
@click.option("--status", help="Only cards with this status.")
def list_cards(call: Call, status: str | None) -> None:
    """List cards; with -w, one workspace's."""
    stores = call.kb.stores
    workspace = call.workspace and call.kb.workspace(call.workspace)[1].name
    views = [v for s in stores for v in call.views.of_all(s, s.select("card", workspace=workspace))]
    if status:
        wanted = one_of("status", (*planning.STATUSES, "proposed", "rejected"))(stores[0], status)
        views = [view for view in views if view["status"] == wanted]
    call.out.result(views, render.cards(views))
    if not views:
        call.out.hint("no cards; make one with 'git kb card create TITLE'")


@card.command()
@_this_card
def show(call: Call, name: str | None) -> None:
    """Show a card; in its worktree, that one."""
    from gitkb.cli.commands.records import show_record

    show_record(call, _named_or_leased(call, name), ["card"], None)


@card.command()
@click.argument("record", metavar="CARD")
@options(fields.title, text_input.message_options, fields.card, fields.files, fields.tags)
@options(fields.status, fields.unset)
def edit(call: Call, /, record: str, **values: Any) -> None:
    """Change a card."""
    from gitkb.cli.commands.records import edit_record

    edit_record(call, record, ["card"], values)


def _leases(call: Call, name: str) -> tuple[Store, "Leases"]:
    from gitkb.cards.leases import Leases

    try:
        store = call.kb.find(name, ["card"], deleted=True)[0]
    except NotFound:
        store = call.kb.home  # the claim fetches first, and may find it
    return store, Leases(store, call.kb.code, call.kb.config)


@lease.command()
@click.argument("name", metavar="CARD")
@click.option("--offline", is_flag=True, help="Claim without the remote; a confirmed claim wins.")
def take(call: Call, name: str, offline: bool) -> None:
    """Claim a card, and get a worktree on its branch."""
    from gitkb.app.hook_files import HookFiles
    from gitkb.git import Repo

    store, leases = _leases(call, name)
    view = call.views.of(store, leases.take(name, offline=offline))
    lines = [
        f"Leased card {view['card'][:8]} until {times.local(view['expires'])}: {view['title']}",
        f"  branch    {view['branch']}",
        f"  worktree  {view['worktree']}",
    ]
    call.out.result(view, lines)
    if view["provisional"]:
        call.out.warn("this lease is provisional: the remote has not accepted it")
    if (
        HookFiles(call.kb.code).are_active()
        and not HookFiles(Repo.discover(view["worktree"])).are_active()
    ):
        call.out.warn("hooks will not run in that worktree until its hooks folder is set up")


@lease.command()
@_this_card
def heartbeat(call: Call, name: str | None) -> None:
    """Renew your lease."""
    name = _named_or_leased(call, name)
    store, leases = _leases(call, name)
    view = call.views.of(store, leases.renew(name))
    call.out.result(view, render.leases([view]))


@lease.command()
@_this_card
def release(call: Call, name: str | None) -> None:
    """Give a card back. Its worktree and branch are kept."""
    name = _named_or_leased(call, name)
    store, leases = _leases(call, name)
    view = call.views.of(store, leases.release(name))
    kept = [f"  its worktree is kept: {view['worktree']}"] * bool(view["worktree"])
    call.out.result(view, [f"Released card {view['card'][:8]}: {view['title']}", *kept])


@lease.command("list")
def list_leases(call: Call) -> None:
    """List who holds which card."""
    views = [
        call.views.of(store, held)
        for store in call.kb.stores
        for held in holding.by_card(store).values()
        if holding.is_open(held)
    ]
    call.out.result(views, render.leases(views) if views else ["No card is leased."])
