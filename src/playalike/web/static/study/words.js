// Small pieces of wording that several pages share.

import { element } from "../dom.js";

export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export function paragraphs(text) {
  const parts = (text ?? "").split(/\n\s*\n/).filter((part) => part.trim());
  return parts.length > 0 && element("div", { className: "prose" }, parts.map((part) => element("p", {}, part.trim())));
}

/** Words for a screen reader alone. */
export const unseen = (text) => element("span", { className: "unseen" }, text);

/** A bare letter does not read as the name of a clip. */
export const clipName = (label) => (label.length > 2 ? label : `Clip ${label}`.trim());

export const button = (content, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, content);
