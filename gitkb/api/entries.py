"""Entries: facts, decisions, gotchas, patterns, links and flows."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from gitkb.api import search, values
from gitkb.api.values import Decision, Entry
from gitkb.context.search import near_duplicate
from gitkb.errors import BadInput
from gitkb.knowledge import entries
from gitkb.knowledge.records import EntryRecord, listed_rules
from gitkb.knowledge.rules import RuleOptions, as_fields
from gitkb.project import entry_files, entry_writes, staleness
from gitkb.project.kb import Kb
from gitkb.store import Store
from gitkb.store.kinds import one_of
from gitkb.text import counted
from gitkb.tuples import NamedTuple

Matches = list[tuple[str, int]]  # the paths and lines that break a new rule already


class Added(NamedTuple):
    entry: Entry
    matches: Matches | None  # None if it has no rule
    similar: Entry | None  # an earlier entry that says nearly the same


def add(
    kb: Kb,
    kind: str,
    area: str,
    text: str,
    *,
    files: Sequence[str] = (),
    tags: Sequence[str] = (),
    links: Sequence[str] = (),
    source: str | None = None,
    expires: str | None = None,
    zone: str | None = None,
    resolution: str | None = None,
    steps: Sequence[str] = (),
    url: str | None = None,
    verified: bool = False,
) -> Entry:
    """Record a fact, decision, gotcha, pattern, link or flow. An area exists from its first use.

    `files` are globs, or citations such as 'a.py:10-20' and 'a.py::Class.method'. What the text
    names in those files is cited automatically. `links` are ids of other records.
    Only a gotcha has a `resolution`, only a flow has `steps`, and only a link has a `url`.
    """
    fields = {
        "area": area,
        "text": text,
        "files": files,
        "tags": tags,
        "links": links,
        "source": source,
        "expires": expires,
        "zone": zone,
        "resolution": resolution,
        "steps": steps or None,
        "url": url,
    }
    return create(kb, kind, fields, verified=verified).entry


def decide(
    kb: Kb,
    title: str,
    text: str = "",
    *,
    area: str | None = None,
    files: Sequence[str] = (),
    tags: Sequence[str] = (),
    context: str | None = None,
    alternatives: str | None = None,
    consequences: str | None = None,
    supersedes: Sequence[str] = (),
    forbid: str | Sequence[str] | None = None,
    lang: str | None = None,
    forbid_regex: str | Sequence[str] | None = None,
    forbid_import: str | Sequence[str] = (),
    require: str | Sequence[str] = (),
    require_change: str | Sequence[str] = (),
    bad: str | Sequence[str] = (),
    good: str | Sequence[str] = (),
    warn: bool = False,
) -> Decision:
    """Record a decision. A person's is accepted at once, and an agent's is proposed.

    With `forbid` (a semgrep pattern in the language `lang`) or `forbid_regex`, hooks and the gate
    block new code that matches, and with `forbid_import` new imports of a module or a folder. Each
    new file must match `require`, and each branch must also change the files of `require_change`.
    The examples in `bad` must break the rules, and none in `good`. With `warn` they only advise.
    """
    fields = {
        "title": title,
        "text": text,
        "area": area,
        "files": files,
        "tags": tags,
        "context": context,
        "alternatives": alternatives,
        "consequences": consequences,
        "supersedes": supersedes,
        "forbid": forbid,
        "lang": lang,
        "forbid_regex": forbid_regex,
        "forbid_import": forbid_import,
        "require": require,
        "require_change": require_change,
        "bad": bad,
        "good": good,
        "warn": warn or None,
    }
    return cast(Decision, create(kb, "decision", fields).entry)


def get(kb: Kb, entry: str) -> Entry:
    """Find an entry by the start of its id, or a decision by its number, as in 'ADR-12'."""
    return values.of(kb, Entry, *kb.find_to_read(entry, EntryRecord))


def list_entries(
    kb: Kb,
    *,
    kind: str | None = None,
    area: str | None = None,
    tags: Sequence[str] = (),
    status: str | None = None,
    limit: int | None = None,
) -> list[Entry]:
    """List the entries that are not archived, oldest first. `limit` keeps the newest."""
    kinds = [as_kind(kb, kind)] if kind else ()
    only = search.Only(kinds, area, tags, status)
    return cast(list[Entry], search.list_records(kb, only, limit=limit))


def edit(
    kb: Kb,
    entry: str,
    *,
    text: str | None = None,
    title: str | None = None,
    area: str | None = None,
    files: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    links: Sequence[str] | None = None,
    source: str | None = None,
    expires: str | None = None,
    zone: str | None = None,
    status: str | None = None,
    resolution: str | None = None,
    steps: Sequence[str] | None = None,
    url: str | None = None,
    context: str | None = None,
    alternatives: str | None = None,
    consequences: str | None = None,
    add_files: Sequence[str] = (),
    remove_files: Sequence[str] = (),
    forbid: str | Sequence[str] = (),
    lang: str | None = None,
    forbid_regex: str | Sequence[str] = (),
    forbid_import: str | Sequence[str] = (),
    require: str | Sequence[str] = (),
    require_change: str | Sequence[str] = (),
    bad: str | Sequence[str] = (),
    good: str | Sequence[str] = (),
    warn: bool | None = None,
    keep_rules: bool = False,
    remove_rules: Sequence[int] = (),
) -> Entry:
    """Change the fields that are given. A list replaces the old one, and an empty value clears.

    A rule, as `decide` takes it, is added to a decision's. A pattern or a regular expression
    replaces those that it has, unless `keep_rules`. `remove_rules` are numbers, counted from 1.
    """
    fields = {
        "text": text,
        "title": title,
        "area": area,
        "files": files,
        "tags": tags,
        "links": links,
        "source": source,
        "expires": expires,
        "zone": zone,
        "status": status,
        "resolution": resolution,
        "steps": steps,
        "url": url,
        "context": context,
        "alternatives": alternatives,
        "consequences": consequences,
        "forbid": forbid,
        "lang": lang,
        "forbid_regex": forbid_regex,
        "forbid_import": forbid_import,
        "require": require,
        "require_change": require_change,
        "bad": bad,
        "good": good,
        "warn": warn,
        "keep_rules": keep_rules,
        "remove_rules": remove_rules,
    }
    store, record = kb.find(entry, EntryRecord)
    fields = with_backtest(kb, with_rule(kb, fields, record)[0], record)
    edited = entry_writes.edit(
        kb, store, record, fields, add_files=add_files, remove_files=remove_files
    )
    return values.of(kb, Entry, store, edited)


def typed_files(kb: Kb, entry: str) -> list[str]:
    """List an entry's files as they would be typed, with the citations that people chose."""
    return entry_files.current(kb, kb.find_to_read(entry, EntryRecord)[1])[0].typed


