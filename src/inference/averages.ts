import { checkpoint } from "../control.js";
import { InputError } from "../errors.js";
import { meanScale } from "../families/levels.js";
import { links } from "../families/links.js";
import { frameOn, readNumbers } from "../formula/frame.js";
import { forMeans } from "../model/coding/rows.js";
import type { Design } from "../model/design.js";
import { hasRandomEffects } from "../model/effects.js";
import type { ResponseModel } from "../model/parameters.js";
import { criticalValue } from "../numeric/distributions.js";
import { extent } from "../numeric/summary.js";
import { checkAgainst } from "../options/spec.js";
import {
  asGeometric,
  errorVariables,
  type ResponseScale,
  requireTransformation,
  transformedInterval,
} from "../prediction/original-scale.js";
import { checkLevel, linkInterval } from "../prediction/predict.js";
import { type Transformation, transformationOf } from "../prediction/transformation.js";
import { toTable } from "../table/convert.js";
import { columnTitle, requireColumn } from "../table/lookup.js";
import { slopeColumn } from "./average-slope.js";
import { type CellCount, countCells } from "./cell-counts.js";
import { averageOf, inCell, originalAverageOf } from "./cell-means.js";
import { type Cell, type ColumnSetting, comparedColumns, crossSettings, settingsOf } from "./cells.js";
import { planContrasts } from "./contrast-plan.js";
import { type Contrast, estimateContrasts } from "./contrasts.js";
import { chosenResponse, type Fit } from "./fits.js";
import { type Linearized, mapped, uncertaintyOf } from "./linearized.js";
import { type Adjustment, AVERAGE_OPTIONS, type AverageOptions } from "./options.js";
import { clustersOf, defaultPopulation, type Population, populationOf } from "./population.js";
import { type ModelVariable, variablesOf } from "./variables.js";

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
  /** What the means are of: the left side of the formula or, on another scale, the column inside it. */
  response: string;
  scale: ResponseScale;
  /** If present, `means` holds the slopes of the means in this column, and `contrasts` their differences. */
  slope?: string;
  /** Whether the model has random effects to average over. */
  hasEffects: boolean;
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
  /** For a response such as log(y) or sqrt(y): the means of y itself and, for a logarithm, its geometric means. */
  original?: Averages;
  geometric?: Averages;
}

/** The contrasts that mean something for this response. A ratio of transformed values, such as logarithms, does not. */
function kindsOf({ family, coding }: ResponseModel, { y }: Design): Contrast["kind"][] {
  const isAmount = () => coding.response.inputs[0].recipe.kind === "column" && y.every((value) => value >= 0);
  const hasRatios = family.link.name === "identity" ? isAmount() : !family.categorical;
  return [
    "difference" as const,
    hasRatios ? ("ratio" as const) : [],
    family.trials ? ("odds ratio" as const) : [],
  ].flat();
}

