// The latest decisions of a match, and its score.

import { element, find, shown } from "./dom.mjs";

const LONGEST = 8;
const VERDICTS = { win: "The clone wins.", tie: "A tie.", loss: "You win." };

export class History {
  #decisions = 0;
  #results = { win: 0, tie: 0, loss: 0 };
  #list = find("#history");

  constructor() {
    this.#list.replaceChildren();
    find("#latest").textContent = find("#score").textContent = "";
  }

  decided(by, action) {
    const sentence = `${by === "clone" ? "The clone played" : "In its place, you played"} ${listed(action)}.`;
    this.#list.prepend(element("li", { className: by, value: ++this.#decisions }, sentence));
    this.#list.children[LONGEST]?.remove();
    find("#latest").textContent = sentence;
  }

  answered(action, result) {
    this.#add(`You played ${listed(action)}.`);
    if (!result) return;
    this.#add(VERDICTS[result]);
    this.#results[result]++;
    const { win, tie, loss } = this.#results;
    find("#score").textContent = `You ${loss}, the clone ${win}, ties ${tie}`;
  }

  told(news) {
    this.#add(`It was told: ${named(news) || "nothing"}.`);
  }

  #add(sentence) {
    this.#list.firstChild?.append(element("span", {}, ` ${sentence}`));
    find("#latest").append(` ${sentence}`);
  }
}

const named = (entries) =>
  entries
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${name} ${shown(value)}`)
    .join(", ");

function listed(action) {
  const entries = Object.entries(action);
  return entries.length === 1 ? shown(entries[0][1] ?? "unknown") : named(entries) || "something unknown";
}
