// A scale from 1 to `setting`. The number keys work too.

import { askWith, element, say } from "../stage.js";

export async function ask({ setting }) {
  const scale = (done) => {
    const points = Array.from({ length: setting }, (_, index) => {
      const button = element("button", { textContent: index + 1, onclick: () => done(index + 1) });
      button.setAttribute("aria-keyshortcuts", index + 1);
      return button;
    });
    const ends = ["confidence_low", "confidence_high"].map((name) => element("span", { textContent: say(name) }));
    return element("div", { className: "scale" }, element("div", { className: "points" }, ...points), element("p", { className: "ends" }, ...ends));
  };
  return { confidence: await askWith("confidence", say("confidence"), scale) };
}
