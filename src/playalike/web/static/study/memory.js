// What this browser keeps. It has one key, and the server tells its participants apart by their links.

const PREFIX = "study ";

/** Storage may be refused or full, and a study has to go on without it. */
function attempt(action) {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}

const recall = (name) => attempt((storage) => JSON.parse(storage.getItem(PREFIX + name)));
const keep = (name, value) => attempt((storage) => storage.setItem(PREFIX + name, JSON.stringify(value)));

function ownKey() {
  const inTab = window.name.startsWith(PREFIX) ? window.name.slice(PREFIX.length) : null;
  const digits = [...crypto.getRandomValues(new Uint8Array(24))].map((byte) => byte.toString(16).padStart(2, "0"));
  const key = recall("key") ?? inTab ?? digits.join("");
  keep("key", key);
  // Without storage, only the tab's name outlasts a reload, or the way to a match and back.
  if (recall("key") !== key) window.name = PREFIX + key;
  return key;
}

export const KEY = ownKey();

/** Another site could read the tab's name. */
export function forgetTab() {
  window.name = "";
}

/** The half-given answers to a page, and which of its clips were watched. */
export class Draft {
  #name;

  /** Drops the drafts of all other pages. Another study may have been served at this address before. */
  constructor({ title, number, page }) {
    this.#name = `draft ${JSON.stringify([location.search, title, number, page.kind])}`;
    const isStale = (name) => name.startsWith(`${PREFIX}draft `) && name !== PREFIX + this.#name;
    attempt((storage) => Object.keys(storage).filter(isStale).forEach((name) => storage.removeItem(name)));
    Object.assign(this, { values: {}, watched: [] }, recall(this.#name));
  }

  save(changes) {
    keep(this.#name, Object.assign(this, changes));
  }
}
