// The lanes of viewer/lanes.py, under the scrubber.

import { element, find } from "../dom.js";

export function drawRoll({ lanes, moments }) {
  find("#lane-names").replaceChildren(...lanes.map(({ caption }) => element("p", {}, caption)));
  const canvas = find("#roll canvas");
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const [pen, across, down] = [canvas.getContext("2d"), canvas.width / moments, canvas.height / lanes.length];
  lanes.forEach(({ runs }, lane) => {
    for (const [first, length, level] of runs) {
      // By the golden angle, no two near levels have near hues.
      pen.fillStyle = `oklch(0.75 0.13 ${250 + 137.5 * level})`;
      pen.fillRect(first * across, (lane + 0.12) * down, Math.max(length * across, 1), 0.76 * down);
    }
  });
}
