import { drawsFor } from "../draws.mjs";

/** The seeded draws of one part of one trial, with ways to choose among alternatives. */
export function choicesFor(part, seed) {
  const draws = drawsFor(`campaign ${part}`, seed);
  const integer = (least, most) => least + Math.floor(draws.uniform() * (most - least + 1));
  return {
    ...draws,
    integer,
    chance: (probability) => draws.uniform() < probability,
    pick: (...values) => values[integer(0, values.length - 1)],
    shuffled: (values) =>
      values
        .map((value) => [draws.uniform(), value])
        .sort(([a], [b]) => a - b)
        .map(([, value]) => value),
  };
}
