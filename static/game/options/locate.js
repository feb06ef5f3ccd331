// Where the edit is, on the picture that was called fake. A tap or the arrow keys place the mark.

import * as board from "../board.js";
import { askWith, element, say } from "../stage.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.025;

export async function ask({ guess }) {
  if (guess.choice === "real") return {};
  const { frame, zoom } = board.viewOf(guess.choice);
  const pin = element("span", { className: "pin", hidden: true });
  const pad = element("div", { className: "pad", tabIndex: 0, role: "application", ariaLabel: say("where") }, pin);
  const confirm = element("button", { className: "primary", textContent: say("where_done"), disabled: true });
  let click = [0.5, 0.5];

  function place(at) {
    click = at.map((share) => Math.min(1, Math.max(0, share)));
    [pin.style.left, pin.style.top] = click.map((share) => `${100 * share}%`);
    pin.hidden = confirm.disabled = false;
  }

  pad.onclick = (event) => place(zoom.place(event));
  pad.onpointerdown = (event) => event.stopPropagation(); // or the frame would zoom
  pad.onkeydown = (event) => {
    if (event.key === "Enter") confirm.click();
    else if (STEPS[event.key]) place(click.map((share, axis) => share + STEP * STEPS[event.key][axis]));
    else if (event.key === "Tab") return;
    event.preventDefault();
    event.stopPropagation();
  };
  zoom.zoomOut();
  frame.append(pad);
  pad.focus({ preventScroll: true });
  await askWith("locating", say("where"), (done) => Object.assign(confirm, { onclick: done }));
  pad.remove();
  return { click };
}
