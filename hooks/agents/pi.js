export default function (pi) {
  let source = "startup"; // why the next turn needs the whole context; null once it has had it
  const send = (ctx, name, more) =>
    hook("pi", {
      hook_event_name: name,
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      ...more,
    });
  const turn = (ctx, name, more) => {
    const starting = source;
    source = null;
    return starting ? send(ctx, "SessionStart", { source: starting, ...more }) : send(ctx, name, more);
  };

  pi.on("session_start", (event) => void (source = event.reason || "startup"));
  pi.on("session_compact", () => void (source = "compact"));
  pi.on("before_agent_start", async (event, ctx) => {
    const more = { prompt: event.prompt, system_prompt: event.systemPrompt };
    const content = await turn(ctx, "UserPromptSubmit", more);
    return content ? { message: { customType: "gitkb", content, display: false } } : undefined;
  });
  pi.on("tool_result", async (event, ctx) => {
    const more = { tool_name: event.toolName, tool_input: event.input, is_error: event.isError };
    const text = await turn(ctx, "PostToolUse", more);
    return text ? { content: [...event.content, { type: "text", text }] } : undefined;
  });
  pi.on("session_shutdown", async (event, ctx) => {
    if (event.reason !== "reload" && source !== "startup") await send(ctx, "SessionEnd");
  });
}
