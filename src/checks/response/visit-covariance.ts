import { addRandomSlope } from "../../formula/edit.js";
import { chiSquareTail } from "../../numeric/distributions.js";
import { replaceRandomTerms, withTerms } from "../fixes/edits.js";
import { type CovarianceChange, reducedColumn } from "../score-tests/covariance-change.js";
import { bonferroni, evidenceOf, productDeviate, sumOfSquares, twoSided, unskewed } from "../score-tests/evidence.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { Remedy, TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import type { Covariate } from "./covariates.js";
import { NO_TIME } from "./serial-correlation.js";
import { distinctValues, tiedShare } from "./time.js";

/** With more visits than this, a free covariance has too many entries for the test to have power. */
const MOST_VISITS = 12;
/** An entry of the covariance matrix is tested if this many clusters have both its visits. */
const FEWEST_CLUSTERS = 10;

/** How many clusters have each pair of visits, as the lower triangle of a square. */
function pairCounts({ order, starts }: WorkingModel, time: Float64Array, visits: number[]): Int32Array {
  const places = new Map(visits.map((visit, place) => [visit, place]));
  const sorted = order.map((row) => places.get(time[row]) ?? 0);
  const counts = new Int32Array(visits.length ** 2);
  for (let i = 0; i < starts.length - 1; i++) {
    for (let j = starts[i]; j < starts[i + 1]; j++)
      for (let k = starts[i]; k <= j; k++) counts[sorted[j] * visits.length + sorted[k]]++;
  }
  return counts;
}

/**
 * For a Gaussian response on a schedule of visits: would a free covariance matrix over the visits fit better?
 * With K visits and n clusters the statistic has about 1 + (2K + 3)/n times the variance of its χ², as for the trace of
 * a squared Wishart matrix, so it is referred to a scaled χ² with that variance. That test spreads over the whole
 * matrix and can miss a fault in a few entries, so each entry is also tested alone, and the better of the two counts.
 */
export function visitCovariance(response: CheckedResponse): TestResult[] {
  const { design, time, finest: group } = response;
  if (/^\s*us\b/.test(design.coding.options.correlation ?? "")) return [];
  const subject = { check: "covariance" } as const;
  if (!time) return response.skip(subject, NO_TIME);
  if (!response.isLinear)
    return response.skip(subject, "a free covariance over visits is tested only in a linear mixed model");
  const visits = distinctValues(time.values, MOST_VISITS);
  if (!visits) return response.skip(subject, `${time.name} has more than ${MOST_VISITS} values`);
  const working = response.workingModel(group);
  if (tiedShare(time.values, design.groups[group]) > 0)
    return response.skip(subject, `some ${working.name} has two rows at one ${time.name}`);
  const counts = pairCounts(working, time.values, visits);
  const entries = [...counts.keys()].filter((at) => counts[at] >= FEWEST_CLUSTERS);
  if (entries.length === 0) return response.skip(subject, `fewer than ${FEWEST_CLUSTERS} clusters share a visit`);
  const marks = visits.map((visit) =>
    reducedColumn(
      working,
      time.values.map((value) => +(value === visit)),
    ),
  );
  const pairs = entries.map((at) => [Math.floor(at / visits.length), at % visits.length]);
  const changes = pairs.map(([row, column]): CovarianceChange => ({ pairs: [[marks[row], marks[column]]] }));
  const { components, alone } = response.covarianceTests(group).test(changes);
  if (components.length === 0) return [];
  const clusters = entries.length / entries.reduce((total, at) => total + 1 / counts[at], 0);
  const scale = 1 + (2 * visits.length + 3) / clusters;
  const statistic = sumOfSquares(components);
  const whole = evidenceOf(chiSquareTail(statistic / scale, components.length / scale), statistic / scale);
  const deviates = alone().map((z, k) => {
    const count = counts[entries[k]];
    // A variance's score is a χ² on about as many degrees of freedom as there are clusters.
    return pairs[k][0] === pairs[k][1] ? unskewed(z, Math.sqrt(8 / count)) : productDeviate(z, count);
  });
  const worst = deviates.reduce((best, z, k) => (Math.abs(z) > Math.abs(deviates[best]) ? k : best), 0);
  const single = bonferroni(twoSided(deviates[worst]), entries.length);
  const [late, early] = pairs[worst].map((place) => Number(visits[place].toPrecision(6)));
  const entry = late === early ? `variance at ${time.name} ${late}` : `covariance of ${time.name} ${early} and ${late}`;
  const standsOut =
    single.strength > whole.strength
      ? `, and the ${entry} is most clearly too ${deviates[worst] > 0 ? "low" : "high"}`
      : "";
  // An error of r in one correlation adds about n r² to the statistic.
  const value = Math.sqrt(
    Math.max(statistic - components.length, deviates[worst] ** 2 - 1, 0) / components.length / clusters,
  );
  return [
    {
      ...subject,
      term: time.name,
      group: working.name,
      target: "marginal",
      ...bonferroni(single.strength > whole.strength ? single : whole, 2),
      claim: `the covariance over ${time.name} within ${working.name} is not the model's`,
      explain: () => ({
        message: `The covariance over ${time.name} within ${working.name} is not the model's: its entries are typically off by ${rounded(value)}, on the scale of a correlation${standsOut}.`,
        effect: {
          value,
          measure: "typical error of an entry, on the scale of a correlation",
          negligible: value < 0.03,
        },
        advice: "Standard errors rest on this covariance, and with dropout the estimates do too.",
      }),
      remedies: () => covarianceRemedies(response, time),
      rivals: true,
    },
  ];
}

/** Error covariances in place of the factor's random effects, and the two additions that a joint model can take too. */
function covarianceRemedies(response: CheckedResponse, time: Covariate): Remedy[] {
  const { design, finest, formula } = response;
  const { name } = design.coding.groups[finest];
  const within = `${time.spelling} | ${response.spellGroup(finest)}`;
  const bare = { formula: replaceRandomTerms(formula, name), variance: undefined, varianceLink: undefined };
  return [
    ...["us", "ar1h", "csh", "toeph", "adh"].map((kind) => ({ ...bare, correlation: `${kind}(${within})` })),
    { variance: withTerms(design.coding.options.variance, `factor(${time.spelling})`) },
    ...(response.hasSlope(finest, time.name) ? [] : [{ formula: addRandomSlope(formula, time.spelling, name) }]),
  ].map((change) => ({ change }));
}
