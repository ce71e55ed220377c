// Opens a file, and connects the page's forms to its clone.

import { Clone } from "../clone.mjs";
import { Bars } from "./bars.mjs";
import { element, find, shown } from "./dom.mjs";
import { Fields } from "./fields.mjs";
import { History } from "./history.mjs";
import { refereed } from "./referee.mjs";

const FEW_FIELDS = 12;

let clone, observation, bars, ownAction, after, reward, others, history;
let lastStep = Promise.resolve();

/** Steps run one at a time, so that a quick second click cannot come between a move and its outcome. */
function step(work) {
  lastStep = lastStep.then(async () => {
    try {
      await work();
      if (clone) bars.show(await clone.probabilities(observation.values, bars.legal));
      say("");
    } catch (error) {
      say(error.message, "bad");
    }
  });
}

const say = (textContent, className = "soft") => Object.assign(find("#message"), { textContent, className });

async function open(file) {
  say(`Opening ${file.name}…`);
  const opened = await Clone.load(file).catch((error) => {
    throw new Error(`${file.name}: ${error.message}`);
  });
  clone?.release();
  clone = opened;
  history = new History();
  introduce(file.name);
  layOutForms();
  layOutMoves();
  find("main").hidden = false;
}

function introduce(fileName) {
  const { player, seat, setup } = clone.about;
  const settings = Object.entries(setup).map(([name, value]) => `${name} ${shown(value)}`);
  document.title = find("h1").textContent = `The clone of ${player}`;
  find("#about").textContent = [fileName, `seat ${seat}`, ...settings].join(" · ");
}

function layOutForms() {
  observation = new Fields(clone.observations);
  bars = new Bars(clone.about.layout);
  ownAction = new Fields(clone.controls);
  after = new Fields(clone.afters);
  reward = new Fields([{ name: "reward" }]);
  others = Array.from({ length: clone.otherSeats }, () => new Fields(clone.controls));

  const heading = (seat) => element("h3", {}, others.length === 1 ? "The other seat played" : `Other seat ${seat + 1} played`);
  find("#observation .slot").replaceChildren(observation.element);
  find("#chances .slot").replaceChildren(bars.element);
  find("#watch .slot").replaceChildren(ownAction.element);
  find("#outcome .slot").replaceChildren(
    after.element,
    reward.element,
    ...others.flatMap((fields, seat) => [heading(seat), fields.element]),
  );
  find("#observation").hidden = clone.observations.length === 0;
  find("#ticks").hidden = !clone.about.layout.legal;
  Object.assign(find("#search"), { value: "", hidden: clone.observations.length <= FEW_FIELDS });
}

/** Where a turn is one choice each, one click plays a whole round. */
function layOutMoves() {
  const [{ name, values, of }, ...more] = clone.controls;
  const moves = values && !of && more.length === 0 && clone.otherSeats === 1 ? values : [];
  const button = (move) => element("button", { className: "main", onclick: () => step(() => playRound(name, move)) }, shown(move));
  find("#against .buttons").replaceChildren(...moves.map(button));
  find("#against").hidden = moves.length === 0;
  find("#draw").classList.toggle("main", moves.length === 0);
  // The news of a move goes beside the button that made it.
  find(moves.length ? "#against .buttons" : "#chances .title").after(find("#latest"));
}

async function playRound(control, move) {
  const [drawn, answer] = [await draw(), { [control]: move }];
  const { result, ...news } = refereed(clone, drawn[control], move);
  await clone.outcome({ ...news, others: [answer] });
  history.answered(answer, result);
}

async function draw() {
  const action = await clone.act(observation.values, bars.legal);
  history.decided("clone", action);
  return action;
}

async function playInItsPlace() {
  const action = ownAction.values;
  await clone.watch(observation.values, action);
  history.decided("player", action);
}

async function tellOutcome() {
  const news = { after: after.values, ...reward.values, others: others.map(({ values }) => values) };
  await clone.outcome(news);
  const theirs = news.others.flatMap(Object.entries).map(([name, value]) => [`other's ${name}`, value]);
  history.told([...Object.entries(news.after), ["reward", news.reward], ...theirs]);
}

async function startMatch() {
  await clone.reset();
  history = new History();
}

const submitting = (work) => (event) => {
  event.preventDefault();
  step(work);
};
const choose = ([file]) => file && step(() => open(file));
const nothing = () => {};

find("#choose").onclick = () => find("#file").click();
find("#file").onchange = ({ target }) => {
  choose(target.files);
  target.value = ""; // Or the same file, exported again, could not be chosen.
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  choose(event.dataTransfer.files);
};
find("#search").oninput = ({ target }) => observation.showOnly(target.value);
find("#observation .slot").oninput = find("#chances .slot").onchange = () => step(nothing);
find("#observation").onreset = () => {
  observation.showOnly("");
  setTimeout(step, 0, nothing); // The fields are emptied only after this event.
};
find("#observation").onsubmit = submitting(nothing);
find("#watch").onsubmit = submitting(playInItsPlace);
find("#outcome").onsubmit = submitting(tellOutcome);
find("#draw").onclick = () => step(draw);
find("#restart").onclick = () => step(startMatch);
find("#choose").disabled = false;
say("");
