import { InputError } from "../../errors.js";
import type { Family } from "../../families/family.js";
import type { Input } from "../../formula/coding.js";
import { evaluate } from "../../formula/evaluate.js";
import { codeFactor } from "../../formula/factor-codes.js";
import { describe, type Frame, readNumbers } from "../../formula/frame.js";
import { listLevels } from "../../formula/level-names.js";
import { isFactor, learnFactor, referenceOf } from "../../formula/levels.js";
import { isLogical, namedColumn, namedColumns } from "../../formula/names.js";
import { print } from "../../formula/print.js";
import { learnRecipe, type Sample } from "../../formula/recipe.js";
import { type Expression, formulaError, matchArguments } from "../../formula/syntax.js";
import { checkUnambiguous } from "../../table/ambiguity.js";
import { requireColumn } from "../../table/lookup.js";
import type { Design, MixedCoding } from "../design.js";
import { censorArguments, codeCensored, learnCensored } from "./censor.js";
import { learnOrdinal } from "./ordinal.js";

type Response = MixedCoding["response"];

/** Proportions are often saved to three decimals. They are accepted while that leaves no doubt about the count. */
const ROUNDING = 5.001e-4;
const MOST_DOUBT = 0.25;

function learnBinary(node: Expression, sample: Sample): Input {
  let input = learnFactor(node, sample);
  const column = namedColumn(node, sample.table);
  // The rows in use may all be alike where the table as a whole still shows which level is the success.
  if (input.levels?.length === 1 && column) input = learnFactor(node, { ...sample, rows: undefined });
  const levels = input.levels as string[];
  if (levels.length === 2) return input;
  const advice =
    levels.length === 1 && referenceOf(input, sample) === undefined ? "Code it as 0 and 1" : "Say which is the success";
  const example = `${input.label} == ${JSON.stringify(levels[levels.length - 1])}`;
  throw formulaError(
    node,
    `A binomial response of text needs two levels, but ${input.label} has ${levels.length}: ${listLevels(levels)}. ${advice}, as in I(${example}).`,
  );
}

/** The coding of a formula's left side. `thresholds` are those of a model that was fitted elsewhere. */
export function learnResponse(node: Expression, family: Family, sample: Sample, thresholds?: string[]): Response {
  const limited = censorArguments(node);
  if (limited) return learnCensored(limited, sample);
  const label = print(node);
  const columns = namedColumns([node], sample.table).map(({ name }) => name);
  const numeric = (part: Expression): Input => ({ label: print(part), recipe: learnRecipe(part, sample) });
  if (node.kind === "call" && node.name === "Surv") {
    throw formulaError(node, "Surv() belongs in the event formula of a joint model.");
  }
  if (node.kind === "call" && node.name === "cbind") {
    if (!family.trials)
      throw formulaError(node, `cbind() needs the binomial or betabinomial family, not ${family.name}.`);
    return {
      label,
      columns,
      inputs: (matchArguments(node, ["successes", "failures"], 2) as Expression[]).map(numeric),
    };
  }
  if (family.categorical) {
    const input = learnOrdinal(node, sample, thresholds);
    return { label, columns, levels: input.levels, inputs: [input] };
  }
  if (isLogical(node, sample.table)) {
    const input = { ...numeric(node), logical: true, levels: ["FALSE", "TRUE"] };
    if (referenceOf(input, sample) === undefined)
      return { label, columns, levels: input.levels, inputs: [numeric(node)] };
  } else if (!isFactor(node, sample.table)) return { label, columns, inputs: [numeric(node)] };
  if (!family.trials) {
    const column = namedColumn(node, sample.table);
    if (column) checkUnambiguous(sample.table, column);
    throw formulaError(
      node,
      `The response ${label} holds categories, not numbers. With two of them, use the binomial family; with more that have an order, the ordinal.`,
    );
  }
  const input = learnBinary(node, sample);
  return { label, columns, levels: input.levels, inputs: [input] };
}

function requireAll(
  values: Float64Array,
  holds: (value: number) => boolean,
  frame: Frame,
  subject: string,
  rule: string,
): void {
  for (let i = 0; i < values.length; i++) {
    if (!holds(values[i])) throw new InputError(`${subject} is ${values[i]} in ${describe(frame, i)}, but ${rule}.`);
  }
}

