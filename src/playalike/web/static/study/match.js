// A participant's seat in a hosted match.

import { element, find } from "../dom.js";
import { REPLACED, heading, note } from "../play/screen.js";
import { RETRY_MILLISECONDS, briefing, join, outcome, showCard as showPlainCard } from "../play/seat.js";
import { Draft } from "./memory.js";
import { ask, insist } from "./server.js";
import { button } from "./words.js";

/** Continue takes no keys for this long, as a person is still hammering them when a match ends. */
const SETTLING_MILLISECONDS = 700;
const NO_MATCH = 409;
let draft;
let title = document.title;

const goBack = () => location.replace(`/${location.search}`);
const offer = (text, action) => element("div", { className: "choices" }, button(text, action, { className: "main" }));

function showCard(scene, parts) {
  showPlainCard(scene, parts);
  const main = find("#card .main");
  if (main) setTimeout(() => main.focus(), SETTLING_MILLISECONDS);
}

const showAway = () => showCard("away", [heading("Connecting again…"), note("Your place is kept for you.")]);

function showScene({ scene, result }) {
  const cards = {
    lobby: () => [
      heading("Getting the match ready"),
      ...briefing(),
      note("Play with the keys shown below, or by touching those buttons."),
    ],
    result: () => [...outcome(result), offer("Continue", goBack)],
  };
  showCard(scene, cards[scene]?.());
  // If the study's page is still this one afterwards, it has to say why.
  if (scene === "result") draft.save({ wasPlayed: true });
}

function onMessage({ game, scene }) {
  // A study may be covert, and the screen's own title would give away what it is about.
  if (game) document.title = title;
  if (scene) showScene(scene);
}

function onClose(code) {
  if (code === REPLACED) return showCard("gone", [heading("You are playing in another tab"), offer("Play here instead", connect)]);
  showAway();
  setTimeout(connect, RETRY_MILLISECONDS);
}

async function connect() {
  showCard("joining", [heading("Joining the match…")]);
  try {
    const state = await insist(() => ask("/api/state"), showAway);
    if (state.page.kind !== "match") return goBack();
    draft = new Draft(state);
    find("#title").textContent = document.title = title = state.is_preview ? `Preview · ${state.title}` : state.title;
    const { socket, token } = await insist(() => ask("/api/match", {}), showAway);
    join(location.origin + socket, { token }, onMessage, onClose);
  } catch ({ status, message }) {
    if (status === NO_MATCH) return goBack();
    showCard("refused", [heading("The match cannot be joined"), element("p", {}, message), offer("Go back", goBack)]);
  }
}

// A key that is still held from the match must not press the card's button.
find("#card").addEventListener("keydown", (event) => event.repeat && event.preventDefault());
// A thumb that rests on a control is not asking for a menu.
find("#keys").addEventListener("contextmenu", (event) => event.preventDefault());
// The study's own page is where one can withdraw, or come back to the same seat.
find("#leave").addEventListener("click", goBack);
connect();
