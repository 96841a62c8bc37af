import { checkpoint } from "../control.js";
import { InputError } from "../errors.js";
import { type Link, links } from "../families/links.js";
import { undeterminedRows } from "../formula/apply.js";
import { frameOn, readNumbers } from "../formula/frame.js";
import { codePredictors } from "../model/coding/rows.js";
import type { Design } from "../model/design.js";
import type { ResponseModel } from "../model/parameters.js";
import { satterthwaite } from "../model/satterthwaite.js";
import { criticalValue, twoSidedP } from "../numeric/distributions.js";
import { dot } from "../numeric/matrix.js";
import { extent } from "../numeric/summary.js";
import { checkAgainst } from "../options/spec.js";
import { checkLevel, linkInterval } from "../prediction/predict.js";
import { toTable } from "../table/convert.js";
import { requireColumn } from "../table/lookup.js";
import { planCells, type Setting } from "./cells.js";
import { designsOf, type Fit, responsesOf } from "./fits.js";
import { type Estimate, meanOfRows } from "./mean-of-rows.js";
import { AVERAGE_OPTIONS, type AverageOptions, type Value } from "./options.js";
import { columnLike, type Population, populationOf, variablesOf } from "./population.js";

export interface Average {
  /** The columns that were set. A contrast leaves out the one that it compares. */
  at: Record<string, Value>;
  /** NaN where the data do not determine it. */
  estimate: number;
  se: number;
  /** Satterthwaite's, for a Gaussian mixed model. */
  df?: number;
  lower: number;
  upper: number;
}

export interface Contrast extends Average {
  kind: "difference" | "ratio" | "odds ratio";
  /** The mean at `value`, less or over that at `versus`. */
  value: Value;
  versus: Value;
  p: number;
}

/** Population-averaged means, with their differences and ratios. */
export interface Averages {
  target: "marginal";
  /** The left side of the formula, whose scale the means are on. */
  response: string;
  over: "rows" | "clusters" | "grid" | "data";
  level: number;
  /** The columns that were set; the first varies fastest. */
  columns: string[];
  compare?: string;
  means: Average[];
  contrasts: Contrast[];
  notes: string[];
}

function averageAt(model: ResponseModel, design: Design, population: Population, at: Average["at"]): Estimate {
  const { coding } = model;
  const table = { ...population.table, columns: new Map(population.table.columns) };
  for (const [name, value] of Object.entries(at)) {
    table.columns.set(name, columnLike(requireColumn(design.table, name), [value], table.rowCount));
  }
  const predictors = codePredictors(coding, table);
  const isUndetermined = [coding.fixed, coding.zero].some(
    (part) => part && undeterminedRows(part, { table }).length > 0,
  );
  return meanOfRows(model, predictors, isUndetermined ? population.weights.map(() => Number.NaN) : population.weights);
}

/** g(first) − g(second), by the delta method. */
function difference(link: Link, first: Estimate, second: Estimate): Estimate {
  const [a, b] = [first, second].map(({ value }) =>
    link.name === "identity" ? 1 : 1 / (link.name === "log" ? value : value * (1 - value)),
  );
  const combine = (part: "slopes" | "byFixed") => first[part].map((slope, k) => a * slope - b * second[part][k]);
  return {
    value: link.apply(first.value) - link.apply(second.value),
    slopes: combine("slopes"),
    byFixed: combine("byFixed"),
  };
}

function uncertainty({ slopes, byFixed }: Estimate, { covarianceSlopes }: ResponseModel, level: number) {
  const variance = slopes.length ? dot(slopes, slopes) : Number.NaN;
  const df = covarianceSlopes && variance > 0 ? satterthwaite(covarianceSlopes, variance, byFixed) : undefined;
  return { se: Math.sqrt(variance), df, reach: criticalValue(level, df) * Math.sqrt(variance) };
}

