// What every page for playing has: the picture, the controls under it, a card over it, and sound.

import { element, find } from "../dom.js";
import { Stage } from "../stage.js";
import { Inputs } from "./inputs.js";
import { sound } from "./sounds.js";

/** The code with which live/browser.py closes a page when another has taken its seat. */
export const REPLACED = 4000;
export const heading = (text) => element("h2", {}, text);
export const note = (text) => element("p", { className: "note" }, text);

export function fill(section, parts) {
  section.hidden = !parts;
  section.replaceChildren(...(parts ?? []).filter(Boolean));
}

export function scores(game, result) {
  const rows = result.scores.map((row) => element("tr", {}, row.map((cell) => element("td", {}, String(cell)))));
  return element("table", {}, element("tr", {}, element("th"), element("th", {}, game.score_name)), rows);
}

export class Screen {
  #stage = new Stage(find("canvas"));
  #game;
  #hasSound = true;

  constructor(game, send, onPad = () => {}) {
    this.#game = game;
    this.inputs = new Inputs(game, this.#stage, find("canvas"), find("#keys"), send, onPad);
    document.title = `${game.name} · playalike`;
    find("#game").textContent = game.name;
    find("#sound").addEventListener("click", ({ currentTarget: button }) => {
      button.ariaPressed = String((this.#hasSound = !this.#hasSound));
      button.textContent = this.#hasSound ? "Sound on" : "Sound off";
      button.blur();
    });
  }

  /** Shows what a click would do. The server draws it, as only the server knows the rules. */
  preview(shapes) {
    this.#stage.annotate(shapes);
  }

  show({ sketch, overlay, glides, sounds, allowed }) {
    this.#stage.show({ ...sketch, groups: [...sketch.groups, ...overlay] }, glides ? this.#game.step_seconds : 0);
    this.inputs.allow(allowed);
    if (this.#hasSound) sounds.forEach(sound);
  }
}
