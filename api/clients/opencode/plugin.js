// Written by `yesterlog setup`, which also replaces and removes it.
// Tells Yesterlog's hook what happens in OpenCode, and gives the model the context that comes back.
// An error in a handler would end the user's run, so none may escape but a guard's refusal.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { join, resolve } from "node:path"

const COMMAND = ["yesterlog-hook"]
const MILLISECONDS = 3000
const MARK = "<yesterlog-memory"
const GUARDED_TOOLS = /^(bash|edit|multiedit|write|patch|apply_patch)$/

/** Whether any guard is set. The home is the one that the hook will use. */
function isGuarded() {
  const named = COMMAND.find((word) => word.startsWith("YESTERLOG_HOME="))?.replace(/^\w+=/, "")
  const home = named || process.env.YESTERLOG_HOME || "~/.yesterlog"
  return existsSync(join(home.replace(/^~(?=\/)/, homedir()), "daemon", "guarded"))
}

function database() {
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share")
  return resolve(data, "opencode", process.env.OPENCODE_DB || "opencode.db")
}

/** What the work gives, or undefined if it fails or is late. */
async function attempt(work) {
  let timer
  try {
    const late = new Promise((done) => (timer = setTimeout(done, MILLISECONDS)))
    return await Promise.race([work(), late])
  } catch {
    return undefined
  } finally {
    clearTimeout(timer)
  }
}

/** The context, or before a call the reason to refuse it. */
async function runHook(payload) {
  const input = JSON.stringify(payload)
  const reply = await new Promise((done, fail) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: MILLISECONDS }
    const hook = spawn(COMMAND[0], COMMAND.slice(1), options)
    let text = ""
    hook.on("error", fail).on("close", () => done(text))
    hook.stdout.setEncoding("utf8").on("data", (part) => (text += part))
    hook.stdin.on("error", () => {}).end(input)
  })
  const output = reply && JSON.parse(reply).hookSpecificOutput
  const text = output.additionalContext ?? output.permissionDecisionReason
  return typeof text === "string" ? text : ""
}

/** How a session starts in this process. "compact" if it was told nothing since a compaction. */
function sourceOf(messages) {
  const parts = messages.flatMap((message) => message.parts)
  const compacted = parts.findLastIndex((part) => part.type === "compaction")
  const told = parts.findLastIndex((part) => part.synthetic && part.text?.includes(MARK))
  if (compacted > told) return "compact"
  return messages.length ? "resume" : "startup"
}

export const Yesterlog = async ({ client, directory }) => {
  const sessions = new Set()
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
    sessions.add(session)
    const path = { id: session }
    const info = await attempt(() => client.session.get({ path }))
    if (info?.data?.parentID) {
      parents.set(session, info.data.parentID)
      return tell("SubagentStart", session)
    }
    const source = await attempt(async () => sourceOf((await client.session.messages({ path })).data))
    return tell("SessionStart", session, { source: source ?? "startup" })
  }

  const handlers = {
    async "chat.message"({ sessionID }, { message, parts }) {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const opening = await (sessions.has(sessionID) ? reminders.get(sessionID) : start(sessionID))
      reminders.delete(sessionID)
      const relevant = await tell("UserPromptSubmit", sessionID, { prompt })
      const text = [opening, relevant].filter(Boolean).join("\n\n")
      if (!text) return
      // Parts are read in the order of their ids.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}y`
      parts.push({ id, messageID: message.id, sessionID, type: "text", text, synthetic: true })
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const context = await tell("PostToolUse", sessionID, {
        tool_name: tool,
        tool_input: args,
        tool_use_id: callID,
        tool_response: { output: result.output ?? "", exit_code: result.metadata?.exit },
      })
      if (!context) return
      if (typeof result.output === "string") result.output += `\n\n${context}`
      else result.content.push({ type: "text", text: context }) // the raw result of an MCP tool
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const reminder = await reminders.get(sessionID)
      if (reminder) system.push(reminder)
    },

    async event({ event }) {
      const session = event.properties?.sessionID
      if (event.type === "session.idle") await tell("Stop", session)
      if (event.type === "session.compacted") {
        sessions.add(session)
        reminders.set(session, tell("SessionStart", session, { source: "compact" }))
      }
    },

    // OpenCode waits for this one, but not for `event`.
    async dispose() {
      await Promise.all(running)
      await Promise.all([...sessions].map((session) => tell("SessionEnd", session)))
      sessions.clear()
      parents.clear()
    },
  }

  // Throwing is how a plugin stops a call. The agent gets the message as the call's result.
  async function beforeCall(call, output) {
    const reason = await attempt(() => {
      if (!GUARDED_TOOLS.test(call.tool) || !isGuarded()) return ""
      const fields = { tool_name: call.tool, tool_input: output.args, tool_use_id: call.callID }
      return tell("PreToolUse", call.sessionID, fields)
    })
    if (reason) throw new Error(reason)
  }

  const quiet = (handler) => (input, output) => handler(input, output).catch(() => {})
  const quieted = Object.entries(handlers).map(([name, run]) => [name, quiet(run)])
  return { ...Object.fromEntries(quieted), "tool.execute.before": beforeCall }
}
