"""The real Pi, Codex and opencode, against a scripted model."""

from tests.agents.talk import with_workspace
from tests.scripted_model import Mcp, Shell


def test_an_agent_starts_informed_and_the_next_one_hears_of_its_work(harness, model, a, b):
    with_workspace(a).kb("work", "state", "--phase", "phase-one")
    a.fact("The resolver is marker-7")
    a.kb("decide", "Notes are plain", "--files", "NOTES.md")
    a.kb("work", "edit", "net", "--folder", ".")
    a.kb("agent", "install", harness.name)
    a.git("add", "--all")
    a.commit(message="Connect the agent")
    steps = [
        Mcp("kb_work_state", {"phase": "phase-two"}),
        Mcp("kb_work_journal", {"text": "moved the zones"}),
        Shell("cat NOTES.md; git kb work show --json"),
        "Done.",
    ]
    harness.run(a, "hello", script=steps)
    first, last = model.requests[0], model.requests[-1]
    assert first.tool_results == [] and "phase-one" in first.text and "marker-7" in first.text
    assert last.text.count("marker-7") == 1
    assert "Notes are plain" in last.text and "Notes are plain" not in first.text
    assert '"phase": "phase-two"' in last.tool_results[-1]
    (session,) = a.json("session", "list")
    assert (session["harness"], session["status"]) == (harness.name, "done")
    assert [each["session"] for each in a.json("work", "journal", "--show")] == [session["id"]]
    a.git("push", "-q")
    b.git("pull", "-q")
    harness.run(b, "hello", script=["Hi."])
    assert "phase-two" in model.requests[0].text and "moved the zones" in model.requests[0].text


def test_in_codexs_sandbox_the_command_line_points_to_the_tools(codex, model, repo):
    repo.kb("agent", "install", "codex")
    fact = {"kind": "fact", "area": "net", "text": "through the server"}
    codex.run(repo, "hi", script=[Shell("git kb add fact net direct"), Mcp("kb_add", fact), "Ok."])
    assert "git kb mcp" in model.requests[-1].tool_results[0]
    assert repo.texts() == ["through the server"]


def test_codex_takes_commits_and_verifies_inside_its_sandbox(codex, model, repo):
    repo.commit({".gitkb/config.yaml": "verify: [test -f a.txt]\n"})
    repo.kb("trust", "--yes")
    card = repo.card("Add the marker file")
    work = "echo a > a.txt && git add a.txt && git commit -qm 'Add a' && git kb card verify"
    model.play([Shell(work), "Done."])
    (run,) = repo.json("lease", "run", card, "--agent", "codex")
    assert "Add the marker file" in model.requests[0].text
    assert "assed" in model.requests[-1].tool_results[0]
    assert run["status"] == "ready"
    assert f"Card: {card}" in repo.at(run["worktree"]).git("log", "-1")
