// What live/service/status.py reports, kept fresh.

import { element, find } from "../dom.js";

const REFRESH_MILLISECONDS = 2000;
const NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const number = (value) => (value === null ? "–" : Number.isInteger(value) ? value.toLocaleString("en") : NUMBER.format(value));
let token = "";

function complain(text) {
  Object.assign(find("#trouble"), { textContent: text, hidden: !text });
}

async function ask(path, body) {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  find("#door").hidden = response.status !== 401;
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

function table(id, columns, rows) {
  const line = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  const lines = rows.map((row) => line("td", Object.values(columns).map((cell) => cell(row))));
  find(id).replaceChildren(...(lines.length ? [line("th", Object.keys(columns)), ...lines] : [line("th", ["None."])]));
}

async function refresh() {
  const status = await ask("/v1/status");
  const players = await ask("/v1/players?limit=50");
  complain(status.trouble ?? status.share?.trouble);
  find("main").hidden = false;
  find("#summary").textContent = `Open matches: ${status.open_matches} · jobs waiting: ${status.jobs} · failed: ${status.failed_jobs}`;
  if (status.share) find("#summary").append(` · matches not yet shared: ${status.share.unsent_matches}`);
  if (!find("select").length) find("select").append(...status.hosted_games.map((name) => new Option(name)));
  const seated = ({ player, by }) => (by ? `${player} → ${by}` : player);
  table(
    "#matches",
    { match: (m) => m.match, game: (m) => m.game, step: (m) => number(m.step), seats: (m) => m.seats.map(seated).join(", ") },
    status.matches,
  );
  table(
    "#games",
    {
      game: (g) => g.game,
      matches: (g) => number(g.matches),
      players: (g) => number(g.players),
      "population's clone": (g) => (g.has_population ? "ready" : "not yet"),
    },
    status.games,
  );
  table(
    "#players",
    {
      game: (p) => p.game,
      player: (p) => p.player,
      "clone learnt from": (p) => number(p.learnt_from),
      "reward a decision": (p) => number(p.reward_a_decision),
      "stand-in's reward a decision": (p) => number(p.stand_in_reward_a_decision),
      "stand-in's decisions": (p) => number(p.stand_in_decisions),
    },
    players,
  );
}

const fail = (error) => complain(error instanceof TypeError ? "The service cannot be reached." : error.message);
find("#door").addEventListener("submit", (event) => {
  event.preventDefault();
  token = event.target.token.value;
  refresh().catch(fail);
});
find("#host").addEventListener("submit", (event) => {
  event.preventDefault();
  const { game, wait } = event.target;
  const show = ({ link }) => Object.assign(find("#link"), { href: link, textContent: link });
  ask("/v1/lobbies", { game: game.value, wait: wait.valueAsNumber }).then(show, fail);
});
refresh().catch(fail);
setInterval(() => find("#door").hidden && refresh().catch(fail), REFRESH_MILLISECONDS);
