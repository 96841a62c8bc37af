import { applyCoding, type Coded } from "../../formula/apply.js";
import { asColumn } from "../../numeric/columns.js";
import { type Matrix, zeros } from "../../numeric/matrix.js";
import type { AssociationKind } from "../../options/model.js";
import type { MixedCoding } from "../design.js";
import { codeMeanEffects, effectsOn } from "../effects.js";
import { indexesOf } from "../parameters.js";
import { framedAt } from "./coding/states.js";
import type { AtRisk } from "./design.js";
import { type Moments, timeRule } from "./time-rule.js";

/** Where an association writes its features: the columns of `out` from `at`, which hold zeros. */
interface Target {
  out: Matrix;
  at: number;
}

/**
 * A quantity of a marker that a log hazard can depend on. Each is linear in the marker's coefficients and effects,
 * f₀ + f₁·β + f₂·b, so its features have the layout of the marker's own rows: an offset, then X, then Z.
 */
export interface Association {
  /** What sentences call it. */
  phrase: string;
  /** Its unit is the marker's times this power of the unit of time. */
  timePower: number;
  /** The effects that it reads one at a time, each with a coefficient. Absent if it reads the marker's course in time. */
  effects?(marker: MixedCoding): number[];
  write(cohort: AtRisk, marker: MixedCoding, moments: Moments, target: Target, effect: number): void;
}

interface Trajectory {
  fixed: Pick<Coded, "matrix" | "offset">;
  random: Pick<Coded, "matrix">;
}

function codeTrajectory({ coding, states }: AtRisk, marker: MixedCoding, moments: Moments, derivative = false) {
  const frame = framedAt(states, coding.time, moments, derivative);
  return { fixed: applyCoding(marker.fixed, frame), random: codeMeanEffects(marker.groups[0], frame) };
}

/** Copies a matrix into the columns of `out` from `at`. */
export function placeColumns({ rows, columns, values }: Matrix, out: Matrix, at: number): void {
  const { columns: width, values: target } = out;
  for (let c = 0; c < columns; c++) {
    for (let j = 0, from = c, to = at + c; j < rows; j++, from += columns, to += width) target[to] = values[from];
  }
}

function placeTrajectory({ fixed: { matrix, offset }, random }: Trajectory, { out, at }: Target): void {
  if (offset) placeColumns(asColumn(offset), out, at);
  placeColumns(matrix, out, at + 1);
  placeColumns(random.matrix, out, at + 1 + matrix.columns);
}

/** Integrates a trajectory from 0. While a subject's times ascend, each integral continues the one before. */
function writeArea(cohort: AtRisk, marker: MixedCoding, { subjects, times }: Moments, { out, at }: Target): void {
  const from = times.map((time, j) =>
    j > 0 && subjects[j - 1] === subjects[j] && times[j - 1] <= time ? times[j - 1] : 0,
  );
  const rule = timeRule(cohort, { subjects, from, to: times }, 1.5);
  const trajectory = codeTrajectory(cohort, marker, rule);
  const integrand = zeros(rule.times.length, 1 + trajectory.fixed.matrix.columns + trajectory.random.matrix.columns);
  placeTrajectory(trajectory, { out: integrand, at: 0 });
  const { columns, values } = integrand;
  for (let j = 0, to = at; j < times.length; j++, to += out.columns) {
    for (let c = 0; c < columns; c++) {
      let total = from[j] > 0 ? out.values[to - out.columns + c] : 0;
      for (let k = rule.starts[j]; k < rule.starts[j + 1]; k++) total += rule.weights[k] * values[k * columns + c];
      out.values[to + c] = total;
    }
  }
}

const writeEffect: Association["write"] = (_cohort, marker, _moments, { out, at }, effect) => {
  for (let j = 0; j < out.rows; j++) out.values[j * out.columns + at + 1 + marker.fixed.names.length + effect] = 1;
};

export const associations: Record<AssociationKind, Association> = {
  value: {
    phrase: "current value",
    timePower: 0,
    write: (cohort, marker, moments, target) => placeTrajectory(codeTrajectory(cohort, marker, moments), target),
  },
  slope: {
    phrase: "current slope",
    timePower: -1,
    write(cohort, marker, moments, target) {
      const { fixed, random } = codeTrajectory(cohort, marker, moments, true);
      placeTrajectory({ fixed: fixed.derivative ?? fixed, random: random.derivative ?? random }, target);
    },
  },
  area: { phrase: "cumulative area", timePower: 1, write: writeArea },
  effects: {
    phrase: "random effects",
    timePower: 0,
    effects: ({ groups }) => indexesOf(effectsOn(groups[0], "fixed")),
    write: writeEffect,
  },
  variability: {
    phrase: "within-subject variability",
    timePower: 0,
    effects: ({ groups }) => indexesOf(effectsOn(groups[0], "variance")),
    write: writeEffect,
  },
};
