import { type Control, checkpoint } from "../control.js";
import type { AtRisk } from "../model/joint/design.js";
import { type JointParameters, jointFactor, jointLayout } from "../model/joint/parameters.js";
import { processesOf } from "../model/joint/processes.js";
import { timeRule } from "../model/joint/time-rule.js";
import { componentsOf } from "../model/mixture.js";
import { batches } from "../numeric/columns.js";
import { addUp, type Matrix, multiply, take, transpose, zeros } from "../numeric/matrix.js";
import { quasiNormals } from "../numeric/quasi-random.js";
import { Incidence, linesOnRule, outlookOf } from "./incidence.js";
import type { Prognosis } from "./request.js";
import type { Patterns } from "./scenarios.js";
import { parameterSlopes, parametersAt } from "./uncertainty.js";

/** Pairs of values of the random effects, over all subjects and at least for each. Estimates are good to about 0.0003. */
const FOR_ESTIMATES = { pairs: 16_384, fewest: 4 };
/** Standard errors need only two digits, and are worked out once for each parameter, so they use fewer, and fewer subjects. */
const FOR_SLOPES = { pairs: 1024, fewest: 1, patterns: 1000 };
/** The panels of Simpson's rule over the whole time, for the restricted mean. */
const PANELS = 12;
const BATCH = 250;

/** The ends and middles of Simpson's panels up to the last of some ascending times, and the place of each of those times. */
function simpsonGrid(times: number[]): { grid: number[]; places: number[] } {
  const grid: number[] = [];
  const places = times.map((time, k) => {
    const start = times[k - 1] ?? 0;
    const steps = 2 * Math.ceil((PANELS * (time - start)) / times[times.length - 1]);
    for (let step = 1; step <= steps; step++) grid.push(start + ((time - start) * step) / steps);
    return grid.length - 1;
  });
  return { grid, places };
}

/**
 * Codes some subjects once. The result gives, for any parameters, a row for each subject with its means over the random
 * effects: at each time, the quantities of an `Outlook` and then the restricted mean ∫ S. Subject i takes rows `starts`[i] to
 * `starts`[i + 1] − 1 of the standard normal `points`.
 */
function meansOf(
  cohort: AtRisk,
  subjects: Int32Array,
  times: number[],
  points: Matrix,
  starts: number[],
): (parameters: JointParameters) => Matrix {
  const { grid, places } = simpsonGrid(times);
  const outlook = outlookOf(cohort.coding);
  const { width } = outlook;
  const to = new Float64Array(subjects.length * grid.length).map((_, i) => grid[i % grid.length]);
  const intervals = {
    subjects: Int32Array.from(to, (_, i) => subjects[Math.floor(i / grid.length)]),
    from: to.map((_, i) => grid[(i % grid.length) - 1] ?? 0),
    to,
  };
  const rule = timeRule(cohort, intervals, 1, processesOf(cohort.coding));
  const incidence = new Incidence(rule, outlook, grid.length);
  const linesAt = linesOnRule(cohort, rule);
  const { totals } = incidence;
  const onGrid = new Float64Array(totals.length);
  return (parameters) => {
    const lines = linesAt(parameters);
    const centred = multiply(points, transpose(jointFactor(parameters)));
    const components = componentsOf(parameters.markers[0]).map(({ weight, mean }) => ({
      weight,
      effects: centred.values.map((value, at) => value + (mean[at % centred.columns] ?? 0)),
    }));
    const means = zeros(subjects.length, times.length * (width + 1));
    for (let i = 0, at = 0; i < subjects.length; i++) {
      onGrid.fill(0);
      for (const { weight, effects } of components) {
        const share = weight / (starts[i + 1] - starts[i]);
        for (let k = starts[i]; k < starts[i + 1]; k++) {
          incidence.integrate(i, lines, effects, k * centred.columns);
          for (let j = 0; j < totals.length; j++) onGrid[j] += share * (j % width ? totals[j] : Math.exp(-totals[j]));
        }
      }
      const survival = (place: number) => (place < 0 ? 1 : onGrid[place * width]);
      let [area, end] = [0, 1];
      for (const place of places) {
        for (; end <= place; end += 2) {
          area +=
            ((grid[end] - (grid[end - 2] ?? 0)) / 6) * (survival(end - 2) + 4 * survival(end - 1) + survival(end));
        }
        means.values.set(onGrid.subarray(place * width, (place + 1) * width), at);
        means.values[at + width] = area;
        at += width + 1;
      }
    }
    return means;
  };
}

