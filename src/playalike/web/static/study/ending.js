// The last page: the participant's code, and the way back to the site that sent them.

import { element, find } from "../dom.js";
import { forgetTab } from "./memory.js";
import { button } from "./words.js";

const LEAVING_SECONDS = 8;

function wayBack(address, signal) {
  const link = element("a", { className: "button main", href: address, onclick: forgetTab }, "Finish now");
  const status = element("p", { className: "soft", role: "status" }, "You will be taken back in a few seconds.");
  const timer = setTimeout(() => link.click(), 1000 * LEAVING_SECONDS);
  const stay = button("Wait here", () => {
    halt();
    link.focus();
  });
  function halt() {
    clearTimeout(timer);
    stay.hidden = true;
    status.textContent = "Choose Finish now when you are ready, so that your taking part is registered.";
  }
  signal.addEventListener("abort", halt);
  // Nobody is whisked away while deciding whether to withdraw.
  find("#withdraw").addEventListener("click", halt, { signal });
  return [element("div", { className: "actions" }, link, stay), status];
}

export function ending({ code, redirect }, signal) {
  const receipt = code && [
    element("p", {}, "Your personal code"),
    element("code", { id: "code" }, code),
    element("p", { className: "soft" }, "Keep it. Quote it to the researcher if you ever want your answers erased."),
  ];
  return element(
    "div",
    { className: "stack" },
    receipt ? element("div", { className: "card receipt" }, receipt) : null,
    /^https?:\/\//i.test(redirect ?? "") && wayBack(redirect, signal),
  );
}
