import pytest

from gitkb.api import setup
from gitkb.exchange.adr import document, folders, madr, statuses
from gitkb.knowledge import entries
from gitkb.project import proposals
from gitkb.store import sync


def nygard(title, status="Accepted", decision="We will."):
    return f"# {title}\n\nDate: 2024-03-05\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n"


STYLES = {
    "nygard": "# 7. Use queues\n\nDate: 2024-03-05\n\n## Status\n\nRejected\n\n## Context\nx",
    "bullets": "# Use queues\n\n* Status: rejected <!-- optional -->\n* Date: 05.03.2024\n",
    "front": "---\nStatus: 'Rejected'\ndate: 2024-03-05\ndeciders: @a\n---\n# Use queues\n",
    "front-title": "---\ntitle: 'ADR-7: Use queues'\nstatus: rejected\ndate: 5 March 2024\n---\nx",
    "toml": '+++\ntitle = "Use queues"\nstatus = "rejected"\ndate = 2024-03-05\n+++\nx',
    "bold": "# ADR 007 - Use queues\n\n**Status:** REJECTED  \n**Date**: March 5th, 2024\n",
    "one-line": "# Use queues\n\n> **Status:** ❌ Rejected | **Date:** 2024/03/05\n",
    "rows": "# Use queues\n\n| Field | Value |\n|---|---|\n"
    "| **Status** | Rejected |\n| Date | 5-March-2024 |",
    "bare-rows": "# Use queues\n\n| Status | Rejected |\n|:--|:--|\n| Date | 2024-03-05 |\n",
    "columns": "# Use queues\n\n| Date | Status | By |\n|--|--|--|\n"
    "| 2024-03-05 | `rejected` | x |\n",
    "two-columns": "# Use queues\n\nStatus | Date\n--- | ---\nRejected | 2024-03-05\n",
    "at-the-end": "# Use queues\n## Context\nStatus: 404\n"
    "## Date\n2024-03-05\n### STATUS\n- Rejected.",
    "in-heading": "# [ADR-0007] Use queues\n\n## Status: Rejected (2024-03-05)\n",
    "underlined": "Use queues\n==========\n\nDate: 2024-03-05\n\n"
    "Status\n------\n\n~~Accepted~~ Rejected\n",
    "history": "# Use queues\n## Status\n- 2024-03-05: Proposed\n- 2024-04-01: Rejected\n",
    "ticked": "# Use queues\nDate: 2024-03-05\n## Status\n- [x] Rejected\n- [ ] Superseded\n",
    "label-alone": "# Use queues\n\n**Status**\n\nRejected\n\n**Date**\n2024-03-05\n",
    "fenced": "```\n# No\nStatus: accepted\n```\n"
    "# Use queues\nStatus: rejected\nDate: 2024-03-05\n",
    "html": "# Use queues\n<table><tr><th>Status</th><td>Rejected</td></tr>\n"
    "<tr>\n<td>Date</td>\n<td>2024-03-05</td>\n</tr></table>",
    "wide-rows": "# Use queues\n| Key | Value | Note |\n|-|-|-|\n"
    "| Status | Rejected | dear |\n| Date | 2024-03-05 | |",
    "history-table": "# Use queues\n| Date | By | Status |\n|-|-|-|\n"
    "| 2024-03-05 | a | Deprecated |\n| 2024-04-01 | b | Rejected |",
    "rst": "7. Use queues\n#############\n\nStatus\n~~~~~~\n\nRejected on 5 March 2024\n",
    "dashes": "# ADR 7\n\n## Use queues\n\nStatus - Rejected\n\n**Date** 2024-03-05\n",
    "terms": "# PLAT-ADR-7: Use queues\n\nStatus\n: :x: Rejected\n\nDate\n: 2024-03-05\n",
    "commas": "# Architecture Decision Record 7: Use queues\nDate: 2024-03-05, Status: Rejected",
    "run-on": "# Use queues\n**Date:** 2024-03-05 **Status:** Proposed → Rejected",
    "choices": "# Decision Record\n## Title\nUse queues\n## Date\n2024-03-05\n"
    "## Status\nproposed | **rejected** | superseded",
    "in-title": "# [Rejected] Use queues\n:revdate: 2024-03-05\n",
    "prose": "# Use queues\n## Status\nRejected 2024-03-05\n\nDeprecated clients need them.",
    "cells": "# Use queues\n| **Status:** Rejected | **Date:** 2024-03-05 |\n",
    "asciidoc": "= Use queues\n:date: 2024-03-05\n\n== Status\n\nRejected\n",
}


