// Building a page out of users' words, which stay text.

/** `element("li", { className: "done" }, "text", child)`. Children that are null or false are left out. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return made;
}

export const find = (selector) => document.querySelector(selector);
