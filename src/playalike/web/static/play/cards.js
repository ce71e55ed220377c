// What the page says between matches. The first button of each card is the one that Enter presses.

import { element } from "../dom.js";
import { heading, note, scores } from "./screen.js";

const unique = (names) => new Intl.ListFormat("en").format(new Set(names));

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
    case "cloning":
      return [heading("Learning how you play"), element("progress"), note("After one match, this takes about ten seconds.")];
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
