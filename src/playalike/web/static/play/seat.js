// A seat in a match of live/rooms: its socket, its heartbeat, and the cards that every such page shows.

import { element, find } from "../dom.js";
import { Screen, fill, heading, scores } from "./screen.js";

const BEAT_MILLISECONDS = 100;
export const RETRY_MILLISECONDS = 1000;
const notice = element("p", { id: "notice", role: "status" });
find("main").append(notice);
let socket;
let screen;
let game;
let isSeated = false;

const send = (message) => isSeated && socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));

export function showCard(scene, parts) {
  document.body.dataset.scene = scene;
  fill(find("#card"), parts);
  if (screen) screen.inputs.active = !parts;
}

export const briefing = () => [
  element("p", {}, game.goal),
  element("p", {}, `You are ${game.names[game.seat]}. The match starts by itself. Keep this page in view.`),
];
export const outcome = (result) => [heading(result.headline), scores(game, result)];

/** `onMessage` comes after the screen is brought up to date. `onClose` is not called once there is a result. */
export function join(address, greeting, onMessage, onClose) {
  socket = new WebSocket(address.replace(/^http/, "ws"));
  socket.addEventListener("open", ({ target }) => target.send(JSON.stringify(greeting)));
  socket.addEventListener("message", ({ data }) => {
    const message = JSON.parse(data);
    if (message.game) {
      [isSeated, game] = [true, message.game];
      screen ??= new Screen(game, send);
      find("#you").textContent = `You are ${game.names[game.seat]}`;
    }
    if (message.frame) screen.show(message.frame);
    if (message.preview) screen.preview(message.preview);
    // The words come from the server, which knows what this page may be told.
    if ("notice" in message) notice.textContent = message.notice;
    onMessage(message);
  });
  socket.addEventListener("close", ({ code }) => {
    isSeated = false;
    notice.textContent = "";
    if (document.body.dataset.scene !== "result") onClose(code);
  });
}

// A hidden tab sends no heartbeat, so a stand-in takes over its seat.
setInterval(() => document.hidden || send({}), BEAT_MILLISECONDS);
