// A participant's seat in a hosted match. It is lobby/main.js, with the study in place of a name and a link.

import { element, find } from "../dom.js";
import { REPLACED, Screen, fill, heading, note, scores } from "../play/screen.js";
import { Draft } from "./memory.js";
import { ask, insist } from "./server.js";
import { button } from "./words.js";

const BEAT_MILLISECONDS = 100;
const RETRY_MILLISECONDS = 1000;
/** Continue takes no keys for this long, as a person is still hammering them when a match ends. */
const SETTLING_MILLISECONDS = 700;
const NO_MATCH = 409;
let socket;
let screen;
let game;
let draft;
let title = document.title;
let isSeated = false;

const send = (message) => isSeated && socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
const goBack = () => location.replace(`/${location.search}`);
const offer = (text, action) => element("div", { className: "choices" }, button(text, action, { className: "main" }));

function showCard(scene, parts) {
  document.body.dataset.scene = scene;
  fill(find("#card"), parts);
  if (screen) screen.inputs.active = !parts;
  const main = find("#card .main");
  if (main) setTimeout(() => main.focus(), SETTLING_MILLISECONDS);
}

const showAway = () => showCard("away", [heading("Connecting again…"), note("Your place is kept for you.")]);

function showScene({ scene, result }) {
  const cards = {
    lobby: () => [
      heading("Getting the match ready"),
      element("p", {}, game.goal),
      element("p", {}, `You are ${game.names[game.seat]}. The match starts by itself. Keep this page in view.`),
      note("Play with the keys shown below, or by touching those buttons."),
    ],
    result: () => [heading(result.headline), scores(game, result), offer("Continue", goBack)],
  };
  showCard(scene, cards[scene]?.());
  // If the study's page is still this one afterwards, it has to say why.
  if (scene === "result") draft.save({ wasPlayed: true });
}

function seat(about) {
  [isSeated, game] = [true, about];
  screen ??= new Screen(game, send);
  // A study may be covert, and the screen's own title would give away what it is about.
  document.title = title;
  find("#you").textContent = `You are ${game.names[game.seat]}`;
}

function open({ socket: path, token }) {
  socket = new WebSocket(location.origin.replace(/^http/, "ws") + path);
  socket.addEventListener("open", ({ target }) => target.send(JSON.stringify({ token })));
  socket.addEventListener("message", ({ data }) => {
    const message = JSON.parse(data);
    if (message.game) seat(message.game);
    if (message.frame) screen.show(message.frame);
    if (message.scene) showScene(message.scene);
  });
  socket.addEventListener("close", ({ code }) => {
    isSeated = false;
    if (document.body.dataset.scene === "result") return;
    if (code === REPLACED) return showCard("gone", [heading("You are playing in another tab"), offer("Play here instead", connect)]);
    showAway();
    setTimeout(connect, RETRY_MILLISECONDS);
  });
}

async function connect() {
  showCard("joining", [heading("Joining the match…")]);
  try {
    const state = await insist(() => ask("/api/state"), showAway);
    if (state.page.kind !== "match") return goBack();
    draft = new Draft(state);
    find("#title").textContent = document.title = title = state.is_preview ? `Preview · ${state.title}` : state.title;
    open(await insist(() => ask("/api/match", {}), showAway));
  } catch ({ status, message }) {
    if (status === NO_MATCH) return goBack();
    showCard("refused", [heading("The match cannot be joined"), element("p", {}, message), offer("Go back", goBack)]);
  }
}

// Whoever looks away is not playing.
setInterval(() => document.hidden || send({}), BEAT_MILLISECONDS);
// A key that is still held from the match must not press the card's button.
find("#card").addEventListener("keydown", (event) => event.repeat && event.preventDefault());
// A thumb that rests on a control is not asking for a menu.
find("#keys").addEventListener("contextmenu", (event) => event.preventDefault());
// The study's own page is where one can withdraw, or come back to the same seat.
find("#leave").addEventListener("click", goBack);
connect();
