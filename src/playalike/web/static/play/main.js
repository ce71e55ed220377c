// Passes a person's presses to live/solo/page.py, and shows what comes back.

import { find } from "../dom.js";
import { card, gone, lesson } from "./cards.js";
import { REPLACED, Screen, fill } from "./screen.js";

/** The result takes no keys until they have rested this long, as a person hammers on when a match ends. */
const SETTLING_MILLISECONDS = 700;
const ESCAPES = { paused: "resume", preparing: "cancel", cloning: "cancel" };

const socket = new WebSocket(`ws://${location.host}/play`);
const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
const command = (name) => send({ command: name });
let game;
let screen;
let scene;
let settling;

function showScene(next) {
  const wait = next.scene === "result" && scene === "match" ? SETTLING_MILLISECONDS : 0;
  document.body.dataset.scene = scene = next.scene;
  const parts = card(game, next, command);
  fill(find("#card"), parts);
  fill(find("#lesson"), next.lesson && lesson(next.lesson, command));
  find("#lesson").classList.toggle("passed", Boolean(next.lesson?.passed));
  find("#recording").hidden = scene !== "match";
  find("#pause").hidden = Boolean(parts);
  screen.inputs.active = !parts;
  screen.inputs.want(next.lesson?.wanted ?? []);
  focusAfter(wait);
}

function focusAfter(milliseconds) {
  clearTimeout(settling);
  settling = setTimeout(() => {
    settling = null;
    find("#card .main")?.focus();
  }, milliseconds);
}

function onPad(name) {
  const buttons = [...document.querySelectorAll("#card button")];
  const place = buttons.indexOf(document.activeElement);
  if (name === "Start") command(scene === "paused" ? "resume" : scene === "tutorial" ? "skip" : "pause");
  else if (name === "B") command("cancel");
  else if (name === "A") buttons[place]?.click();
  else if (name === "left" || name === "right") buttons.at((place + (name === "left" ? -1 : 1)) % buttons.length)?.focus();
}

socket.addEventListener("message", ({ data }) => {
  const message = JSON.parse(data);
  if (message.game) {
    game = message.game;
    screen = new Screen(game, send, onPad);
  }
  if (message.frame) screen.show(message.frame);
  if (message.preview) screen.preview(message.preview);
  if (message.scene) showScene(message.scene);
});
socket.addEventListener("close", ({ code }) => {
  if (scene === "finished") return;
  if (screen) screen.inputs.active = false;
  for (const part of ["#recording", "#pause", "#lesson"]) find(part).hidden = true;
  fill(find("#card"), gone(code === REPLACED));
});

addEventListener("keydown", (event) => {
  if (settling && scene === "result") focusAfter(SETTLING_MILLISECONDS);
  // A key that is still held from the match must not press the card's button.
  if (event.repeat && event.target.closest("#card")) event.preventDefault();
  else if (event.code === "Escape" && !event.repeat) command(ESCAPES[scene] ?? "pause");
  else if (event.code === "Enter" && scene === "tutorial" && !event.repeat) {
    event.preventDefault();
    command("skip");
  }
});
// Space is a key of most games, so however late it comes, it does not choose what follows a match.
for (const kind of ["keydown", "keyup"]) {
  addEventListener(kind, (event) => scene === "result" && event.code === "Space" && event.target.matches(".main") && event.preventDefault());
}
const lookAway = () => scene === "match" && game.is_timed && command("pause");
addEventListener("blur", lookAway);
document.addEventListener("visibilitychange", lookAway);
find("#pause").addEventListener("click", () => command("pause"));
