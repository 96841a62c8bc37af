import type { Design } from "../../mixed/design.js";
import type { Matrix } from "../../numeric/matrix.js";
import type { Random } from "../../numeric/random.js";
import type { Observations } from "../../residuals/observations.js";
import type { Numbers, Owners, Points } from "../content.js";
import { pick, thin } from "./thin.js";

/** Responses, real or simulated, and what the fitted model makes of them. */
export interface Realization {
  y: Float64Array;
  columns: Observations;
  /** b̂ for each grouping factor. */
  effects: Matrix[];
}

/** The response of a mixed model, or one marker of a joint model, on all its rows. */
export interface Response {
  /** Starts the ids of its panels. */
  id: string;
  design: Design;
  observed: Realization;
  /** What b̂ is, and what it was estimated from. */
  effectsSource: string;
}

/** A response on the rows that are pictured, beside data simulated from the fitted model on the same rows. */
export interface Study extends Response {
  replicates: Realization[];
  /** The most points that a chart draws. */
  pointLimit: number;
}

/** The most points in the charts of one response, and of all together. */
const POINTS = { each: 2000, all: 3000 };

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

export function ownersOf(design: Design, places: ArrayLike<number>, group = subjectGroup(design)): Owners {
  const { levels, index } = design.groups[group];
  return {
    group: design.coding.groups[group].name,
    clusters: Array.from(places, (place) => levels[index[place]]),
    rows: Array.from(places, (place) => design.rows[place] + 1),
  };
}

/** A point for each row, thinned when there are many. */
export function rowPoints({ design, pointLimit }: Study, x: Numbers, y: Numbers): Points {
  const places = thin(y, pointLimit);
  return { kind: "points", x: pick(x, places), y: pick(y, places), owners: ownersOf(design, places) };
}

/** A point for each cluster, thinned when there are many. */
export function clusterPoints(group: string, ids: string[], x: Numbers, y: Numbers, limit = POINTS.each): Points {
  const places = thin(y, limit);
  const owners = { group, clusters: places.map((place) => ids[place]) };
  return { kind: "points", x: pick(x, places), y: pick(y, places), owners };
}
