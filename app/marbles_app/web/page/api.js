// Requests to the server, which decides everything, and this device's key to it.

import { byId, sentence } from "./drawing/dom.js";

export const NO_ANSWER = "The table is not answering. Nothing is lost: this page carries on when it is back.";
export const NOT_LET_IN = 401;

let key = null;

/** `status` is 0 if the server did not answer. */
export class Refusal extends Error {
  constructor(message, status) {
    super(sentence(message));
    this.status = status;
  }
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function noAnswer() {
  throw new Refusal(NO_ANSWER, 0);
}

/** GET, or POST if there is a body. Returns the response unless it is a refusal. */
export async function ask(path, body, signal) {
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { headers, signal, ...post }).catch(noAnswer);
  if (!response.ok) throw new Refusal((await response.json().catch(noAnswer)).error, response.status);
  return response;
}

export const request = async (path, body) => (await ask(path, body)).json().catch(noAnswer);

/** For a request that is safe to repeat: wait for the server, for as long as the screen that asked is open. */
export async function patiently(signal, path, body) {
  for (;;) {
    try {
      const answer = await request(path, body);
      signal.throwIfAborted();
      report();
      return answer;
    } catch (error) {
      signal.throwIfAborted();
      if (error.status !== 0 && error.status !== 429) throw error;
      report(error);
      await sleep(1000);
    }
  }
}

/** Show an error above the screen, or with no error clear it. */
export function report(error) {
  if (error?.name !== "AbortError") byId("trouble").textContent = error?.message ?? "";
}

export const keyInAddress = () => location.hash.match(/^#key=([\w-]+)$/)?.[1];

function storedKey() {
  try {
    return localStorage.key_to_table;
  } catch {
    return null;
  }
}

/** Use this key from now on, also after a reload. It stays in the address only if the browser forbids storage. */
export function keepKey(own) {
  key = own;
  try {
    localStorage.key_to_table = key;
    if (keyInAddress()) history.replaceState(null, "", location.pathname);
  } catch {
    history.replaceState(null, "", `#key=${key}`);
  }
}

/** Find out who this device is. One that is already at the table stays itself when it opens the invitation again. */
export async function enter(signal) {
  const given = keyInAddress();
  let invitation, refusal;
  for (key of new Set([given, storedKey()].filter(Boolean))) {
    try {
      const start = await patiently(signal, "start");
      if (start.role === "invited") invitation = start;
      else return (keepKey(start.key ?? key), start);
    } catch (error) {
      if (error.status !== NOT_LET_IN) throw error;
      refusal ??= error;
    }
  }
  key = given;
  if (invitation) return invitation;
  throw (
    refusal ??
    new Refusal("to get in, open the whole address that marbles play printed, or the host's link", NOT_LET_IN)
  );
}
