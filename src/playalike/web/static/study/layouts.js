// Where a page's clips and questions go. A layout gives its parts, and perhaps a way to refresh them.

import { element } from "../dom.js";
import { Stage } from "../stage.js";
import { lookCloser } from "./closer.js";
import { button, listed, unseen } from "./words.js";

const card = (...parts) => element("div", { className: "card" }, ...parts);
const grid = (cards, kind = "") => cards.length > 0 && element("div", { className: `cards ${kind}` }, cards);
const section = (heading, ...parts) => element("section", { className: "stack" }, element("h2", {}, heading), ...parts);
const about = (questions, index) => questions.filter(({ clip }) => (clip ?? null) === index);
const elements = (questions) => questions.map((question) => question.element);
const panel = (questions) => questions.length > 0 && element("div", { className: "card panel" }, elements(questions));

function clipCard(clip, questions, canEnlarge) {
  const enlarge = button(["Enlarge", unseen(` ${clip.name}`)], () => lookCloser([clip], enlarge), { className: "enlarge" });
  if (canEnlarge) clip.controls.append(enlarge);
  const made = card(clip.element, elements(questions));
  // Many cards ask the same thing, and a screen reader has to say of which clip.
  return Object.assign(made, { role: "group", ariaLabel: clip.name });
}

/** Colours a card as the option that it was given. */
function tint(made, option, { options }) {
  if (option === null) delete made.dataset.hue;
  else made.dataset.hue = options.indexOf(option);
}

function picture(sketch) {
  const canvas = element("canvas", { className: "still", role: "img", ariaLabel: "The last moment of the match" });
  new Stage(canvas).show(sketch);
  return canvas;
}

function plain(page, clips, questions, tally) {
  const isAlone = clips.length === 1;
  const cards = clips.map((clip, index) => clipCard(clip, isAlone ? [] : about(questions, index), !isAlone));
  const rest = isAlone ? questions : about(questions, null);
  return { parts: [page.picture && picture(page.picture), tally?.element, grid(cards, isAlone ? "one" : "two"), panel(rest)] };
}

function matching(page, clips, questions, tally) {
  const cards = clips.map((clip, index) => clipCard(clip, about(questions, index), true));
  const earlier = tally.options.length;
  tally.options.forEach((option, index) => tint(cards[index], option, tally));
  const comparisons = tally.questions.map((question) => {
    const both = () => [clips[tally.options.indexOf(question.value)], clips[question.clip]];
    const compare = button("", () => lookCloser(both(), compare), { className: "compare" });
    question.element.after(compare);
    return () => {
      tint(cards[question.clip], question.value, tally);
      compare.disabled = question.value === null;
      compare.textContent = question.value === null ? "Choose one to compare" : `Compare with ${question.value}`;
    };
  });
  const parts = [
    section("The players", grid(cards.slice(0, earlier))),
    section("The clips to match", tally.element, grid(cards.slice(earlier))),
    panel(about(questions, null)),
  ];
  return { parts, refresh: () => comparisons.forEach((refresh) => refresh()) };
}

function grouping(page, clips, questions, tally) {
  const cards = clips.map((clip, index) => clipCard(clip, about(questions, index), true));
  const calls = about(questions, null);
  const groups = tally.options.map((option, place) => {
    const members = () => tally.given(option).map(({ clip }) => clips[clip]);
    const names = element("p", { className: "members" });
    const compare = button(["Compare its clips", unseen(`: ${option}`)], () => lookCloser(members(), compare), { className: "compare" });
    const made = card(element("h3", {}, option), names, compare, calls[place]?.element);
    tint(made, option, tally);
    const refresh = () => {
      names.textContent = listed(members().map(({ name }) => name)) || "No clips yet";
      compare.disabled = !members().length;
    };
    return { made, refresh };
  });
  const parts = [
    section("The clips", tally.element, grid(cards)),
    section("Your groups", grid(groups.map(({ made }) => made))),
    panel(calls.slice(groups.length)),
  ];
  const refresh = () => {
    for (const { clip, value } of tally.questions) tint(cards[clip], value, tally);
    for (const group of groups) group.refresh();
  };
  return { parts, refresh };
}

export function layout(page, clips, questions, tally) {
  return ((tally && { matching, grouping }[page.kind]) || plain)(page, clips, questions, tally);
}