def test_every_style_gives_the_same_decision_and_keeps_its_text(here):
    here.write({f"adr/{style}/ADR-007_x.md": text for style, text in STYLES.items()})
    assert here.bring("adr", "adr").counts == (len(STYLES), 0, 0, 0)
    found = here.by("source")
    for style, text in STYLES.items():
        fields = found[f"adr/{style}/ADR-007_x.md"].fields
        said = [fields.get(name) for name in ("title", "number", "status", "date", "text")]
        assert said == ["Use queues", 7, "rejected", "2024-03-05", text], style


@pytest.mark.parametrize(
    ("stated", "ours", "remark"),
    [
        ("Superceded by ADR-2", "superseded", ""),
        ("Superseded by TBD", "superseded", ""),
        ("Approved", "accepted", "'approved' is taken as accepted"),
        ("Not accepted", "rejected", "taken as rejected"),
        ("Partly superseded", "accepted", "unknown status 'Partly superseded'"),
        ("On hold", "proposed", "unknown status 'On hold'"),
        ("accepted | rejected | deprecated", "proposed", "unknown status"),
        ("", "proposed", "its status is left open"),
    ],
)
def test_a_status_is_never_guessed_silently(here, stated, ours, remark):
    notes = here.bring("adr", "0001-a.md", nygard("T", stated)).notes
    said = [line for line in notes.splitlines() if "not in the folder" not in line]
    assert (here.one().status, len(said)) == (ours, bool(remark)) and remark in notes


def test_supersession_is_linked_from_either_end_by_link_number_or_slug(here):
    here.write(
        {
            "adr/0001-a.md": nygard("A", "Superseded by [2. B](0002-b.md)"),
            "adr/0002-b.md": nygard("B", decision="Postgres replaces 3 databases."),
            "adr/0003-c.md": nygard("C"),
            "adr/0004-d.md": nygard("D", "Accepted\n\nSupersedes ADR-0003 and ADR-99"),
            "adr/0005-e.md": nygard("E", "Proposed\n\nSupersedes ADR-4\nAmends [B](./0002-b.md)"),
            "adr/old/0003-c.md": nygard("Other C"),
            "adr/20240101-f.md": "---\nstatus: superseded by 20240202-g\n---\n# F",
            "adr/20240202-g.md": "# G",
        }
    )
    notes, found = here.bring("adr", "adr").notes, here.by("title")
    for old, new in ("AB", "CD", "FG"):
        assert (found[old].text_of("status"), found[old].text_of("superseded_by")) == (
            "superseded",
            found[new].id,
        )
        assert found[new].items_of("supersedes") == [found[old].id]
    assert found["D"].text_of("status") == found["Other C"].text_of("status") == "accepted"
    assert found["E"].items_of("links") == [found["B"].id]
    assert "0004-d.md:9: ADR 99 is not in the folder" in notes and "number 3 is shared" in notes
    assert (found["G"].number, found["G"].text_of("date")) == (7, "2024-02-02")
    assert here.bring("adr", "adr/0002-b.md").counts == (0, 0, 1, 0)
    assert entries.reason(found["A"]) == "We will."


