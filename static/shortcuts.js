// A key presses the button that names it in `aria-keyshortcuts`.

const MODIFIERS = { Control: "ctrlKey", Meta: "metaKey", Alt: "altKey" };
const TYPING = "input:not([type=checkbox], [type=radio], [type=range]), textarea, select";

function nameOf(event) {
  const held = Object.keys(MODIFIERS).filter((name) => event[MODIFIERS[name]]);
  // Alone, Shift only chooses a character: some keyboards need it for digits.
  if (!held.length) return event.key;
  // With a keyboard for another script, Control+Z is the key in Z's place.
  const key = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "");
  return [...held, ...(event.shiftKey ? ["Shift"] : []), key].join("+");
}

document.addEventListener("keydown", (event) => {
  const name = nameOf(event);
  if (event.repeat || event.target.matches(name === event.key ? "input, textarea, select" : TYPING)) return;
  const button = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(name)}" i]:not(:disabled, [hidden])`);
  if (button && !event.defaultPrevented) {
    event.preventDefault();
    button.click();
    button.closest(".confirm[open]")?.querySelector("button").focus();
  }
});
