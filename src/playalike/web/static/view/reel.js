// One match of viewer/page.py, fetched a block of moments at a time.

const BLOCK = 30;
const BLOCKS_KEPT = 40;

/** Fails with the server's own words. */
export async function ask(path, query = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`).catch(() => {
    throw new Error("The program has stopped. Run playalike view again.");
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? `The server answered ${response.status}.`);
}

// Any moment may be the first to be shown, so each needs all its shapes.
function filledIn(moments) {
  const latest = new Map();
  for (const group of moments.flatMap(({ sketch }) => sketch?.groups ?? [])) {
    latest.set(group[0], (group[1] ??= latest.get(group[0])));
  }
  return moments;
}

export class Reel {
  #blocks = new Map();

  static async open(match) {
    return Object.assign(new Reel(), { match }, await (await ask("/match", { match })).json());
  }

  async at(moment) {
    const number = Math.floor(moment / BLOCK);
    const found = (await this.#block(number))[moment % BLOCK];
    if ((number + 1) * BLOCK < this.moments) this.#block(number + 1).catch(() => {});
    return found;
  }

  async opinions(moment) {
    return (await ask("/opinions", { match: this.match, moment })).json();
  }

  async causes(moment, columns) {
    return (await ask("/causes", { match: this.match, moment, columns })).json();
  }

  #block(number) {
    if (!this.#blocks.has(number)) {
      if (this.#blocks.size >= BLOCKS_KEPT) this.#blocks.delete(this.#blocks.keys().next().value);
      const asked = ask("/moments", { match: this.match, start: number * BLOCK, count: BLOCK });
      this.#blocks.set(number, asked.then((response) => response.json()).then(filledIn));
    }
    return this.#blocks.get(number);
  }
}