def test_supersession_in_other_words(here):
    stated = {
        1: ("Superseded (see ADR-9)", 9),
        2: ("Deprecated in favour of [ADR 9](0009-x.md)", 9),
        3: ("**Superseded** by [the next][n]. See ADR-8 too.\n\n[n]: 0009-x.md", 9),
        4: ("Accepted", 8),
        5: ("Accepted", 8),
        6: ("Accepted. May be superseded by ADR-9.", None),
        7: ("Accepted", None),
        8: ("Accepted\n\nSupersedes ADRs 4 and 5. See also ADR-7.", None),
        9: ("Accepted", None),
    }
    here.write({f"adr/000{n}-x.md": nygard("X", status) for n, (status, _) in stated.items()})
    here.write({"adr/rejected/0010-x.md": "# X"})
    here.write({"adr/0011-x.md": "# X\n> **Note:** This ADR is superseded by ADR-7."})
    here.bring("adr", "adr")
    found = here.by("number")
    for number, (_, successor) in stated.items():
        expected = found[successor].id if successor else ""
        assert found[number].text_of("superseded_by") == expected, number
        assert (found[number].text_of("status") == "accepted") == (not successor), number
    assert found[9].items_of("supersedes") == [found[number].id for number in (1, 2, 3)]
    assert found[11].text_of("superseded_by") == found[7].id
    assert found[10].text_of("status") == "rejected"


def test_templates_indexes_and_other_documents_are_skipped_with_their_cause(here, world):
    kept = ("0003-use-a-template-engine.md", "0004-queues/README.md", "0005-index.md", "plain.md")
    left = ("README.md", "0000-template.md", "adr-template-short.md", "templates/0001-x.md")
    left += ("CONTRIBUTING.md", "NNNN-title-with-dashes.md")
    here.write({f"adr/{name}": nygard(name) for name in (*kept, *left)})
    here.write(
        {
            "adr/0009-x.md": nygard("[short title]"),
            "adr/notes.md": "Hi",
            "adr/7.md": b"\0\1\2\3" * 9,
        }
    )
    world.here.write({"outside.md": nygard("Outside")})
    (here.path / "adr/0010-link.md").symlink_to(world.root / "outside.md")
    result = here.bring("adr", "adr")
    assert set(here.by("source")) == {f"adr/{name}" for name in kept} and result.counts == (
        4,
        0,
        0,
        10,
    )
    assert [skip.place.file.rpartition("/")[2] for skip in result.failed] == [
        "0010-link.md",
        "7.md",
    ]
    assert here.by("source")["adr/0004-queues/README.md"].number == 4


def test_a_project_root_means_its_adr_folders(here):
    here.write({"why/0001-a.md": nygard("A"), "CHANGES/0002-b.md": "# B", ".adr-dir": "why\r\n"})
    assert here.bring("adr", ".").counts == (1, 0, 0, 0)
    assert here.bring("adr", "why").counts == (0, 0, 1, 0)


def test_paths_that_are_mentioned_and_exist_become_anchors(here):
    text = "See `src/db`, src/api/main.py:12, [x](../../Makefile), gone/x.py, the src of docs/adr."
    code = dict.fromkeys(("src/db/a.py", "src/api/main.py", "Makefile"), "x")
    here.clone.commit({**code, "docs/adr/0001-a.md": nygard("A", decision=text)})
    assert "anchored to" in here.bring("adr", "docs/adr").notes
    assert here.one().items_of("files") == ["src/db/**", "src/api/main.py", "/Makefile"]
    here.clone.git("rm", "-q", "Makefile")
    assert here.bring("adr", "docs/adr").counts == (0, 0, 1, 0)


def test_an_old_checkout_does_not_roll_back_and_a_moved_file_is_the_same_decision(here):
    for day, status in enumerate(("Proposed", "Accepted"), 1):
        here.clone.stage({"adr/0001-a.md": nygard("A", status)})
        here.clone.git("commit", "-qm", "x", env={"GIT_COMMITTER_DATE": f"2024-01-0{day}T00:00Z"})
    here.bring("adr", "adr")
    here.clone.git("checkout", "-q", "HEAD^")
    assert "has changed since" in here.bring("adr", "adr").notes
    here.clone.git("checkout", "-q", "main")
    here.clone.git("mv", "adr", "decisions")
    assert here.bring("adr", "decisions").counts == (0, 1, 0, 0)
    assert here.bring("adr", "decisions/0001-a.md", nygard("A", "Deprecated")).counts == (
        0,
        1,
        0,
        0,
    )
    assert here.one().text_of("status") == "deprecated"


