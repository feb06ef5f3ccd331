// Keeps the part of a page that is marked `data-live` up to date, for as long as it is so marked.
// The mark may give the address to ask. When its `data-version` changes, the rest of the page has news too.

import { fresh, persist, sleep } from "./network.js";

const inUse = (part) => part.querySelector(".confirm[open], :focus:not(summary)");
const titleOf = (details) => details.querySelector("summary").textContent.split(":")[0];
// Each rendering gives its forms a new key, which is no news.
const content = (part) => part.outerHTML.replace(/once=[\w-]+/g, "");

for (let part, pause = 300; (part = document.querySelector("[data-live]")); pause = Math.min(1.3 * pause, 2000)) {
  await sleep(pause);
  if (document.hidden || inUse(part)) continue;
  const next = await persist(() => fresh(part.id, part.dataset.live || location.href));
  if (inUse(part)) continue;
  if (!next || next.dataset.version !== part.dataset.version) {
    location.reload();
    break;
  }
  // What the reader has unfolded stays so, and goes on being brought up to date.
  const folds = [...part.querySelectorAll("details")];
  for (const [index, details] of next.querySelectorAll("details").entries()) {
    if (folds[index] && titleOf(folds[index]) === titleOf(details)) details.open = folds[index].open;
  }
  if (content(next) !== content(part)) part.replaceWith(next);
}
