// The first answer goes on record, the detector speaks, and the choice is made again.

import * as board from "../board.js";
import { post, say } from "../stage.js";

export async function ask({ guess, choose }) {
  const { trial, choice, response_ms, pause } = guess;
  const [known] = await Promise.all([post("advice", { trial, choice, response_ms }), pause]);
  board.mark(known.first_choice);
  return choose(say("advice", { answer: say(known.advice), percent: Math.round(100 * known.advice_chance) }));
}
