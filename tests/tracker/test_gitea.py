"""Against a real Gitea."""

import threading

import pytest

from tests.tracker.servers import HANG_UP, Relay


def issues(project):
    return project.api("GET", "/issues", state="all", type="issues", limit=50)[::-1]


def said(project, number):
    comments = project.api("GET", f"/issues/{number}/comments")
    return [comment["body"].partition("\n")[0] for comment in comments]


def test_every_field_goes_both_ways(gitea, project, repo, using):
    kb = using(repo)
    project.invite(gitea.user("builder"))
    card = kb.card("Add retries", "-m", "Back off.", "--tags", "net,bug", "--assignee", "@Builder")
    kb("card", "comment", card, "Started")
    kb("card", "done", kb.card("Long finished"))
    kb.sync("--url", f"{project.url}.git", "--kind", "gitea")
    assert repo.git("config", "kb.tracker.url") == project.url
    (issue,) = issues(project)
    assert (issue["title"], issue["assignee"]["login"]) == ("Add retries", "builder")
    assert issue["body"].startswith("Back off.\n\n<!-- gitkb card ")
    assert {label["name"] for label in issue["labels"]} == {"net", "bug"}
    assert said(project, 1) == ["Started"]
    assert kb("show", card)["source"] == issue["html_url"]
    kb.assert_idle()

    edits = {"title": "Retry", "body": "Twice.\r\nThen stop.", "assignees": ["owner"]}
    project.api("PATCH", "/issues/1", {**edits, "state": "closed"})
    ui = project.api("POST", "/labels", {"name": "UI", "color": "ffffff"})["id"]
    project.api("PUT", "/issues/1/labels", {"labels": [ui]})
    reply = project.api("POST", "/issues/1/comments", {"body": "Thanks"})
    kb.sync()
    shown = kb("show", card)
    assert (shown["title"], shown["description"]) == ("Retry", "Twice.\nThen stop.")
    assert (shown["tags"], shown["assignee"], shown["status"]) == (["UI"], "owner", "complete")
    assert (shown["landed"], shown["conflicts"]) == (None, [])
    assert [(c["text"], c["author"]) for c in shown["comments"]][1] == ("Thanks", "owner")
    kb.assert_idle()

    cleared = ("--unset", "assignee", "--unset", "tags", "--unset", "description")
    kb("edit", card, "--title", "Again", "--status", "planned", *cleared)
    kb("edit", shown["comments"][0]["id"], "-m", "Restarted")
    project.api("PATCH", f"/issues/comments/{reply['id']}", {"body": "Many thanks"})
    assert [title for title, _ in kb.outbox()] == ["Again", "Restarted"]
    kb.sync()
    (issue,) = issues(project)
    assert (issue["title"], issue["state"], issue["labels"]) == ("Again", "open", [])
    assert issue["assignees"] is None and issue["body"].startswith("<!--")
    assert said(project, 1) == kb.comments(card) == ["Restarted", "Many thanks"]
    kb.assert_idle()


def test_pages_are_followed_and_pull_requests_ignored(gitea, project, repo, using, serving):
    project = gitea.project(auto_init=True)
    file = {"content": "eAo=", "new_branch": "topic"}
    project.api("POST", "/contents/x", file)
    project.api("POST", "/pulls", {"title": "A change", "head": "topic", "base": "main"})
    project.api("POST", "/issues/1/comments", {"body": "On the pull request"})
    for number in range(52):
        project.api("POST", "/issues", {"title": f"Issue {number}"})
        project.api("POST", "/issues/2/comments", {"body": f"Comment {number}"})
    relay = serving(Relay(gitea.url))  # so its links name an address other than ours
    kb = using(repo, project.url.replace(gitea.url, relay.origin), "gitea")
    kb.sync()
    cards = kb.cards()
    assert list(cards) == [f"Issue {number}" for number in range(52)]
    assert kb.comments(cards["Issue 0"].id) == [f"Comment {number}" for number in range(52)]
    assert len(repo.store().select("comment")) == 52
    assert {r.path.rpartition("/")[2] for r in relay.requests if r.query.get("page") == "2"} == {
        "issues",
        "comments",
    }
    kb.sync("--url", project.url, "--kind", "gitea")  # the same tracker by another name
    assert len(kb.cards()) == 52
    kb.assert_idle()


@pytest.mark.parametrize(("ending", "resumer"), [("/issues", "a"), ("/comments", "b")])
def test_killed_between_a_write_and_its_answer(
    gitea, project, a, b, using, serving, pauses, ending, resumer
):
    relay = serving(Relay(gitea.url))
    url = project.url.replace(gitea.url, relay.origin)
    first, second = using(a, url, "gitea"), using(b, url, "gitea")
    cards = [first.card(title, "--tags", "net") for title in ("One", "Two")]
    for card in cards:
        first("card", "comment", card, "Noted")
    written, killed = threading.Event(), threading.Event()

    def stall(serve):
        serve()
        written.set()
        killed.wait(60)
        return HANG_UP

    relay.once("POST", ending, stall)
    with a.start("git-kb", "tracker", "sync") as process:
        assert written.wait(60)
        process.kill()
    killed.set()
    assert "being synced by Clone A" in second.fails("--wait", "0", code=1)
    assert second("tracker", "status")["syncing"] == "Clone A <a@example.com>"
    kb = first if resumer == "a" else second
    kb("edit", cards[0], "--title", "One, renamed")
    kb.sync()
    assert sum(pauses) < (5 if resumer == "a" else 130)
    found = issues(project)
    assert [(x["title"], len(x["labels"])) for x in found] == [("One, renamed", 1), ("Two", 1)]
    assert said(project, 1) == said(project, 2) == kb.comments(cards[0]) == ["Noted"]
    assert len(kb.cards()) == 2 and kb("conflicts") == []
    kb.assert_idle()


def test_two_clones_at_once(project, a, b, using):
    clones = [using(clone, project.url, "gitea") for clone in (a, b)]
    shared = clones[0].card("Shared")
    clones[0]("card", "comment", shared, "Once")
    for kb in clones:
        kb("sync")
        kb.card(f"From {kb.clone.path.name}")
    project.api("POST", "/issues", {"title": "From the tracker"})
    running = [clone.start("git-kb", "tracker", "sync") for clone in (a, b, a)]
    for process in running:
        errors = process.communicate(timeout=200)[1]
        assert process.returncode == 0, errors
    titles = ["From a", "From b", "From the tracker", "Shared"]
    assert sorted(issue["title"] for issue in issues(project)) == titles
    assert len(project.api("GET", "/issues/comments")) == 1
    for kb in clones:
        kb("sync")
        assert sorted(card.title for card in kb.clone.store().select("card")) == titles
        assert kb("conflicts") == []
        kb.assert_idle()


def test_a_password_from_the_credential_helper(project, repo, using, monkeypatch):
    monkeypatch.delenv("GITEA_TOKEN")
    kb = using(repo, project.url, "gitea")
    assert "there is no token" in kb.fails(code=2)
    answer = f"echo username={project.owner.name}; echo password={project.owner.password}"
    repo.script("../helper", f'echo "$1" >> "$0.log"; {answer}')
    repo.git("config", "credential.helper", str(repo.path.parent / "helper"))
    kb.card("One")
    kb.sync()
    assert len(issues(project)) == 1
    assert (repo.path.parent / "helper.log").read_text() == "get\n"
