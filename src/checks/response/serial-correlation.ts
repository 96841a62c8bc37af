import { STRUCTURES } from "../../covariance/structures.js";
import { addRandomSlope } from "../../formula/edit.js";
import { gapsOf } from "../../model/clusters.js";
import { quantile, sortedSample } from "../../numeric/columns.js";
import { hermiteGrid } from "../../numeric/grid.js";
import { withRandomTerm } from "../fixes/edits.js";
import { oneSided, twoSided, unskewed } from "../score-tests/evidence.js";
import type { PosteriorGrid } from "../score-tests/posterior-grid.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { Explanation, MendedResponse, Remedy, TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { type Covariate, variesWithin } from "./covariates.js";
import { MOST_TIED, tiedShare } from "./time.js";

export const NO_TIME = "no predictor orders the rows of a cluster (the option time names a column that does)";
/** The test needs this many pairs of successive rows. */
const FEWEST_PAIRS = 8;

/** Do successive rows of a cluster resemble each other more, or less, than its random effects explain? */
export function serialCorrelation(response: CheckedResponse): TestResult[] {
  const { design, time, finest } = response;
  if (design.serial) return [];
  if (!time) return response.skip({ check: "serial-correlation" }, NO_TIME);
  return response.repeated.flatMap((group) => {
    const ordered = group === finest || tiedShare(time.values, design.groups[group]) < MOST_TIED;
    return ordered ? serialResult(response, group, time) : [];
  });
}

/** Rows at one time have no order but that of the file, so they are joined neither to each other nor to their neighbours. */
function unlinkTies(gaps: Float64Array): boolean {
  const ties = gaps.includes(0) ? [...gaps.keys()].filter((j) => gaps[j] === 0) : [];
  for (const j of ties) gaps.fill(Number.POSITIVE_INFINITY, j - 1, j + 2);
  return ties.length > 0;
}

/** How a cluster's successive rows are spaced, or nothing if too few of them are apart. */
function spacingOf(gaps: Float64Array): { typical: number; tied: boolean; whole: boolean } | undefined {
  const tied = unlinkTies(gaps);
  const steps = new Float64Array(gaps.length);
  let count = 0;
  let whole = true;
  for (let j = 0; j < gaps.length; j++) {
    if (gaps[j] === Number.POSITIVE_INFINITY) continue;
    steps[count++] = gaps[j];
    whole &&= Number.isInteger(gaps[j]);
  }
  if (count < FEWEST_PAIRS) return undefined;
  const sorted = sortedSample(steps.subarray(0, count));
  return { typical: quantile(sorted, 0.5), tied, whole: whole && sorted[0] === 1 };
}

/** Overwrites the gaps with a correlation that halves over each typical gap, relative to its value at one such gap. */
function halving(gaps: Float64Array, typical: number, scales?: Float64Array): Float64Array {
  for (let j = 0; j < gaps.length; j++)
    gaps[j] = Math.exp(Math.LN2 * (1 - gaps[j] / typical)) * (scales && j > 0 ? scales[j] * scales[j - 1] : 1);
  return gaps;
}

