// A file holds no rules. The page knows those of playalike's own rock-paper-scissors.

const BEATS = { rock: "scissors", paper: "rock", scissors: "paper" };
const POINTS = { win: 3, tie: 0, loss: -1 };

const isChoiceOf = (field, table) => field?.values?.toSorted().join() === Object.keys(table).sort().join();

/** How the round went for the clone, and what it is told of that. Nothing, in any other game. */
export function refereed(clone, own, theirs) {
  if (!isChoiceOf(clone.controls[0], BEATS)) return {};
  const result = own === theirs ? "tie" : BEATS[own] === theirs ? "win" : "loss";
  // A log without this field may have scored its rounds in any way.
  const field = clone.afters.find((after) => isChoiceOf(after, POINTS));
  return field ? { result, after: { [field.name]: result }, reward: POINTS[result] } : { result };
}
