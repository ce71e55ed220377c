// Inputs for named numbers, choices, targets and lists, any of which may be left unknown.

import { element, shown } from "./dom.mjs";

export class Fields {
  #inputs;

  constructor(fields) {
    this.#inputs = fields.map((field) => {
      const { parts, read } = inputFor(field)(field);
      const label = element("label", { className: field.slots ? "field list" : "field" }, element("span", {}, field.name), parts);
      return { name: field.name, label, read };
    });
    this.element = element("div", { className: "fields" }, this.#inputs.map(({ label }) => label));
    this.element.style.setProperty("--longest-name", Math.max(0, ...fields.map(({ name }) => name.length)));
  }

  get values() {
    return Object.fromEntries(this.#inputs.map(({ name, read }) => [name, read()]));
  }

  showOnly(search) {
    for (const { name, label } of this.#inputs) label.hidden = !name.toLowerCase().includes(search.trim().toLowerCase());
  }
}

const inputFor = ({ slots, of, values }) => (slots ? listInput : of ? targetInput : values ? choiceInput : numberInput);

function listInput({ name, fields, id }) {
  const example = (field) => [field.name, field.values?.[0] ?? field.low ?? 0];
  const placeholder = JSON.stringify([Object.fromEntries([...(id ? [[id, 1]] : []), ...fields.map(example)])]);
  const box = element("textarea", { placeholder, rows: 3, spellcheck: false, ariaLabel: name });
  const read = () => {
    try {
      return JSON.parse(box.value.trim() || "[]");
    } catch {
      throw new Error(`"${name}" takes JSON, as in ${placeholder}`);
    }
  };
  return { parts: [box], read };
}

function targetInput({ name, none }) {
  const box = element("input", { type: "text", placeholder: "no target", ariaLabel: name });
  return { parts: [box], read: () => box.value.trim() || none };
}

function choiceInput({ values }) {
  const select = element("select", {}, new Option("unknown", ""), values.map((value) => new Option(shown(value))));
  return { parts: [select], read: () => values[select.selectedIndex - 1] ?? null };
}

function numberInput({ name, low, high, whole }) {
  const box = element("input", { type: "number", step: "any", placeholder: "unknown", ariaLabel: name });
  const read = () => (box.value === "" ? null : box.valueAsNumber);
  if (!(low < high)) return { parts: [box], read };

  // Tab skips the slider, so that a long form has one stop for each field.
  const step = Math.max(10 ** Math.floor(Math.log10((high - low) / 20)), whole ? 1 : 0);
  const [min, max] = [Math.floor(low / step), Math.ceil(high / step)].map((steps) => Number((steps * step).toPrecision(12)));
  const slider = element("input", { type: "range", min, max, step, tabIndex: -1, ariaHidden: true });
  slider.defaultValue = (low + high) / 2;
  slider.oninput = () => (box.value = slider.valueAsNumber);
  box.oninput = () => (slider.value = box.value);
  const range = element("small", {}, shown(min), slider, shown(max));
  return { parts: [box, range], read };
}
