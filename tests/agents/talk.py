"""Playing a harness's side of the hook protocol."""

import json

from gitkb.api import workspaces


class Talk:
    """One session. Each method returns the context that the hook added, or ""."""

    def __init__(self, clone, session="s1", harness="claude", **env):
        self.clone, self.session, self.harness, self.env = clone, session, harness, env

    def raw(self, name, **more):
        event = {"session_id": self.session, "cwd": str(self.clone.path), "hook_event_name": name}
        argv = ("git", "kb", "agent", "hook", self.harness)
        result = self.clone.run(*argv, stdin=json.dumps(event | more), env=self.env)
        assert result.err == ""
        return result.out

    def send(self, name, **more):
        if not (out := self.raw(name, **more)):
            return ""
        answer = json.loads(out)["hookSpecificOutput"]
        assert answer["hookEventName"] == name
        assert len(answer["additionalContext"].encode()) < 9000
        return answer["additionalContext"]

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text="go on"):
        return self.send("UserPromptSubmit", prompt=text)

    def touch(self, path, tool="Read"):
        return self.send("PostToolUse", tool_name=tool, tool_input={"file_path": str(path)})

    def end(self):
        return self.send("SessionEnd")

    def kb(self, *args, **options):
        return self.clone.as_agent(*args, session=self.session, **options)


def with_workspace(clone, slug="net", *flags):
    clone.kb("work", "create", slug, slug.title(), "--areas", "net", "-m", "Keep it up", *flags)
    clone.call(workspaces.start, slug)
    return clone
