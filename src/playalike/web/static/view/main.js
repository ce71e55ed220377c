// Plays, pauses, scrubs and clips the matches of viewer/page.py.

import { element, find } from "../dom.js";
import { Stage } from "../stage.js";
import { columnsThatFit, drawCauses, onChoosingMoment } from "./causes.js";
import { events, graphCard, seatCard, showDecision, showOpinion } from "./panels.js";
import { Reel, ask } from "./reel.js";
import { drawRoll } from "./roll.js";

const CLIP_SECONDS = 10;
/** With more seats than this, only those that decide have their cards shown. */
const FEW_SEATS = 8;
const stage = new Stage(find("#picture"));
let log;
let reel;
let cards = [];
let moment = 0;
let clip = {};
/** While playing: the time at which `moment` became due. */
let since = null;

function complain(text) {
  Object.assign(find("#trouble"), { textContent: text, hidden: !text });
}

/** A function that does the work one call at a time, and once more if it was called meanwhile. */
function catchingUp(work) {
  let [isBusy, isBehind] = [false, false];
  return async () => {
    isBehind = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isBehind) {
        isBehind = false;
        await work(reel, moment);
      }
    } finally {
      isBusy = false;
    }
  };
}

const stepSeconds = () => reel.step_seconds / Number(find("#speed").value);

const showMoment = catchingUp(async (wanted, at) => {
  const { step, seconds, sketch, decisions } = await wanted.at(at);
  if (wanted !== reel) return;
  if (sketch) stage.show(sketch, since === null ? 0 : stepSeconds());
  for (const card of cards) {
    const decision = decisions.find(({ seat }) => seat === card.seat);
    showDecision(card, decision);
    card.hidden = !decision && cards.length > FEW_SEATS;
  }
  const time = seconds === null ? "" : ` · ${seconds.toFixed(2)} s`;
  find("#clock").value = find("#scrubber").ariaValueText = (step === null ? "the end" : `step ${step}`) + time;
  const happened = events(decisions, reel.seats);
  if (happened || since === null) find("#events").textContent = happened;
});

const showCauses = catchingUp(async (wanted, at) => {
  const graph = wanted.has_causes && (await wanted.causes(at, columnsThatFit()));
  if (graph && wanted === reel) drawCauses(graph, at);
});

const showOpinions = catchingUp(async (wanted, at) => {
  const opinions = await wanted.opinions(at);
  if (wanted !== reel) return;
  const of = (card) => opinions.find(({ seat }) => seat === card.seat);
  for (const card of cards) showOpinion(card, of(card));
  const graphs = cards.filter((card) => of(card)?.graph).map((card) => graphCard(card.player, of(card).graph));
  find("#graphs").replaceChildren(...graphs);
});

function go(wanted) {
  moment = Math.min(Math.max(wanted, 0), reel.moments - 1);
  find("#scrubber").value = moment;
  find("#head").style.left = `${(100 * moment) / reel.moments}%`;
  showMoment();
  showCauses();
  if (log.has_clones) showOpinions();
}

function play(isPlaying) {
  if (isPlaying && moment === reel.moments - 1) go(0);
  since = isPlaying ? performance.now() : null;
  find("#play").textContent = isPlaying ? "Pause" : "Play";
}

function tick(now) {
  const due = since === null ? 0 : Math.floor((now - since) / 1000 / stepSeconds());
  if (due > 0) {
    since += 1000 * due * stepSeconds();
    go(moment + due);
    if (moment === reel.moments - 1) play(false);
  }
  requestAnimationFrame(tick);
}

function seek(wanted) {
  play(false);
  go(wanted);
}

/** An unmarked end is CLIP_SECONDS from the other. With neither marked, the clip starts now, or early enough to be that long. */
function clipEnds() {
  const usual = Math.round(CLIP_SECONDS / reel.step_seconds);
  const start = clip.start ?? Math.max((clip.stop ?? Math.min(moment + usual, reel.moments)) - usual, 0);
  return { start, stop: clip.stop ?? Math.min(start + usual, reel.moments) };
}

