// Times one answer, and how much of that time the tab was hidden.

let hiddenSince = null;
let hiddenTotal = 0;

document.addEventListener("visibilitychange", () => {
  hiddenTotal = hiddenSoFar();
  hiddenSince = document.hidden ? performance.now() : null;
});

const hiddenSoFar = () => hiddenTotal + (hiddenSince === null ? 0 : performance.now() - hiddenSince);
export const frame = () => new Promise(requestAnimationFrame);

/** Starts once what is in the page has been painted. Returns a function that reads the clock. */
export async function startAfterPaint() {
  // The first callback runs just before the paint, and the second just after it.
  await frame();
  await frame();
  const [started, hiddenBefore] = [performance.now(), hiddenSoFar()];
  return () => ({
    response_ms: Math.round(performance.now() - started),
    hidden_ms: Math.round(hiddenSoFar() - hiddenBefore),
  });
}
