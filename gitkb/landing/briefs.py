"""The brief: what someone needs to know before starting a card."""

from collections.abc import Iterator

from gitkb import paths, reports
from gitkb.cards import planning
from gitkb.cards.records import CardRecord, CommentRecord
from gitkb.context import answered, feedback, wording
from gitkb.context.recall import Cue, Recalled, recall
from gitkb.knowledge.records import EntryRecord
from gitkb.landing import attempts, guidance
from gitkb.landing.work import Workflow
from gitkb.lenses import policies
from gitkb.project import staleness, told
from gitkb.project.kb import Kb
from gitkb.review import review_state, routing, threads
from gitkb.store import Store
from gitkb.store.kinds import View
from gitkb.text import counted
from gitkb.tuples import NamedTuple
from gitkb.work.records import WorkspaceRecord

_RECALLED, _NAMED_FILES = 8, 8
_MOST_THREADS, _THREAD_BYTES = 40, 8000
_NARROW_SCOPE = 3  # so few files say where to start


class Brief(NamedTuple):
    view: View
    text: str  # Markdown, for a terminal or an agent's prompt
    versions: told.Versions  # of the items of context that it covers


def of(kb: Kb, store: Store, card: CardRecord, *, in_hook: bool = False) -> View:
    """Gather a card's goal, criteria and scope, with the records and guidance that bear on it."""
    policy = policies.in_worktree(kb.code)
    in_scope = paths.selected(kb.code, card.files)
    is_narrow = 0 < len(in_scope) <= _NARROW_SCOPE
    likely = [] if is_narrow else routing.likely_files(kb, card, update=not in_hook)
    files = in_scope or likely
    needed = store.select(CardRecord, id=card.needs) if card.needs else []
    shown, more = _entries(kb, store, card, files)
    known = {each.entry.id for each in shown}
    shown += [each for each in _learnt_on(kb, store, needed) if each.entry.id not in known]
    stale = staleness.of(kb, [each.entry for each in shown])
    review = review_state.of(store, card, None).last_review
    return {
        "card": card.id,
        "title": card.title,
        "goal": card.description,
        "criteria": card.criteria,
        "files": card.files,
        "exclude": card.exclude,
        "likely_files": likely,
        "prerequisites": [_delivered_by(store, each) for each in needed],
        "comments": [each.text for each in _comments(store, card)],
        "questions": [
            {"id": each.id, "text": each.text, "answer": each.answer, "by": each.answered_by}
            for each in answered.latest(store, card=card.id)
        ],
        "needs_review": policy.config.requires_review,
        "objections": review_state.objections(review)[:_RECALLED] if review else [],
        "lenses": guidance.for_card(policy, card, files),
        "entries": [_entry_view(kb, each, each.entry.id in stale) for each in shown],
        "more_entries": more,
        **_feedback(Workflow(kb, store), card),
    }


def _feedback(workflow: Workflow, card: CardRecord) -> View:
    """Gather a card's open threads, and the refusal of its latest commit's merge."""
    commit = workflow.commit_of(card)
    found = threads.of_card(workflow.store, workflow.code, card.id, commit, only_open=True)
    refusal = None
    if attempt := attempts.latest(workflow.store, card.id, commit):
        refusal = {
            "id": attempt.id,
            "summary": attempts.summary(attempt),
            "output": attempts.output(attempt.commands),
            "remedy": workflow.how_to_update,
        }
    return {"threads": [threads.view(each) for each in found], "refused_merge": refusal}


def _comments(store: Store, card: CardRecord) -> list[CommentRecord]:
    return planning.latest_comments(store, card.id, 3)


def _entries(
    kb: Kb, store: Store, card: CardRecord, files: list[str]
) -> tuple[list[Recalled], int]:
    """Return the entries to show, and how many more cover the card's files."""
    homes = store.select(WorkspaceRecord, slug=card.workspace)
    cue = Cue(files, card.tags, card.headline, homes[0].areas if homes else ())
    recalled = recall(kb.with_included, cue, kb.statuses, kb.renames, limit=None)
    covering = [each for each in recalled[_RECALLED:] if each.paths]
    # Every decision that covers the card's files, since any of them may block its commits.
    decisions = [each for each in covering if each.entry.kind == "decision"]
    return [*recalled[:_RECALLED], *decisions], len(covering) - len(decisions)


def _learnt_on(kb: Kb, store: Store, cards: list[CardRecord]) -> list[Recalled]:
    """List the latest entries that were written during the work on these cards."""
    written = store.select(EntryRecord, card=[card.id for card in cards]) if cards else []
    current = [entry for entry in written if kb.statuses.is_recallable(store, entry)]
    return [Recalled(store, entry, 0, [], []) for entry in current[-_RECALLED:]]


def _delivered_by(store: Store, card: CardRecord) -> View:
    """Describe a prerequisite by what landed or, if it was closed by hand, by its last comment."""
    report = reports.latest(store, reports.VERIFICATION, card.id) if card.landed else None
    comments = [] if card.landed else _comments(store, card)
    return {
        "card": card.id,
        "title": card.title,
        "status": card.status,
        "landed": card.landed or None,
        "changed": report.changed[:_NAMED_FILES] if report else [],
        "changed_count": (report and report.changed_count) or 0,
        "comment": comments[-1].text if comments else None,
    }


