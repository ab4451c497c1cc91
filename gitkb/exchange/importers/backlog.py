"""Backlog.md: a folder of tasks, each a Markdown file with front matter."""

import os
import re
from collections.abc import Iterator
from typing import Any

from gitkb.errors import BadInput, KbError
from gitkb.exchange import cards, files, items
from gitkb.exchange.cards import Draft, DraftComment
from gitkb.exchange.importers.adr import AdrImporter
from gitkb.exchange.importers.protocol import Importer, SearchedProject
from gitkb.exchange.items import (
    ImportRequest,
    Note,
    Reading,
    SkippedItem,
    SourceLocation,
    as_line,
    as_text,
)
from gitkb.text import dates, markdown
from gitkb.text.structured import loose_fields, split_front_matter

# Where ids repeat, the task in the earlier folder is the one that others mean.
_FOLDERS = ("tasks", "completed", "drafts", "archive/tasks", "archive/drafts")
_NOT_TASKS = ("docs", "milestones", "archive/milestones")
_KEPT = {
    *("due_date", "completed_date", "milestone", "references", "documentation", "modified_files"),
    *("subtasks", "ordinal", "onstatuschange"),
}
_MARKER = re.compile(r"\s*<!--\s*([A-Za-z_:]+):(BEGIN|END)\s*-->\s*", re.IGNORECASE)
_SECTIONS = {"description", "acceptance criteria", "comments"}


def _backlog_folder(folder: str) -> str | None:
    """Find the folder that holds `tasks` within a project's folder."""
    moved = ""
    if config := files.child(folder, "backlog.config.yml"):
        settings = loose_fields(files.read_text(config))
        moved = as_line(settings.get("backlog_directory") or settings.get("backlogdirectory"))
    for name in (*filter(None, [moved]), "backlog", ".backlog"):
        found = files.child(folder, *(part for part in name.split("/") if part not in ("", ".")))
        if found and any(files.child(found, each) for each in _FOLDERS[:3]):
            return found
    return None


def _files(root: str, names: tuple[str, ...]) -> Iterator[tuple[str, str | SkippedItem]]:
    for name in names:
        if folder := files.child(root, *name.split("/")):
            yield from ((name, path) for path in files.walk(folder, [".md"]))


def _tasks(path: str, root: str) -> Iterator[tuple[str, str | SkippedItem]]:
    if any(files.child(root, name) for name in _FOLDERS[:3]):
        yield from _files(root, _FOLDERS)
        return
    # One folder of tasks, or one task.
    parent = os.path.abspath(path if os.path.isdir(path) else os.path.dirname(path) or ".")
    within = [name for name in _FOLDERS if files.portable(parent).lower().endswith(f"/{name}")]
    for each in files.walk(path, [".md"]) if os.path.isdir(path) else [path]:
        yield max(within, key=len, default="tasks"), each


class BacklogImporter(Importer):
    name = "backlog"
    reads = "a Backlog.md folder"
    has_local_ids = True

    def read(self, request: ImportRequest) -> Reading:
        root = _backlog_folder(request.path) or request.path
        config = files.child(root, "config.yml") or files.child(request.path, "backlog.config.yml")
        settings = loose_fields(files.read_text(config)) if config else {}
        columns = [column.lower() for column in items.as_words(settings.get("statuses"))]
        drafts: dict[str, Draft] = {}
        for folder, path in _tasks(request.path, root):
            if isinstance(path, SkippedItem):
                yield path
            elif os.path.basename(path).lower() == "readme.md":
                yield SkippedItem(SourceLocation(path), "it is an index", expected=True)
            else:
                try:
                    draft = _draft(path)
                except KbError as error:
                    yield SkippedItem(SourceLocation(path), error.message)
                    continue
                yield from items.unknown_fields(
                    draft.place, [n for n in draft.extra if n not in _KEPT]
                )
                yield from _settle_status(request, draft, folder, columns)
                if first := drafts.get(draft.key):
                    cause = f"{first.place.file} also has the id {draft.source_id}"
                    yield Note(draft.place, f"{cause}; both are imported")
                    draft.key += f" {markdown.slug(draft.title)}"
                    if draft.key in drafts:
                        draft.key += f" {folder}/{os.path.basename(path)}"
                drafts[draft.key] = draft
        order = request.date_order or dates.DAY_FIRST
        yield from cards.build(request._replace(date_order=order), list(drafts.values()))
        if decisions := files.child(root, "decisions"):
            yield from AdrImporter().read(request._replace(format=AdrImporter.name, path=decisions))
        for _, other in _files(root, _NOT_TASKS):
            if isinstance(other, str):
                cause = "it is not a task; 'git kb doc write' stores a document"
                yield SkippedItem(SourceLocation(other), cause, expected=True)

    def locate(self, project: SearchedProject) -> list[str]:
        return [folder] if (folder := _backlog_folder(project.root)) else []