/**
 * Calls `visit` for each batch of the patterns. Its function gives, for any parameters, a row for each pattern: the means
 * under each scenario, and then those of each later scenario less the first's.
 */
async function eachBatch(
  scenarios: AtRisk[],
  { subjects, shares }: Patterns,
  times: number[],
  { pairs, fewest }: typeof FOR_ESTIMATES,
  control: Control,
  visit: (shares: Float64Array, rowsAt: (parameters: JointParameters) => Float64Array[]) => void,
): Promise<void> {
  const { effects } = jointLayout(scenarios[0].coding).factor;
  let used = 0;
  for (const some of batches(subjects.length, BATCH)) {
    await checkpoint(control, { task: "Averaging survival", done: some[0], total: subjects.length });
    const starts = [0];
    for (const i of some) starts.push(starts[starts.length - 1] + 2 * Math.max(fewest, Math.round(pairs * shares[i])));
    // The scenarios share their points, so that most of the error cancels in their differences.
    const points = quasiNormals(starts[some.length] / 2, effects, used);
    used += points.rows / 2;
    const byScenario = scenarios.map((cohort) =>
      meansOf(
        cohort,
        some.map((i) => subjects[i]),
        times,
        points,
        starts,
      ),
    );
    visit(take(shares, some), (parameters) => {
      const means = byScenario.map((at) => at(parameters));
      const { columns } = means[0];
      return Array.from(some, (_, i) => {
        const row = new Float64Array((2 * means.length - 1) * columns);
        means.forEach(({ values }, s) => {
          for (let c = 0; c < columns; c++) {
            row[s * columns + c] = values[i * columns + c];
            if (s > 0) row[(means.length + s - 1) * columns + c] = values[i * columns + c] - row[c];
          }
        });
        return row;
      });
    });
  }
}

/** At most `most` patterns that stand for all, taken at even steps through their cumulative share. */
function thinned(patterns: Patterns, most: number): Patterns {
  if (patterns.subjects.length <= most) return patterns;
  let reached = 0.5;
  const counts = patterns.shares.map((share) => {
    const before = Math.floor(reached);
    reached += most * share;
    return Math.floor(reached) - before;
  });
  return {
    subjects: patterns.subjects.filter((_, i) => counts[i] > 0),
    shares: counts.filter((count) => count > 0).map((count) => count / most),
  };
}

function weightedSum(rows: Float64Array[], weights: Float64Array, power = 1): Float64Array {
  const total = new Float64Array(rows[0].length);
  for (const [i, row] of rows.entries()) for (let c = 0; c < row.length; c++) total[c] += weights[i] * row[c] ** power;
  return total;
}

/**
 * Means over the subjects' covariates and over the random effects, in the order of `eachBatch`, at ascending times. Their
 * variance has two independent parts: the delta method's for the parameters, and that of a mean over `count` subjects,
 * whose covariates are themselves a sample of the population.
 */
export async function populationMeans(
  model: Prognosis,
  scenarios: AtRisk[],
  patterns: Patterns,
  count: number,
  times: number[],
  control: Control,
): Promise<{ estimates: Float64Array; errors: Float64Array }> {
  const [firsts, seconds]: Float64Array[][] = [[], []];
  await eachBatch(scenarios, patterns, times, FOR_ESTIMATES, control, (shares, rowsAt) => {
    const rows = rowsAt(parametersAt(model));
    firsts.push(weightedSum(rows, shares));
    seconds.push(weightedSum(rows, shares, 2));
  });
  const [estimates, squares] = [addUp(firsts), addUp(seconds)];

  const sample = thinned(patterns, FOR_SLOPES.patterns);
  const slopes: Float64Array[][] = [];
  await eachBatch(scenarios, sample, times, FOR_SLOPES, control, (shares, rowsAt) => {
    slopes.push(parameterSlopes(model, (parameters) => weightedSum(rowsAt(parameters), shares)));
  });
  const variances = estimates.map((mean, c) => Math.max(0, squares[c] - mean * mean) / (count - 1));
  for (const k of slopes[0].keys()) {
    for (const [c, slope] of addUp(slopes.map((batch) => batch[k])).entries()) variances[c] += slope * slope;
  }
  return { estimates, errors: variances.map(Math.sqrt) };
}
