// The graph of viewer/causes.py: time runs to the right, and an arrow leads from a cause to its effect.

import { find } from "../dom.js";

const SVG = "http://www.w3.org/2000/svg";
const [NAMES, COLUMN, LANE, AXIS, MARK] = [116, 64, 44, 20, 6];
const EARLIER_COLUMNS = 2;
const LETTER = 6;
const START = NAMES + EARLIER_COLUMNS * COLUMN;
const SIGNED = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, signDisplay: "exceptZero" });

/** Children that are strings stay text. */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** The end is kept, since it is often a number that tells two names apart. */
function fitted(text, width) {
  const [letters, room] = [[...text], Math.floor(width / LETTER)];
  return letters.length <= room ? text : [...letters.slice(0, room - 4), "…", ...letters.slice(-3)].join("");
}

const fullWidth = () => find("#causes").clientWidth;
export const columnsThatFit = () => Math.max(Math.floor((fullWidth() - START) / COLUMN), 2);

function laneOf(name, y) {
  return shape(
    "g",
    { class: "lane" },
    shape("title", {}, name),
    shape("text", { x: NAMES - 8, y: y + 4 }, fitted(name, NAMES - 20)),
    shape("line", { x1: NAMES, x2: "100%", y1: y, y2: y }),
  );
}

function markOf({ x, y, room, label, when, moment, is_entity }) {
  const mark = is_entity
    ? shape("circle", { cx: x, cy: y, r: MARK })
    : shape("rect", { x: x - MARK, y: y - MARK, width: 2 * MARK, height: 2 * MARK, rx: 2 });
  return shape(
    "g",
    { class: is_entity ? "entity" : "activity", "data-moment": moment, role: "button", tabindex: 0 },
    shape("title", {}, `${label}, at ${when}`),
    shape("rect", { class: "target", x: x - room / 2, y: y - 24, width: room, height: 36 }),
    mark,
    shape("text", { x, y: y - 11 }, fitted(label, room)),
  );
}

/** Within a lane an arrow dips below the marks between its ends. A cause with no place is off the edge. */
function arrowOf({ effect, cause, labels, values, is_influence }, nodes) {
  const to = nodes.get(effect);
  const from = nodes.get(cause) ?? { x: cause < effect ? NAMES : fullWidth(), y: to.y };
  const side = Math.sign(to.x - from.x) || 1;
  const [x1, x2] = [from.x + side * MARK, to.x - side * (MARK + 2)];
  const isLong = Math.abs(x2 - x1) > to.room;
  const dip = from.y === to.y && isLong ? Math.min(12 + Math.abs(x2 - x1) / 30, 24) : 0;
  const pull = from.y === to.y ? (x2 - x1) / 5 : (x2 - x1) / 2;
  const amounts = values.map((value) => (value ? SIGNED.format(value) : ""));
  const place = from.y === to.y ? { x: x2 - side * 18, y: to.y + 14 + dip / 3 } : { x: (x1 + x2) / 2, y: (from.y + to.y) / 2 };
  return shape(
    "g",
    { class: is_influence ? "arrow" : "arrow faint" },
    shape("title", {}, labels.map((label, index) => `${label} ${amounts[index]}`.trim()).join(", ")),
    shape("path", { d: `M${x1},${from.y} C${x1 + pull},${from.y + dip} ${x2 - pull},${to.y + dip} ${x2},${to.y}` }),
    amounts.length === 1 && amounts[0] && shape("text", place, amounts[0]),
  );
}

/** A band over the present's columns or, if nothing happens now, a line between the past and the future. */
function presentOf(nodes, moment, spacing, height) {
  const columnsWith = (holds) => new Set(nodes.filter((node) => holds(node.moment)).map(({ column }) => column)).size;
  const [past, now] = [columnsWith((at) => at < moment), columnsWith((at) => at === moment)];
  return shape("rect", { class: now ? "present" : "present between", x: START + past * spacing, width: now * spacing || 1.5, height });
}

let drawn = "";

export function drawCauses(graph, moment) {
  const [svg, height] = [find("#causes svg"), graph.most_lanes * LANE + AXIS];
  const inside = graph.nodes.filter(({ column }) => column >= 0);
  const spacing = (fullWidth() - START) / Math.max(inside.at(-1).column + 1, columnsThatFit() / 2);
  const xOf = (column) => START + (column + 0.5) * (column < 0 ? COLUMN : spacing);
  const yOf = (lane) => ((lane + 0.56) * (height - AXIS)) / graph.lanes.length;
  // A mark that is replaced between a press and its release loses the click.
  if (drawn !== (drawn = JSON.stringify([graph, spacing]))) {
    const placed = graph.nodes.map((node) => ({ ...node, x: xOf(node.column), y: yOf(node.lane), room: node.column < 0 ? COLUMN : spacing }));
    const byNumber = new Map(placed.map((node) => [node.node, node]));
    const firsts = inside.filter(({ when }, place) => when !== inside[place - 1]?.when);
    svg.setAttribute("height", height);
    find("#causes .drawing").replaceChildren(
      shape("rect", { class: "earlier", x: NAMES, width: START - NAMES, height }),
      shape("text", { class: "when", x: (NAMES + START) / 2, y: height - 6 }, "earlier causes"),
      ...firsts.map(({ column, when }) => shape("text", { class: "when", x: xOf(column), y: height - 6 }, when)),
      ...graph.lanes.map((name, lane) => laneOf(name, yOf(lane))),
      ...graph.links.map((link) => arrowOf(link, byNumber)),
      ...placed.map(markOf),
    );
  }
  find("#causes .now").replaceChildren(presentOf(inside, moment, spacing, height));
  for (const mark of svg.querySelectorAll("[data-moment]")) mark.classList.toggle("ahead", Number(mark.dataset.moment) > moment);
}

export function onChoosingMoment(go) {
  for (const type of ["click", "keydown"]) {
    find("#causes").addEventListener(type, ({ target, key }) => {
      const mark = target.closest("[data-moment]");
      if (mark && (type === "click" || key === "Enter")) go(Number(mark.dataset.moment));
    });
  }
}
