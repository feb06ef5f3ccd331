// The pictures, one or two, and the buttons that choose.

import { element, say, setup } from "./stage.js";
import { Zoom } from "./zoom.js";

const SVG = "http://www.w3.org/2000/svg";
const BUTTON_SIZE = 52;

const pair = document.querySelector(".pair");
const flip = document.getElementById("flip");
const buttons = [...pair.querySelectorAll(".choose")];
const views = [...pair.querySelectorAll(".option")].map((box) => ({
  box,
  side: box.dataset.side,
  frame: box.querySelector(".frame"),
  layers: box.querySelector(".zoomable"),
  zoom: new Zoom(box.querySelector(".frame")),
}));
let aspect = 4 / 3;
flip.onpointerdown = (event) => event.stopPropagation(); // or the frame would zoom

/** The view that a choice points at. A single picture has one, for either choice. */
export const viewOf = (choice) => views.find(({ side }) => side === choice) ?? views[0];

/** Side by side with their buttons below, or stacked with their buttons beside, whichever shows the pictures larger. */
function arrange() {
  const { clientWidth: width, clientHeight: height } = pair;
  const beside = Math.min(width / 2, (height - BUTTON_SIZE) * aspect);
  const stacked = Math.min(width - BUTTON_SIZE, (height / 2) * aspect);
  pair.style.setProperty("--aspect", aspect);
  pair.classList.toggle("stacked", views.length > 1 && stacked > beside);
}
new ResizeObserver(arrange).observe(pair);

/** Empty frames, of the trial's shape. */
export function prepare(trial) {
  aspect = trial.width / trial.height;
  flip.hidden = true;
  for (const view of views) {
    view.box.classList.remove("target");
    view.zoom.reset();
  }
  for (const button of buttons) button.textContent = say(button.value);
  mark(null);
  hide();
  arrange();
}

export function show(trial) {
  for (const [index, picture] of (trial.pictures ?? []).entries()) {
    picture.alt = say(setup.task === "pair" ? views[index].side : "picture");
    views[index].layers.replaceChildren(picture);
  }
  if (!trial.attention) return;
  const textContent = say("attention", { answer: say(trial.attention) });
  viewOf(trial.attention).layers.append(element("p", { className: "attention" }, element("span", { textContent, dir: "auto" })));
}

export function hide() {
  for (const { layers } of views) layers.replaceChildren();
}

export function mark(choice) {
  for (const button of buttons) button.classList.toggle("chosen", button.value === choice);
}

export async function choice() {
  const chosen = await new Promise((resolve) => {
    for (const button of buttons) {
      button.disabled = false;
      button.onclick = () => resolve(button.value);
    }
  });
  for (const button of buttons) button.disabled = true;
  mark(chosen);
  return chosen;
}

export const wasZoomed = () => views.some(({ zoom }) => zoom.used) || visualViewport.scale > 1.05;

export function reveal(trial, feedback) {
  show(trial);
  mark(feedback.choice);
  const isScored = !["control", "attention"].includes(feedback.kind);
  const label = (button, truth) => {
    button.textContent = button.value === feedback.choice ? `${say(truth)} · ${say("your_guess")}` : say(truth);
  };
  for (const button of buttons) {
    const isTarget = button.value === feedback.target_side;
    label(button, setup.task === "single" || feedback.kind === "attention" ? button.value : isTarget ? "fake" : "real");
  }
  if (!isScored || feedback.target_side === "real") return;
  const view = viewOf(feedback.target_side);
  view.box.classList.add("target");
  if (!feedback.outline) return;
  view.zoom.reset();
  if (feedback.original_url) {
    view.layers.append(...original(feedback.original_url));
    view.frame.append(flip);
  }
  view.layers.append(outline(feedback.outline));
}

function original(src) {
  const picture = element("img", { src, alt: say("original") });
  const tag = element("p", { className: "showing" }, element("span", { textContent: say("original") }));
  const label = () => (flip.textContent = say(picture.hidden ? "show_original" : "show_erasure"));
  flip.onclick = () => {
    tag.hidden = picture.hidden = !picture.hidden;
    label();
  };
  flip.hidden = false;
  label();
  return [picture, tag];
}

function outline(polygons) {
  const [svg, path] = ["svg", "path"].map((name) => document.createElementNS(SVG, name));
  svg.setAttribute("viewBox", "0 0 1 1");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("class", "outline");
  path.setAttribute("d", polygons.map((points) => `M${points.join(" ")}Z`).join(""));
  svg.append(path);
  return svg;
}
