import { isText, readLabels } from "../../formula/frame.js";
import { printName } from "../../formula/print.js";
import { columnRecipe } from "../../formula/recipe.js";
import { largestCluster, sortByCluster } from "../../model/clusters.js";
import type { Design, Grouping } from "../../model/design.js";
import { inVisitOrder } from "../../table/order.js";
import type { Column } from "../../table/table.js";
import { type Covariate, covariateOf, frameOf, reads } from "./covariates.js";

/** The share of rows that repeat the value of another row of their cluster. */
export function tiedShare(values: Float64Array, grouping: Grouping): number {
  const { order } = sortByCluster(grouping, values);
  const { index } = grouping;
  let ties = 0;
  for (let j = 1; j < order.length; j++)
    if (index[order[j]] === index[order[j - 1]] && values[order[j]] === values[order[j - 1]]) ties++;
  return ties / order.length;
}

/** With more ties than this share within clusters, a column does not put their rows in a sequence. */
export const MOST_TIED = 0.1;

/** The distinct values in ascending order, unless there are more than `most`. */
export function distinctValues(values: Float64Array, most: number): number[] | undefined {
  const seen = new Set<number>();
  for (let j = 0; j < values.length; j++) if (seen.add(values[j]).size > most) return undefined;
  return [...seen].sort((a, b) => a - b);
}

/** A column as positions in time. Visits that are text are one step apart, in the order in which people list them. */
function positionsOf(column: Column, design: Design): Covariate {
  const { name } = column;
  const frame = frameOf(design);
  if (!isText(column)) {
    const recipe = columnRecipe(column, { table: design.table, dateUnit: design.coding.options.dateUnit });
    return covariateOf({ label: printName(name), recipe }, frame);
  }
  const { codes, levels } = readLabels(frame, column);
  const places = new Map(inVisitOrder(column, levels).map((level, place) => [level, place]));
  const values = Float64Array.from(codes, (code) => places.get(levels[code]) ?? Number.NaN);
  return { name, spelling: printName(name), width: 0, values };
}

const TIME_WORDS = /time|visit|day|week|month|year|hour|occasion|wave|trial|period|session|date|^(t|age)$/i;

/**
 * What orders a cluster's rows: the option `time`, or the position in `correlation`. Failing those, it is a predictor
 * with few ties within clusters that is named like a time, or has a random slope, or follows a schedule that the clusters
 * share. Only columns of the model are looked at, and never the order of the rows, since either may follow the response.
 */
export function timeOf(design: Design, covariates: Covariate[], grouping: Grouping): Covariate | undefined {
  const { coding, table } = design;
  if (coding.time && design.time) {
    const name = coding.time.label;
    return { name, spelling: printName(name), width: 0, values: design.time };
  }
  if (coding.serial && design.serial) {
    const { name, spelling } = covariateOf(coding.serial.position, frameOf(design));
    return { name, spelling, width: 0, values: design.serial.positions };
  }
  const longest = largestCluster(sortByCluster(grouping).starts);
  const candidates = covariates.flatMap(({ name, levels }) => {
    const column = table.columns.get(name);
    const isNamed = column?.kind === "date" || TIME_WORDS.test(name);
    if (!column || (levels && !isNamed)) return [];
    const time = positionsOf(column, design);
    const isSloped = coding.groups.some(({ parts }) => reads(parts, name));
    const isScheduled = distinctValues(time.values, 2 * longest) !== undefined;
    const signs = [isNamed, isScheduled, isSloped];
    return signs.includes(true) && time.values.every(Number.isFinite) ? [{ time, signs }] : [];
  });
  // The first sign that tells two columns apart decides between them.
  candidates.sort((a, b) => a.signs.map((sign, k) => +b.signs[k] - +sign).find(Boolean) ?? 0);
  return candidates.find(({ time }) => tiedShare(time.values, grouping) < MOST_TIED)?.time;
}
