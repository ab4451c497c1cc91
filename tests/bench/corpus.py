"""The documents and questions of the retrieval benchmark.

The documents are other people's public samples, read from outside the project (see SOURCES.md
beside them). The questions and their answers are model-labelled: a model read the documents and
wrote them without seeing the search code or any ranking.
"""

import json
import re
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[2] / "shared" / "data"

ADR_FOLDERS = ("adr-nygard", "adr-madr", "adr-log4brains")
BEADS_FIELDS = ("description", "design", "acceptance_criteria", "notes")

FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---\n?", re.DOTALL)
HEADING = re.compile(r"^# +(?:\d+\. *)?(.+)$", re.MULTILINE)
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


def documents():
    """Yield every document as a dict of key, kind, title and text, in a fixed order."""
    yield from _decisions()
    yield from _beads()
    yield from _backlog()


def questions():
    """Yield every question as a dict of question, answers and split."""
    yield from _rows(HERE / "questions.jsonl")


def _decisions():
    for folder in ADR_FOLDERS:
        # Templates, indexes and READMEs have no number or date in front.
        for path in sorted((DATA / folder).glob("[0-9]*.md")):
            _, body = _split(path)
            heading = HEADING.search(body)
            yield _document(f"{folder}/{path.stem}", "decision", heading[1], body[heading.end() :])


def _beads():
    for issue in _rows(DATA / "beads" / "issues.jsonl"):
        if issue.get("status") != "tombstone":
            text = "\n\n".join(issue[name] for name in BEADS_FIELDS if issue.get(name))
            yield _document(f"beads/{issue['id']}", "card", issue["title"], text)


def _backlog():
    for path in sorted((DATA / "backlog-md").rglob("*.md")):
        front, body = _split(path)
        if path.parent.name in {"tasks", "completed", "drafts"} and front:
            title = re.sub(r"^\d+(?:\.\d+)*: *", "", _scalar(front, "title"))
            key = f"backlog-md/{_scalar(front, 'id')}"
            yield _document(key, "card", title, COMMENT.sub("", body))


def _document(key, kind, title, text):
    return {"key": key, "kind": kind, "title": title.strip(), "text": text.strip()}


def _rows(path):
    with path.open(encoding="utf-8") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def _split(path):
    """Return a file's front matter, empty if it has none, and its body."""
    text = path.read_text(encoding="utf-8")
    match = FRONT_MATTER.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


def _scalar(front, name):
    """Read a plain, quoted or folded YAML string; some samples are not valid YAML as a whole."""
    raw = re.search(rf"^{name}:(.*(?:\n +.*)*)", front, re.MULTILINE)[1]
    value = " ".join(raw.split()).removeprefix(">- ")
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    return json.loads(value) if value.startswith('"') else value
