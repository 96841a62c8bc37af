import { unboundedAt } from "../fit/limit.js";
import { fitDesign, fitFinite } from "../fit/mixed.js";
import { unboundedLimits } from "../fit/one-sided.js";
import type { MixedFit } from "../fit/result.js";
import { parametersOf } from "../fit/result.js";
import { columnOf } from "../numeric/columns.js";
import { dot, type Matrix, times, transpose } from "../numeric/matrix.js";
import type { Task } from "../threads/queue.js";
import { takeColumns } from "./columns.js";
import type { Fit } from "./fits.js";
import { findLimit, penaltyProbe, type Quantity } from "./profile-search.js";
import { leastCorrelationOf, overFreeParameters } from "./profile-tied.js";
import { type ProfiledLikelihood, profiledLikelihoodOf } from "./profiled-likelihood.js";
import { type Reported, reportedOf } from "./reported.js";

/** In standardized units, in which a step of 1 is already large. */
const DRIFT = 2;

/** A Gaussian likelihood solves for β, so a coefficient is held by moving its column into the offset. */
async function coefficientLimits(fit: MixedFit, column: number, z: number, signal?: AbortSignal): Promise<number[]> {
  const { design, estimates, logLik } = fit;
  const { coding, fixed, offset } = design;
  const others = [...coding.fixed.names.keys()].filter((j) => j !== column);
  const names = others.map((j) => coding.fixed.names[j]);
  const reduced = {
    ...design,
    fixed: takeColumns(fixed, others),
    coding: { ...coding, fixed: { ...coding.fixed, names } },
  };
  const start = { ...parametersOf(fit), fixed: new Float64Array(others.length) };
  const probe = async (value: number) => {
    const held = design.y.map((_, i) => (offset?.[i] ?? 0) + value * fixed.values[i * fixed.columns + column]);
    const refit = await fitDesign({ ...reduced, offset: held }, { start, signal, threads: 1 });
    return { value, drop: logLik - refit.logLik, converged: refit.converged };
  };
  const se = Math.hypot(...columnOf(estimates.directions, column));
  const limit = (side: number) =>
    findLimit(probe, estimates.values[column], side * se, z, side * Number.POSITIVE_INFINITY);
  return [await limit(-1), await limit(1)];
}

/** The map from the optimizer's point to the estimates, written out as values = `origin` + `slopes` × point. */
function linearize({ start, toValues }: ProfiledLikelihood): { origin: Float64Array; slopes: Matrix } {
  const origin = toValues(start.map(() => 0));
  const columns = Array.from(start, (_, i) => [
    ...toValues(start.map((_, j) => +(i === j))).map((value, k) => value - origin[k]),
  ]);
  return {
    origin,
    slopes: transpose({ rows: start.length, columns: origin.length, values: Float64Array.from(columns.flat()) }),
  };
}

/** The quantity to profile for one reported row. */
interface Profiled {
  quantity: Quantity;
  /** The row's value, from the quantity's. */
  report(value: number): number;
  /** A change that counts as large, where the likelihood is too flat to say. */
  largeChange: number;
}

function quantityOf(profiled: ProfiledLikelihood, reported: Reported, row: number): Profiled {
  const { origin, slopes } = linearize(profiled);
  const size = slopes.columns;
  const rowOf = (k: number) => slopes.values.subarray(k * size, (k + 1) * size);
  const steps = origin.map((_, k) => 1e-5 * Math.sqrt(dot(rowOf(k), rowOf(k))));
  const at = (values: Float64Array, k: number, value: number) => reported.at(values.with(k, value))[row];
  // Which parameters the row depends on is found by moving each in turn. That is done away from the estimates, since
  // at a variance of zero some would seem to have no effect.
  const generic = times(
    slopes,
    profiled.start.map((value, i) => value + 0.1 + 0.01 * i),
    origin,
  );
  const entries = [...origin.keys()].filter(
    (k) => at(generic, k, generic[k] + 1e3 * steps[k]) !== at(generic, k, generic[k]),
  );
  if (entries.length === 1 && reported.labels[row].component !== "random") {
    // The row is a monotone function of one parameter. That parameter is profiled, since it has no bounds to run into,
    // and its limits are then mapped to the row's.
    const [k] = entries;
    const quantity: Quantity = (point, gradient) => {
      gradient.set(rowOf(k));
      return origin[k] + dot(rowOf(k), point);
    };
    return { quantity, report: (value) => at(generic, k, value), largeChange: Math.hypot(...rowOf(k)) };
  }
  const quantity: Quantity = (point, gradient) => {
    const values = times(slopes, point, origin);
    gradient.fill(0);
    for (const k of entries) {
      const slope = (at(values, k, values[k] + steps[k]) - at(values, k, values[k] - steps[k])) / (2 * steps[k]);
      for (let i = 0; i < size; i++) gradient[i] += slope * slopes.values[k * size + i];
    }
    return reported.at(values)[row];
  };
  return { quantity, report: (value) => value, largeChange: Number.POSITIVE_INFINITY };
}

async function limitsOf(
  fit: Fit,
  reported: Reported,
  row: number,
  z: number,
  signal?: AbortSignal,
  sides = [-1, 1],
): Promise<number[]> {
  const { component, term } = reported.labels[row];
  const open = fit.kind === "mixed" && unboundedAt(fit, reported.labels[row]);
  if (open) return unboundedLimits(fit, open, z, (design) => fitFinite(design, { signal, threads: 1 }));
  if (fit.kind === "mixed" && fit.dfBasis && component === "fixed") return coefficientLimits(fit, row, z, signal);
  const variances = reported.variances.get(row);
  const range = variances
    ? [leastCorrelationOf(fit, reported.labels[variances[0]]), 1]
    : [component === "random" && term.startsWith("var(") ? 0 : Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  // Where a variance may be zero, its correlations may be anything.
  for (const variance of variances ?? []) {
    if ((await limitsOf(fit, reported, variance, z, signal, [-1]))[0] === 0) return range;
  }
  // A likelihood remembers its last modes and nodes. Each row gets a new one, so that the order of the jobs cannot matter.
  const whole = await profiledLikelihoodOf(fit);
  const { quantity: ofPoint, report, largeChange } = quantityOf(whole, reported, row);
  const { quantity, ...profiled } = overFreeParameters(whole, ofPoint);
  const optimum = await profiled.search(profiled.likelihood, profiled.start, { signal });
  // The start is already the maximum, so a parameter that moved far from it drifted along a flat direction. It is put
  // back, because a search that began out there would not return.
  optimum.point = optimum.point.map((value, i) =>
    Math.abs(value - profiled.start[i]) > DRIFT ? profiled.start[i] : value,
  );
  const estimate = quantity(optimum.point, new Float64Array(optimum.point.length));
  const scale = Math.min(profiled.scaleAt(optimum, component === "random") || largeChange, largeChange);
  const limits: number[] = [];
  for (const side of sides) {
    const end = range[side < 0 ? 0 : 1];
    const probe = penaltyProbe(profiled, optimum, quantity, scale, signal);
    limits.push(report(Number.isFinite(scale) ? await findLimit(probe, estimate, side * scale, z, end) : end));
  }
  return limits[0] > limits[1] ? limits.reverse() : limits;
}

/** Each job gives the two limits of one reported row of a maximum-likelihood fit, where the deviance has risen by z². */
export const profileTask: Task<{ fit: Fit; rows: number[]; z: number }, number[]> = {
  name: "profile",
  start({ fit, rows, z }, signal) {
    const reported = reportedOf(fit);
    return (job) => limitsOf(fit, reported, rows[job], z, signal);
  },
};
