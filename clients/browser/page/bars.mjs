// A bar for each value of each control, with a tick for whether it is legal.

import { element, shown } from "./dom.mjs";

export class Bars {
  #controls;

  constructor(layout) {
    this.#controls = layout.probabilities.map(({ name, values }, at) => {
      const isTarget = "of" in layout.action[at];
      const isChoice = "values" in layout.action[at] && !isTarget;
      return { name, isChoice, isTarget, rows: isTarget ? [] : values.map((value) => row(value, isChoice)) };
    });
    this.element = element("div", { className: "bars" }, this.#controls.map(group));
  }

  get legal() {
    const ticked = (rows) => rows.filter(({ tick }) => tick.checked).map(({ value }) => value);
    return Object.fromEntries(this.#controls.filter(({ isChoice }) => isChoice).map(({ name, rows }) => [name, ticked(rows)]));
  }

  show(probabilities) {
    for (const [at, control] of this.#controls.entries()) {
      const { name, isTarget } = control;
      if (isTarget) {
        // What can be picked changes with the list.
        control.rows = [...probabilities[name].keys()].map((id) => row(id, false));
        this.element.children[at].replaceWith(group(control));
      }
      for (const { value, bar, share } of control.rows) {
        const chance = probabilities[name].get(value);
        bar.style.width = `${100 * chance}%`;
        share.textContent = percent(chance);
      }
    }
  }
}

/** Only what cannot happen is 0%. */
const percent = (chance) => (chance > 0 && chance < 0.005 ? "<1%" : `${Math.round(100 * chance)}%`);

function row(value, isChoice) {
  const tick = isChoice && element("input", { type: "checkbox", defaultChecked: true });
  const [bar, share] = [element("i"), element("span", { className: "share" })];
  const label = element("label", {}, tick, shown(value ?? "none"));
  const line = element("div", { className: "row" }, label, element("span", { className: "track" }, bar), share);
  return { value, tick, bar, share, line };
}

function group({ name, isChoice, rows }) {
  // Something must stay legal.
  const onclick = (event) => {
    if (isChoice && !rows.some(({ tick }) => tick.checked)) event.preventDefault();
  };
  const className = isChoice ? "choice" : "number";
  return element("fieldset", { className, onclick }, element("legend", {}, name), rows.map(({ line }) => line));
}