def _settle_status(
    request: ImportRequest, draft: Draft, folder: str, columns: list[str]
) -> Iterator[Note]:
    """Set a task's status from its folder, or from its column's position on the board."""
    status, word = cards.read_status(request, draft.status), draft.status.lower()
    if not status and word in columns:
        status = {columns[-1]: "complete", columns[0]: "planned"}.get(word, "in-progress")
        yield Note(draft.place, f"status '{draft.status}' is taken as {status}, from config.yml")
    if folder.startswith("archive") and status != "complete":
        status = "dropped"
    elif folder == "completed" and status != "dropped":
        status = "complete"
    elif folder == "drafts":
        status = "backlog"
    draft.values["status"] = status


def _key(task_id: Any) -> str:
    """Return one key for task-7, BACK-007 and 7: projects change their prefix and padding."""
    text = as_line(task_id).lower()
    if not (found := re.fullmatch(r"([^\d]*)(\d{1,20}(?:\.\d{1,20})*)", text)):
        return text
    number = ".".join(str(int(part)) for part in found[2].split("."))
    return f"{'draft' if found[1].startswith('draft') else 'task'}-{number}"


def _draft(path: str) -> Draft:
    front, body, _ = split_front_matter(files.read_text(path))
    if front is None:
        raise BadInput("it has no front matter between '---' lines")
    row = loose_fields(front)

    def line(name: str) -> str:
        return as_line(row.pop(name, None))

    from_name = re.match(
        r"([a-zA-Z]+-\d+(?:\.\d+)*)[ -]*(.*)\.", files.portable(os.path.basename(path))
    )
    if not (source_id := line("id") or (from_name and from_name[1])):
        raise BadInput("it has no id")
    title = line("title") or (from_name[2].replace("-", " ") if from_name else "")
    draft = Draft(
        SourceLocation(path), _key(source_id), source_id, title, line("status"), line("priority")
    )
    draft.type, draft.author = line("type"), line("reporter")
    draft.created = line("created_date")
    draft.updated = line("updated_date") or draft.created
    draft.parent = _key(line("parent_task_id") or line("parent"))
    draft.needs = [_key(each) for each in items.as_words(row.pop("dependencies", None))]
    sections = _sections(body)
    draft.comments = _comments(sections.pop("comments", []))
    checklist = cards.criteria("\n".join(sections.pop("acceptance criteria", [])))
    draft.values = {
        "description": as_text(re.sub(r"\n{3,}", "\n\n", "\n".join(sections["description"]))),
        "criteria": [re.sub(r"^#\d+ ", "", criterion) for criterion in checklist],
        "tags": items.as_words(row.pop("labels", None)),
        "assignee": ", ".join(items.as_words(row.pop("assignee", None))),
    }
    draft.extra = row
    return draft


def _sections(body: str) -> dict[str, list[str]]:
    """Split off criteria and comments. All the rest, with its headings, is the description."""
    lines = body.split("\n")
    _, quoted, headings = markdown.parse(lines)
    sections: dict[str, list[str]] = {"description": []}
    current, within = "description", ""
    for position, line in enumerate(lines):
        marker = None if position in quoted else _MARKER.fullmatch(line)
        if marker and marker[2].upper() == "BEGIN" and not within:
            within = marker[1].upper()
            current = {"AC": "acceptance criteria", "COMMENTS": "comments"}.get(
                within, "description"
            )
        elif marker and marker[1].upper() == within:
            current, within = "description", ""
        elif not within and (heading := headings.get(position)) and line.startswith("## "):
            # Only as Backlog.md writes one: a comment between rules looks like an underlined title.
            name = heading.text.lower().removesuffix("(optional)").strip(" :")
            current = name if name in _SECTIONS else "description"
            if name not in _SECTIONS:
                sections["description"].append(line)
        elif not marker:
            sections.setdefault(current, []).append(line)
    return sections


def _comments(lines: list[str]) -> list[DraftComment]:
    """Read comments. Each has `author:` and `created:` lines, then text between `---` lines."""
    found: list[tuple[dict[str, str], list[str]]] = []
    in_header = False
    for line in lines:
        label = re.fullmatch(r"(author|created|index): *(.*)", line.strip(), re.IGNORECASE)
        said = [each for each in found[-1][1][-3:] if each.strip()] if found else []
        if label and not in_header and said[-1:] in ([], ["---"]):
            found.append(({}, []))
            in_header = True
        if label and in_header:
            found[-1][0][label[1].lower()] = label[2]
            continue
        in_header = False
        if not found:
            found.append(({}, []))
        found[-1][1].append(line)
    return [
        DraftComment(
            "\n".join(text).strip().removeprefix("---").removesuffix("---").strip(),
            header.get("author", ""),
            header.get("created", ""),
        )
        for header, text in found
    ]
