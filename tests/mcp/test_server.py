import re

import pytest
from mcp import McpError

from gitkb.api import sessions
from tests.agents.talk import Talk, with_workspace
from tests.mcp.client import connect
from tests.world import aws_key

PROMISED = "search load list add decide why confirm work_state work_journal status lens_route check"


def test_knowledge_tools_resources_and_prompts(repo):
    repo.commit({"src/a.py": "x = 1\n"})
    repo.git("config", "kb.persona", "engineer")
    with connect(with_workspace(repo).at("src")) as kb:
        tools = kb.ask("list_tools").tools
        names = {tool.name for tool in tools}
        assert {f"kb_{name}" for name in PROMISED.split()} <= names
        assert not any(re.search("merge|revoke|accept|waive|signoff", name) for name in names)
        assert sum(len(t.model_dump_json(exclude_none=True)) for t in tools) < 8000
        added = kb.call("kb_add", kind="gotcha", area="net", text="NAT drops", files=["src/**"])
        assert "proposed" in kb.call("kb_decide", title="No globals", files=["src/**"])
        assert repo.api().records.get("ADR-1").session.startswith("mcp-")
        assert "NAT drops" in kb.call("kb_search", query="known issues with NAT?")
        assert "NAT drops" in kb.call("kb_load", area="net")
        assert "NAT" not in kb.call("kb_list", kind="decision")
        assert "[proposed]" in kb.call("kb_why", path="src/a.py")
        assert "[proposed]" in kb.call("kb_why", path="src/a.py:1")
        assert "cannot trace" in kb.call("kb_why", fails=True, path="src/a.py:9")
        assert "Confirmed" in kb.call("kb_confirm", id=added.split()[2].rstrip("."))
        kb.call("kb_work_state", phase="two", next="")
        kb.call("kb_work_journal", text="Looked around")
        kb.call("kb_doc", path="plan", text="<b>one</b>")
        assert kb.call("kb_doc", path="plan") == "<b>one</b>"
        for text in ("null", '{"a": [1]}'):
            kb.call("kb_doc", path="data", text=text)
            assert kb.call("kb_doc", path="data", text=None) == text
        kb.call("kb_doc", path="long", text="A line.\n" * 4000)
        assert "would lose the rest" in kb.call("kb_doc", path="long").split("\n")[0]
        assert "nothing was checked" in kb.call("kb_check", fails=True)
        repo.api().workspaces.edit(next="written meanwhile")
        assert "written meanwhile" in kb.call("kb_status")
        assert "security" in kb.call("kb_lens_route", files=["src/a.py"])
        repo.stage({"src/key.py": f"KEY = '{aws_key()}'\n"})
        assert (said := kb.call("kb_check")).startswith("Blocked") and aws_key() not in said
        assert "secret" in kb.call("kb_work_journal", fails=True, text=aws_key())
        assert "it takes" in kb.call("kb_work_state", fails=True, phaze="three")
        assert "needs a reason" in kb.call("kb_session_status", fails=True, status="blocked")
        uris = [str(each.uri) for each in kb.ask("list_resources").resources]
        assert uris == ["kb://workspace/net", "kb://area/net"]
        assert "Looked around" in kb.ask("read_resource", uris[0]).contents[0].text
        assert "NAT drops" in kb.ask("read_resource", uris[1]).contents[0].text
        prompt = kb.ask("list_prompts").prompts[0]
        assert "next ready card" in kb.ask("get_prompt", prompt.name).messages[0].content.text


def test_isolation_follows_the_calling_session(repo):
    for slug in ("mine", "theirs"):
        repo.api().workspaces.create(slug, slug, objective=f"hush {slug}")
    journal = repo.api().workspaces.write_journal("hush journal", workspace="theirs").id
    repo.api().documents.write("plan", "hush document", workspace="theirs")
    repo.call(sessions.set_bound, "t1", "theirs", True)
    with connect(repo, CLAUDE_CODE_SESSION_ID="before-clear") as kb:
        assert "no workspace" in kb.call("kb_work_state", fails=True)
        # The hook and the server need one parent, and setting LANG keeps the hook off the launcher.
        Talk(repo, "after-clear", GITKB_WORKSPACE="mine", LANG="C.UTF-8").start("clear")
        assert "hush mine" in kb.call("kb_work_state")
        assert kb.call("kb_search", query="hush") == "Nothing found."
        assert kb.call("kb_list", kind="journal") == "Nothing."
        for tool, arguments in (
            ("kb_work_state", {}),
            ("kb_work_state", {"phase": "x"}),
            ("kb_work_journal", {"text": "x"}),
            ("kb_doc", {"path": "plan"}),
            ("kb_card_create", {"title": "x"}),
        ):
            assert "does not belong" in kb.call(tool, fails=True, workspace="theirs", **arguments)
        for name in (journal, "theirs"):
            assert "hush" not in kb.call("kb_show", fails=True, id=name)
        with pytest.raises(McpError, match="does not belong"):
            kb.ask("read_resource", "kb://workspace/theirs")
        assert "hush journal" in kb.call("kb_work_journal", meta={"threadId": "t1"})
        repo.call(sessions.set_bound, "after-clear", "theirs", True)
        assert "mine, theirs" in kb.call("kb_work_state", fails=True)


def test_a_card_goes_from_plan_to_review_with_tools_alone(repo):
    repo.commit({".gitkb/config.yaml": "verify: [test -f src/a.txt]\n"})
    repo.trust()
    with connect(repo, GITKB_SESSION="s1") as kb:
        assert "card's branch" in kb.call("kb_commit", fails=True, message="Nope")
        kb.call("kb_card_create", title="Add a", files=["src/**"], criteria=["It exists"])
        assert "Add a" in kb.call("kb_card_list", ready=True)
        with_workspace(repo)  # the card is not in it
        assert "It exists" in kb.call("kb_lease_take")
        assert "Keep it up" in kb.call("kb_work_state")
        work = repo.at(repo.api().leases.list()[0].worktree)
        assert "pending" in kb.call("kb_add", kind="fact", area="net", text="a is text")
        work.write({"src/b.txt": f"key {aws_key()}\n"})
        assert "Blocked" in kb.call("kb_commit", fails=True, message="Add b")
        work.write({"src/b.txt": "b\n"})
        kb.call("kb_commit", message="Add b")
        assert "exited with 1" in kb.call("kb_card_verify")
        assert "blocked" in kb.call("kb_lease_update", action="block", reason="thinking")
        assert "running" in kb.call("kb_lease_update", action="recover")
        work.write({"src/a.txt": "a\n"})
        kb.call("kb_commit", message="Add a")
        kb.call("kb_card_comment", text="Done")
        assert "passed" in kb.call("kb_card_verify")
    assert [item.bucket for item in repo.api().queue.list()] == ["ready"]
