import { Point } from "../families/point.js";
import type { Histories } from "../likelihood/clustered/histories.js";
import { jointIntegrand } from "../likelihood/clustered/histories.js";
import type { ExtraRow, Integrand } from "../likelihood/clustered/integrand.js";
import type { GaussianTerm } from "../likelihood/terms/gaussian.js";
import { lineAt } from "../likelihood/terms/predictor.js";
import { batches } from "../model/joint/batches.js";
import { isAfter } from "../model/joint/coding/outcomes.js";
import type { JointDesign } from "../model/joint/design.js";
import { exposuresOf } from "../model/joint/exposure.js";
import { type JointParameters, jointLayout, packJoint } from "../model/joint/parameters.js";
import { AxisLadder } from "../numeric/axis-ladder.js";
import { gridOf } from "../numeric/grid.js";
import { addUp, take } from "../numeric/matrix.js";
import { seededRandom } from "../numeric/random.js";
import { settleCounts, sortedMarker } from "../posterior/joint.js";
import { familyScore, gaussianScore, type LineDensity } from "./joint-tails.js";

const MODE_TOLERANCE = 1e-4;
const TOLERANCE = 1e-4;
const MOST_NODES = 5000;
/** A linear predictor is observed with this share of its SD as noise, to read off its density. */
const SHARPNESS = 1e-3;

/** The posterior of one line in u, such as a row's linear predictor, in each of some histories. */
class LinePosterior {
  readonly integrand: Integrand;
  private readonly ladder = new AxisLadder(MOST_NODES);
  private readonly counts: Uint16Array;

  constructor(
    { coding }: JointDesign,
    parameters: JointParameters,
    markers: ReturnType<typeof sortedMarker>[],
    histories: Histories,
  ) {
    const layout = jointLayout(coding);
    this.integrand = jointIntegrand(
      coding,
      layout,
      markers.map(({ rows }) => rows),
      histories,
    );
    this.integrand.set(packJoint(layout, parameters));
    this.counts = new Uint16Array(layout.factor.effects);
  }

  /** NaN where the history has no finite likelihood. */
  moments(history: number, line: Float64Array, extra?: ExtraRow): { mean: number; variance: number } {
    const { integrand, counts } = this;
    const { grid } = integrand;
    if (!integrand.place(history, MODE_TOLERANCE, extra)) return { mean: Number.NaN, variance: Number.NaN };
    settleCounts(integrand, this.ladder, counts.fill(3).fill(5, 0, 1), TOLERANCE);
    integrand.integrate(gridOf(counts, 0, integrand.grid.active));
    grid.summarize();
    let shift = 0;
    let square = 0;
    for (let a = 1; a < line.length; a++) {
      shift += line[a] * grid.moments[a];
      for (let b = 1; b < line.length; b++) square += line[a] * line[b] * grid.moments[a * line.length + b];
    }
    return { mean: lineAt(line, 0, grid.mode) + shift, variance: Math.max(0, square - shift * shift) };
  }

  /** The distribution of the line, with standard normal noise added if `noisy`. */
  density(history: number, line: Float64Array, noisy: boolean): LineDensity {
    const { integrand, counts } = this;
    const { mean, variance } = this.moments(history, line);
    const sd = Math.sqrt(variance + (noisy ? 1 : 0));
    if (integrand.grid.active === 0 || !(variance > 1e-12)) return { mean, sd };
    const noise = noisy ? 1 : SHARPNESS * sd;
    const extra: ExtraRow = { line: line.map((value) => value / noise), sign: 1 };
    const logDensity = (z: number): number => {
      extra.line[0] = (line[0] - mean - z * sd) / noise;
      return integrand.place(history, MODE_TOLERANCE, extra)
        ? integrand.integrate(gridOf(counts, 0, integrand.grid.active))
        : Number.NaN;
    };
    return { mean, sd, logDensity };
  }
}

/**
 * Φ⁻¹ P(Y ≤ y | the subject's earlier rows, and its being event-free at this one). Rows at one time count in the order
 * of the markers, then of the data. Under a correct model these are independent N(0, 1), however informative the dropout.
 */
export function sequentialJointResiduals(
  design: JointDesign,
  parameters: JointParameters,
  marker: number,
): Float64Array {
  const markers = design.markers.map(sortedMarker);
  const { rows, order, times } = markers[marker];
  const { index } = design.markers[marker].groups[0];
  const random = seededRandom(design.coding.options.seed, marker);
  const point = new Point();
  point.dispersion = Math.exp(parameters.markers[marker].dispersion[0] ?? 0);
  const residuals = new Float64Array(order.length);
  for (const batch of batches(order.length)) {
    const subjects = batch.map((row) => index[order[row]]);
    const visits = markers.map((other, m) => ({
      from: subjects.map((subject) => other.starts[subject]),
      to: batch.map((row, i) => {
        if (m === marker) return row;
        let end = other.starts[subjects[i]];
        const isEarlier = (time: number) => (m < marker ? time <= times[row] : time < times[row]);
        while (end < other.starts[subjects[i] + 1] && isEarlier(other.times[end])) end++;
        return end;
      }),
    }));
    // At a visit after the end of follow-up, what is known is how follow-up ended.
    const to = Float64Array.from(batch, (row, i) => Math.min(times[row], design.stop[subjects[i]]));
    const causes = batch.map((row, i) =>
      isAfter(times[row], design.stop[subjects[i]]) ? design.cause[subjects[i]] : -1,
    );
    const exposures = exposuresOf(design, { subjects, to }, causes, 1);
    const posterior = new LinePosterior(design, parameters, markers, { visits, exposures });
    batch.forEach((row, history) => {
      const gaussian = rows.family.name === "gaussian";
      const density = posterior.density(history, posterior.integrand.terms[marker].predictors[0].lineOf(row), gaussian);
      point.y = rows.y[row];
      point.weight = rows.errors.weights?.[row] ?? 1;
      residuals[order[row]] = gaussian
        ? gaussianScore(density)
        : familyScore(density, rows.family, point, random.uniform());
    });
  }
  return residuals;
}

/** A Gaussian marker's y less its mean given the subject's other visits and its event time, over its SD. */
export function leaveOneOutResiduals(design: JointDesign, parameters: JointParameters, marker: number): Float64Array {
  const markers = design.markers.map(sortedMarker);
  const { order, starts } = markers[marker];
  const residuals = new Float64Array(order.length);
  for (const subjects of batches(design.ids.length)) {
    const visits = markers.map((other) => ({
      from: other.starts.subarray(subjects[0]),
      to: other.starts.subarray(subjects[0] + 1),
    }));
    const causes = subjects.map((subject) => design.cause[subject]);
    const exposures = exposuresOf(design, { subjects, to: take(design.stop, subjects) }, causes, 1);
    const posterior = new LinePosterior(design, parameters, markers, { visits, exposures });
    const part = posterior.integrand.terms[marker] as GaussianTerm;
    const { errors } = part;
    subjects.forEach((subject, history) => {
      for (let row = starts[subject]; row < starts[subject + 1]; row++) {
        // The error given the others: it enters its own whitened row, and under correlation some later ones.
        const entries = Array.from({ length: errors.endOf(row) - row }, (_, k) => errors.entry(row + k, row));
        const length = Math.hypot(...entries);
        const line = addUp(
          entries.map((entry, k) => part.predictors[0].lineOf(row + k).map((value) => (value * entry) / length)),
        );
        const { mean, variance } = posterior.moments(history, line, { line, sign: -1 });
        residuals[order[row]] = -mean / Math.sqrt(1 + variance);
      }
    });
  }
  return residuals;
}
