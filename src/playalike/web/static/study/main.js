// Shows whichever page the server says is next. Nothing but a draft is decided here.

import { element, find } from "../dom.js";
import { ending } from "./ending.js";
import { Draft } from "./memory.js";
import { Refusal, ask, insist } from "./server.js";
import { sheet } from "./sheet.js";
import { button, paragraphs } from "./words.js";

const ALREADY = "That page had already been answered, perhaps in another tab, so the first answers were kept.";
const AGAIN = "That match could not be counted. Please play another, and keep it in view until it ends.";
/** Aborted when its page leaves the screen, which stops that page's clips, calls and timers. */
let showing = new AbortController();
let isUntouched = true;

function put(kind, heading, ...parts) {
  const title = element("h1", { tabIndex: -1 }, heading);
  document.body.dataset.kind = kind;
  find("main").replaceChildren(title, ...parts.filter(Boolean));
  scrollTo(0, 0);
  title.focus({ preventScroll: true });
  isUntouched = true;
}

function body(state, signal) {
  const draft = new Draft(state);
  if (state.page.kind === "end") return ending(state.page, signal);
  if (state.page.kind !== "match") return sheet(state, draft, signal, show);
  const play = button("Play", () => location.assign(`/match${location.search}`), { className: "main" });
  return element("div", { className: "actions" }, play, draft.wasPlayed ? element("p", { id: "again" }, AGAIN) : null);
}

function show(state) {
  const { title, number, count, page } = state;
  const isOver = page.kind === "end";
  showing.abort();
  showing = new AbortController();
  document.title = page.heading && page.heading !== title ? `${page.heading} · ${title}` : title;
  document.body.dataset.number = number;
  find("#title").textContent = title;
  find("#place").textContent = isOver ? "" : `Page ${number + 1} of ${count}`;
  find("#progress").value = isOver ? 1 : number / count;
  find("#preview").hidden = !state.is_preview;
  find("#withdraw").hidden = !state.can_withdraw;
  find("#notice").textContent = state.was_answered ? ALREADY : "";
  const practice = page.is_practice && element("p", { className: "practice" }, "Practice: this one does not count");
  put(page.kind, page.heading || title, practice, paragraphs(page.text), body(state, showing.signal));
}

async function withdraw() {
  const trouble = find("#leaving .bad");
  trouble.textContent = "";
  try {
    const state = await ask("/api/withdraw", {});
    find("#leaving").close();
    show(state);
  } catch (error) {
    trouble.textContent = error instanceof Refusal ? error.message : "The study cannot be reached. Please try again.";
  }
}

// The second half of a double click must not land on the page that the first half brought up.
addEventListener(
  "click",
  (event) => {
    if (!(isUntouched &&= event.detail > 1)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
// The Back button may bring back a page that has been answered since.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
find("#withdraw").addEventListener("click", () => find("#leaving").showModal());
find("#stay").addEventListener("click", () => find("#leaving").close());
find("#erase").addEventListener("click", withdraw);

const waiting = () => (find("#notice").textContent = "The study cannot be reached. Trying again…");
insist(() => ask("/api/state"), waiting).then(show, ({ message }) => {
  find("#notice").textContent = "";
  put("refused", "Sorry, this study cannot be opened", paragraphs(message));
});