function notesOn(fit: Fit, design: Design, settings: ColumnSetting[], estimates: Linearized[]): string[] {
  const notes: string[] = [];
  if (!fit.converged) notes.push("The fit did not converge, so these means cannot be relied on.");
  if (estimates.some(({ value }) => Number.isNaN(value))) {
    notes.push("Some means are left out: they need a combination of values that the fitted data say nothing about.");
  }
  if (estimates.some(({ value, slopes }) => !Number.isNaN(value) && Number.isNaN(slopes[0] ?? 0))) {
    notes.push(
      "Some means are at the end of their range, where the data are predicted perfectly. They and their contrasts have no interval.",
    );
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

/** What the options ask for, with the two steps that every scale shares: estimating each cell, and making the rows. */
function planAverages(fit: Fit, options: AverageOptions) {
  checkAgainst(AVERAGE_OPTIONS, { ...options, at: undefined, weights: undefined });
  const { data, adjust = "none" } = options;
  const level = checkLevel(options.level);
  const { model, design } = chosenResponse(fit, options.marker);
  if (data && options.over) throw new InputError("Give data or over, not both: each says what to average over.");
  const over = data ? toTable(data) : (options.over ?? defaultPopulation(design));
  const settings = settingsOf(options, design);
  const cells = crossSettings(settings);
  const { counts, ignored } = countCells(settings, design);
  const columns = settings.map(({ variable }) => variable.name);
  const compared = comparedColumns(options, settings, design);
  const { families, notes } = planContrasts(options, cells, compared);
  if (ignored.length > 0) notes.push(`The counts are of the data at every value of ${ignored.join(" and ")}.`);
  return {
    model,
    design,
    settings,
    notes,
    description: {
      hasEffects: hasRandomEffects(design.coding),
      over: typeof over === "string" ? over : ("data" as const),
      group: clustersOf(design)?.name,
      level,
      columns,
      compared,
      compare: compared.join(" and ") || undefined,
      adjust,
    },
    /** `variables` are the columns that `average` reads. */
    async estimate(variables: ModelVariable[], average: (population: Population) => Linearized): Promise<Linearized[]> {
      const free = variables.filter(
        ({ name }, k) => !columns.includes(name) && variables.findIndex((other) => other.name === name) === k,
      );
      const population = populationOf(design, free, over);
      const estimates: Linearized[] = [];
      for (const cell of cells) {
        await checkpoint(options, { task: "Averaging", done: estimates.length, total: cells.length });
        estimates.push(average(inCell(design, population, cell)));
      }
      return estimates;
    },
    means: (estimates: Linearized[], interval: (mean: number, halfWidth: number) => [number, number]) =>
      estimates.map((each, cell): Average => {
        const { se, df } = uncertaintyOf(each, model);
        const [lower, upper] = interval(each.value, criticalValue(level, df) * se);
        return { at: cells[cell], ...counts[cell], estimate: each.value, se, ...(df && { df }), lower, upper };
      }),
    contrasts: (estimates: Linearized[], kinds: Contrast["kind"][]) =>
      kinds.flatMap((kind) => estimateContrasts(kind, families, estimates, model, { adjust, level })),
  };
}

type Plan = ReturnType<typeof planAverages>;

/** exp of the average logarithm. The ratios of these are the exponentials of the differences on the formula's scale. */
function geometricMeans(
  plan: Plan,
  averages: Averages,
  estimates: Linearized[],
  transformation: Transformation,
): Averages {
  const { column, inverse, toLogRatio = 1 } = transformation;
  const geometric = estimates.map((each) => mapped(each, inverse(each.value), toLogRatio * inverse(each.value)));
  const means = averages.means.map((mean) => ({ ...mean, ...asGeometric(transformation, mean) }));
  const contrasts = plan.contrasts(geometric, ["ratio"]);
  return { ...averages, response: column, scale: "geometric", means, contrasts, notes: [] };
}

/** The means of y, or else nothing, with the reason among the notes of `averages`. */
async function originalMeans(plan: Plan, averages: Averages): Promise<Averages | undefined> {
  const { model } = plan;
  try {
    const transformation = requireTransformation(model, "original");
    const variables = [...variablesOf(forMeans(model.coding)), ...errorVariables(model.coding)];
    const estimates = await plan.estimate(variables, (population) =>
      originalAverageOf(model, population, transformation),
    );
    const means = plan.means(estimates, (mean, halfWidth) => transformedInterval(transformation, mean, halfWidth));
    const hasRatios = estimates.every(({ value }) => !(value <= 0));
    const contrasts = plan.contrasts(estimates, hasRatios ? ["difference", "ratio"] : ["difference"]);
    const notes = [
      `They are integrated over the errors of ${averages.response} too, and so rest on those being normal.`,
    ];
    return { ...averages, response: transformation.column, scale: "original", means, contrasts, notes };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    averages.notes.push(`There are no means on the original scale. ${error.message}`);
    return undefined;
  }
}

/**
 * Population-averaged means: with the chosen columns set in every row, the marginal mean of each row, averaged.
 * Standard errors are by the delta method over all parameters, D included, with the rows taken as fixed.
 */
export async function averageMeans(fit: Fit, options: AverageOptions = {}): Promise<Averages> {
  const plan = planAverages(fit, options);
  const { model, design, settings, description } = plan;
  const slope = options.slope === undefined ? undefined : slopeColumn(design, options.slope);
  const estimates = await plan.estimate(variablesOf(forMeans(model.coding)), (population) =>
    averageOf(model, population, slope),
  );
  if (slope && estimates.every(({ value }) => value === 0)) {
    throw new InputError(
      `The mean changes with ${slope.name} only in steps, so it has no slope. Compare values with at.`,
    );
  }
  const link = slope ? links.identity : meanScale(model.family, model.parameters.shape);
  const transformation = slope ? undefined : transformationOf(model.coding);
  const response = model.coding.response.label;
  const averages: Averages = {
    target: "marginal",
    response,
    scale: "formula",
    ...(slope && { slope: slope.name }),
    ...description,
    titles: titlesOf(design, [response, transformation?.column, slope?.name, ...description.columns]),
    means: plan.means(estimates, (mean, halfWidth) => linkInterval(link, mean, halfWidth)),
    contrasts: plan.contrasts(estimates, slope ? ["difference"] : kindsOf(model, design)),
    notes: [...notesOn(fit, design, settings, estimates), ...plan.notes],
  };
  if (!transformation) return averages;
  const geometric = transformation.toLogRatio ? geometricMeans(plan, averages, estimates, transformation) : undefined;
  const original = await originalMeans(plan, averages);
  return { ...averages, ...(original && { original }), ...(geometric && { geometric }) };
}
