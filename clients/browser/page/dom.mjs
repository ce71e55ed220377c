// Building the page out of a file's words, which stay text.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

export const find = (selector) => document.querySelector(selector);

export function shown(value) {
  if (typeof value === "boolean") return value ? "on" : "off";
  return typeof value === "number" && !Number.isInteger(value) ? String(Number(value.toPrecision(3))) : String(value);
}
