// Requests to the server, which decides everything.

import { byId, sentence, sleep } from "./dom.js";

const NO_ANSWER = "The table's server is not answering. Nothing is lost: start it again, and this page will carry on.";

/** `status` is 0 if the server did not answer. */
export class Refusal extends Error {
  constructor(message, status) {
    super(sentence(message));
    this.status = status;
  }
}

/** GET, or POST if there is a body. */
export async function request(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  let response, answer;
  try {
    response = await fetch(`api/${path}`, body ? post : {});
    answer = await response.json();
  } catch {
    throw new Refusal(NO_ANSWER, 0);
  }
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}

/** For a request that is safe to repeat: wait for the server, for as long as the screen that asked is open. */
export async function patiently(signal, path, body) {
  for (;;) {
    try {
      const answer = await request(path, body);
      signal.throwIfAborted();
      if (byId("trouble").textContent === NO_ANSWER) report();
      return answer;
    } catch (error) {
      signal.throwIfAborted();
      if (error.status !== 0) throw error;
      report(error);
      await sleep(1000);
    }
  }
}

/** Show an error above the screen, or with no error clear it. */
export function report(error) {
  if (error?.name !== "AbortError") byId("trouble").textContent = error?.message ?? "";
}
