// What the visitor has chosen to erase: tapped outlines, and strokes of the brush.

const PAINT = "#ff4d17";
const CANVAS_SIDE = 1200;
const KEY_STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MAX_POINTS = 2000;

const within = (value) => Math.round(1e4 * Math.min(1, Math.max(0, value))) / 1e4;

export class Selection {
  at = [0.5, 0.5];

  constructor(form, stage, marks, onChange) {
    Object.assign(this, { form, stage, marks, onChange, canvas: stage.querySelector("canvas") });
    const picture = stage.querySelector("img");
    const [width, height] = ["width", "height"].map((side) => picture.getAttribute(side));
    this.canvas.width = (CANVAS_SIDE * width) / Math.max(width, height);
    this.canvas.height = (CANVAS_SIDE * height) / Math.max(width, height);

    for (const path of stage.querySelectorAll("[data-outline]")) {
      const box = form.querySelector(`[name=outline][value="${path.dataset.outline}"]`);
      path.addEventListener("click", () => box.click());
      for (const name of ["pointerenter", "focus"]) box.addEventListener(name, () => path.classList.add("pointed"));
      for (const name of ["pointerleave", "blur"]) box.addEventListener(name, () => path.classList.remove("pointed"));
    }
    const ticked = () => new FormData(form).getAll("outline").map(Number);
    if (ticked().length) marks.change({ outlines: ticked() }); // before this script had loaded
    form.addEventListener("input", ({ target }) => {
      if (target.name === "outline") marks.change({ outlines: ticked() });
      this.show();
    });
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      this.stroke = null;
      this.point(event);
    });
    this.canvas.addEventListener("pointermove", (event) => this.point(event));
    this.canvas.addEventListener("keydown", (event) => this.key(event));
    for (const name of ["pointerleave", "blur"]) {
      this.canvas.addEventListener(name, () => (stage.querySelector(".brush").hidden = true));
    }
    this.show();
  }

  move(step) {
    this.marks.at += step;
    this.stroke = null;
    this.show();
  }

  point(event) {
    if (!event.isPrimary) return;
    const box = this.canvas.getBoundingClientRect();
    this.moveTo([(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height], event.buttons === 1);
  }

  key(event) {
    const step = KEY_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    this.moveTo(this.at, event.shiftKey);
    this.moveTo(this.at.map((value, axis) => value + 0.02 * step[axis]), event.shiftKey);
  }

  moveTo(at, pressing) {
    const radius = Number(this.form.elements.size.value);
    this.at = at.map(within);
    const ring = this.stage.querySelector(".brush");
    ring.hidden = false;
    Object.assign(ring.style, {
      left: `${100 * this.at[0]}%`,
      top: `${100 * this.at[1]}%`,
      width: `${(200 * radius * CANVAS_SIDE) / this.canvas.width}%`,
    });
    if (!pressing) {
      this.stroke = null;
      return;
    }
    if (!this.stroke || this.stroke.points.length >= MAX_POINTS) {
      this.stroke = { points: [], radius, rub_out: this.form.elements.tool.value === "rub" };
      this.marks.change({ strokes: [...this.marks.now.strokes, this.stroke] });
    }
    this.stroke.points.push(this.at);
    this.show();
  }

  /** Draws the region in the order in which the server builds it: outlines, then each stroke. */
  show() {
    const { outlines, strokes } = this.marks.now;
    for (const box of this.form.querySelectorAll("[name=outline]")) box.checked = outlines.includes(Number(box.value));
    this.onChange();

    const brushing = this.form.elements.tool.value !== "tap";
    this.stage.classList.toggle("brushing", brushing);
    this.canvas.tabIndex = brushing ? 0 : -1;
    document.getElementById("brush-size").hidden = !brushing;

    const { width, height } = this.canvas;
    const pen = this.canvas.getContext("2d");
    pen.reset();
    Object.assign(pen, { fillStyle: PAINT, strokeStyle: PAINT, lineCap: "round", lineJoin: "round" });
    pen.scale(width, height);
    for (const id of outlines) {
      pen.fill(new Path2D(this.stage.querySelector(`[data-outline="${id}"]`).getAttribute("d")), "evenodd");
    }
    pen.resetTransform();
    for (const { points, radius, rub_out } of strokes) {
      pen.globalCompositeOperation = rub_out ? "destination-out" : "source-over";
      pen.lineWidth = 2 * radius * CANVAS_SIDE;
      pen.beginPath();
      pen.moveTo(points[0][0] * width - 0.1, points[0][1] * height);
      for (const [x, y] of points) pen.lineTo(x * width, y * height);
      pen.stroke();
    }
  }
}
