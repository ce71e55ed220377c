// Between the log's own values and the numbers in a file's arrays.

import { flattenItems, isNest, valueIn } from "./records.mjs";

export const encoded = (fields, values) => fields.map((field) => code(field, valueIn(values, field.name)));

/** What is absent, or is a choice that the log never had, is NaN. So is a target, without its list. */
export function code(field, value) {
  if (value === null || value === undefined || field.of) return NaN;
  if (field.values) return field.codes[place(field, value)] ?? NaN;
  if (typeof value !== "number" && typeof value !== "boolean") {
    throw new Error(`"${field.name}" must be a number, not ${JSON.stringify(value)}.`);
  }
  return Number.isFinite(Math.fround(value)) ? Number(value) : NaN;
}

/** Also where a game has "3" for 3, 1 for true or "Rock" for "rock". */
export function place({ values }, value) {
  const spelt = (one) => String(one).trim().toLowerCase();
  const isAlike = (own) => spelt(own) === spelt(value) || Number(own) === value;
  return values.includes(value) ? values.indexOf(value) : values.findIndex(isAlike);
}

export function decoded(field, number) {
  if (field.values) return field.values[field.codes.indexOf(number)];
  // The shortest decimal that gives this float32, so that a logged 0.1 comes back as 0.1.
  const decimals = Array.from({ length: 9 }, (_, digits) => Number(number.toPrecision(digits + 1)));
  return decimals.find((decimal) => Math.fround(decimal) === number);
}

/** One observed list in its slots. `observation` has flat names. */
export class Slots {
  #list;
  #items;

  constructor(list, observation) {
    const given = valueIn(observation, list.name) ?? [];
    if (!isNest(given)) throw new Error(`"${list.name}" must be a list of things, not ${JSON.stringify(given)}. Give [] for none.`);
    const items = flattenItems(given).map((thing, at) => ({ thing, at, codes: encoded(list.fields, thing) }));
    if (items.length > list.slots) {
      // The nearest are kept. Their fields settle ties, so that the list's order does not.
      const distance = (thing) => list.axes.reduce((sum, [own, its]) => sum + ((thing[its] ?? NaN) - (observation[own] ?? NaN)) ** 2, 0);
      const rank = (field, number) => (field.values && !Number.isNaN(number) ? field.codes.indexOf(number) : number);
      for (const item of items) item.keys = [distance(item.thing), ...item.codes.map((number, at) => rank(list.fields[at], number))];
      items.sort((a, b) => a.keys.map((key, at) => compare(key, b.keys[at])).find(Boolean) ?? 0);
    }
    [this.#list, this.#items] = [list, items.slice(0, list.slots)];
  }

  get numbers() {
    const { slots, fields } = this.#list;
    const empty = new Array((slots - this.#items.length) * (1 + fields.length)).fill(0);
    return [...this.#items.flatMap(({ codes }) => [1, ...codes]), ...empty];
  }

  /** What each code of a target control stands for. */
  ids({ none, first_place, codes }) {
    const idOf = ({ thing, at }) => (first_place === null ? valueIn(thing, this.#list.id) : first_place + at);
    return codes.map((number) => (this.#items[number - 1] ? (idOf(this.#items[number - 1]) ?? none) : none));
  }

  /** An id that is not in the list is no target. */
  code(target, id) {
    return Math.max(this.ids(target).map(String).indexOf(String(id ?? target.none)), 0);
  }
}

/** What is unknown comes last. */
const compare = (a, b) => Number.isNaN(a) - Number.isNaN(b) || a - b || 0;
