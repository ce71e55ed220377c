// A closer look at one clip, or at several side by side.

import { element } from "../dom.js";
import { button, listed } from "./words.js";

/** The clips themselves move into the dialog, so what is watched there counts. */
export function lookCloser(clips, opener) {
  const form = opener.closest("form");
  const gaps = clips.map((clip) => {
    const gap = element("div");
    gap.style.height = `${clip.element.offsetHeight}px`;
    return gap;
  });
  clips.forEach((clip, place) => clip.element.replaceWith(gaps[place]));
  const row = element("div", { className: "side-by-side" }, clips.map((clip) => clip.element));
  const close = element("div", { className: "actions" }, button("Close", () => dialog.close()));
  const dialog = element("dialog", { className: "closer", ariaLabel: listed(clips.map(({ name }) => name)) }, row, close);
  dialog.addEventListener("close", () => {
    clips.forEach((clip, place) => {
      clip.pause();
      gaps[place].replaceWith(clip.element);
    });
    dialog.remove();
    opener.focus({ preventScroll: true });
  });
  form.append(dialog);
  dialog.showModal();
}
