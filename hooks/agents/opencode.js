export const GitKb = async ({ directory }) => {
  const sessions = new Map(); // id -> why its next turn needs the whole context, or null
  const parents = new Map();
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);
  const send = (id, name, more) =>
    hook("opencode", {
      hook_event_name: name,
      session_id: rootOf(id),
      agent_id: parents.has(id) ? id : undefined,
      cwd: directory,
      ...more,
    });
  const turn = (id, name, more) => {
    const source = sessions.has(id) ? sessions.get(id) : "startup";
    sessions.set(id, null);
    const start = parents.has(id) ? "SubagentStart" : "SessionStart";
    return source ? send(id, start, { source, ...more }) : send(id, name, more);
  };
  const end = (id) => sessions.delete(id) && send(id, parents.has(id) ? "SubagentStop" : "SessionEnd");

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID);
      } else if (type === "session.compacted") {
        sessions.set(properties.sessionID, "compact");
      } else if (type === "session.idle" && parents.has(properties.sessionID)) {
        await end(properties.sessionID);
      }
    },
    "chat.message": async ({ sessionID, agent }, { message, parts }) => {
      const prompt = parts.map((part) => (part.type === "text" ? part.text : "")).join("\n");
      const text = await turn(sessionID, "UserPromptSubmit", { prompt, agent_type: agent });
      const id = `prt_${Date.now().toString(16)}${Math.random().toString(16).slice(2)}`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID && !process.env.GITKB_SESSION) env.GITKB_SESSION = rootOf(sessionID);
    },
    // One MCP server serves every session of this process, so it is told which is calling.
    "tool.execute.before": async ({ tool, sessionID }) => {
      if (tool.startsWith("kb_") && sessions.size > 1) await send(sessionID, "KbToolCall");
    },
    "tool.execute.after": async ({ tool, sessionID, args }, output) => {
      if (typeof output?.output !== "string") return;
      const text = await turn(sessionID, "PostToolUse", { tool_name: tool, tool_input: args });
      if (text) output.output += `\n\n${text}`;
    },
    dispose: async () => void (await Promise.all([...sessions.keys()].map(end))),
  };
};
