// A participant's calls to the study's server, which are all safe to repeat.

import { KEY } from "./memory.js";

const PATIENCE_MILLISECONDS = 20000;
const FIRST_WAIT_MILLISECONDS = 500;
const LONGEST_WAIT_MILLISECONDS = 8000;

/** The server understood and said no, so that asking again would not help. */
export class Refusal extends Error {
  constructor(status, detail) {
    super(typeof detail === "string" ? detail : `The server answered ${status}.`);
    this.status = status;
  }
}

async function fetched(path, options) {
  const headers = { authorization: `Bearer ${KEY}`, "content-type": "application/json" };
  const response = await fetch(path + location.search, { headers, cache: "no-store", ...options });
  if (response.ok) return response;
  if (response.status >= 500) throw new Error("The server is in trouble.");
  throw new Refusal(response.status, (await response.json().catch(() => ({}))).detail);
}

/** With a body, it is a POST. */
export async function ask(path, body) {
  const sent = body && { method: "POST", body: JSON.stringify(body) };
  return (await fetched(path, { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS), ...sent })).json();
}

export const download = async (path, signal) => (await fetched(path, { signal })).blob();

/** Tries until the call succeeds, is refused or is no longer wanted. */
export async function insist(call, onFailure, signal) {
  for (let wait = FIRST_WAIT_MILLISECONDS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MILLISECONDS)) {
    signal?.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      if (error instanceof Refusal || signal?.aborted) throw error;
      onFailure();
    }
    // Uneven waits keep all the participants from coming back at the same instant.
    await new Promise((resolve) => setTimeout(resolve, wait * (0.5 + Math.random())));
  }
}
