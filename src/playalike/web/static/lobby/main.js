// A seat in a match of live/rooms. It is kept by a token, which lets this browser come back to it.

import { element, find } from "../dom.js";
import { REPLACED, Screen, fill, heading, note, scores } from "../play/screen.js";

const BEAT_MILLISECONDS = 100;
const RETRY_MILLISECONDS = 1000;
const KEY = `playalike ${location.pathname}`;
let socket;
let screen;
let game;
let isSeated = false;

const send = (message) => isSeated && socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));

function showCard(scene, parts) {
  document.body.dataset.scene = scene;
  fill(find("#card"), parts);
  if (screen) screen.inputs.active = !parts;
}

function askName(trouble) {
  const name = element("input", { required: true, maxLength: 60, ariaLabel: "Your name", placeholder: "Your name" });
  name.value = localStorage.getItem("playalike name") ?? "";
  const form = element("form", { className: "choices" }, name, element("button", { className: "main" }, "Join"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    localStorage.setItem("playalike name", name.value);
    connect({ join: name.value });
  });
  showCard("door", [
    heading("Join the match"),
    trouble && element("p", { className: "bad", role: "alert" }, trouble),
    form,
    note("Your play is recorded under this name, to make a stand-in for you. The others do not see the name."),
  ]);
  name.focus();
}

function showScene({ scene, result }) {
  const cards = {
    lobby: () => [
      heading("Waiting for players"),
      element("p", {}, game.goal),
      element("p", {}, `You are ${game.names[game.seat]}. The match starts by itself. Keep this page in view.`),
      note(`Anyone with this link can join: ${location.href}`),
    ],
    result: () => [heading(result.headline), scores(game, result)],
  };
  showCard(scene, cards[scene]?.());
}

function seat(token, about) {
  localStorage.setItem(KEY, token);
  [isSeated, game] = [true, about];
  screen ??= new Screen(game, send);
  find("#you").textContent = `You are ${game.names[game.seat]}`;
}

function connect(greeting) {
  let refusal;
  socket = new WebSocket(location.href.replace(/^http/, "ws").replace(/#.*/, ""));
  socket.addEventListener("open", ({ target }) => target.send(JSON.stringify(greeting)));
  socket.addEventListener("message", ({ data }) => {
    const message = JSON.parse(data);
    refusal = message.refused;
    if (message.token) seat(message.token, message.game);
    if (message.frame) screen.show(message.frame);
    if (message.scene) showScene(message.scene);
  });
  socket.addEventListener("close", ({ code }) => {
    const token = (isSeated || greeting.token) && localStorage.getItem(KEY);
    isSeated = false;
    if (document.body.dataset.scene === "result") return;
    if (code === REPLACED) return showCard("gone", [heading("You are playing in another tab")]);
    if (refusal && token) localStorage.removeItem(KEY);
    if (refusal || !token) return askName(refusal ?? "The service cannot be reached.");
    showCard("away", [heading("Connecting again…"), note("Your seat is kept for you.")]);
    setTimeout(() => connect({ token: localStorage.getItem(KEY) }), RETRY_MILLISECONDS);
  });
}

// Whoever looks away is not playing, and a stand-in takes their seat until they look back.
setInterval(() => document.hidden || send({}), BEAT_MILLISECONDS);
const token = localStorage.getItem(KEY);
if (token) connect({ token });
else askName();
