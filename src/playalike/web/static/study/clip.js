// A clip with its controls. They are the same for films and videos, and never show a length.

import { element } from "../dom.js";
import { medium } from "./media.js";
import { Refusal, download, insist } from "./server.js";
import { button, clipName, unseen } from "./words.js";

const AT_ONCE = 3;
const UNPLAYABLE = "This clip cannot be played. Please reload the page, or try another browser.";
let playing = null;

document.addEventListener("visibilitychange", () => document.hidden && playing?.pause());

class Clip {
  #medium;
  #picture;
  #status = element("p", { className: "status" }, "Loading…");
  #mark = element("span", { className: "mark" });
  #line = element("progress", { value: 0, ariaHidden: "true" });
  #toggle = button("", () => this.#flip(), { className: "toggle", disabled: true });
  #again = button("Again", () => this.#play(true), { disabled: true });

  constructor(label, kind, isWatched) {
    [this.name, this.isWatched, this.#medium] = [clipName(label), isWatched, medium(kind)];
    this.#again.append(unseen(` ${this.name}`));
    this.#picture = element("div", { className: "picture", onclick: () => this.#toggle.click() }, this.#medium.element, this.#status);
    this.#medium.element.ariaHidden = "true";
    this.controls = element("div", { className: "controls" }, this.#toggle, this.#again);
    const caption = element("figcaption", {}, element("b", {}, this.name), this.#mark);
    this.element = element("figure", { className: "clip" }, caption, this.#picture, this.#line, this.controls);
    this.#label();
  }

  async load(path, signal) {
    signal.addEventListener("abort", () => this.#medium.close());
    try {
      const blob = await insist(() => download(path, signal), () => (this.#status.textContent = "Still trying to load…"), signal);
      const shape = await this.#medium.load(blob, (share) => this.#moved(share));
      this.element.style.setProperty("--shape", shape);
      this.element.classList.add("ready");
      this.#status.textContent = "";
      this.#toggle.disabled = this.#again.disabled = false;
    } catch (error) {
      this.#fail(error);
    }
  }

  pause() {
    if (playing !== this) return;
    playing = null;
    this.#medium.pause();
    this.#label();
  }

  point() {
    Object.assign(this.#mark, { className: "mark bad", textContent: "Watch to the end" });
    this.#toggle.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "center" });
  }

  #flip() {
    if (playing === this) this.pause();
    else this.#play(this.#line.value === 1);
  }

  #play(isFromStart) {
    playing?.pause();
    playing = this;
    this.#label();
    this.#medium.play(isFromStart).catch((error) => this.#fail(error));
  }

  #moved(share) {
    this.#line.value = share;
    if (share < 1) return;
    this.isWatched = true;
    this.pause();
    this.#label();
    // To the page's draft, having watched is one more answer.
    this.element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  #fail(error) {
    this.pause();
    this.#status.textContent = error instanceof Refusal ? error.message : UNPLAYABLE;
  }

  #label() {
    this.element.classList.toggle("playing", playing === this);
    this.#toggle.replaceChildren(playing === this ? "Pause" : "Play", unseen(` ${this.name}`));
    if (this.isWatched) Object.assign(this.#mark, { className: "mark watched", textContent: "✓ Watched" });
  }
}

/** Each clip is fetched whole, so that no stall can look like a player's hesitation. */
export function loadClips(number, page, watched, signal) {
  const clips = (page.clips ?? []).map((label, index) => new Clip(label, page.media, watched.includes(index)));
  const waiting = [...clips.entries()];
  const work = async () => {
    while (waiting.length && !signal.aborted) {
      const [index, clip] = waiting.shift();
      await clip.load(`/api/clips/${number}/${index}`, signal);
    }
  };
  for (let worker = 0; worker < AT_ONCE; worker++) work();
  return clips;
}
