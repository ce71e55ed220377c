// One exported clone in one seat. Observations and actions are objects of the log's own values.

import { InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { description, freshlySeeded } from "./file.mjs";

export class Clone {
  #session;
  /** The inputs that carry over from one decision to the next. */
  #carried;

  /** From a URL, a File or the bytes of `playalike export --target onnx`. Load one for each seat. */
  static async load(source) {
    const model = await bytesOf(source);
    const about = description(model);
    return new Clone(about, await InferenceSession.create(freshlySeeded(model)));
  }

  constructor(about, session) {
    const { observation = [], action, outcome } = about.layout;
    const rewardAt = outcome.findLastIndex(({ name }) => name === "reward");
    this.about = about;
    this.observations = observation;
    this.controls = action;
    this.afters = outcome.slice(0, rewardAt);
    this.otherSeats = (outcome.length - rewardAt - 1) / action.length;
    this.#session = session;
    this.reset();
  }

  /** Draws an action, and remembers it. `legal` is as {move: ["left", "right"]}. */
  act(observation, legal) {
    const given = this.#given(observation, legal);
    return inTurn(async () => {
      const { action, next_memory } = await this.#run(given);
      this.#remember(action.data, next_memory?.data);
      return Object.fromEntries(this.controls.map((control, at) => [control.name, decoded(control, action.data[at])]));
    });
  }

  /** For each control, a Map from its values (for a number, typical ones) to their chances. Changes nothing. */
  probabilities(observation, legal) {
    const given = this.#given(observation, legal);
    return inTurn(async () => {
      const shares = (await this.#run(given)).probabilities.data.values();
      const chances = (values) => new Map(values.map((value) => [value, shares.next().value]));
      return Object.fromEntries(this.about.layout.probabilities.map(({ name, values }) => [name, chances(values)]));
    });
  }

  /** In place of `act`: the person played this. */
  watch(observation, action) {
    const [given, played] = [this.#given(observation), whole("action", this.controls, action)];
    return inTurn(async () => this.#remember(played, (await this.#run(given)).next_memory?.data));
  }

  /**
   * What followed. `others` lists the other seats' actions in seat order, or is the only one's.
   * Between two decisions rewards add up, and otherwise the latest news stands.
   */
  outcome({ after, reward, others } = {}) {
    const news = [...encoded(this.afters, after), code({ name: "reward" }, reward), ...this.#others(others)];
    return inTurn(() => {
      const soFar = this.#carried.outcome;
      news[this.afters.length] += soFar[this.afters.length] || 0;
      this.#carried.outcome = news.map((value, at) => (Number.isNaN(value) ? soFar[at] : value));
    });
  }

  /** Starts a new match. */
  reset() {
    const memory = new Float32Array(this.about.inputs.memory?.[1] ?? 0);
    return inTurn(() => this.#remember(encoded(this.controls), memory));
  }

  /** Frees the model, which garbage collection does not reach. */
  release() {
    return inTurn(() => this.#session.release());
  }

  #remember(action, memory) {
    this.#carried = { last_action: action, memory, outcome: encoded(this.about.layout.outcome) };
  }

  #run(given) {
    const inputs = { ...given, ...this.#carried };
    const row = (numbers) => new Tensor(Float32Array.from(numbers), [1, numbers.length]);
    return this.#session.run(Object.fromEntries(this.#session.inputNames.map((name) => [name, row(inputs[name])])));
  }

  #given(observation, legal) {
    return {
      observation: whole("observation", this.observations, observation ?? {}),
      legal: mask(this.about.layout.legal ?? [], legal ?? {}),
    };
  }

  #others(others) {
    const actions = [others ?? []].flat();
    if (this.otherSeats && actions.length > this.otherSeats) {
      throw new Error(`"others" has ${actions.length} actions, and this clone takes ${this.otherSeats}. Leave out its own seat.`);
    }
    const ofSeat = (_, seat) => (actions[seat] ? whole("action", this.controls, actions[seat]) : encoded(this.controls));
    return Array.from({ length: this.otherSeats }, ofSeat).flat();
  }
}

let lastTurn = Promise.resolve();

/** Calls take effect in the order in which they were made, awaited or not. */
function inTurn(work) {
  const turn = lastTurn.then(work);
  lastTurn = turn.catch(() => {});
  return turn;
}

async function bytesOf(source) {
  if (source instanceof Blob) return new Uint8Array(await source.arrayBuffer());
  if (typeof source !== "string" && !(source instanceof URL)) return new Uint8Array(source);
  const response = await fetch(source);
  if (!response.ok) throw new Error(`Could not fetch ${source}: the status was ${response.status}.`);
  return new Uint8Array(await response.arrayBuffer());
}

const names = (fields) => fields.map(({ name }) => name).join(", ");
const valueIn = (values, name) => (Object.hasOwn(values ?? {}, name) ? values[name] : undefined);
const encoded = (fields, values) => fields.map((field) => code(field, valueIn(values, field.name)));

/** A misspelt name would otherwise pass for an unknown value. */
function whole(what, fields, values) {
  const missing = fields.filter(({ name }) => valueIn(values, name) === undefined);
  if (missing.length) throw new Error(`The ${what} lacks ${names(missing)}. Give null for a value that is not known.`);
  return encoded(fields, values);
}

/** What is absent, or is a choice that the log never had, is NaN. */
function code(field, value) {
  if (value === null || value === undefined) return NaN;
  if (field.values) return field.codes[place(field, value)] ?? NaN;
  if (typeof value !== "number" && typeof value !== "boolean") {
    throw new Error(`"${field.name}" must be a number, not ${JSON.stringify(value)}.`);
  }
  return Number.isFinite(Math.fround(value)) ? Number(value) : NaN;
}

/** Also where a game has "3" for 3, 1 for true or "Rock" for "rock". */
function place({ values }, value) {
  const spelt = (one) => String(one).trim().toLowerCase();
  const isAlike = (own) => spelt(own) === spelt(value) || Number(own) === value;
  return values.includes(value) ? values.indexOf(value) : values.findIndex(isAlike);
}

function decoded(field, number) {
  if (field.values) return field.values[field.codes.indexOf(number)];
  // The shortest decimal that gives this float32, so that a logged 0.1 comes back as 0.1.
  const decimals = Array.from({ length: 9 }, (_, digits) => Number(number.toPrecision(digits + 1)));
  return decimals.find((decimal) => Math.fround(decimal) === number);
}

/** A plain list is for the only choice control. */
function mask(choices, legal) {
  if (Array.isArray(legal)) {
    if (choices.length !== 1) throw new Error('"legal" is an object of controls and the values that each may take.');
    legal = { [choices[0].name]: legal };
  }
  const stray = Object.keys(legal).find((key) => !choices.some(({ name }) => name === key));
  if (stray) throw new Error(`"legal" has "${stray}", which is not a choice control (${names(choices)}).`);
  return choices.flatMap((choice) => {
    const allowed = [valueIn(legal, choice.name) ?? choice.values].flat().map((value) => place(choice, value));
    const flags = choice.values.map((_, at) => Number(allowed.includes(at)));
    if (flags.includes(1)) return flags;
    throw new Error(`None of the legal values of "${choice.name}" is one that this clone knows (${choice.values.join(", ")}).`);
  });
}
