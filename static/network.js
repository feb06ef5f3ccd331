// Requests that outlast a dropped connection.

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Refused extends Error {}

/** One JSON request. A refusal throws `Refused` with the server's words. */
export async function send(url, { method = "POST", body, headers } = {}) {
  const response = await fetch(url, {
    method,
    headers: { accept: "application/json", ...(body && { "content-type": "application/json" }), ...headers },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(15_000),
  });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Refused(reply.error), { status: response.status });
  return reply;
}

/** Try until it works or is refused for good. Only for requests that are safe to repeat. */
export async function persist(attempt, onTrouble = () => {}) {
  for (let pause = 300; ; pause = Math.min(2 * pause, 4000)) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Refused && error.status < 500) throw error;
      onTrouble(error);
      await sleep(pause);
    }
  }
}

/** The header by which the server knows a request that comes again, and carries it out once. */
export const newKey = () => ({ "idempotency-key": crypto.getRandomValues(new Uint32Array(6)).join("-") });

/** Change something, once, however often the request or its reply is lost. */
export async function act(url, body, onTrouble) {
  const headers = newKey();
  const refusalOrThrow = (error) => (error instanceof Refused ? error : Promise.reject(error));
  const outcome = await persist(() => send(url, { body, headers }).catch(refusalOrThrow), onTrouble);
  if (outcome instanceof Refused) throw outcome;
  return outcome;
}

/** The element with this id, as the server would render the page now. */
export async function fresh(id, url = location.href) {
  const response = await fetch(url, { headers: { "x-part": id }, signal: AbortSignal.timeout(15_000) });
  if (response.status >= 500) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html").getElementById(id);
}
