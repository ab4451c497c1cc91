"""Taking the next card so that it keeps clear of the work in flight."""

import pytest

from gitkb.api import leases
from gitkb.errors import BadInput
from gitkb.landing import dispatch


def card(clone, files=(), title="Build it", **fields):
    with clone.api() as kb:
        return kb.cards.create(title, files=list(files), **fields).id


def next_card(clone):
    with clone.api() as kb:
        return kb.leases.take(avoid_overlap=True).card


@pytest.mark.parametrize(
    ("busy", "overlapping"),
    [
        ("src/**", "src/new.py"),
        ("src/new/a.py", "src/**"),
        ("new/**", "new/**"),
        ("*.py", "app/**"),
    ],
)
def test_a_card_whose_scope_overlaps_is_passed_over(solo, busy, overlapping):
    solo.commit({"app/main.py": "pass\n"})
    solo.take(card(solo, [busy]))
    card(solo, [overlapping])
    clear = card(solo, ["docs/**"])
    assert solo.json("lease", "take", "--next", "--avoid-overlap")["card"] == clear


def test_without_the_flag_the_order_is_plain(solo):
    solo.take(card(solo, ["src/**"]))
    first, _ = card(solo, ["src/**"]), card(solo, ["docs/**"])
    assert solo.json("lease", "take", "--next")["card"] == first


def test_priority_comes_before_overlap(solo):
    solo.take(card(solo, ["src/**"]))
    urgent, _ = card(solo, ["src/**"], priority="high"), card(solo, ["docs/**"])
    assert next_card(solo) == urgent


def test_when_all_overlap_the_one_that_overlaps_least_is_taken(solo):
    solo.take(card(solo, ["CHANGES.md", "src/a.py"]))
    card(solo, ["CHANGES.md", "src/a.py"])
    least = card(solo, ["CHANGES.md", "src/b.py"])
    assert next_card(solo) == least


def test_a_changelog_that_merges_by_union_is_no_overlap(solo):
    solo.commit({"CHANGES.md": "", ".gitattributes": "/CHANGES.md merge=union\n"})
    solo.take(card(solo, ["CHANGES.md", "src/a.py"]))
    first, _ = card(solo, ["CHANGES.md", "src/b.py"]), card(solo, ["docs/**"])
    assert next_card(solo) == first


def test_finished_work_counts_only_for_what_it_changed(solo):
    solo.offer({"src/a.py": "a"}, "--files", "src/**")
    card(solo, ["src/a.py"])
    clear, _ = card(solo, ["src/b.py"]), card(solo, ["docs/**"])
    assert next_card(solo) == clear


def test_another_clones_lease_is_avoided(dev, lead):
    dev.take(card(dev, ["src/**"]))
    card(lead, ["src/**"])
    clear = card(lead, ["docs/**"])
    assert next_card(lead) == clear


def test_a_card_with_no_scope_goes_by_where_its_words_lead(solo):
    solo.commit(
        {"src/invoice.py": "def round_invoice_total():\n    pass\n"}, "Round invoice totals"
    )
    solo.commit(
        {"src/login.py": "def check_login_password():\n    pass\n"}, "Check login passwords"
    )
    solo.take(card(solo, title="Round the invoice total up"))
    card(solo, title="Round the invoice total down")
    clear = card(solo, title="Check the login password twice")
    assert next_card(solo) == clear


def test_a_guess_that_is_too_weak_for_a_brief_still_counts(solo):
    solo.commit({"billing/invoice.py": "pass\n"}, message="Round the invoice")
    solo.take(card(solo, ["billing/**"]))
    vague = card(solo, title="Perhaps mention quarterly discounts somewhere near an invoice footer")
    clear = card(solo, ["docs/**"])
    assert next_card(solo) == clear
    solo.call(leases.take, vague)
    assert solo.call(leases.brief, vague).view["likely_files"] == []


def test_no_card_starves(solo, monkeypatch):
    monkeypatch.setattr(dispatch, "MOST_PASSES", 2)
    solo.take(card(solo, ["src/**"]))
    waiting = card(solo, ["src/**"])
    clear = [card(solo, [f"docs/{n}.md"]) for n in range(3)]
    assert [next_card(solo) for _ in range(3)] == [*clear[:2], waiting]


def test_a_named_card_leaves_nothing_to_choose(solo):
    error = solo.refusal(leases.take, card(solo), avoid_overlap=True, error=BadInput)
    assert "--next --avoid-overlap" in error


@pytest.mark.long
@pytest.mark.parametrize(
    ("flags", "avoids"),
    [("--jobs 2", True), ("--avoid-overlap", True), ("--jobs 2 --no-avoid-overlap", False)],
)
def test_several_jobs_avoid_overlap_unless_told_not_to(solo, flags, avoids):
    solo.configure(leases={"max_active": 2})  # a blocked lease keeps its place, so one card runs
    solo.take(card(solo, ["src/**"]))
    first, clear = card(solo, ["src/**"]), card(solo, ["docs/**"])
    worker = ("sh", "-c", "echo half > done; exit 1")
    runs = solo.kb("lease", "run", "--json", "--next", *flags.split(), "--", *worker, code=None)
    assert [run["card"] for run in runs.json] == [clear if avoids else first]
