// A block of trials. The server decides everything; this shows them, times answers and sends them.

import "../shortcuts.js";
import { Refused, persist, send, sleep } from "../network.js";
import * as board from "./board.js";
import { startAfterPaint } from "./clock.js";
import { PAUSE_MS, enter, isIn, post, say, setup } from "./stage.js";

const HINT = say(matchMedia("(pointer: coarse)").matches ? "touch_hint" : "keyboard_hint");

const next = document.getElementById("next");
const loading = new Map();
// An option may export `present`, which replaces showing the pictures, and `ask`, which follows the choice.
const options = await Promise.all(
  setup.options.map(async ([name, setting]) => ({ setting, ...(await import(`./options/${name}.js`)) })),
);

/** The trial's pictures, decoded, or null if one failed. Asked for twice, they load once. */
function picturesOf(trial) {
  if (trial.state?.look) return [];
  if (!loading.has(trial.trial)) {
    const pictures = [trial.left_url, trial.right_url, trial.url].filter(Boolean).map((src) => Object.assign(new Image(), { src }));
    const decoded = Promise.all(pictures.map((picture) => picture.decode()));
    loading.set(trial.trial, decoded.then(() => pictures).catch(() => null));
  }
  return loading.get(trial.trial);
}

async function fetchTurn() {
  const explain = (error) => isIn("loading") && enter("loading", say(error instanceof Refused ? "paused" : "offline"));
  const turn = await persist(() => send(`${setup.study}/pairs`), explain);
  if (turn.step !== setup.step) return { pairs: [] };
  turn.pairs.forEach(picturesOf);
  return turn;
}

async function choose(message) {
  const readClock = await startAfterPaint();
  enter("guessing", message);
  document.getElementById("verdict").classList.toggle("hint", message === HINT);
  const choice = await board.choice();
  enter("saving");
  return { choice, ...readClock(), pause: sleep(PAUSE_MS) };
}

async function ask(trial) {
  const inUse = trial.attention ? [] : options;
  const presenter = inUse.find((option) => option.present);
  const guess = { trial: trial.trial, viewport_width: innerWidth, viewport_height: innerHeight };
  const shown = presenter ? await presenter.present(trial, presenter.setting) : board.show(trial);
  // After a reload, a first answer that is on record is not asked for again.
  Object.assign(guess, trial.state?.first_choice ? { choice: trial.state.first_choice, response_ms: 0 } : await choose(shown?.message ?? HINT));
  Object.assign(guess, shown?.end());
  for (const option of inUse) {
    if (option.ask) Object.assign(guess, await option.ask({ trial, guess, choose, setting: option.setting }));
  }
  enter("saving");
  const { pause, ...body } = guess;
  return { pause, ...(await post("answers", { ...body, zoomed: board.wasZoomed() })) };
}

function verdictOn({ kind, correct, target_side, object, source, explanation }) {
  if (kind === "control") return say("was_control");
  if (kind === "attention") return say(correct ? "attention_passed" : "attention_failed");
  const parts = [
    say(correct ? "correct" : "wrong"),
    setup.task === "single" && say(`was_${target_side}`),
    object && say("was_erased", { object }),
    source && say("was_made_by", { source }),
    explanation,
  ];
  return parts.filter(Boolean).join(" ");
}

async function reveal(trial, feedback) {
  board.reveal(trial, feedback);
  enter("revealing", verdictOn(feedback));
  document.getElementById("verdict").dataset.correct = feedback.correct;
  [next.hidden, next.disabled] = [false, true];
  await feedback.pause;
  document.getElementById("game").dataset.phase = "revealed";
  next.disabled = false;
  next.focus({ preventScroll: true });
  await new Promise((resolve) => (next.onclick = resolve));
  next.hidden = true;
}

function unlessRefused(error) {
  if (!(error instanceof Refused)) throw error;
}

async function play() {
  let dealt = fetchTurn();
  let upcoming = null;
  let pause = null;
  for (;;) {
    // The trial after the current one is known already, so play never waits for the server.
    enter("loading");
    const { pairs, total } = upcoming ?? (await dealt);
    if (!pairs.length) return location.replace(`${setup.study}/play`);
    const trial = { ...pairs[0], pictures: await picturesOf(pairs[0]) };
    const noun = setup.task === "pair" ? "pair" : "picture";
    document.getElementById("count").textContent = say(`${noun}_number${total ? "_of" : ""}`, { number: trial.number, total });
    board.prepare(trial);
    await pause;
    // A refusal means that the trial was withdrawn or the study closed: ask where we are now.
    const feedback = trial.pictures && (await ask(trial).catch(unlessRefused));
    if (!feedback) {
      enter("loading", say("loading"));
      await sleep(1000);
    }
    loading.delete(trial.trial);
    const known = await Promise.race([dealt, { pairs: [] }]);
    const following = feedback && known.pairs.find(({ number }) => number === trial.number + 1);
    upcoming = following ? { pairs: [following], total } : null;
    dealt = fetchTurn();
    if (feedback?.kind) await reveal(trial, feedback);
    pause = feedback?.kind ? sleep(PAUSE_MS / 2) : feedback?.pause;
  }
}

addEventListener("pageshow", (event) => event.persisted && location.reload());
play().catch((error) => (error instanceof Refused ? location.replace(`${setup.study}/play`) : enter("stopped", say("broken"))));
