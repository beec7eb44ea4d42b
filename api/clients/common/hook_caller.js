// Written by `yesterlog setup`, which also replaces and removes it.
// Tells Yesterlog's hook what happens, and gives the model the context that comes back.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { join, resolve } from "node:path"

const COMMAND = ["yesterlog-hook"]
const MILLISECONDS = 3000
const MARK = "<yesterlog-memory"

/** Whether any guard is set. The home is the one that the hook will use. */
function isGuarded() {
  const named = COMMAND.find((word) => word.startsWith("YESTERLOG_HOME="))?.replace(/^\w+=/, "")
  const home = named || process.env.YESTERLOG_HOME || "~/.yesterlog"
  return existsSync(join(home.replace(/^~(?=\/)/, homedir()), "daemon", "guarded"))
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
