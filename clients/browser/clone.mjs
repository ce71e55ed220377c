// One exported clone in one seat. Observations and actions are records of the log's own values, flat or nested.

import { InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { code, decoded, encoded, place, Slots } from "./codes.mjs";
import { description, freshlySeeded } from "./file.mjs";
import { Shape, valueIn } from "./records.mjs";

export class Clone {
  #session;
  #shapes;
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
    const shape = (role, fields) => [role, new Shape(role, fields, about.records)];
    this.#shapes = Object.fromEntries([shape("obs", observation), shape("act", action), shape("after", this.afters)]);
    this.reset();
  }

  /** Draws an action, and remembers it. It has flat names, and a target is an id. `legal` is as {move: ["left", "right"]}. */
  act(observation, legal) {
    const { given, lists } = this.#observe(observation, legal);
    const valueOf = (control, number) => (control.of ? lists.get(control.of).ids(control)[number] : decoded(control, number));
    return inTurn(async () => {
      const { action, next_memory } = await this.#run(given);
      this.#remember(action.data, next_memory?.data);
      return Object.fromEntries(this.controls.map((control, at) => [control.name, valueOf(control, action.data[at])]));
    });
  }

  /** For each control, a Map from its values (for a number, typical ones) to their chances. Changes nothing. */
  probabilities(observation, legal) {
    const { given, lists } = this.#observe(observation, legal);
    return inTurn(async () => {
      const shares = (await this.#run(given)).probabilities.data.values();
      const chances = (control, at) => {
        const values = control.of ? lists.get(control.of).ids(control) : this.about.layout.probabilities[at].values;
        return values.reduce((sums, value) => sums.set(value, (sums.get(value) ?? 0) + shares.next().value), new Map());
      };
      return Object.fromEntries(this.controls.map((control, at) => [control.name, chances(control, at)]));
    });
  }

  /** In place of `act`: the person played this. */
  watch(observation, action) {
    const { given, lists } = this.#observe(observation);
    const values = this.#whole("act", action);
    const played = this.controls.map((control) => {
      const value = valueIn(values, control.name) ?? null;
      // Where the log has another value for no target, null is not known.
      return control.of && (value !== null || control.none === null) ? lists.get(control.of).code(control, value) : code(control, value);
    });
    return inTurn(async () => this.#remember(played, (await this.#run(given)).next_memory?.data));
  }

  /**
   * What followed. `others` lists the other seats' actions in seat order, or is the only one's.
   * Between two decisions rewards add up, and otherwise the latest news stands.
   */
  outcome({ after, reward, others } = {}) {
    const { values } = this.#shapes.after.read(after, this.about.seat);
    const news = [...encoded(this.afters, values), code({ name: "reward" }, reward), ...this.#others(others)];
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

  /** The inputs that are `given`, and the `lists` by name. */
  #observe(observation, legal) {
    const values = this.#whole("obs", observation);
    const lists = new Map(this.observations.filter(({ slots }) => slots).map((list) => [list.name, new Slots(list, values)]));
    const numbers = this.observations.flatMap((field) => lists.get(field.name)?.numbers ?? encoded([field], values));
    const choices = this.controls.filter(({ values }) => values);
    return { lists, given: { observation: numbers, legal: mask(choices, legal ?? {}, lists) } };
  }

  /** By flat name. A misspelt name would otherwise pass for an unknown value. */
  #whole(role, record, seat = this.about.seat) {
    const { values, missing } = this.#shapes[role].read(record, seat);
    if (!missing.length) return values;
    throw new Error(`The ${role === "act" ? "action" : "observation"} lacks ${missing.join(", ")}. Give null for a value that is not known.`);
  }

  #others(others) {
    const actions = [others ?? []].flat();
    if (this.otherSeats && actions.length > this.otherSeats) {
      throw new Error(`"others" has ${actions.length} actions, and this clone takes ${this.otherSeats}. Leave out its own seat.`);
    }
    const seats = this.about.records?.seats.filter((seat) => seat !== this.about.seat) ?? [];
    const ofSeat = (_, at) => encoded(this.controls, actions[at] && this.#whole("act", actions[at], seats[at]));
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

/** A plain list is for the only choice control. */
function mask(choices, legal, lists) {
  if (Array.isArray(legal)) {
    if (choices.length !== 1) throw new Error('"legal" is an object of controls and the values that each may take.');
    legal = { [choices[0].name]: legal };
  }
  const stray = Object.keys(legal).find((key) => !choices.some(({ name }) => name === key));
  if (stray) throw new Error(`"legal" has "${stray}", which is not a choice control (${names(choices)}).`);
  return choices.flatMap((choice) => {
    const wanted = valueIn(legal, choice.name) ?? null;
    if (wanted === null) return choice.values.map(() => 1);
    const allowed = [wanted].flat().map((value) => (choice.of ? lists.get(choice.of).code(choice, value) : place(choice, value)));
    const flags = choice.values.map((_, at) => Number(allowed.includes(at)));
    if (flags.includes(1)) return flags;
    throw new Error(`None of the legal values of "${choice.name}" is one that this clone knows (${choice.values.join(", ")}).`);
  });
}