def test_a_resaved_file_is_the_same_decision(here, resaved):
    text = "---\nstatus: rejected\n---\n" + nygard("Café “x”")
    here.bring("adr", "0001-a.md", text)
    assert here.bring("adr", "0001-a.md", resaved(text)).counts == (0, 0, 1, 0)


def test_an_ambiguous_date_is_reported_until_something_settles_it(here):
    result = here.bring("adr", "0001-a.md", "# A\nDate: 01/02/2024")
    assert "0001-a.md:2: '01/02/2024' could have its day or its month first" in result.notes
    assert here.one().fields["source_fields"] == {"date": "01/02/2024"}
    here.write({"0002-b.md": "# B\nDate: 01/25/2024"})
    here.bring("adr", ".")
    assert here.by("title")["A"].text_of("date") == "2024-01-02"


def test_an_agent_only_proposes_and_accepting_gives_the_files_status(here):
    here.write({"adr/0001-a.md": nygard("A", "Superseded by ADR-2"), "adr/0002-b.md": nygard("B")})
    here.bring("adr", "adr", agent=True)
    assert here.store.tally("status") == {"proposed": 2}
    assert here.bring("adr", "adr", agent=True).counts == (0, 0, 2, 0)
    for decision in here.store.select():
        proposals.settle(here.store, decision, accept=True)
    assert [each.text_of("status") for each in here.store.select()] == [
        "superseded",
        "accepted",
    ]
    result = here.bring("adr", "adr/0002-b.md", nygard("B", decision="No."), agent=True)
    assert "only a person" in result.skipped["0002-b.md:1"]


def test_publishing_keeps_the_numbers_that_files_gave(world, here):
    here.clone.git("remote", "add", "origin", world.remote.path)
    here.clone.call(setup.init, hooks=False)
    here.write({"adr/0001-a.md": nygard("A"), "adr/0001-b.md": nygard("B")})
    here.bring("adr", "adr")
    store = here.clone.store()
    sync.Exchange(store, store.upstream, 30).sync()
    assert [store.alias(each) for each in store.select()] == ["ADR-1", "ADR-1b"]


def test_an_adr_that_was_not_markdown_comes_back_whole_from_an_export(here, new_place):
    text = "= Use queues\n\n== Status\n\nRejected\n"
    here.bring("adr", "0001-a.adoc", text)
    other = new_place()
    other.bring("adr", "0001-a.md", madr.render(here.store, here.one()))
    assert other.one().text_of("text") == text


@pytest.mark.parametrize(
    "text",
    [
        "## Status\n**Status:** Accepted\n**Superseded by:** N/A",
        "## Status\nAccepted\n\nSuperseded by: -",
        "## Options\n### A\nStatus: rejected\n## Outcome\nStatus: accepted",
        "## Context\n| Option | Status | Cost |\n|-|-|-|\n| A | Rejected | 1 |",
        "## Context\n| Column | Type | Note |\n|-|-|-|\n| id | int | |\n| status | text | x |",
        "## Context\n- **State** lives in Redis",
    ],
)
def test_what_only_looks_like_a_status_leaves_a_decision_in_force(text):
    assert statuses.status(document.parse(f"# T\n{text}")).ours == "accepted"


def test_a_prefix_may_be_long_or_stand_before_a_date():
    assert folders.name_of("OPS-ADR-Network-0002-x.md")[1:] == (2, "", "x")
    assert folders.name_of("ADR-2021-03-04-x.md")[1:] == (None, "2021-03-04", "x")
    assert document.parse("# ADR-2021-03-04: X")[:2] == ("X", None)


@pytest.mark.parametrize(
    ("stem", "number", "words"),
    [
        ("2021-001-x", "2021-1", "x"),
        ("ADR_2021_0012_x", "2021-12", "x"),
        ("0003.1-x", "3.1", "x"),
        ("0003.1", "3.1", ""),
        ("0003.2fa", 3, "2fa"),
        ("0003-2-factors", 3, "2-factors"),
        ("use-python-3.12", None, "use-python-3.12"),
    ],
)
def test_a_compound_number_is_not_taken_for_its_first_part(stem, number, words):
    assert folders.name_of(f"{stem}.md")[1:] == (number, "", words)


