const GUARDED_TOOLS = /^(bash|powershell|edit|write)$/

/** How a session starts in this process. "compact" if it was told nothing since a compaction. */
function sourceOf(entries) {
  const compacted = entries.findLastIndex((entry) => entry.type === "compaction")
  if (compacted > entries.findLastIndex((entry) => entry.customType === "yesterlog")) return "compact"
  return entries.some((entry) => entry.message?.role === "assistant") ? "resume" : "startup"
}

function textOf(content) {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n")
}

function tell(event, { cwd, sessionManager }, fields = {}) {
  return attempt(() =>
    runHook({
      client: "pi",
      hook_event_name: event,
      session_id: sessionManager.getSessionId(),
      transcript_path: sessionManager.getSessionFile(),
      cwd,
      ...fields,
    }),
  )
}

export default function (pi) {
  const started = new Set()
  const hidden = (content) => ({ customType: "yesterlog", content, display: false })
  const callOf = (call) => ({ tool_name: call.toolName, tool_input: call.input, tool_use_id: call.toolCallId })
  // An error that escaped from `tool_call` would stop the call.
  const on = (name, handler) => pi.on(name, (event, context) => handler(event, context).catch(() => {}))

  on("before_agent_start", async ({ prompt }, context) => {
    const session = context.sessionManager.getSessionId()
    const texts = []
    if (!started.has(session)) {
      started.add(session)
      const source = sourceOf(context.sessionManager.getBranch())
      texts.push(await tell("SessionStart", context, { source }))
    }
    if (prompt) texts.push(await tell("UserPromptSubmit", context, { prompt }))
    const text = texts.filter(Boolean).join("\n\n")
    if (text) return { message: hidden(text) }
  })

  on("tool_call", async (call, context) => {
    if (!GUARDED_TOOLS.test(call.toolName) || !isGuarded()) return
    const reason = await tell("PreToolUse", context, callOf(call))
    if (reason) return { block: true, reason }
  })

  on("tool_result", async (call, context) => {
    if (call.parentToolCallId) return // a script gets this result, and not the model
    const event = call.isError ? "PostToolUseFailure" : "PostToolUse"
    const text = await tell(event, context, { ...callOf(call), tool_response: textOf(call.content) })
    const { content, structuredContent } = call
    if (text) return { content: [...content, { type: "text", text }], structuredContent }
  })

  on("session_compact", async (_, context) => {
    const text = await tell("SessionStart", context, { source: "compact" })
    if (text) pi.sendMessage(hidden(text))
  })

  on("agent_end", async ({ messages }, context) => {
    const last = messages.findLast((message) => message.role === "assistant")
    await tell("Stop", context, { last_assistant_message: textOf(last?.content ?? []) })
  })

  on("session_shutdown", async ({ reason }, context) => {
    const hasStarted = started.delete(context.sessionManager.getSessionId())
    if (hasStarted && reason !== "reload") await tell("SessionEnd", context, { reason })
  })
}
