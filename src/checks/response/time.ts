import { isText } from "../../formula/frame.js";
import { printName } from "../../formula/print.js";
import { columnRecipe } from "../../formula/recipe.js";
import { sortByCluster } from "../../model/clusters.js";
import type { Design, Grouping } from "../../model/design.js";
import { type Covariate, covariateOf, frameOf, reads } from "./covariates.js";

/** The shares of rows that are above, and equal to, the row of their cluster that comes before them in the data. */
function steps(values: Float64Array, { index, levels }: Grouping): { rising: number; equal: number } {
  const latest = new Float64Array(levels.length).fill(Number.NaN);
  let [pairs, rising, equal] = [0, 0, 0];
  for (let j = 0; j < index.length; j++) {
    const before = latest[index[j]];
    latest[index[j]] = values[j];
    if (Number.isNaN(before)) continue;
    pairs++;
    if (values[j] > before) rising++;
    else if (values[j] === before) equal++;
  }
  return pairs ? { rising: rising / pairs, equal: equal / pairs } : { rising: 0, equal: 1 };
}

/** The share of rows whose value another row of their cluster has. */
export function tiedShare(values: Float64Array, grouping: Grouping): number {
  const { order } = sortByCluster(grouping, values);
  const { index } = grouping;
  let ties = 0;
  for (let j = 1; j < order.length; j++)
    if (index[order[j]] === index[order[j - 1]] && values[order[j]] === values[order[j - 1]]) ties++;
  return ties / order.length;
}

/** Whether a column is complete and, unless `trusted`, rises down each cluster without merely numbering the rows. */
function isOrdering(values: Float64Array, { rows }: Design, { index, levels }: Grouping, trusted: boolean): boolean {
  const latest = new Float64Array(trusted ? 0 : levels.length).fill(Number.NEGATIVE_INFINITY);
  let restarts = trusted;
  for (let j = 0; j < rows.length; j++) {
    const value = values[rows[j]];
    if (!Number.isFinite(value)) return false;
    if (trusted) continue;
    if (value <= latest[index[j]]) return false;
    latest[index[j]] = value;
    restarts ||= j > 0 && value <= values[rows[j - 1]];
  }
  return restarts;
}

const TIME_WORDS = /time|visit|day|week|month|year|hour|occasion|wave|trial|period|session|date|^(t|age)$/i;

/**
 * What orders a cluster's rows: `time`, or the position in `correlation`. Failing those, a column with few ties
 * within clusters that is named like a time, has a random slope, or rises down every cluster.
 */
export function timeOf(design: Design, variables: Covariate[], grouping: Grouping): Covariate | undefined {
  const { coding, table } = design;
  const frame = frameOf(design);
  const inModel = (name: string) => variables.find((variable) => variable.name === name && !variable.levels);
  if (coding.time && design.time) {
    const name = coding.time.label;
    return { name, spelling: printName(name), width: 0, values: design.time };
  }
  if (coding.serial) return covariateOf(coding.serial.position, frame);
  const taken = new Set([...coding.response.columns, ...coding.groups.flatMap(({ columns }) => columns)]);
  const candidates: { variable: Covariate; merit: number }[] = [];
  for (const column of table.columns.values()) {
    const { name } = column;
    const named = column.kind === "date" || TIME_WORDS.test(name);
    const used = variables.some((variable) => variable.name === name);
    if (isText(column) || taken.has(name) || table.duplicates?.includes(name)) continue;
    if (!isOrdering(column.values, design, grouping, named || used)) continue;
    const recipe = columnRecipe(column, { table, dateUnit: coding.options.dateUnit });
    const variable = covariateOf({ label: printName(name), recipe }, frame);
    const { rising, equal } = steps(variable.values, grouping);
    const sloped = coding.groups.some(({ parts }) => reads(parts, name)) && inModel(name) !== undefined;
    const signs = (named ? 3 : 0) + (rising > 0.98 ? 2 : 0) + (sloped ? 1 : 0);
    if (signs && equal < 0.5) candidates.push({ variable, merit: signs + (used ? 1.5 : 0) });
  }
  candidates.sort((a, b) => b.merit - a.merit);
  return candidates.find(({ variable }) => tiedShare(variable.values, grouping) < 0.1)?.variable;
}
