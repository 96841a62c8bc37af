import { InputError } from "../../errors.js";
import { evaluate } from "../../formula/evaluate.js";
import { describe, type Frame } from "../../formula/frame.js";
import { parseExpression } from "../../formula/parse.js";
import { type Expression, formulaError, onlyArgument } from "../../formula/syntax.js";
import { liesWithin } from "../clusters.js";
import type { Design, GroupCoding, Grouping, MixedCoding } from "../design.js";

type Serial = NonNullable<MixedCoding["serial"]>;

export function parseCorrelation(text: string): { kind: Serial["kind"]; position: Expression } {
  const node = parseExpression(text);
  if (node.kind !== "call" || (node.name !== "ar1" && node.name !== "car1")) {
    throw formulaError(node, "The option correlation is ar1(visit), for whole steps, or car1(time).");
  }
  return { kind: node.name, position: onlyArgument(node) };
}

/** The grouping factor that lies within all the others. */
export function finestGroup(groups: Grouping[], codings: GroupCoding[]): number {
  const finest = groups.findLastIndex((inner) => groups.every((outer) => outer === inner || liesWithin(inner, outer)));
  if (finest >= 0) return finest;
  const names = codings.map(({ name }) => name).join(", ");
  throw new InputError(
    `correlation runs within the clusters of one factor, so it cannot be combined with crossed factors (${names}).`,
  );
}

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

export function codeSerial(
  { kind, group, position }: Serial,
  grouping: Grouping,
  name: string,
  frame: Frame,
): Design["serial"] {
  const { label, recipe } = position;
  const { values } = evaluate(recipe, frame, label);
  const positions = kind === "ar1" ? wholeSteps(values, grouping, label, frame) : values;
  const tie = findTie(positions, grouping);
  if (!tie) return { kind, group, positions };
  throw new InputError(
    `${name} ${grouping.levels[grouping.index[tie[0]]]} has two rows with ${label} = ${values[tie[0]]} ` +
      `(${describe(frame, tie[0])} and ${describe(frame, tie[1])}). With the correlation ${kind}, their errors would have to be equal.`,
  );
}
