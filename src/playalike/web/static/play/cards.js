// What the page says between matches. The first button of each card is the one that Enter presses.

import { element } from "../dom.js";
import { heading, note, scores } from "./screen.js";

const unique = (names) => new Intl.ListFormat("en").format(new Set(names));

/** The time since `began`, which is in seconds of the server's clock: the same machine's. */
function stopwatch(began) {
  const shown = element("p", { className: "note", role: "timer" });
  const tick = () => {
    const seconds = Math.max(Math.floor(Date.now() / 1000 - began), 0);
    shown.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} so far`;
    setTimeout(() => shown.isConnected && tick(), 250);
  };
  tick();
  return shown;
}

/** Gives the card's parts for a scene of live/solo/sitting.py, or null while the game has the screen. */
export function card(game, scene, command) {
  const choices = (...offers) => {
    const buttons = offers.filter(Boolean).map(([text, name]) => element("button", { onclick: () => command(name) }, text));
    buttons[0].className = "main";
    return element("div", { className: "choices" }, buttons);
  };
  const trouble = scene.trouble && element("p", { className: "bad", role: "alert" }, scene.trouble);
  const clone = scene.can_clone && [scene.has_clone ? "Clone me anew" : game.is_contest ? "Clone me and fight it" : "Clone me and play with it", "clone"];
  const fight = scene.can_play && scene.has_clone && ["Play my clone again", "fight"];
  const play = scene.can_play && [scene.rivals.length ? `Play ${unique(scene.rivals)}` : "Play", "play"];
  const tutorial = game.has_tutorial && ["Tutorial", "tutorial"];
  const finish = ["Finish", "finish"];
  // Cancel is not the main button, so that a second press of the key that began the wait does not end it.
  const waiting = (title, doing) => [
    heading(title),
    element("progress"),
    element("p", {}, doing),
    stopwatch(scene.began),
    element("div", { className: "choices" }, element("button", { onclick: () => command("cancel") }, "Cancel")),
  ];

  switch (scene.scene) {
    case "lobby":
      return [
        heading(game.name),
        element("p", {}, game.goal),
        trouble,
        scene.is_taught || scene.can_clone ? choices(play, fight, clone, tutorial, finish) : choices(tutorial, play, finish),
        note(`You are "${scene.names[game.seat]}". Matches are recorded in ${game.out}, on this machine.`),
      ];
    case "paused":
      return scene.is_fresh && scene.faces_clone
        ? [
            heading("Your clone is ready"),
            element("p", {}, "The more you play, the more like you the next one will be."),
            choices(["Start", "resume"]),
            note(`It is saved in ${game.clones}.`),
          ]
        : [heading("Paused"), trouble, choices(["Go on", "resume"], ["End the match", "stop"])];
    case "result":
      return [
        heading(scene.result.headline),
        scores(game, scene.result),
        trouble,
        choices(fight, clone, play, finish),
      ];
    case "preparing":
      return waiting("Getting the others ready", "Their code is being compiled for this machine. That is done once.");
    case "cloning":
      return waiting("Learning how you play", scene.stage || "Reading your matches...");
    case "finished":
      return [heading("Thank you"), note(scene.played ? `Your play is in ${game.out}.` : "No match was played.")];
    default:
      return null;
  }
}

export function lesson({ text, number, of, passed }, command) {
  return [
    element("span", { className: "soft" }, passed ? "✓" : `${number} of ${of}`),
    element("p", {}, text),
    element("button", { onclick: () => command("skip") }, "Skip ", element("kbd", {}, "Enter")),
  ];
}

export function gone(isReplaced) {
  const cause = isReplaced ? "The game was opened in another tab." : "The program has stopped.";
  return [heading("Not connected"), element("p", {}, cause)];
}