def _entry_view(kb: Kb, recalled: Recalled, is_stale: bool) -> View:
    store, entry = recalled.store, recalled.entry
    return {
        "id": entry.id,
        "kind": entry.kind,
        "name": store.alias(entry) or entry.name,
        "title": entry.headline,
        "text": entry.text,
        "resolution": entry.resolution or None,
        "steps": entry.steps,
        "url": entry.url or None,
        "status": kb.statuses.status(store, entry),
        "stale": is_stale,
    }


class _Writer:
    """Writes a brief as Markdown, leaving out what its reader has been told."""

    def __init__(self, kb: Kb, store: Store, card: CardRecord, known: told.Versions) -> None:
        self._kb, self._store, self._card, self._known = kb, store, card, known
        self._view = of(kb, store, card)
        self._items = {item.key: item for item in wording.brief(card, self._view, "")}
        self._versions = {key: item.version for key, item in self._items.items()}
        self._left_out: list[str] = []

    def _is_new(self, key: str, version: int, name: str) -> bool:
        self._versions[key] = version
        if self._known.get(key) == version:
            self._left_out.append(name)
        return self._known.get(key) != version

    def _has_new(self, label: str, name: str) -> bool:
        item = self._items.get(f"{self._card.id}:{label}")
        return item is not None and self._is_new(item.key, item.version, name)

    def _records(self) -> Iterator[str]:
        comments = {comment.id for comment in _comments(self._store, self._card)}
        for view in self._view["entries"]:
            store, entry = self._kb.find_to_read(view["id"], EntryRecord)
            name = f"{entry.kind} {view['name']}"
            if not self._is_new(entry.id, wording.entry_version(entry, view["status"]), name):
                continue
            name += " [proposed]" if view["status"] == "proposed" else ""
            name += " [stale]" if view["stale"] else ""
            if any(each.id in comments for each in wording.comments_kept_as(store, entry)):
                yield f"{name}: {wording.KEPT_COMMENT}"
            else:
                yield f"{name}: {wording.entry_body(entry)}"
        if more := self._view["more_entries"]:
            yield f"{counted(more, 'more record')} on these files; see 'git kb why PATH'."

    def _feedback(self) -> Iterator[str]:
        unresolved = self._view["threads"]
        view = self._view | {"threads": unresolved[:_MOST_THREADS]}
        for item in feedback.of_brief(view, _THREAD_BYTES):
            if self._is_new(item.key, item.version, "what review asked for"):
                yield item.text
        if more := len(unresolved[_MOST_THREADS:]):
            yield f"{counted(more, 'more thread')}; see 'git kb queue {self._card.name}'."

    def _scope(self) -> Iterator[str]:
        for label, field in (("change only", "files"), ("do not touch", "exclude")):
            if self._has_new(label, "the scope"):
                yield f"{label.capitalize()}: {', '.join(self._view[field])}"

    def _lists(self) -> Iterator[tuple[str, list[str]]]:
        view = self._view
        yield "What the team has recorded", list(self._records())
        if self._has_new("acceptance criteria", "the acceptance criteria"):
            yield "Acceptance criteria", view["criteria"]
        yield "Scope", list(self._scope())
        if self._has_new("likely files", "the likely files"):
            yield "Likely files (a guess, not a limit)", view["likely_files"]
        if self._has_new("prerequisites", "the prerequisites"):
            yield (
                "What its prerequisites delivered",
                list(map(wording.prerequisite, view["prerequisites"])),
            )
        comments = [
            each.text
            for each in _comments(self._store, self._card)
            if self._is_new(each.id, wording.comment(each, "").version, "comments")
        ]
        yield "Latest comments", comments
        answers = [
            f"{each.text}\n{wording.who(each.answered_by, None)} answered: {each.answer}"
            for each in answered.latest(self._store, card=self._card.id)
            if self._is_new(each.id, answered.version(each), "the answers")
        ]
        yield "Questions that a person has answered", answers
        yield "From its reviewers", list(self._feedback())
        yield "What the last review asked for", view["objections"]
        for lens in view["lenses"]:
            points = [
                point
                for point in wording.guidance_points(lens["guidance"])
                if self._is_new(wording.guidance_key(point), 0, "lens guidance")
            ]
            yield lens["name"], points

    def brief(self) -> Brief:
        view, name = self._view, self._card.name
        parts = [f"# {view['title']}"]
        if view["goal"] and self._has_new("your card", "the goal"):
            parts.append(view["goal"])
        for heading, lines in self._lists():
            if bullets := ["- " + line.strip().replace("\n", "\n  ") for line in lines]:
                parts.append("\n".join([f"## {heading}", *bullets]))
        if self._left_out:
            names = ", ".join(dict.fromkeys(self._left_out))
            parts.append(f"This session has already had {names}; 'git kb context' repeats them.")
        steps = ["card verify", "review"] if view["needs_review"] else ["card verify"]
        commands = " and ".join(f"'git kb {step} {name}'" for step in steps)
        parts.append(f"{wording.MORE_GUIDANCE}\nCommit your work, then run {commands}.")
        return Brief(view, "\n\n".join(filter(None, parts)), self._versions)


def whole(kb: Kb, store: Store, card: CardRecord) -> Brief:
    """Write a brief for a reader who has been told nothing."""
    return _Writer(kb, store, card, {}).brief()


def give(kb: Kb, store: Store, card: CardRecord, *, is_for_the_model: bool = False) -> Brief:
    """Write a brief for whoever is acting. An agent gets only what is new to it, and only once."""
    brief = _Writer(kb, store, card, told.so_far(kb)).brief()
    told.note(kb, brief.versions, is_for_the_model=is_for_the_model)
    return brief