/** The contrasts that mean something for this response. A ratio of transformed values, such as logarithms, does not. */
function scalesOf({ family, coding }: ResponseModel, { y }: Design): [Contrast["kind"], Link][] {
  const scales: [Contrast["kind"], Link][] = [["difference", links.identity]];
  const isAmount = () => coding.response.inputs[0].recipe.kind === "column" && y.every((value) => value >= 0);
  if (family.name !== "gaussian" || isAmount()) scales.push(["ratio", links.log]);
  if (family.name === "binomial") scales.push(["odds ratio", links.logit]);
  return scales;
}

function notesOn(fit: Fit, design: Design, settings: Setting[], means: Average[]): string[] {
  const notes: string[] = [];
  if (!fit.converged) notes.push("The fit did not converge, so these means cannot be relied on.");
  if (means.some(({ estimate }) => Number.isNaN(estimate))) {
    notes.push("Some means are left out: they need a combination of values that the fitted data say nothing about.");
  }
  for (const { variable, values } of settings) {
    const column = requireColumn(design.table, variable.name);
    if (column.kind !== "number") continue;
    const [least, most] = extent(readNumbers(frameOn(design.table, design.rows), column));
    const outside = values.filter((value) => Number(value) < least || Number(value) > most);
    if (outside.length) notes.push(`${variable.name} = ${outside.join(", ")} is outside the range of the data.`);
  }
  if (fit.kind === "joint") {
    notes.push("These are the means of a cohort in which nobody dies or drops out, not the means among survivors.");
  }
  return notes;
}

/**
 * Population-averaged means: with the chosen columns set in every row, the marginal mean of each row, averaged.
 * Standard errors are by the delta method over all parameters, D included, with the rows taken as fixed.
 */
export async function averageMeans(fit: Fit, options: AverageOptions = {}): Promise<Averages> {
  checkAgainst(AVERAGE_OPTIONS, { ...options, at: undefined });
  const { marker = 1, data } = options;
  const level = checkLevel(options.level);
  const [model, design] = [responsesOf(fit)[marker - 1], designsOf(fit)[marker - 1]];
  if (!model) throw new InputError(`The model has no marker ${marker}.`);
  if (data && options.over) throw new InputError("Give data or over, not both: each says what to average over.");
  // Subjects who stay longer have more visits, and a joint model exists because they are not like the others.
  const over = options.over ?? (fit.kind === "joint" ? "clusters" : "rows");
  const { settings, cells, compare, pairs } = planCells(options, design);
  const columns = settings.map(({ variable }) => variable.name);
  const free = variablesOf(design.coding).filter(({ name }) => !columns.includes(name));
  const population = populationOf(design, free, data ? toTable(data) : over);

  const estimates: Estimate[] = [];
  for (const at of cells) {
    await checkpoint(options, { task: "Averaging", done: estimates.length, total: cells.length });
    estimates.push(averageAt(model, design, population, at));
  }
  const means = estimates.map((each, cell): Average => {
    const { se, df, reach } = uncertainty(each, model, level);
    const [lower, upper] = linkInterval(model.family.link, each.value, reach);
    return { at: cells[cell], estimate: each.value, se, ...(df && { df }), lower, upper };
  });
  const contrasts = scalesOf(model, design).flatMap(([kind, link]) =>
    pairs.map(([later, earlier]): Contrast => {
      const change = difference(link, estimates[later], estimates[earlier]);
      const { se, df, reach } = uncertainty(change, model, level);
      const back = kind === "difference" ? (value: number) => value : Math.exp;
      const estimate = back(change.value);
      const { [compare]: value, ...at } = cells[later];
      return {
        kind,
        at,
        value,
        versus: cells[earlier][compare],
        estimate,
        se: kind === "difference" ? se : se * estimate,
        ...(df && { df }),
        lower: back(change.value - reach),
        upper: back(change.value + reach),
        p: twoSidedP(change.value / se, df),
      };
    }),
  );
  const notes = notesOn(fit, design, settings, means);
  const response = design.coding.response.label;
  return { target: "marginal", response, over: data ? "data" : over, level, columns, compare, means, contrasts, notes };
}
