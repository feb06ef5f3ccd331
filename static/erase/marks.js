// The outlines and strokes that are chosen but not yet erased, with their history.

export class Marks {
  states = [{ outlines: [], strokes: [] }];
  at = 0;

  get now() {
    return this.states[this.at];
  }

  change(changes) {
    this.states = [...this.states.slice(0, this.at + 1), { ...this.now, ...changes }];
    this.at += 1;
  }

  can(step) {
    return this.at + step in this.states;
  }
}