@pytest.mark.parametrize(
    ("text", "title", "number", "ours"),
    [
        ("# ADR-2021-001: X", "X", "2021-1", "accepted"),
        ("# 3.1. X", "X", "3.1", "accepted"),
        ("# 2.0 is the API's version", "2.0 is the API's version", None, "accepted"),
        ("ADR 4: X\n\nStatus: Rejected", "X", 4, "rejected"),
        ("# State: of the union\n## Status\nRejected", "State: of the union", None, "rejected"),
        ("# 5. Status: draft pages are hidden", "Status: draft pages are hidden", 5, "accepted"),
        ("State - on the server\n===\nx", "State - on the server", None, "accepted"),
        ("# Tags: a flat list", "Tags: a flat list", None, "accepted"),
        ("# State\nIt is in Redis.\n## Status\nRejected", "State", None, "rejected"),
        ("# X\n## State: its home\n## State\nIt is in Redis.\n## Decision", "X", None, "accepted"),
        ("# X\n## State\nOn hold", "X", None, "proposed"),
        ("---\ntitle: X\n---\n# Status: Rejected", "X", None, "rejected"),
        ("---\nmetadata:\n  adr: {id: 6, title: X, status: rejected}\n---\n", "X", 6, "rejected"),
        ("---\nstatus:\n  value: rejected\n---\n# X", "X", None, "rejected"),
        ("---\nstatus:\n- {on: 2024-01-02, is: rejected}\n---\n# X", "X", None, "rejected"),
        ('+++\ntitle = "X"\n[extra]\nstatus = "rejected"\n+++\n', "X", None, "rejected"),
        ("---\njira: {id: 9, status: open}\n---\n# X\nStatus: rejected", "X", None, "rejected"),
        ("---\noptions: {a: {status: rejected}}\n---\n# X", "X", None, "accepted"),
    ],
)
def test_titles_numbers_and_statuses_are_told_apart(text, title, number, ours):
    parsed = document.parse(text)
    assert (parsed.title, parsed.number, statuses.status(parsed).ours) == (title, number, ours)


def test_plain_text_and_compound_numbers_are_imported_and_no_document_is_passed_over(here):
    here.write(
        {
            "adr/0003-a.txt": "ADR 3: A\n\nStatus: Superseded by ADR-0003.1\n",
            "adr/0003-timings.txt": "12 ms",
            "adr/0003-a.pdf": "x",
            "adr/0003.1-b.md": "---\nlife: {status: superseded by 2021-001}\n---\n# B",
            "adr/0004-d.docx": "x",
            "adr/2021-001-c.md": "# C",
        }
    )
    result, found = here.bring("adr", "adr"), here.by("title")
    assert set(result.skipped) == {"0003-timings.txt:1", "0003-a.pdf:1", "0004-d.docx:1"}
    assert [skip.place.file[-5:] for skip in result.failed] == [".docx"]
    assert [found[title].number for title in "ABC"] == [3, 4, 5]
    assert [found[old].text_of("superseded_by") for old in "AB"] == [found[new].id for new in "BC"]
    assert found["C"].fields["source_fields"] == {"number": "2021-1"}
    assert "gets a new one" in result.notes and "read from 'life.status'" in result.notes


@pytest.mark.parametrize("answer", ["accept", "reject"])
def test_a_proposal_that_was_answered_here_is_imported_again_without_remark(here, answer):
    here.bring("adr", "adr/0001-a.md", nygard("A", "Proposed"))
    here.edit(here.one(), answer, status=f"{answer}ed")
    assert not here.bring("adr", "adr/0001-a.md").notes
    assert not here.bring("adr", "adr/0001-a.md", nygard("A", "Proposed", "Reworded.")).notes
    assert here.one().status == f"{answer}ed" and "Reworded." in here.one().text
