// One match on `playalike serve`. It runs in browsers and in Node 22; Node 20 needs --experimental-websocket.

const PATIENCE = 10;
const [FIRST_RETRY, LONGEST_RETRY] = [0.1, 2];
const [LONGEST_WAIT, CALM] = [8, 10];
const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
const clock = () => performance.now() / 1000;

/** A plain list is for the only control. */
function allows(legal, action) {
  if (Array.isArray(legal)) return Object.values(action).every((value) => legal.includes(value));
  return Object.entries(legal ?? {}).every(([name, values]) => values.includes(action[name]));
}

/** A seat is lost after `deadline` seconds with no input, and won back by `steady` with no such gap. */
class Presence {
  isAway = false;
  /** Infinite while the seat has nothing to decide. */
  heardAt = Infinity;
  #returnedAt = -Infinity;
  #steadySince = null;

  constructor(deadline, steady) {
    Object.assign(this, { deadline, steady, wait: steady });
  }

  note(hasInput, now) {
    this.heardAt = Math.min(this.heardAt, now);
    if (hasInput) {
      this.heardAt = now;
      this.#steadySince ??= now;
      if (this.isAway && now - this.#steadySince >= this.wait) [this.isAway, this.#returnedAt] = [false, now];
    } else if (now - this.heardAt >= this.deadline) {
      // A line that flaps has to be steady for longer each time.
      const isFlapping = now - this.#returnedAt < CALM;
      if (!this.isAway) this.wait = isFlapping ? Math.min(2 * this.wait, LONGEST_WAIT * this.steady) : this.steady;
      [this.isAway, this.#steadySince] = [true, null];
    }
  }
}

export class Match {
  #url;
  #opening;
  #timeout;
  #presences;
  #last;
  #socket;
  /** A callback for each message whose reply has not come. Replies come in order. */
  #waiting = [];
  #heardAt = 0;
  #isReady = false;
  #hasEnded = false;
  /** Once it is closed: whether `playalike tune` wants another match. */
  hasMore = false;
  #step = 0;
  /** The step since which no reply has come in time. */
  #late = null;
  #warning;

  /** Besides these, the options may have `token`, `setup`, `kinds` and `spec`. Times are in seconds. */
  static async open(address, { match, game, players, deadline = 0.5, steady = 1, timeout = 0.1, ...more }) {
    const opened = new Match();
    opened.#url = `${address.replace(/^http/, "ws").replace(/\/(v1\/matches)?$/, "")}/v1/matches`;
    opened.#opening = { type: "open", match, game, players, ...more };
    opened.#timeout = timeout;
    opened.#presences = players.map(() => new Presence(deadline, steady));
    opened.#last = players.map(() => null);
    if (!(await opened.#connect(false))) throw new Error(`No service answers at ${opened.#url}.`);
    return opened;
  }

  /**
   * Each seat is null, or has its `observation`, the person's `action` if one came, and any of `legal`, `after`
   * and `reward`. Gives each `{ action, by }`, where `by` is null for the person's own. Deadlines go by `time`, if given.
   */
  async tick(seats, { time, round } = {}) {
    if (this.#hasEnded) throw new Error(`The match "${this.#opening.match}" is closed.`);
    if (seats.length !== this.#last.length) throw new Error(`The match has ${this.#last.length} seats, not ${seats.length}.`);
    const asked = seats.map((seat, number) => this.#entry(seat, number, time ?? clock()));
    const message = { type: "tick", match: this.#opening.match, step: this.#step++, seats: asked, time, round, late: this.#late };
    const reply = this.#isReady ? await this.#ask(message, this.#timeout) : null;
    this.#late = reply ? null : (this.#late ?? message.step);
    if (!reply && this.#isReady && clock() - this.#heardAt > PATIENCE) this.#lose(this.#socket);
    return asked.map((seat, number) => {
      if (!seat?.observation) return null;
      const { action, by = null } = seat.action ? seat : (reply?.seats[number] ?? { action: this.#last[number], by: "repeat" });
      this.#last[number] = action && { ...action };
      return { action, by };
    });
  }

  /** Resolves once the match is safely on disk. `seats` may give the last step's `after` and `reward`. */
  async close(seats) {
    const end = clock() + PATIENCE;
    let reply = null;
    while (!reply && clock() < end) {
      if (this.#isReady) reply = await this.#ask({ type: "close", match: this.#opening.match, seats, late: this.#late }, end - clock());
      else await sleep(FIRST_RETRY);
    }
    this.#hasEnded = true;
    this.#lose(this.#socket);
    if (!reply) throw new Error("The service has not confirmed that the match is saved.");
    this.hasMore = reply.more ?? false;
  }

  #entry(seat, number, now) {
    const [presence, last] = [this.#presences[number], this.#last[number]];
    // What is malformed goes on as it is, for the service to refuse.
    const isSound = seat instanceof Object && typeof (seat.action ?? {}) === "object";
    if (!isSound || !("observation" in seat || "action" in seat)) {
      presence.heardAt = Infinity;
      return seat ?? null;
    }
    const hasInput = Object.keys(seat.action ?? {}).length > 0;
    presence.note(hasInput, now);
    const entry = { ...seat, observation: seat.observation ?? {}, action: hasInput ? seat.action : null };
    if (presence.isAway) return { ...entry, action: null };
    const canRepeat = last && allows(seat.legal, last);
    return hasInput || !canRepeat ? entry : { ...entry, action: last, by: "repeat" };
  }

  /** Null if no reply comes in time. */
  async #ask(message, seconds) {
    const reply = await new Promise((resolve) => {
      const timer = setTimeout(resolve, 1000 * seconds, null);
      if (!this.#waiting.length) this.#heardAt = clock();
      this.#waiting.push((answer) => (clearTimeout(timer), resolve(answer)));
      this.#socket.send(JSON.stringify(message));
    });
    if (reply?.type === "error") throw new Error(reply.message);
    // The service repeats a warning with every tick.
    if (reply?.warning && reply.warning !== this.#warning) console.warn((this.#warning = reply.warning));
    return reply;
  }

  async #connect(resume) {
    const socket = (this.#socket = new WebSocket(this.#url));
    const waiting = (this.#waiting = []);
    socket.onmessage = ({ data }) => {
      this.#heardAt = clock();
      waiting.shift()?.(JSON.parse(data));
    };
    let timer;
    const isOpen = await new Promise((resolve) => {
      timer = setTimeout(resolve, 1000 * PATIENCE, false);
      socket.onopen = () => resolve(true);
      socket.onclose = socket.onerror = () => (resolve(false), this.#lose(socket));
    });
    clearTimeout(timer);
    try {
      this.#isReady = isOpen && Boolean(await this.#ask({ ...this.#opening, resume }, PATIENCE));
    } finally {
      if (!this.#isReady) this.#lose(socket);
    }
    return this.#isReady;
  }

  async #lose(socket) {
    if (socket !== this.#socket) return;
    const wasReady = this.#isReady;
    [this.#isReady, socket.onclose, socket.onerror] = [false, null, () => {}];
    socket.close();
    for (const answer of this.#waiting.splice(0)) answer(null);
    for (let wait = FIRST_RETRY; wasReady && !this.#hasEnded; wait = Math.min(2 * wait, LONGEST_RETRY)) {
      await sleep(wait);
      if (!this.#hasEnded && (await this.#connect(true).catch(() => false))) return;
    }
  }
}
