// A timed look. The server grants it once, so a reload or a second tab gets no other.

import * as board from "../board.js";
import { frame } from "../clock.js";
import { sleep } from "../../network.js";
import { enter, post, say } from "../stage.js";

const READY_MS = 600;
const HALF_A_FRAME_MS = 8;

// Not `crypto.randomUUID`, which a page served over plain HTTP lacks.
const newLook = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export async function present(trial, milliseconds) {
  const remembered = () => JSON.parse(sessionStorage.getItem("look") ?? "{}")[trial.trial] ?? null;
  const end = () => ({ shown_ms: remembered() });
  enter("ready", say("get_ready"));
  await sleep(READY_MS);
  await frame(); // a hidden tab has no frames, so the look waits until it can be seen
  const { granted } = trial.pictures.length ? await post("looks", { trial: trial.trial, look: newLook() }) : {};
  if (!granted) return { end, message: say("already_shown") };

  // Changes made in a frame's callback are painted in that frame, so its time stamps are the measure.
  let began, over;
  const stop = (now) => {
    over = true;
    board.hide();
    sessionStorage.setItem("look", JSON.stringify({ [trial.trial]: Math.round(now - began) }));
  };
  const stopIfShown = () => over || stop(performance.now());
  began = await frame();
  board.show(trial);
  document.addEventListener("visibilitychange", stopIfShown, { once: true });
  (async () => {
    for (let now = await frame(); !over; now = await frame()) {
      if (now - began >= milliseconds - HALF_A_FRAME_MS) stop(now);
    }
  })();
  return { end: () => (stopIfShown(), end()) };
}
