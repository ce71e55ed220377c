// A seat in a match of live/rooms. It is kept by a token, which lets this browser come back to it.

import { element } from "../dom.js";
import { REPLACED, heading, note } from "../play/screen.js";
import { RETRY_MILLISECONDS, briefing, join, outcome, showCard } from "../play/seat.js";

const KEY = `playalike ${location.pathname}`;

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
    lobby: () => [heading("Waiting for players"), ...briefing(), note(`Anyone with this link can join: ${location.href}`)],
    result: () => outcome(result),
  };
  showCard(scene, cards[scene]?.());
}

function connect(greeting) {
  let refusal;

  function onMessage(message) {
    refusal = message.refused;
    if (message.token) localStorage.setItem(KEY, message.token);
    if (message.scene) showScene(message.scene);
  }

  function onClose(code, wasSeated) {
    const token = (wasSeated || greeting.token) && localStorage.getItem(KEY);
    if (code === REPLACED) return showCard("gone", [heading("You are playing in another tab")]);
    if (refusal && token) localStorage.removeItem(KEY);
    if (refusal || !token) return askName(refusal ?? "The service cannot be reached.");
    showCard("away", [heading("Connecting again…"), note("Your seat is kept for you.")]);
    setTimeout(() => connect({ token: localStorage.getItem(KEY) }), RETRY_MILLISECONDS);
  }

  join(location.href.replace(/#.*/, ""), greeting, onMessage, onClose);
}

const token = localStorage.getItem(KEY);
if (token) connect({ token });
else askName();
