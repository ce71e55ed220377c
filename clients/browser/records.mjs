// Finds a clone's fields in records as they were logged: `{pos: {x: 1}, vel: [2, 3]}` has `pos.x` and `vel.1`.

/** What `lookUp` finds where a whole part, such as a held object, is left out. */
const ABSENT = Symbol("absent");
const NUMBER = String.raw`(-?\d+(?:\.\d+)?)`;
const AND = String.raw`\s*[,;:_x ]\s*`;
const PLACE = new RegExp(String.raw`^[(\[]?\s*${NUMBER}${AND}${NUMBER}(?:${AND}${NUMBER})?\s*[)\]]?$`);

export const isNest = (value) => typeof value === "object" && value !== null;
export const valueIn = (values, name) => (Object.hasOwn(values ?? {}, name) ? values[name] : undefined);

/** The fields of one role: "obs", "act" or "after". A record may be flat or nested, a whole row or the part that has them. */
export class Shape {
  #names;
  #held;
  #optional;
  #seats;
  #namings;

  /** `records` is from the file's description. Files of version 1 have none. */
  constructor(role, fields, records = {}) {
    const { prefixes = [], held = [], optional = [] } = records[role] ?? {};
    this.#names = fields.map(({ name }) => name);
    [this.#held, this.#optional, this.#seats] = [held, optional, records.seats ?? []];
    this.#namings = [(name) => `${role}.${name}`, (name) => name, ...prefixes.map(({ length }) => (name) => name.slice(length))];
  }

  /** The `values` by flat name, and the names that are `missing`. `seat` is the one that `#` stands for in a name. */
  read(record, seat) {
    const readings = this.#namings.map((path) => this.#read(record ?? {}, path, seat));
    const found = readings.filter(({ count }) => count).sort((a, b) => b.count - a.count);
    return found.find(({ missing }) => !missing.length) ?? found[0] ?? readings[1];
  }

  #read(record, path, seat) {
    const find = (name) => {
      const value = lookUp(record, path(name));
      return (value === undefined || value === ABSENT) && name.includes("#") ? lookUp(record, this.#withSeat(path(name), seat)) : value;
    };
    const found = [...this.#names, ...this.#held].map((name) => [name, find(name)]);
    const values = Object.fromEntries(found.filter(([, value]) => value !== undefined && value !== ABSENT));
    const count = Object.keys(values).length;
    for (const stem of count ? this.#held : []) {
      // A log has no list where no key is held.
      const keys = Array.isArray(values[stem]) ? values[stem].map(String) : [];
      for (const name of this.#names.filter((name) => name.startsWith(`${stem}.`) && !Object.hasOwn(values, name))) {
        values[name] = keys.includes(name.slice(stem.length + 1));
      }
    }
    const isNeeded = (name) => this.#names.includes(name) && !this.#optional.includes(name) && !Object.hasOwn(values, name);
    return { values, count, missing: found.filter(([name, value]) => value === undefined && isNeeded(name)).map(([name]) => name) };
  }

  #withSeat(name, seat) {
    const own = Math.max(this.#seats.indexOf(seat), 0);
    return name.replace(/#(?:\+(\d+))?/g, (_, later = 0) => this.#seats[(own + Number(later)) % this.#seats.length]);
  }
}

/** The value with a flat name, or else `ABSENT` or undefined. */
function lookUp(record, name, depth = 0, inList = false) {
  if (!isNest(record)) return record === null ? null : undefined;
  const parts = name.split(".");
  if (Array.isArray(record)) {
    // A list of words is the keys that are held, each of which is a button.
    if (!/^\d+$/.test(parts[0])) return record.every((key) => typeof key === "string") && !name.includes("#") ? record.includes(name) : undefined;
    if (parts[0] >= record.length) return ABSENT;
    return parts.length > 1 ? lookUp(record[parts[0]], parts.slice(1).join("."), depth + 1, true) : record[parts[0]];
  }
  if (Object.hasOwn(record, name)) return record[name];
  let found = inList || (depth && parts.length > 1) ? ABSENT : undefined;
  for (let cut = 1; cut < parts.length; cut++) {
    const head = parts.slice(0, cut).join(".");
    if (!Object.hasOwn(record, head)) continue;
    found = lookUp(record[head], parts.slice(cut).join("."), depth + 1, inList);
    if (found !== undefined) break;
  }
  return found;
}

/** The things in a list, or in a map keyed by places or ids, each as a flat record. */
export function flattenItems(things) {
  const flattenItem = (thing) => flatten(isNest(thing) ? thing : { value: thing });
  const keyFields = (key) => ({ key, ...flatten({ key: (PLACE.exec(key) ?? []).slice(1).filter(Boolean).map(Number) }) });
  return Object.entries(things)
    .filter(([, thing]) => thing !== null && thing !== undefined)
    .map(([key, thing]) => ({ ...(Array.isArray(things) ? {} : keyFields(key)), ...flattenItem(thing) }));
}

function flatten(record, prefix = "") {
  const parts = Object.entries(record).map(([key, value]) => (isNest(value) ? flatten(value, `${prefix}${key}.`) : { [prefix + key]: value }));
  return Object.assign({}, ...parts);
}