function mark(ends) {
  clip = { ...clip, ...ends };
  if (clip.start >= clip.stop) clip = ends;
  const { start, stop } = clipEnds();
  find("#span").hidden = false;
  Object.assign(find("#span").style, { left: `${(100 * start) / reel.moments}%`, width: `${(100 * (stop - start)) / reel.moments}%` });
}

async function save(button) {
  const [label, kind] = [button.textContent, button.dataset.clip];
  const [ends, name] = [clipEnds(), log.matches[reel.match][0]];
  play(false);
  Object.assign(button, { disabled: true, textContent: "Drawing…" });
  try {
    const file = await (await ask("/clip", { match: reel.match, ...ends, kind })).blob();
    element("a", { href: URL.createObjectURL(file), download: `${name}-${ends.start}.${kind}` }).click();
  } finally {
    Object.assign(button, { disabled: false, textContent: label });
  }
}

async function open(match) {
  const opened = await Reel.open(match);
  if (match !== find("#match").selectedIndex) return;
  [reel, clip, cards] = [opened, {}, opened.seats.map(seatCard)];
  complain(reel.caveat);
  find("#setup").textContent = Object.entries(reel.setup).map((entry) => entry.join(" ")).join(", ");
  find("#seats").replaceChildren(...cards);
  find("#picture").hidden = !reel.has_picture;
  find("#causes").hidden = !reel.has_causes;
  find("main").classList.toggle("pictureless", !reel.has_picture);
  find("#span").hidden = true;
  find("#scrubber").max = reel.moments - 1;
  drawRoll(reel);
  seek(0);
}

function listen() {
  const actions = {
    play: () => play(since === null),
    back: (far) => seek(moment - (far ? 10 : 1)),
    forward: (far) => seek(moment + (far ? 10 : 1)),
    from: () => mark({ start: moment }),
    to: () => mark({ stop: moment + 1 }),
  };
  for (const [id, act] of Object.entries(actions)) find(`#${id}`).addEventListener("click", (event) => act(event.shiftKey));
  addEventListener("keydown", (event) => {
    const name = { " ": "play", ArrowLeft: "back", ArrowRight: "forward", i: "from", o: "to", I: "from", O: "to" }[event.key];
    const isForButton = event.key === " " && event.target.matches("button");
    if (!name || isForButton || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    // A list keeps the focus after a choice, and some browsers give it these keys even when they are prevented.
    if (event.target.matches("select")) event.target.blur();
    actions[name](event.shiftKey);
  });
  // A clicked button does not take the focus, so Space still plays and pauses. One reached by Tab does.
  for (const button of document.querySelectorAll("button")) button.addEventListener("mousedown", (event) => event.preventDefault());
  find("#scrubber").addEventListener("input", ({ target }) => seek(target.valueAsNumber));
  for (const type of ["pointerdown", "pointermove"]) {
    find("#roll").addEventListener(type, ({ buttons, clientX, currentTarget }) => {
      const { left, width } = currentTarget.getBoundingClientRect();
      if (buttons) seek(Math.floor((reel.moments * (clientX - left)) / width));
    });
  }
  for (const button of document.querySelectorAll("[data-clip]")) button.addEventListener("click", () => save(button));
  find("#match").addEventListener("change", ({ target }) => open(target.selectedIndex));
  onChoosingMoment(seek);
  addEventListener("resize", () => {
    drawRoll(reel);
    showCauses();
  });
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  since = null;
  complain(event.reason.message);
});

log = await (await ask("/log")).json();
document.title = `${log.title} · playalike`;
find("#title").textContent = log.title;
for (const [episode, players] of log.matches) find("#match").add(new Option(`${episode}: ${players.join(", ")}`));
find("#match").selectedIndex = log.first;
await open(log.first);
listen();
requestAnimationFrame(tick);
