// Pinch, click or press Z to zoom into a frame; drag or use the arrow keys to move about.

const CLICK_SCALE = 2.5;
const MAX_SCALE = 6;
const DRAG_PIXELS = 6;
const PAN_STEPS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Zoom {
  pointers = new Map();

  constructor(frame) {
    this.frame = frame;
    this.reset();
    frame.addEventListener("pointerdown", (event) => {
      frame.setPointerCapture(event.pointerId);
      this.travelled = this.pointers.size ? Infinity : 0;
      this.pointers.set(event.pointerId, this.place(event));
    });
    frame.addEventListener("pointermove", (event) => this.move(event));
    frame.addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
    frame.addEventListener("pointerup", (event) => {
      if (this.pointers.delete(event.pointerId) && this.travelled < DRAG_PIXELS) this.toggle(this.place(event));
    });
    frame.addEventListener("keydown", (event) => {
      const step = this.scale > 1 && PAN_STEPS[event.key];
      if (step) this.change([0, 0], step.map((sign) => sign * 0.15), 1);
      else if (event.key.toLowerCase() === "z" && !event.ctrlKey && !event.metaKey) this.toggle([0.5, 0.5]);
      else return;
      event.preventDefault();
    });
  }

  reset() {
    Object.assign(this, { scale: 1, shift: [0, 0], used: false });
    this.change([0, 0], [0, 0], 1);
  }

  zoomOut() {
    this.change([0, 0], [0, 0], 1 / this.scale);
  }

  /** As shares of the frame, so that a change of its size changes nothing. */
  place({ clientX, clientY }) {
    const box = this.frame.getBoundingClientRect();
    return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
  }

  toggle(at) {
    this.change(at, at, this.scale > 1 ? 1 / this.scale : CLICK_SCALE);
  }

  move(event) {
    const from = this.pointers.get(event.pointerId);
    if (!from) return;
    const to = this.place(event);
    const apart = (a, b) => Math.hypot((a[0] - b[0]) * this.frame.clientWidth, (a[1] - b[1]) * this.frame.clientHeight);
    const between = (a, b) => a.map((value, axis) => (value + b[axis]) / 2);
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.travelled += apart(from, to);
    this.pointers.set(event.pointerId, to);
    if (other) this.change(between(from, other), between(to, other), apart(to, other) / (apart(from, other) || 1));
    else this.change(from, to, 1);
  }

  /** Scale by `factor`, so that what was under `from` comes to be under `to`. */
  change(from, to, factor) {
    const wanted = Math.min(MAX_SCALE, this.scale * factor);
    const scale = wanted < 1.001 ? 1 : wanted;
    this.shift = this.shift.map((shift, axis) =>
      Math.min(0, Math.max(1 - scale, to[axis] - ((from[axis] - shift) * scale) / this.scale)),
    );
    this.scale = scale;
    this.used ||= scale > 1;
    this.frame.classList.toggle("zoomed", scale > 1);
    const [x, y] = this.shift.map((shift) => `${100 * shift}%`);
    this.frame.firstElementChild.style.transform = `translate(${x}, ${y}) scale(${scale})`;
  }
}
