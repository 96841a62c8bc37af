import type { BaselineCoding, EventCoding } from "../model/joint/design.js";
import { bSplines } from "../numeric/splines.js";

/** A log baseline hazard that is linear in its coefficients: log h₀(t) = B(t)·ω. */
export interface Baseline {
  /** The reported parameters' names. */
  terms: string[];
  /** Writes B(t) from `at`, over zeros. */
  basis(time: number, out: Float64Array, at: number): void;
  /** The coefficients with which B(t)·ω is 1 at all times. */
  constant: number[];
  /** Typical values of the basis functions that depend on the unit of time. */
  centres?: number[];
  /** Hazards are integrated over u, where t = u^`power`, on about this many points over the whole of follow-up. */
  power: number;
  points: number;
  /** The reported parameters, where they are not ω, and their slopes along a direction in ω. */
  report?(coefficients: Float64Array, direction: Float64Array): { values: number[]; slopes: number[] };
}

/** h₀ = k t^(k−1) e^c. The substitution t = u⁴ smooths the corner or pole at 0. */
const weibull = ({ horizon }: BaselineCoding): Baseline => ({
  terms: ["(Intercept)", "log(shape)"],
  basis(time, out, at) {
    out[at] = 1;
    out[at + 1] = Math.log(time);
  },
  constant: [1, 0],
  centres: [0, Math.log(horizon / 3)],
  power: 4,
  points: 11,
  report: ([level, exponent], [byLevel, byExponent]) => ({
    values: [level - Math.log1p(exponent), Math.log1p(exponent)],
    slopes: [byLevel - byExponent / (1 + exponent), byExponent / (1 + exponent)],
  }),
});

/** Constant on intervals that are closed on the right. */
function piecewise({ knots }: BaselineCoding): Baseline {
  const terms = Array.from({ length: knots.length + 1 }, (_, k) => `log(h${k + 1})`);
  return {
    terms,
    basis(time, out, at) {
      let piece = 0;
      while (piece < knots.length && time > knots[piece]) piece++;
      out[at + piece] = 1;
    },
    constant: terms.map(() => 1),
    power: 1,
    points: 8,
  };
}

/** Cubic B-splines from 0 to the last follow-up time, after which the hazard stays level. */
function spline({ knots, horizon }: BaselineCoding): Baseline {
  const splines = bSplines(0, horizon, knots);
  const active = new Float64Array(4);
  const terms = Array.from({ length: splines.size }, (_, k) => `spline${k + 1}`);
  return {
    terms,
    basis(time, out, at) {
      const first = at + splines.evaluate(Math.min(time, horizon), active);
      for (let k = 0; k < 4; k++) out[first + k] = active[k];
    },
    constant: terms.map(() => 1),
    power: 1,
    points: 11,
  };
}

const baselines = { weibull, piecewise, spline };

export const baselineOf = (coding: BaselineCoding): Baseline => baselines[coding.kind](coding);

/** A cause's baseline parameters, stratum by stratum: `log(h1)`, or with strata `log(h1)[sex=f]`. */
export function baselineTerms({ baseline, strata }: EventCoding): string[] {
  const { terms } = baselineOf(baseline);
  return strata.labels.flatMap((label) => terms.map((term) => (label ? `${term}[${label}]` : term)));
}