const isCount = (value: number) => Number.isInteger(value) && value >= 0;

function readCounts({ recipe, label }: Input, frame: Frame): Float64Array {
  let { values } = evaluate(recipe, frame, label);
  // Arithmetic such as share * trials misses whole numbers by rounding.
  if (recipe.kind === "operation")
    values = values.map((value) => (Math.abs(value - Math.round(value)) < 1e-8 ? Math.round(value) : value));
  requireAll(values, isCount, frame, label, "successes and failures are whole numbers from 0 up");
  return values;
}

/** Prior weights or binomial trials, zeros included. */
export function readWeights(
  { inputs }: Response,
  name: string | undefined,
  family: Family,
  frame: Frame,
): Float64Array | undefined {
  if (inputs.length === 2) {
    if (name !== undefined)
      throw new InputError("weights cannot be combined with cbind(), which already gives the trials.");
    const [successes, failures] = inputs.map((input) => readCounts(input, frame));
    return successes.map((count, i) => count + failures[i]);
  }
  if (name === undefined) return undefined;
  const weights = readNumbers(frame, requireColumn(frame.table, name));
  const subject = `The weights column ${name}`;
  if (family.trials) requireAll(weights, isCount, frame, subject, "trials are whole numbers from 0 up");
  else
    requireAll(
      weights,
      (weight) => weight >= 0 && Number.isFinite(weight),
      frame,
      subject,
      "weights are finite and not negative",
    );
  return weights;
}

/** Each row's place among the levels, counted from `first`. */
function readLevels(input: Input, first: number, frame: Frame): Float64Array {
  const { codes, places } = codeFactor(input, frame);
  const y = new Float64Array(codes.length);
  for (let i = 0; i < y.length; i++) y[i] = first + places[codes[i]];
  return y;
}

function readProportions(input: Input, trials: Float64Array | undefined, frame: Frame): Float64Array {
  if (input.levels) return readLevels(input, 0, frame);
  const { values } = evaluate(input.recipe, frame, input.label);
  const subject = `The response ${input.label}`;
  if (!trials) {
    const rule =
      "a binomial response is 0 or 1. For counts write cbind(successes, failures); for proportions give the trials as weights";
    requireAll(values, (y) => y === 0 || y === 1, frame, subject, rule);
    return values;
  }
  requireAll(
    values,
    (y) => y >= 0 && y <= 1,
    frame,
    subject,
    "with weights a binomial response is a proportion, from 0 to 1",
  );
  return values.map((share, i) => {
    const successes = Math.round(share * trials[i]);
    if (Math.abs(share * trials[i] - successes) <= Math.min(ROUNDING * trials[i], MOST_DOUBT))
      return successes / trials[i];
    throw new InputError(
      `${subject} is ${share} in ${describe(frame, i)}, which is no whole number of successes out of ${trials[i]} trials.`,
    );
  });
}

/** Refuses a response that the family cannot give, and says what could. */
function checkSupport(y: Float64Array, label: string, { name, support, discrete }: Family, frame: Frame): void {
  if (support.holds === Number.isFinite) return;
  const stray = y.find((value) => !support.holds(value));
  if (stray === undefined) return;
  const advice =
    stray === 0
      ? '. Zeros need a hurdle, as with zero: "~ 1"'
      : discrete && stray > 0
        ? ". For amounts, use tweedie or gamma"
        : "";
  requireAll(y, support.holds, frame, `The response ${label}`, `the ${name} family takes ${support.wanted}${advice}`);
}

/** The response and its weights, on rows whose weights are all positive. */
export function codeResponse(
  response: Response,
  trials: Float64Array | undefined,
  family: Family,
  frame: Frame,
): Pick<Design, "y" | "weights" | "censoring" | "limits"> {
  const [input] = response.inputs;
  const weights = trials?.some((weight) => weight !== 1) ? trials : undefined;
  if (trials && response.inputs.length === 2)
    return { y: readCounts(input, frame).map((count, i) => count / trials[i]), weights };
  if (family.trials) return { y: readProportions(input, trials, frame), weights };
  if (family.categorical) return { y: readLevels(input, 1, frame), weights };
  const seen = family.censored
    ? codeCensored(response, frame)
    : { y: evaluate(input.recipe, frame, input.label).values };
  checkSupport(seen.y, input.label, family, frame);
  return { ...seen, weights };
}