def confirm(kb: Kb, entry: str, *, expires: str | None = None) -> Entry:
    """Say that an entry still holds, with its files as they are now, so that it is not stale."""
    return confirm_all(kb, [entry], expires=expires)[0]


def confirm_all(kb: Kb, names: Sequence[str], *, expires: str | None = None) -> list[Entry]:
    """Confirm several entries in one write. If one is not found, none is confirmed."""
    found = [kb.find(name, EntryRecord) for name in names]
    pairs = list({record.id: (store, record) for store, record in found}.values())
    changes = [(store, entry_writes.confirm(kb, store, record, expires)) for store, record in pairs]
    for store in dict.fromkeys(store for store, _ in pairs):
        store.write([change for its, change in changes if its is store])
    return values.of_all(kb, Entry, [(store, store.reread(record)) for store, record in pairs])


def stale(kb: Kb, *, area: str | None = None, limit: int | None = None) -> list[Entry]:
    """List the entries that the code has outgrown, the most changed first."""
    current = [pair for pair in kb.recallable(area and area.lower()) if not pair[0].is_included]
    found = [entry for _, entry in current]
    judged = staleness.of(kb, found)
    if unknown := sum(drift.share is None for drift in staleness.drifts(kb, found).values()):
        kb.warnings.append(
            f"{counted(unknown, 'entry', 'entries')} could not be judged, because this clone lacks"
            " the old versions of the files"
        )
    ranked = sorted((p for p in current if p[1].id in judged), key=lambda p: -judged[p[1].id].score)
    return _explained(kb, ranked[:limit])


