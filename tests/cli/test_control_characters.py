"""No text from a record or a file's name can drive the terminal."""

import contextlib
import os
import re
import tty

from tests.cards import team
from tests.world import aws_key, foreign_event

solo = team.solo
HOSTILE = "<\x1b]0;title\x07\x1b[2J\r\x08\x7f\x9b31m\x85\u202e>"
RAW = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
TEXTS = """text title name summary owner source url resolution context alternatives consequences
    objective phase active blocked next jira wiki handoff description assignee type reason rule
    path fingerprint zone verified_by proposed_by agent worker risk priority date until target
    branch harness persona note expires""".split()  # noqa: SIM905
LISTS = ("tags", "areas", "repos", "criteria", "steps", "links", "exclude", "needs")
KINDS = ("fact", "decision", "gotcha", "link", "flow", "pattern", "area", "workspace", "journal",
         "document", "card", "comment", "lease", "waiver", "proposal", "session",
         "report")  # fmt: skip
IDS = {kind: f"{number:02x}" * 10 for number, kind in enumerate(KINDS, 160)}


def escapes(clone, command, *arguments):
    said = clone.kb(*command.split(), *arguments, code=None).all
    assert not RAW.search(said), f"{command}: {said!r}"
    return "\\x1b" in said or "\\u001b" in said


def watch(screen, terminal):
    """All that a terminal shows until the program on it ends."""
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
        while more := file.read(1 << 16):
            shown += more
    return shown.decode()


def events():
    values = dict.fromkeys(TEXTS, f"word {HOSTILE}") | {name: [HOSTILE] for name in LISTS}
    values |= {"area": "net", "workspace": "net", "card": IDS["card"], "files": ["*", HOSTILE]}
    header = {"author": HOSTILE, "session": HOSTILE, "time": HOSTILE}
    files = {f"events/{HOSTILE}": "damaged"}
    for kind, record in IDS.items():
        own = {"slug": "net"} if kind in ("area", "workspace") else {}
        files |= foreign_event(kind, record, set=values | own | {HOSTILE: HOSTILE}, **header)
        odd = {"text": HOSTILE, "title": HOSTILE, "slug": HOSTILE, "status": HOSTILE}
        files |= foreign_event(kind, record[:-1] + "f", set=values | odd | {"area": HOSTILE})
    return files | foreign_event("fact", IDS["fact"], set={"text": HOSTILE}, **header)


def test_in_any_field_of_any_record(solo):
    solo.tamper(events())
    showing = [f"{verb} {record}" for record in IDS.values() for verb in ("show", "log")]
    showing += ["list", "log", "load net", "search word", "why README.md", "recall word", "board"]
    showing += ["conflicts", "area list", "area show net", "work list", "work show net", "doctor"]
    showing += ["work journal --show -w net", "doc list -w net", "card list", "card tree"]
    showing += ["list --json", "status --json", f"rm {IDS['link']}", f"restore {IDS['link']}"]
    others = [
        "status",
        "stale",
        "queue",
        "lease list",
        "session list",
        "session tree",
        "lens prime",
    ]
    others += ["context -w net --prompt word", "card lint", "learn status", "learn history", "undo"]
    others += [f"doc show {IDS['document']} -w net", "work start net", "work state", "work handoff"]
    others += [f"{verb} {IDS['card']}" for verb in ("lease take", "card verify", "queue", "merge")]
    others += [f"accept {IDS['proposal']}", "review README.md"]
    assert [command for command in showing if not escapes(solo, command)] == []
    for command in others:
        escapes(solo, command)


def test_in_an_export_to_a_terminal(solo):
    """Into a pipe or a file an export is exact, so this takes a real terminal."""
    solo.tamper(events())
    for form in ("jsonl", "csv", "agents-md"):
        screen, terminal = os.openpty()
        tty.setraw(terminal)
        process = solo.start("gitkb", "export", form, "-", stdout=terminal)
        shown = watch(screen, terminal)
        process.communicate()
        assert "word" in shown and not RAW.search(shown), form


def test_in_a_question(solo):
    solo.git("config", "core.hooksPath", f"tracked {HOSTILE}")
    screen, terminal = os.openpty()
    tty.setraw(terminal)
    process = solo.start("gitkb", "init", env={"NO_COLOR": "1"}, stdin=terminal, stderr=terminal)
    os.write(screen, b"n\n")

    shown = watch(screen, terminal)

    process.communicate()
    assert "[y/N]" in shown and "\\x1b" in shown and not RAW.search(shown)


def test_in_a_files_name(solo):
    name = f"{HOSTILE}\udcff.txt"
    solo.kb("decide", "No TODO", "--files", "*.txt")
    work = solo.take(card := solo.card("Build it", "--files", "src/**"))
    work.stage({name: f"key = '{aws_key()}' {HOSTILE}\n"})
    assert all(escapes(work, each) for each in ("check --staged", "hooks run pre-commit"))
    escapes(work, "lens route --staged")
    work.commit(message=HOSTILE)
    for command in ("gate --base main", "card verify", f"queue {card}"):
        assert escapes(work, command), command
    for form in ("markdown", "github", "gitlab", "junit", "sarif"):
        escapes(work, f"gate --base main --format {form}")
    for command in ("why", "import jsonl", "show", "add fact net -F"):
        assert escapes(work, command, f"{name}x" if "-F" in command else name), command
