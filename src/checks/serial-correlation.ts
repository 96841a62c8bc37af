import { gapsOf } from "../mixed/clusters.js";

import { phiOf } from "../mixed/error-model.js";
import { dot } from "../numeric/matrix.js";
import { hermiteGrid } from "../numeric/quadrature.js";
import { oneSided, twoSided, unskewed } from "./evidence.js";
import type { PosteriorGrid } from "./grid.js";
import type { Panel } from "./panel.js";
import type { Explanation, Mended, Probe } from "./probe.js";
import type { Response } from "./response.js";
import { quantile, sortedSample, tiedShare, type Variable, variesWithin } from "./variables.js";
import { rounded } from "./wording.js";

/** Do successive rows of a cluster resemble each other more, or less, than its random effects explain? */
export function serialCorrelation(response: Response): Probe[] {
  const { design, time, primary } = response;
  if (design.serial || !time) return [];
  return design.groups.flatMap((grouping, group) => {
    const ordered = group === primary || tiedShare(time.values, grouping) < 0.1;
    return ordered && grouping.levels.length < design.y.length ? serialProbe(response, group, time) : [];
  });
}

function serialProbe(response: Response, group: number, time: Variable): Probe[] {
  const { design, family } = response;
  const panel = response.panel(group);
  const { scales } = panel;
  const gaps = gapsOf(time.values, panel);
  const steps = sortedSample(gaps.filter((gap) => gap > 0 && Number.isFinite(gap)));
  if (steps.length < 8) return [];
  const typical = quantile(steps, 0.5);
  const tied = gaps.includes(0);
  const whole = steps[0] === 1 && gaps.every((gap) => Number.isInteger(gap) || gap === Number.POSITIVE_INFINITY);
  // A correlation that halves over each typical gap, relative to its value at one such gap.
  const lag = gaps.map((gap, j) => 2 ** (1 - gap / typical) * (scales && j > 0 ? scales[j] * scales[j - 1] : 1));
  const { components, estimates, sds } = response.covarianceTests(group).test([{ pairs: [], lag }]);
  if (components.length === 0) return [];
  const z = unskewed(components[0], lump(panel) / sds[0]);
  const order = `over ${time.name}`;
  const advice = `Try a random slope or curve in ${time.name}, or the previous response as a predictor.`;

  const explain = (mended?: Mended): Explanation => {
    if (panel.grid && family.name === "binomial" && !design.weights)
      return { ...explainChanges(panel, panel.grid, order), advice };
    const kind = mended?.design.serial?.kind;
    const fitted = kind && mended ? phiOf(kind, mended.parameters.serial) ** typical : undefined;
    const value = fitted ?? (scales ? estimates[0] : Math.tanh(estimates[0]));
    const measure = scales ? `covariance ${response.scale}` : "correlation";
    const apart = `rows ${rounded(typical)} apart`;
    return {
      message: `Errors within ${panel.name} depend on each other ${order}: ${apart} have a ${measure} of about ${rounded(value)} beyond what the random effects give.`,
      effect: { value, measure: `${measure} of ${apart}`, negligible: Math.abs(value) < (scales ? 0.003 : 0.05) },
      advice,
    };
  };
  const isFinest = () =>
    design.groups.every(({ index }, g) => g === group || !variesWithin(Float64Array.from(index), design.groups[group]));
  const kinds = whole ? ["ar1"] : z > 0 ? ["car1"] : [];
  return [
    {
      check: "serial-correlation",
      term: time.name,
      group: panel.name,
      target: "conditional",
      ...(scales ? oneSided(z) : twoSided(z)),
      claim: `errors within ${panel.name} correlate ${order}`,
      explain,
      sure: design.groups.length === 1,
      remedies: () =>
        !scales && !tied && isFinest()
          ? kinds.map((kind) => ({ change: { correlation: `${kind}(${time.spelling})` } }))
          : [],
    },
  ];
}

/** What two events in a row add to the score. Where they are rare, the score is skewed as their count is. */
function lump({ family, design, scales }: Panel): number {
  if (!scales || !family.discrete) return 0;
  if (family.name !== "binomial" || design.weights) return 1;
  const variances = scales.map((scale) => scale * scale);
  return Math.max(0, 1 - (4 * dot(variances, variances)) / dot(scales, scales));
}

/** Nodes per dimension for a mean over the effects, by their number. */
const NODES = [0, 77, 17, 7, 3, 3];

/** For a binary response: how often it changes from one row to the next, and how often the model would have it. */
function explainChanges({ family, name }: Panel, { integrand }: PosteriorGrid, order: string): Explanation {
  const { dimension, predictor, loadings } = integrand;
  const { y, starts } = integrand.rows;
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
        let eta = predictor[j];
        for (let a = 0; a < dimension; a++) eta += loadings.values[j * dimension + a] * coordinates[a * count + k];
        const chance = family.link.inverse(eta);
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
