// A canvas that is given a sketch at each step of a game, and draws what lies between them at the display's rate.

import { paint } from "./paint.js";

function between(from, to, share) {
  if (typeof to === "number") return from + (to - from) * share;
  if (!Array.isArray(to) || from.length !== to.length) return to;
  return to.map((part, place) => between(from[place], part, share));
}

function isAlike(from, to) {
  return from.length === to.length && to.every(([kind], place) => from[place][0] === kind);
}

export class Stage {
  #canvas;
  #size;
  #groups = [];
  #annotations = [];
  #since = 0;
  #lasts = 0;
  #request;

  /** Size it by its width. Its CSS variable `--shape` is the picture's width over its height. */
  constructor(canvas) {
    this.#canvas = canvas;
    new ResizeObserver(() => this.#wake()).observe(canvas);
  }

  /** Glides to a sketch over this many seconds. A group with only a key is as in the sketch before. */
  show({ width, height, groups }, seconds = 0) {
    const now = performance.now();
    const earlier = new Map(this.#groups.map((group) => [group.key, group]));
    this.#groups = groups.map(([key, shapes]) => {
      const before = key === null ? undefined : earlier.get(key);
      const to = shapes ?? before.to;
      // Glide from what is on the screen now, so that a step that arrives early causes no jump.
      return { key, to, from: before && isAlike(before.to, to) ? this.#shapes(before, now) : to };
    });
    [this.#size, this.#since, this.#lasts] = [{ width, height }, now, 1000 * seconds];
    this.#canvas.style.setProperty("--shape", width / height);
    this.#wake();
  }

  /** Keeps these shapes on top of every sketch, until it is given others. */
  annotate(shapes) {
    this.#annotations = shapes;
    this.#wake();
  }

  /** Where a pointer event is, in the picture's units. */
  place({ clientX, clientY }) {
    const { left, top, width } = this.#canvas.getBoundingClientRect();
    const unit = (this.#size?.width ?? 0) / (width || 1);
    return [(clientX - left) * unit, (clientY - top) * unit];
  }

  #shapes({ from, to }, now) {
    const share = (now - this.#since) / this.#lasts;
    return from === to || !(share < 1) ? to : between(from, to, share);
  }

  #wake() {
    this.#request ??= requestAnimationFrame(() => {
      this.#request = undefined;
      if (!this.#size) return;
      const now = performance.now();
      const shapes = this.#groups.flatMap((group) => this.#shapes(group, now));
      paint(this.#canvas, this.#size, [...shapes, ...this.#annotations]);
      if (now < this.#since + this.#lasts) this.#wake();
    });
  }
}
