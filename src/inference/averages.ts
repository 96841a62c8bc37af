import { checkpoint } from "../control.js";
import { InputError } from "../errors.js";
import { links } from "../families/links.js";
import { undeterminedRows } from "../formula/apply.js";
import { frameOn, readNumbers } from "../formula/frame.js";
import { primaryGroup } from "../model/clusters.js";
import { codePredictors, forMeans } from "../model/coding/rows.js";
import type { Design, Predictors } from "../model/design.js";
import type { ResponseModel } from "../model/parameters.js";
import { criticalValue } from "../numeric/distributions.js";
import { extent } from "../numeric/summary.js";
import { checkAgainst } from "../options/spec.js";
import { checkLevel, linkInterval } from "../prediction/predict.js";
import { toTable } from "../table/convert.js";
import { columnTitle, requireColumn } from "../table/lookup.js";
import { averageSlope, type SlopeColumn, slopeColumn } from "./average-slope.js";
import { type CellCount, countCells } from "./cell-counts.js";
import { type Cell, cellsOf, comparedColumns, type Setting, settingsOf } from "./cells.js";
import { planContrasts } from "./contrast-plan.js";
import { type Contrast, contrastsOf } from "./contrasts.js";
import { chosenResponse, type Fit } from "./fits.js";
import { type Linearized, uncertaintyOf } from "./linearized.js";
import { meanOfRows } from "./mean-of-rows.js";
import { type Adjustment, AVERAGE_OPTIONS, type AverageOptions } from "./options.js";
import { defaultPopulation, type Population, populationOf } from "./population.js";
import { columnLike, variablesOf } from "./variables.js";

export interface Average extends CellCount {
  /** The columns that were set. */
  at: Cell;
  /** NaN where the data do not determine it. */
  estimate: number;
  se: number;
  /** For a Gaussian mixed model. */
  df?: number;
  lower: number;
  upper: number;
}

/** Population-averaged means, with their differences and ratios. */
export interface Averages {
  target: "marginal";
  /** What the means are of: the left side of the formula. */
  response: string;
  /** If present, `means` holds the slopes of the means in this column, and `contrasts` their differences. */
  slope?: string;
  over: "rows" | "clusters" | "grid" | "data";
  /** The grouping factor whose clusters are counted. */
  group?: string;
  level: number;
  /** The columns that were set; the first varies fastest. */
  columns: string[];
  /** Those of them whose cells are contrasted. */
  compared: string[];
  /** The same, joined by "and". */
  compare?: string;
  adjust: Adjustment;
  /** The variable labels that the data file has for the columns named here. */
  titles: Record<string, string>;
  means: Average[];
  contrasts: Contrast[];
  notes: string[];
}

/** The population's average with the cell's values set in every row, or that average's slope in a column. */
function averageAt(model: ResponseModel, design: Design, population: Population, at: Cell, slope?: SlopeColumn) {
  const { coding } = model;
  const table = { ...population.table, columns: new Map(population.table.columns) };
  for (const [name, value] of Object.entries(at)) {
    table.columns.set(name, columnLike(requireColumn(design.table, name), [value], table.rowCount));
  }
  const isUndetermined = [coding.fixed, coding.zero].some(
    (part) => part && undeterminedRows(part, { table }).length > 0,
  );
  const weights = isUndetermined ? population.weights.map(() => Number.NaN) : population.weights;
  const average = (predictors: Predictors) => meanOfRows(model, predictors, weights);
  return slope ? averageSlope(average, forMeans(coding), table, slope) : average(codePredictors(coding, table));
}

/** The contrasts that mean something for this response. A ratio of transformed values, such as logarithms, does not. */
function kindsOf({ family, coding }: ResponseModel, { y }: Design): Contrast["kind"][] {
  const kinds: Contrast["kind"][] = ["difference"];
  const isAmount = () => coding.response.inputs[0].recipe.kind === "column" && y.every((value) => value >= 0);
  if (family.link.name !== "identity" || isAmount()) kinds.push("ratio");
  if (family.trials) kinds.push("odds ratio");
  return kinds;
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

function titlesOf({ table }: Design, names: (string | undefined)[]): Record<string, string> {
  const titled = names.flatMap((name) => (name && columnTitle(table, name) !== name ? name : []));
  return Object.fromEntries(titled.map((name) => [name, columnTitle(table, name)]));
}

/**
 * Population-averaged means: with the chosen columns set in every row, the marginal mean of each row, averaged.
 * Standard errors are by the delta method over all parameters, D included, with the rows taken as fixed.
 */
export async function averageMeans(fit: Fit, options: AverageOptions = {}): Promise<Averages> {
  checkAgainst(AVERAGE_OPTIONS, { ...options, at: undefined, weights: undefined });
  const { data, adjust = "none" } = options;
  const level = checkLevel(options.level);
  const { model, design } = chosenResponse(fit, options.marker);
  if (data && options.over) throw new InputError("Give data or over, not both: each says what to average over.");
  const over = options.over ?? defaultPopulation(design);
  const settings = settingsOf(options, design);
  const cells = cellsOf(settings);
  const compared = comparedColumns(options, settings, design);
  const plan = planContrasts(options, cells, compared);
  const slope = options.slope === undefined ? undefined : slopeColumn(design, options.slope);
  const columns = settings.map(({ variable }) => variable.name);
  const free = variablesOf(forMeans(design.coding)).filter(({ name }) => !columns.includes(name));
  const population = populationOf(design, free, data ? toTable(data) : over);

  const estimates: Linearized[] = [];
  for (const at of cells) {
    await checkpoint(options, { task: "Averaging", done: estimates.length, total: cells.length });
    estimates.push(averageAt(model, design, population, at, slope));
  }
  if (slope && estimates.every(({ value }) => value === 0)) {
    throw new InputError(
      `The mean changes with ${slope.name} only in steps, so it has no slope. Compare values with at.`,
    );
  }
  const counts = countCells(settings, design);
  const means = estimates.map((each, cell): Average => {
    const { se, df } = uncertaintyOf(each, model);
    const link = slope ? links.identity : model.family.link;
    const [lower, upper] = linkInterval(link, each.value, criticalValue(level, df) * se);
    return { at: cells[cell], ...counts[cell], estimate: each.value, se, ...(df && { df }), lower, upper };
  });
  const kinds = slope ? (["difference"] as const) : kindsOf(model, design);
  const response = design.coding.response.label;
  return {
    target: "marginal",
    response,
    ...(slope && { slope: slope.name }),
    over: data ? "data" : over,
    group: design.coding.groups[primaryGroup(design)]?.name,
    level,
    columns,
    compared,
    compare: compared.join(" and ") || undefined,
    adjust,
    titles: titlesOf(design, [response, slope?.name, ...columns]),
    means,
    contrasts: kinds.flatMap((kind) => contrastsOf(kind, plan.families, estimates, model, { adjust, level })),
    notes: [...notesOn(fit, design, settings, means), ...plan.notes],
  };
}
