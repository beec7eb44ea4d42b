// Calls to the daemon. The key is in localStorage because a cookie would also be sent to
// every other port of this machine.

const KEY = "yesterlog.key";

class Refusal extends Error {
  /** A status of 0 means that nothing answered. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function get(route, fields = {}) {
  return send(`/viewer/calls/${route}?${new URLSearchParams(given(fields))}`);
}

export function post(route, fields) {
  return send(`/viewer/calls/${route}`, { method: "POST", body: JSON.stringify(given(fields)) });
}

/** A used link is no error: the browser may be signed in already, and the next call will tell. */
export async function signIn(ticket) {
  try {
    localStorage.setItem(KEY, (await send("/viewer/key", { method: "POST" }, ticket)).key);
  } catch (error) {
    if (error.status !== 401) throw error;
  }
}

export function given(fields) {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}

async function send(path, options, secret = localStorage.getItem(KEY)) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(secret)}` };
  const reply = await fetch(path, { ...options, headers }).catch(() => {
    throw new Refusal(0, "The daemon does not answer. Run `yesterlog ui` to start it again.");
  });
  const body = await reply.json().catch(() => null);
  if (reply.ok && body) return body;
  throw new Refusal(reply.status, body?.error ?? `The daemon answered ${reply.status}.`);
}
