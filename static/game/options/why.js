// A few words on why, which may be left out.

import { askWith, element, say } from "../stage.js";

export async function ask() {
  const form = (done) => {
    const text = element("input", { maxLength: 500, autofocus: true, ariaLabel: say("why"), dir: "auto" });
    const onsubmit = (event) => {
      event.preventDefault();
      done(text.value);
    };
    return element("form", { className: "why", onsubmit }, text, element("button", { className: "primary", textContent: say("continue") }));
  };
  return { reason: await askWith("why", say("why"), form) };
}
