// Follows the photo's job. The server renders each state, so a reload shows the same thing.

import "../compare.js";
import "../shortcuts.js";
import { act, fresh, persist, send, sleep } from "../network.js";
import { Marks } from "./marks.js";
import { Selection } from "./selection.js";

const STEPS = { undo: -1, redo: 1 };
const bench = () => document.getElementById("workbench");
const api = bench().dataset.api;
// By version, so that strokes are still there when Redo comes back to the picture they were made on.
const drafts = {};
const marks = () => (drafts[bench().dataset.version] ??= new Marks());
let selection, acting;

function enliven() {
  const picture = bench().querySelector(".stage img");
  bench().style.setProperty("--aspect", picture.getAttribute("width") / picture.getAttribute("height"));
  const form = document.getElementById("selection");
  selection = form && new Selection(form, bench().querySelector(".canvas"), marks(), offerHistory);
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    change("erasures", marks().now);
  });
  for (const button of bench().querySelectorAll(".history button")) {
    button.addEventListener("click", (event) => {
      event.preventDefault();
      if (acting || event.detail === 2) return; // the second half of a double tap
      if (selection?.marks.can(STEPS[button.id])) selection.move(STEPS[button.id]);
      else change(button.id);
    });
  }
  if (bench().dataset.busy === "1") follow();
}

/** Marks come first. An erasure is undone or redone only when no mark would be lost from view. */
function offerHistory() {
  for (const button of bench().querySelectorAll(".history button")) {
    button.disabled = !(marks().can(STEPS[button.id]) || ("erasure" in button.dataset && marks().at === 0));
  }
}

function say(message) {
  Object.assign(document.getElementById("problem"), { textContent: message, hidden: false });
}

/** Erase, undo or redo, on the version that the page shows. */
async function change(action, chosen) {
  if (acting) return;
  acting = true;
  const { version } = bench().dataset;
  try {
    await act(`${api}/${action}?version=${version}`, chosen, () => say("Connection lost. Trying again…"));
    if (chosen) delete drafts[version];
    await refresh(chosen ? "" : location.search);
    if (!chosen) bench().querySelector(`#${action}:enabled`)?.focus({ preventScroll: true });
  } catch (error) {
    if (error.status === 409) await catchUp(chosen);
    say(error.message);
  } finally {
    acting = false;
  }
}

/** Another tab has changed the photo. Show it as it is now, under the strokes made here. */
async function catchUp(chosen) {
  await refresh(chosen ? "?more=1" : location.search);
  if (selection && chosen?.strokes.length && marks().now !== chosen) {
    marks().change({ strokes: chosen.strokes });
    selection.show();
  }
}

async function follow() {
  const stage = document.getElementById("stage");
  const offline = () => (stage.textContent = "Connection lost. Your job goes on; reconnecting…");
  try {
    for (let pause = 200; ; pause = Math.min(pause * 1.1, 1500)) {
      const { job } = await persist(() => send(api, { method: "GET" }), offline);
      if (job.state === "done" || job.state === "failed") break;
      if (stage.textContent !== job.message) stage.textContent = job.message;
      bench().querySelector("progress").value = job.fraction;
      await sleep(pause);
    }
    await refresh();
  } catch {
    location.reload();
  }
}

async function refresh(query = "") {
  history.replaceState(null, "", location.pathname + query);
  const next = await persist(() => fresh("workbench"));
  if (!next) return location.reload();
  // Decoded first, so that the picture does not blink out as the page changes.
  const pictures = [...document.adoptNode(next).querySelectorAll("img")];
  await Promise.race([Promise.allSettled(pictures.map((picture) => picture.decode())), sleep(1500)]);
  bench().replaceWith(next);
  enliven();
  next.querySelector("h1").focus({ preventScroll: true });
}

enliven();
