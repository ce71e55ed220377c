// Questions among which each option has to be used the same number of times.

import { element } from "../dom.js";
import { listed } from "./words.js";

export class Tally {
  element = element("ul", { className: "tally", ariaLabel: "How often each is used" });

  constructor({ questions: names, times }, questions) {
    this.questions = questions.filter(({ name }) => names.includes(name));
    [this.times, this.options] = [times, this.questions[0].options];
  }

  /** The questions that were given this option. */
  given(option) {
    return this.questions.filter(({ value }) => value === option);
  }

  refresh() {
    const entries = this.options.map((option, place) => {
      const spare = this.given(option).length - this.times;
      const count = ` ${spare + this.times} of ${this.times}${spare ? "" : " ✓"}`;
      const verdict = spare > 0 && element("span", { className: "verdict" }, ", too many");
      const entry = element("li", { className: spare > 0 ? "over" : spare ? "" : "full" }, element("b", {}, option), count, verdict);
      entry.dataset.hue = place;
      return entry;
    });
    this.element.replaceChildren(...entries);
  }

  /** A question to change and the reason, unless all is even. */
  obstacle() {
    const over = this.options.filter((option) => this.given(option).length > this.times);
    const short = this.options.filter((option) => this.given(option).length < this.times);
    if (!over.length && !short.length) return undefined;
    const sentences = [
      `Use each exactly ${["once", "twice"][this.times - 1] ?? `${this.times} times`}.`,
      over.length ? `Too often: ${listed(over)}.` : "",
      short.length ? `Not enough: ${listed(short)}.` : "",
    ];
    return [this.given(over[0] ?? null)[0] ?? this.questions[0], sentences.filter(Boolean).join(" ")];
  }
}
