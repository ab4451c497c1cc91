"""What a brief says, and in which order."""

from gitkb.api import leases
from gitkb.context import wording

LONG = "The cache looks harmless. " * 40 + "Never clear it during a deploy."


def brief(clone, card):
    return clone.call(leases.brief, card)


def guidance(clone, title, **fields):
    with clone.api() as kb:
        card = kb.cards.create(title, **fields).id
    return {lens["id"]: lens["guidance"].split("\n") for lens in brief(clone, card).view["lenses"]}


def test_the_teams_records_come_first_and_whole(solo):
    solo.api().entries.add("gotcha", "docs", LONG, resolution="Wait an hour", files=["docs/**"])
    solo.api().entries.decide("Pages are short", LONG.upper(), files=["docs/**"])
    text = brief(solo, solo.card("Explain", "--files", "docs/*.md", "--criterion", "Clear")).text
    assert text.startswith("# Explain\n\n## What the team has recorded\n")
    for part in (LONG, LONG.upper(), "Resolution: Wait an hour", "'git kb lens prime'"):
        assert part in text


def test_a_stray_script_among_pages_calls_for_no_lens_of_its_own(solo):
    pages = {f"docs/{number}.md": "Text\n" for number in range(8)}
    solo.commit(pages | {"docs/conf.py": "", "docs/site.yml": "", "docs/requirements.txt": ""})
    assert list(guidance(solo, "Explain the flags", files=["docs/**"])) == ["tech-writer"]


def test_plain_code_calls_for_no_guidance(solo):
    assert guidance(solo, "Round the totals", files=["src/*.py", "settings.json"]) == {}


def test_many_lenses_share_six_lines_and_the_nearest_line_leads(solo):
    files = ["db/migrations/*.sql", "Dockerfile", "src/auth/**", "web/*.tsx"]
    lines = guidance(solo, "Hash passwords with argon2id, behind OAuth", files=files)
    assert sum(map(len, lines.values())) == 6
    assert "argon2id" in lines["security"][0]


def test_a_projects_own_lens_leads_and_its_paragraphs_are_lines(solo):
    body = "## Guidance\n\nUse whole\ncents.\n\nRound last.\n"
    solo.commit({".gitkb/lenses/money.md": f"---\napplies_when: {{baseline: true}}\n---\n{body}"})
    lines = guidance(solo, "Bill", files=["src/auth/*.py"])
    assert next(iter(lines.items())) == ("money", ["- Use whole cents.", "- Round last."])


def test_a_brief_says_what_its_prerequisites_delivered(solo):
    first = solo.card("Add the parser")
    work = solo.take(first)
    work.commit({"parser.py": "x = 1\n"})
    work.api().entries.add("gotcha", "input", "Tabs count as eight")
    assert work.verify().passed
    solo.api().queue.merge(first)
    second = solo.card("Choose a format")
    solo.api().cards.comment(second, "We chose TOML")
    solo.api().cards.done(second)
    text = brief(solo, solo.card("Print", "--needs", first, "--needs", second)).text
    landed = solo.api().cards.get(first).landed[:8]
    assert f"Add the parser: landed as {landed}, changing parser.py" in text
    assert "Choose a format: completed without a merge; its last comment: We chose TOML" in text
    assert "Tabs count as eight" in text


def test_the_json_keeps_its_fields(solo):
    solo.kb("decide", "Pages are short", "--files", "*.md")
    view = solo.json("lease", "take", solo.card("Explain", "--files", "*.md"))["brief"]
    assert view.keys() >= {
        *("card", "title", "goal", "criteria", "files", "exclude", "comments"),
        *("needs_review", "objections", "lenses", "entries"),
    }
    assert view["lenses"][0].keys() >= {"id", "name", "guidance"}
    assert view["entries"][0].keys() >= {"id", "kind", "name", "title", "text", "status", "stale"}


def test_guidance_is_split_into_points_without_its_code_or_headings():
    text = "### Do\n1. One\n   more\n2. Two\n\n```\n- code\n```\n* Three"
    assert wording.guidance_points(text) == ["One more", "Two", "Three"]
