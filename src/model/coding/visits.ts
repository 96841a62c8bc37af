// Each row's place in the covariance structure of its subject's errors.
import { STRUCTURES } from "../../covariance/structures.js";
import { InputError } from "../../errors.js";
import type { Input } from "../../formula/coding.js";
import { evaluate } from "../../formula/evaluate.js";
import { codeFactor } from "../../formula/factor-codes.js";
import { describe, type Frame } from "../../formula/frame.js";
import type { Design, Grouping, SerialCoding } from "../design.js";

/** Two rows of one cluster at the same position. Rows that come in order, as most do, need no sorting. */
function findTie(positions: Float64Array, { index, levels }: Grouping): [number, number] | undefined {
  const latest = new Float64Array(levels.length).fill(Number.NEGATIVE_INFINITY);
  let row = 0;
  for (; row < index.length && positions[row] > latest[index[row]]; row++) latest[index[row]] = positions[row];
  if (row === index.length) return undefined;
  const order = index.map((_, i) => i).sort((a, b) => index[a] - index[b] || positions[a] - positions[b]);
  const at = order.findIndex(
    (i, k) => k > 0 && index[i] === index[order[k - 1]] && positions[i] === positions[order[k - 1]],
  );
  return at < 0 ? undefined : [order[at - 1], order[at]];
}

/** Positions as whole numbers. Those a whole number of steps apart, like weekly dates, count from the cluster's first. */
function wholeSteps(positions: Float64Array, { index, levels }: Grouping, label: string, frame: Frame): Float64Array {
  if (positions.every(Number.isInteger)) return positions;
  const firsts = new Int32Array(levels.length).fill(-1);
  return positions.map((position, i) => {
    if (firsts[index[i]] < 0) firsts[index[i]] = i;
    const first = firsts[index[i]];
    const steps = position - positions[first];
    if (Math.abs(steps - Math.round(steps)) < 1e-8) return Math.round(steps);
    throw new InputError(
      `ar1 needs whole steps, but ${label} is ${positions[first]} in ${describe(frame, first)} and ${position} in ${describe(frame, i)}. ` +
        `Use car1(${label}) for continuous time.`,
    );
  });
}

/** Each row's place among a factor's levels. */
export function levelPlaces(input: Input, frame: Frame): Float64Array {
  const { codes, places } = codeFactor(input, frame);
  const values = new Float64Array(codes.length);
  for (let i = 0; i < codes.length; i++) values[i] = places[codes[i]];
  return values;
}

function codeArms(arm: Input, { index, levels }: Grouping, name: string, frame: Frame): Float64Array {
  const arms = levelPlaces(arm, frame);
  const firsts = new Int32Array(levels.length).fill(-1);
  for (let i = 0; i < index.length; i++) {
    if (firsts[index[i]] < 0) firsts[index[i]] = i;
    const first = firsts[index[i]];
    if (arms[i] === arms[first]) continue;
    throw new InputError(
      `${name} ${levels[index[i]]} has two values of ${arm.label} (${describe(frame, first)} and ${describe(frame, i)}), so it has no one covariance matrix. ` +
        `If those are different subjects, write ${arm.label} / ${arm.label}:${name}.`,
    );
  }
  return arms;
}

export function codeSerial(
  { kind, group, position, visits, arm }: SerialCoding,
  grouping: Grouping,
  name: string,
  frame: Frame,
): Design["serial"] {
  const { label, recipe, levels } = position;
  const { form } = STRUCTURES[kind];
  const arms = arm && codeArms(arm, grouping, name, frame);
  const values = levels ? levelPlaces(position, frame) : evaluate(recipe, frame, label).values;
  const positions = form.markov && !form.continuous ? wholeSteps(values, grouping, label, frame) : values;
  const tie = findTie(positions, grouping);
  if (tie) {
    const value = levels ? levels[values[tie[0]]] : values[tie[0]];
    throw new InputError(
      `${name} ${grouping.levels[grouping.index[tie[0]]]} has two rows with ${label} = ${value} ` +
        `(${describe(frame, tie[0])} and ${describe(frame, tie[1])}), and the correlation ${kind} allows one. ` +
        "If the data hold several measures or repeated tests, choose among them with the option subset.",
    );
  }
  const places =
    visits.length === 0 ? undefined : levels ? values : levelPlaces({ ...position, levels: visits }, frame);
  return { kind, group, positions, visits: places, arms };
}
