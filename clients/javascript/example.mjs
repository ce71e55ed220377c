// Two scripted players chase a goal along a line, and the second drops out for a while.
// With `playalike serve` running:  node --experimental-websocket example.mjs ws://127.0.0.1:8765

import { Match } from "./playalike.mjs";

const match = await Match.open(process.argv[2], { match: "from-js", game: "chase", players: ["first", "second"] });
const places = [0, 0];
for (let step = 0; step < 100; step++) {
  const seats = places.map((place, seat) => {
    const gap = (step % 20 < 10 ? 5 : -5) - place;
    const isSilent = seat === 1 && step >= 40 && step < 60;
    return { observation: { gap }, action: isSilent ? null : { move: gap > 0 ? "right" : "left" } };
  });
  const decisions = await match.tick(seats, { time: step / 8 });
  decisions.forEach(({ action }, seat) => (places[seat] += action.move === "right" ? 1 : -1));
  console.log(step, decisions[1].by ?? "player");
  await new Promise((resolve) => setTimeout(resolve, 10));
}
await match.close();
