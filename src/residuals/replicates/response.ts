import type { Design } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import type { Matrix } from "../../numeric/matrix.js";
import type { Random } from "../../numeric/random.js";
import type { Observations } from "../observations.js";

/** A 40th value from the same distribution falls outside the range of 39 with probability 2/40, whatever its shape. */
export const REPLICATES = 39;

/** Responses, real or simulated, and what the fitted model makes of them. */
export interface Realization {
  y: Float64Array;
  columns: Observations;
  /** b̂ for each grouping factor. */
  effects: Matrix[];
}

/** The response of a mixed model, or one marker of a joint model, on all its rows. */
export interface FittedResponse {
  /** Starts the ids of its panels. */
  id: string;
  design: Design;
  parameters: Parameters;
  observed: Realization;
  /** What b̂ is, and what it was estimated from. */
  effectsSource: string;
}

/** A response on the rows that are pictured, beside data simulated from the fitted model on the same rows. */
export interface ReplicatedResponse extends FittedResponse {
  replicates: Realization[];
  /** The most points that a chart draws. */
  pointLimit: number;
}

/** The most points in the charts of one response, and of all together. */
export const POINTS = { each: 2000, all: 3000 };

export const pointLimit = (responses: number): number => Math.min(POINTS.each, Math.ceil(POINTS.all / responses));

/** If the model is right, sequential residuals are independent standard normals, so a replicate's are simply drawn. */
export function normals(count: number, random: Random): Float64Array {
  const draws = new Float64Array(count);
  for (let i = 0; i < count; i++) draws[i] = random.normal();
  return draws;
}

/** The grouping factor that names a row: that of the serial correlation, else the finest that repeats. */
export function subjectGroup({ serial, groups, rows }: Design): number {
  const counts = groups.map(({ levels }) => (levels.length < rows.length ? levels.length : 0));
  return serial?.group ?? counts.indexOf(Math.max(...counts));
}
