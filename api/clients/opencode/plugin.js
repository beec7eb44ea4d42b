// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
// An error in a handler would end the user's run, so none may escape but a guard's refusal.
const GUARDED_TOOLS = /^(bash|shell|edit|multiedit|write|patch|apply_patch)$/

function database() {
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share")
  return resolve(data, "opencode", process.env.OPENCODE_DB || "opencode.db")
}

/** How a session starts in this process. "compact" if it was told nothing since a compaction. */
function sourceOf(parts) {
  const compacted = parts.findLastIndex((part) => part.type === "compaction")
  const isOurs = (part) => (part.synthetic || part.type === "synthetic") && part.text?.includes(MARK)
  if (compacted > parts.findLastIndex(isOurs)) return "compact"
  return parts.length ? "resume" : "startup"
}

const quiet = (handler) => (input, output) => handler(input, output).catch(() => {})

/** The moments of the sessions in one folder, whichever version reports them. */
function moments(directory, parentOf, partsOf) {
  const parents = new Map()
  const running = new Set()
  // After a compaction: goes with each request, until a message of the user can carry it.
  const reminders = new Map()

  function tell(event, session, fields = {}) {
    const call = attempt(() =>
      runHook({
        client: "opencode",
        hook_event_name: event,
        session_id: session,
        parent_session_id: parents.get(session),
        cwd: directory,
        transcript_path: database(),
        ...fields,
      }),
    ).finally(() => running.delete(call))
    running.add(call)
    return call
  }

  async function start(session) {
    parents.set(session, await attempt(() => parentOf(session)))
    if (parents.get(session)) return tell("SubagentStart", session)
    const source = await attempt(async () => sourceOf(await partsOf(session)))
    return tell("SessionStart", session, { source: source ?? "startup" })
  }

  return {
    tell,
    knows: (session) => parents.has(session),
    reminder: async (session) => reminders.get(session),

    async prompt(session, prompt) {
      const opening = await (parents.has(session) ? reminders.get(session) : start(session))
      reminders.delete(session)
      const relevant = await tell("UserPromptSubmit", session, { prompt })
      return [opening, relevant].filter(Boolean).join("\n\n")
    },

    // Throwing is how a plugin stops a call. The agent gets the message as the call's result.
    async beforeCall(call, input) {
      const reason = await attempt(() => {
        if (!GUARDED_TOOLS.test(call.tool) || !isGuarded()) return ""
        const fields = { tool_name: call.tool, tool_input: input, tool_use_id: call.callID ?? call.id }
        return tell("PreToolUse", call.sessionID, fields)
      })
      if (reason) throw new Error(reason)
    },

    compacted(session) {
      if (!parents.has(session)) parents.set(session, undefined)
      reminders.set(session, tell("SessionStart", session, { source: "compact" }))
    },

    async end() {
      await Promise.all(running)
      await Promise.all([...parents.keys()].map((session) => tell("SessionEnd", session)))
      parents.clear()
    },
  }
}

async function server({ client, directory }) {
  const at = moments(
    directory,
    async (id) => (await client.session.get({ path: { id } })).data.parentID,
    async (id) => (await client.session.messages({ path: { id } })).data.flatMap((m) => m.parts),
  )
  return {
    "chat.message": quiet(async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const text = await at.prompt(sessionID, typed.map((part) => part.text).join("\n"))
      if (!text) return
      // Parts are read in the order of their ids.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}y`
      parts.push({ id, messageID: message.id, sessionID, type: "text", text, synthetic: true })
    }),

    "tool.execute.before": (call, output) => at.beforeCall(call, output?.args),

    "tool.execute.after": quiet(async ({ tool, sessionID, callID, args }, result) => {
      const context = await at.tell("PostToolUse", sessionID, {
        tool_name: tool,
        tool_input: args,
        tool_use_id: callID,
        tool_response: { output: result.output ?? "", exit_code: result.metadata?.exit },
      })
      if (!context) return
      if (typeof result.output === "string") result.output += `\n\n${context}`
      else result.content.push({ type: "text", text: context }) // the raw result of an MCP tool
    }),

    "experimental.chat.system.transform": quiet(async ({ sessionID }, { system }) => {
      const reminder = await at.reminder(sessionID)
      if (reminder) system.push(reminder)
    }),

    event: quiet(async ({ event }) => {
      const session = event.properties?.sessionID
      if (event.type === "session.idle") await at.tell("Stop", session)
      if (event.type === "session.compacted") at.compacted(session)
    }),

    dispose: quiet(at.end), // OpenCode waits for this one, but not for `event`
  }
}

async function setup({ location, session, tool, event }) {
  if (!location) return // late releases of version 1 call this too
  const at = moments(
    location.directory,
    async (sessionID) => (await session.get({ sessionID })).parentID,
    (sessionID) => session.context({ sessionID }),
  )
  const say = (sessionID, text) => text && session.synthetic({ sessionID, text, resume: false })

  async function onPrompt({ sessionID, prompt }) {
    await say(sessionID, await at.prompt(sessionID, prompt.text))
  }

  async function afterCall({ tool, sessionID, id, input, result, error }) {
    const fields = { tool_name: tool, tool_input: input, tool_use_id: id }
    const { exit, timeout, status } = result?.metadata ?? {}
    const response = { output: result?.content, exit_code: exit, interrupted: timeout || status === "running" }
    const context = error
      ? at.tell("PostToolUseFailure", sessionID, { ...fields, error: error.message })
      : at.tell("PostToolUse", sessionID, { ...fields, tool_response: response })
    await say(sessionID, await context)
  }

  // Not by the event at a compaction's end, which may come after the next request has left.
  const compacting = new Set()

  async function beforeRequest({ sessionID, system }) {
    if (compacting.delete(sessionID)) at.compacted(sessionID)
    const text = await at.reminder(sessionID)
    if (text) system.push({ type: "text", text })
  }

  // One server may work in many folders, each with a plugin of its own.
  async function listen(signal) {
    for await (const { type, data } of event.subscribe({ signal })) {
      const hasEnded = /^session\.execution\.(?!started)/.test(type)
      if (hasEnded && at.knows(data.sessionID)) at.tell("Stop", data.sessionID)
    }
  }

  await session.hook("prompt", quiet(onPrompt))
  await session.hook("context", quiet(beforeRequest))
  await session.hook("compaction", ({ sessionID }) => void compacting.add(sessionID))
  await tool.hook("execute.before", (call) => at.beforeCall(call, call.input))
  await tool.hook("execute.after", quiet(afterCall))
  const listening = new AbortController()
  quiet(listen)(listening.signal)
  return () => at.end().finally(() => listening.abort())
}

export default { id: "yesterlog", server, setup }