function serialResult(response: CheckedResponse, group: number, time: Covariate): TestResult[] {
  const { design, family } = response;
  const working = response.workingModel(group);
  const { scales } = working;
  const gaps = gapsOf(time.values, working);
  const spacing = spacingOf(gaps);
  const subject = { check: "serial-correlation", term: time.name, group: working.name } as const;
  if (!spacing) return response.skip(subject, `too few rows of a cluster have a ${time.name} of their own`);
  const { typical, tied, whole } = spacing;
  const lag = halving(gaps, typical, scales);
  const { components, estimates, sds, combination } = response.covarianceTests(group).test([{ pairs: [], lag }]);
  if (components.length === 0) return response.skip(subject, "the data cannot tell it from the random effects");
  // Where events are rare, the score is skewed as the count of two in a row is.
  const z = unskewed(components[0], working.rarity / sds[0]);
  const order = `over ${time.name}`;
  const advice = `Try a random slope or curve in ${time.name}, or the previous response as a predictor.`;

  const explain = (mended?: MendedResponse): Explanation => {
    if (working.grid && response.isBinary && !family.zeroModel)
      return { ...explainChanges(working, working.grid, order), advice };
    const form = mended?.design.serial && STRUCTURES[mended.design.serial.kind].form;
    const fitted = form?.markov && mended ? form.at(mended.parameters.correlation[0], typical) : undefined;
    const value = fitted ?? (scales ? estimates[0] : Math.tanh(estimates[0]));
    const measure = scales ? `covariance ${response.scale}` : "correlation";
    const apart = `rows ${rounded(typical)} apart`;
    return {
      message: `Errors within ${working.name} depend on each other ${order}: ${apart} have a ${measure} of about ${rounded(value)} beyond what the random effects give.`,
      effect: { value, measure: `${measure} of ${apart}`, negligible: Math.abs(value) < (scales ? 0.003 : 0.05) },
      advice,
    };
  };
  const isFinest = () =>
    design.groups.every(({ index }, g) => g === group || !variesWithin(index, design.groups[group]));
  const kinds = whole ? ["ar1"] : z > 0 ? ["car1"] : [];
  return [
    {
      ...subject,
      combination,
      target: "conditional",
      ...(scales ? oneSided(z) : twoSided(z)),
      claim: `errors within ${working.name} correlate ${order}`,
      explain,
      remedies: () =>
        !scales && !tied && isFinest()
          ? kinds.map((kind) => ({ change: { correlation: `${kind}(${time.spelling})` } }))
          : standIns(response, group, time),
    },
  ];
}

/** Where errors cannot be given a correlation, effects that change over time make near rows alike in much the same way. */
function standIns(response: CheckedResponse, group: number, { name, spelling }: Covariate): Remedy[] {
  const { formula, design } = response;
  const factor = design.coding.groups[group].name;
  const smooth = response.hasSlope(group, name) ? `I(scale(${spelling})^2)` : spelling;
  const stretches = `(1 | ${response.spellGroup(group)}:cut(${spelling}, 3))`;
  return [addRandomSlope(formula, smooth, factor), withRandomTerm(formula, stretches)].map((each) => ({
    change: { formula: each },
  }));
}

/** Nodes per dimension for a mean over the effects, by their number. */
const NODES = [0, 77, 17, 7, 3, 3];

/** For a binary response: how often it changes from one row to the next, and how often the model would have it. */
function explainChanges({ family, name }: WorkingModel, { rows }: PosteriorGrid, order: string): Explanation {
  const { dimension, y, starts } = rows;
  const { count, coordinates, logWeights } = hermiteGrid(dimension, NODES[dimension] ?? 2);
  const weights = logWeights.map((logWeight, k) => {
    let squares = 0;
    for (let a = 0; a < dimension; a++) squares += coordinates[a * count + k] ** 2;
    return Math.exp(logWeight - squares / 2);
  });
  const before = new Float64Array(count);
  let [observed, expected] = [0, 0];
  for (let i = 0; i < starts.length - 1; i++) {
    for (let j = starts[i]; j < starts[i + 1]; j++) {
      if (j > starts[i] && y[j] !== y[j - 1]) observed++;
      for (let k = 0; k < count; k++) {
        const chance = family.link.inverse(rows.aim(j, coordinates, k, count).eta);
        if (j > starts[i]) expected += weights[k] * (chance + before[k] - 2 * chance * before[k]);
        before[k] = chance;
      }
    }
  }
  const value = observed / expected;
  return {
    message: `Responses within ${name} persist ${order}: they change state ${observed} times, where the model expects ${rounded(expected)}.`,
    effect: { value, measure: "changes of state, observed over expected", negligible: value > 0.97 },
  };
}
