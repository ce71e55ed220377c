// The keyboard, the mouse, a gamepad and the buttons on the page, as presses of the game's bindings.

import { element } from "../dom.js";

const PAD_BUTTONS = ["A", "B", "X", "Y", "LB", "RB", "LT", "RT", "Back", "Start", "", "", "up", "down", "left", "right"];
const TILT = 0.45;
const KEY_NAMES = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Semicolon: ";",
  Mouse0: "Click",
  Mouse2: "Right click",
};

function padHeld({ buttons, axes }) {
  const held = PAD_BUTTONS.filter((_, place) => buttons[place]?.pressed);
  for (const [stick, [x = 0, y = 0]] of [["", axes], ["aim ", axes.slice(2)]]) {
    if (Math.abs(x) > TILT) held.push(stick + (x < 0 ? "left" : "right"));
    if (Math.abs(y) > TILT) held.push(stick + (y < 0 ? "up" : "down"));
  }
  return held;
}

export class Inputs {
  /** Whether presses go to the game. Otherwise the page's own buttons have the keys. */
  #active = false;
  #game;
  #send;
  #buttons = new Map();
  /** What holds each binding down: it stays down until all of them let go. */
  #holders = new Map();
  #padHeld = [];
  #isAimingByPad = false;
  /** In a game that waits and aims, a held binding needs a target: pressing it arms it, and the next click uses it. */
  #armed = null;

  /** `onPad` is told of each button of the gamepad as it goes down. */
  constructor(game, stage, canvas, legend, send, onPad) {
    [this.#game, this.#send] = [game, send];
    legend.replaceChildren(...game.bindings.map((binding) => this.#button(binding)));
    this.#label(false);
    // A key is bound by its place, and another layout has other letters there.
    navigator.keyboard?.getLayoutMap().then((layout) => this.#label(false, layout), () => {});

    addEventListener("keydown", (event) => {
      const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
      if (this.#active && !isShortcut && this.#key(event.code, true, event.repeat)) event.preventDefault();
    });
    addEventListener("keyup", (event) => this.#key(event.code, false));
    canvas.addEventListener("mousedown", (event) => {
      // A touch sends no mousemove first, so the aim is sent with the press.
      if (game.aims && this.#active) send({ aim: stage.place(event), is_place: true });
      if (this.#armed === null) this.#key(`Mouse${event.button}`, true);
      else this.#disarm(event.button === 0);
    });
    addEventListener("mouseup", (event) => this.#key(`Mouse${event.button}`, false));
    addEventListener("blur", () => this.#letGo());
    if (game.aims) {
      canvas.classList.add("aims");
      canvas.addEventListener("contextmenu", (event) => event.preventDefault());
      addEventListener("mousemove", (event) => this.#active && send({ aim: stage.place(event), is_place: true }));
    }
    addEventListener("gamepadconnected", () => this.#label(true));
    const poll = () => {
      this.#pollPad(onPad);
      requestAnimationFrame(poll);
    };
    poll();
  }

  set active(active) {
    if (active !== this.#active) this.#letGo();
    this.#active = active;
  }

  /** Marks what a lesson asks for. */
  want(labels) {
    for (const [label, button] of this.#buttons) button.classList.toggle("wanted", labels.includes(label));
  }

  allow(labels) {
    for (const [label, button] of this.#buttons) button.disabled = !labels.includes(label);
    if (!labels.includes(this.#armed)) this.#disarm(false);
  }

  #button({ label }) {
    const button = element("button", { tabIndex: -1 }, element("span"), label);
    button.addEventListener("pointerdown", (event) => {
      event.preventDefault();
      button.setPointerCapture(event.pointerId);
      this.#hold(label, "pointer", true);
    });
    button.addEventListener("lostpointercapture", () => this.#hold(label, "pointer", false));
    this.#buttons.set(label, button);
    return button;
  }

  #label(forPad, layout) {
    const name = (key) => layout?.get(key)?.toUpperCase() ?? KEY_NAMES[key] ?? key.replace(/^(Key|Digit)/, "");
    for (const { label, keys, pad } of this.#game.bindings) {
      const names = forPad && pad ? [pad] : keys.map((key) => (key.startsWith("Digit") ? key.at(-1) : name(key)));
      this.#buttons.get(label).firstChild.replaceChildren(...names.map((text) => element("kbd", {}, text)));
    }
  }

  #key(code, isDown, isRepeat = false) {
    const binding = this.#game.bindings.find(({ keys }) => keys.includes(code));
    // A key that was already down when play began counts from its first repeat, if it is one to be held.
    if (binding && (!isRepeat || (binding.held && this.#game.is_timed))) this.#hold(binding.label, code, isDown);
    // Turning by keys would fight with a mouse that still points somewhere.
    if (binding && isDown && this.#game.aims && typeof binding.value === "number" && !binding.pad) {
      this.#send({ aim: null });
    }
    return binding !== undefined;
  }

  /** Arms or disarms a binding. Returns whether that is all that the press does. */
  #arm(label, holder) {
    const { aims, is_timed: isTimed, bindings } = this.#game;
    if (!aims || isTimed) return false;
    const { held, keys } = bindings.find((binding) => binding.label === label);
    const [button, was] = [this.#buttons.get(label), this.#armed];
    this.#disarm(false);
    if (held && label !== was && !button.disabled) {
      this.#armed = label;
      button.classList.add("down");
      this.#send({ armed: label });
    }
    // The page's button for a plain click has no target, so pressing it only disarms.
    return held || (holder === "pointer" && keys.includes("Mouse0"));
  }

  #disarm(isUsed) {
    const label = this.#armed;
    if (label === null) return;
    this.#armed = null;
    this.#buttons.get(label).classList.remove("down");
    if (isUsed) for (const way of ["down", "up"]) this.#send({ [way]: label });
    this.#send({ armed: null });
  }

  #hold(label, holder, isDown) {
    const holders = this.#holders.get(label) ?? this.#holders.set(label, new Set()).get(label);
    if (isDown === holders.has(holder) || (isDown && !this.#active)) return;
    if (isDown && this.#arm(label, holder)) return;
    holders[isDown ? "add" : "delete"](holder);
    if (isDown || !holders.size) this.#send({ [isDown ? "down" : "up"]: label });
    this.#buttons.get(label).classList.toggle("down", holders.size > 0);
  }

  #letGo() {
    this.#disarm(false);
    for (const [label, holders] of this.#holders) for (const holder of holders) this.#hold(label, holder, false);
  }

  #pollPad(onPad) {
    const pad = navigator.getGamepads?.().find(Boolean);
    const [before, held] = [this.#padHeld, pad ? padHeld(pad) : []];
    this.#padHeld = held;
    for (const { label, pad: name } of this.#game.bindings) {
      if (held.includes(name) !== before.includes(name)) this.#hold(label, "pad", held.includes(name));
    }
    held.filter((name) => !before.includes(name)).forEach(onPad);
    const [x = 0, y = 0] = pad?.axes.slice(2) ?? [];
    const isAiming = this.#active && this.#game.aims && Math.hypot(x, y) > TILT;
    if (isAiming || this.#isAimingByPad) this.#send(isAiming ? { aim: [x, y], is_place: false } : { aim: null });
    this.#isAimingByPad = isAiming;
  }
}
