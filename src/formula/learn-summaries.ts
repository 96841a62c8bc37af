import { requireColumn } from "../table/lookup.js";
import { clusterRows } from "./cluster-rows.js";
import { constant, operation, type Recipe } from "./coding.js";
import { numberOf } from "./constants.js";
import { columnsRead, evaluate } from "./evaluate.js";
import { completeRows, type Frame } from "./frame.js";
import { isLogical, namedColumn, requiredColumns } from "./names.js";
import { print } from "./print.js";
import { learnRecipe, type Sample } from "./recipe.js";
import { exactMean, SUMMARIES, varianceAbout } from "./summaries.js";
import { type Call, type Expression, formulaError, isCall, matchArguments, onlyArgument } from "./syntax.js";

/** The sample's rows on which some expressions have all that they need. In a `subset`, values can still be missing. */
function knownRows(nodes: Expression[], { table, rows, vary }: Sample): Frame {
  // Varied values stand one to a row, and are never missing.
  if (vary) return { table, rows, vary };
  const known = completeRows(table, requiredColumns(nodes, table), rows);
  if (known.length === 0) throw formulaError(nodes[0], `${print(nodes[0])} is missing in every row.`);
  return { table, rows: known };
}

/** An expression's values on the sample, without the missing ones. */
export function knownValues(x: Expression, sample: Sample, recipe = learnRecipe(x, sample)): Float64Array {
  return evaluate(recipe, knownRows([x], sample), print(x)).values;
}

function noSpread(x: Expression): never {
  throw formulaError(x, `${print(x)} has no spread in the rows used, so it cannot be scaled.`);
}

/** `mean(x)`, `max(x)` and the like, as constants. Missing values are left out, whatever `na.rm` says. */
export function learnSummary(call: Call, sample: Sample): Recipe {
  const { name, args } = call;
  if ((name === "min" || name === "max") && args.filter((argument) => !argument.name).length > 1) {
    throw formulaError(call, `${name}() gives one number for all rows. To compare row by row, write p${name}().`);
  }
  const x = matchArguments(call, ["x", "na.rm"])[0] as Expression;
  const value = SUMMARIES.get(name)?.(knownValues(x, sample)) as number;
  if ((name === "sd" || name === "var") && !(value > 0)) noSpread(x);
  if (!Number.isFinite(value)) throw formulaError(call, "This is not a finite number.");
  return constant(value);
}

export function learnScale(call: Call, sample: Sample): Recipe {
  const [x, center, scale] = matchArguments(call, ["x", "center", "scale"]) as [Expression, Expression?, Expression?];
  const recipe = learnRecipe(x, sample);
  const values = knownValues(x, sample, recipe);
  const setting = (node: Expression | undefined, learn: () => number, off: number) => {
    if (node && !isLogical(node, sample.table)) return numberOf(node, sample);
    return !node || numberOf(node, sample) ? learn() : off;
  };
  const centre = setting(center, () => exactMean(values), 0);
  const spread = () => {
    const found = Math.sqrt(varianceAbout(values, centre));
    return found > 0 && Number.isFinite(found) ? found : noSpread(x);
  };
  return operation("/", operation("-", recipe, constant(centre)), constant(setting(scale, spread, 1)));
}

/** `ave(x, id, FUN = mean)`: each cluster's summary of x, which the recipe keeps. */
export function learnClusterSummary(call: Call, sample: Sample): Recipe {
  const [x, ...groups] = call.args.filter(({ name }) => name !== "FUN").map(({ value }) => value);
  const given = call.args.find(({ name }) => name === "FUN")?.value;
  const summary = !given ? "mean" : given.kind === "name" ? given.name : "";
  const summarize = SUMMARIES.get(summary);
  if (!summarize) throw formulaError(given ?? call, `FUN is one of ${[...SUMMARIES.keys()].join(", ")}.`);
  if (groups.length === 0) throw formulaError(call, "ave() takes a value and its clusters, as in ave(x, id).");
  const by = groups.map((node) => {
    const column = namedColumn(isCall(node, "factor", "as.factor") ? onlyArgument(node) : node, sample.table);
    if (!column) throw formulaError(node, "The clusters of ave() are given by a column.");
    return column.name;
  });
  const operand = learnRecipe(x, sample);
  const frame = knownRows([x, ...groups], sample);
  if (
    frame.vary &&
    columnsRead(operand).some(({ name }) => requireColumn(frame.table, name).name === frame.vary?.column)
  ) {
    throw formulaError(call, "In the event formula, ave() cannot summarize time.");
  }
  const { values } = evaluate(operand, frame, print(x));
  const clusters = clusterRows(by, frame);
  const summaries = [...clusters.values()].map((rows) => summarize(Float64Array.from(rows, (row) => values[row])));
  return { kind: "cluster", summary, operand, by, clusters: [...clusters.keys()], values: summaries };
}
