// Counts down a page's least reading time. The server holds it too.

const button = document.querySelector("[data-wait]");
const [label, end] = [button.textContent, performance.now() + 1000 * button.dataset.wait];

(function tick() {
  const seconds = Math.ceil((end - performance.now()) / 1000);
  button.disabled = seconds > 0;
  button.textContent = seconds > 0 ? button.dataset.waiting.replace("{seconds}", seconds) : label;
  if (seconds > 0) setTimeout(tick, 200);
})();
