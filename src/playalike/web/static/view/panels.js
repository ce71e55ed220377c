// What each seat saw and did at a moment, and what its clone would have done.

import { element } from "../dom.js";

const NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 4, useGrouping: false });
const percent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(share < 0.1 || share > 0.99 ? 1 : 0)}%`);
const pair = (name, value) => element("p", { className: "pair" }, element("span", {}, name), element("span", {}, value));
const pairs = (values) => Object.entries(values).map(([name, value]) => pair(name, spelt(value)));
const part = (title, rows) => (rows.length ? [element("h3", {}, title), ...rows] : []);
const MOST_DESTINATIONS = 2;

/** A graph's node holds a number as a range, which may be open at either end. */
function spelt(value) {
  if (value === null) return "–";
  if (typeof value === "number") return Number.isInteger(value) ? String(value) : NUMBER.format(value);
  if (typeof value !== "object") return String(value);
  if (value.from === null) return value.below === null ? "any" : `below ${spelt(value.below)}`;
  return value.below === null ? `${spelt(value.from)} or more` : `${spelt(value.from)} to ${spelt(value.below)}`;
}

/** A card for each seat, with parts that are filled in later. */
export function seatCard({ seat, player, kind }) {
  const title = element("h2", {}, player, " ", element("span", { className: "soft" }, `seat ${seat}, ${kind}`));
  const [did, opinion, saw] = ["did", "opinion", "saw"].map((className) => element("div", { className }));
  return Object.assign(element("article", {}, title, did, opinion, saw), { seat, player, did, opinion, saw });
}

export function showDecision(card, decision) {
  if (!decision) {
    card.did.replaceChildren(element("p", { className: "soft" }, "Nothing to decide."));
    card.saw.replaceChildren();
    return;
  }
  const followed = { ...decision.after, ...(decision.reward === null ? {} : { reward: decision.reward }) };
  const action = part(decision.by ? `Action, by ${decision.by}` : "Action", pairs(decision.act));
  card.did.replaceChildren(...action, ...part("What followed", pairs(followed)));
  card.saw.replaceChildren(...part("Observation", pairs(decision.obs)));
}

export function showOpinion(card, opinion) {
  const controls = Object.entries(opinion?.controls ?? {}).flatMap(([control, values]) => {
    const bars = values.map(({ value, chance, was_played }) => {
      const bar = pair(spelt(value) + (was_played ? " (played)" : ""), percent(chance));
      bar.className += was_played ? " chance played" : " chance";
      bar.style.setProperty("--share", `${100 * chance}%`);
      return bar;
    });
    return part(`${opinion.is_own ? "Their clone" : "The population's clone"}: ${control}`, bars);
  });
  card.opinion.replaceChildren(...controls);
}

/** The matched node, the actions that were taken from it, and what each then changed. */
export function graphCard(player, { graph, level, levels, node, visits, edges }) {
  const zoom = level < levels ? `zoom level ${level + 1} of ${levels}` : "no zoom level matched";
  const about = `${zoom}, in ${graph === "player" ? "their own" : "the population's"} graph; ${visits} visits`;
  const arrows = edges.map(({ action, weight, leads_to }) => {
    const ends = leads_to.slice(0, MOST_DESTINATIONS).map((end) => {
      const changes = Object.entries(end.node).filter(([name, value]) => spelt(value) !== spelt(node[name]));
      const text = changes.map(([name, value]) => `${name.replace(/^obs\./, "")} ${spelt(value)}`).join(", ");
      return element("p", { className: "node" }, `→ ${text || "the same node"} `, element("span", { className: "soft" }, `×${end.weight}`));
    });
    const label = element("p", {}, `${Object.values(action).map(spelt).join(" + ")} ×${weight}`);
    label.style.setProperty("--weight", weight / visits);
    return element("div", { className: "edge" }, label, element("div", {}, ends));
  });
  const facts = Object.entries(node).map(([name, value]) => pair(name.replace(/^obs\./, ""), spelt(value)));
  const here = element("div", { className: "node" }, facts.length ? facts : "any situation");
  return element(
    "article",
    {},
    element("h2", {}, player, " ", element("span", { className: "soft" }, about)),
    element("div", { className: "graph" }, here, element("div", { className: "edges" }, arrows)),
  );
}

/** From the cells of core/event_log.py. */
export function events(decisions, seats) {
  const entries = decisions.flatMap(({ event_log }) => event_log?.split("; ") ?? []);
  const name = (seat) => seats.find((one) => String(one.seat) === seat)?.player ?? `seat ${seat}`;
  const said = (entry) => `#${entry.replace(/ cause=(\d+)/, ", caused by #$1").replace(/ seat=(\d+)/, (_, seat) => ` (${name(seat)})`)}`;
  return entries.map(said).join(" · ");
}