def explained(kb: Kb, entry: str) -> Entry:
    """Find an entry. If it is stale, its `staleness` names the commits and shows what changed."""
    return _explained(kb, [kb.find_to_read(entry, EntryRecord)])[0]


def _explained(kb: Kb, pairs: Sequence[tuple[Store, EntryRecord]]) -> list[Entry]:
    from gitkb.context import stale_changes  # no other read needs it

    drifts = staleness.drifts(kb, [record for _, record in pairs])
    found = []
    for entry in values.of_all(kb, Entry, pairs):
        if stale := entry.to_json()["staleness"]:
            drift = drifts.get(entry.id)
            changes = stale_changes.of(kb.code, kb.citations, drift) if drift else []
            stale["commit"] = next((each.commit for each in changes if each.commit), None)
            stale["changes"] = [each._asdict() for each in changes]
        found.append(entry._with(staleness=stale))
    return found


def promote(kb: Kb, entry: str) -> Entry:
    """Move a personal entry to the team's store."""
    shared = entry_writes.promote(kb, *kb.find(entry, EntryRecord))
    return values.of(kb, Entry, kb.team, shared)


def as_kind(kb: Kb, kind: str) -> str:
    """Return the kind of entry that a word means, refusing any other word."""
    return str(one_of("kind of entry", list(entries.KINDS))(kb.home, kind))


def create(
    kb: Kb,
    kind: str,
    fields: Mapping[str, Any],
    *,
    verified: bool = False,
    history: int | None = None,
) -> Added:
    """Write an entry from any of its kind's fields, and the options that `with_rule` takes."""
    kind = as_kind(kb, kind)
    fields, matches = with_rule(kb, fields)
    fields = with_backtest(kb, fields, None, history)
    record = entry_writes.add(kb, kind, fields, verified=verified)
    twin = None if record.supersedes else near_duplicate(kb.stores, record)
    entry = values.of(kb, Entry, kb.home, record)._with(similar=twin and twin[1].id)
    if matches is not None:
        entry = entry._with(existing_matches=len(matches))
    return Added(entry, matches, values.of(kb, Entry, *twin) if twin else None)


def with_rule(
    kb: Kb, given: Mapping[str, Any], entry: EntryRecord | None = None
) -> tuple[dict[str, Any], Matches | None]:
    """Turn the options of `RuleOptions` into fields, for a new decision or an existing entry.

    A new rule is tried on its examples and on the code, and its matches there are returned.
    """
    fields = dict(given)
    options = RuleOptions.take(fields)
    if options == RuleOptions():
        return fields, None
    # Only a rule needs the checking machinery, which is slow to load.
    from gitkb.lenses import enforcement
    from gitkb.review import decision_rules

    new = enforcement.described(options)
    named = fields.get("files") or (entry and entry.files)
    globs = entry_files.read(kb, kb.home, named or enforcement.default_files(new)).globs
    if not named:
        fields["files"] = globs
    rules = decision_rules.prepare(kb, options, globs, entry.all_rules if entry else ())
    return fields | as_fields(rules), decision_rules.existing_matches(kb, new, globs)


def with_backtest(
    kb: Kb,
    fields: Mapping[str, Any],
    entry: EntryRecord | None,
    history: int | None = None,
    *,
    is_proposal: bool = False,
) -> dict[str, Any]:
    """Add the backtest of the rules among some fields, if they are proposed or `history` asks."""
    rules = listed_rules(fields.get("rule"), fields.get("rules"))
    if not rules and history is not None:
        raise BadInput("--history goes with a rule", "add one, such as --forbid-import MODULE")
    status = fields.get("status") or (entry and entry.status)
    is_proposal |= status == "proposed" if status else kb.session is not None
    if not (rules and kb.code_if_any and (is_proposal or history is not None)):
        return dict(fields)
    from gitkb.review import backtests  # only a rule needs it

    typed = fields.get("files") or (entry.files if entry else ())
    globs = entry_files.read(kb, kb.home, typed).globs if fields.get("files") else typed
    backtest = backtests.of_last(kb.code, rules, globs, history)
    return {**fields, "backtest": backtests.as_stored(backtest, rules, globs)}
