// What the game and its options share: the block's set-up, its words, and the line under the pictures.

import { Refused, persist, send, sleep } from "../network.js";

const game = document.getElementById("game");
const prompt = document.getElementById("prompt");

// No press counts for this long after the last, so a double tap neither answers nor skips anything.
export const PAUSE_MS = 400;

export const setup = JSON.parse(game.dataset.setup);

export const say = (name, values = {}) => setup.words[name].replace(/{(\w+)}/g, (_, gap) => values[gap]);

export function enter(phase, message = "") {
  game.dataset.phase = phase;
  document.getElementById("verdict").textContent = message;
}

export const isIn = (phase) => game.dataset.phase === phase;

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** Shows the controls that `make` gives, until it calls back with their answer. */
export async function askWith(phase, message, make) {
  enter(phase, message);
  const answer = await new Promise((resolve) => {
    prompt.replaceChildren(make(resolve));
    prompt.querySelector("[autofocus]")?.focus({ preventScroll: true });
  });
  prompt.replaceChildren();
  enter("saving");
  await sleep(PAUSE_MS); // the next controls appear in the same place
  return answer;
}

/** Sends until it arrives. Every route of the game may be called twice. */
export function post(route, body) {
  const explain = (error) => enter("saving", say(error instanceof Refused ? "broken" : "offline"));
  return persist(() => send(`${setup.study}/${route}`, { body }), explain);
}
