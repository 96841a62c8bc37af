import { nearest } from "../table/nearest.js";
import { learnDummy } from "./categories.js";
import { constant, levelOf, operation, type Recipe } from "./coding.js";
import { learnIsMissing } from "./comparisons.js";
import { numbersOf } from "./constants.js";
import { learnClusterSummary, learnScale, learnSummary } from "./learn-summaries.js";
import { FACTOR_FUNCTIONS, isFactor, learnLevels } from "./levels.js";
import { isLogical, namedColumn } from "./names.js";
import { operations } from "./operations.js";
import { fold, learnRecipe, type Sample } from "./recipe.js";
import { SUMMARIES } from "./summaries.js";
import { type Call, type Expression, formulaError, matchArguments, nameSpan, onlyArgument } from "./syntax.js";

/** Functions that give several columns or several numbers, or that have one place in a formula. */
const NOT_IN_CALCULATIONS = "poly ns bs offset cbind censor Surv strata c seq range".split(" ");

/** What to write for functions that other packages have. */
const INSTEAD = new Map(
  Object.entries({
    logit: "qlogis(x)",
    expit: "plogis(x)",
    invlogit: "plogis(x)",
    ln: "log(x)",
    s: "ns(x, 3) for a spline",
    rcs: "ns(x, 3) for a restricted cubic spline",
    pspline: "ns(x, 3) for a spline",
    center: "scale(x, scale = FALSE)",
  }),
);

/** `as.numeric()`. As in R, that of a factor is the number of the level, from 1. */
function learnNumeric(x: Expression, sample: Sample): Recipe {
  const isDeclared = isFactor(x, sample.table) && !isLogical(x, sample.table) && !namedColumn(x, sample.table);
  return isDeclared ? operation("+", levelOf(learnLevels(x, sample, true)), constant(1)) : learnRecipe(x, sample);
}

function learnLog(call: Call, sample: Sample): Recipe {
  const [x, base] = matchArguments(call, ["x", "base"]) as [Expression, Expression?];
  const natural = fold(call, "log", learnRecipe(x, sample));
  return base ? fold(call, "/", natural, fold(call, "log", learnRecipe(base, sample))) : natural;
}

function learnRound(call: Call, sample: Sample): Recipe {
  const [x, digits] = matchArguments(call, ["x", "digits"]) as [Expression, Expression?];
  return fold(call, "round", learnRecipe(x, sample), digits ? learnRecipe(digits, sample) : constant(0));
}

function learnExtreme(call: Call, sample: Sample): Recipe {
  const names = call.args.map((_, k) => `x${k + 1}`);
  const operands = (matchArguments(call, names.length < 2 ? ["x", "y"] : names, 2) as Expression[]).map((node) =>
    learnRecipe(node, sample),
  );
  return operands.reduce((extreme, next) => fold(call, call.name, extreme, next));
}

function learnIfElse(call: Call, sample: Sample): Recipe {
  const parts = matchArguments(call, ["test", "yes", "no"], 3) as Expression[];
  return operation("ifelse", ...parts.map((node) => learnRecipe(node, sample)));
}

function learnQuantile(call: Call, sample: Sample): Recipe {
  const values = numbersOf(call, sample);
  if (values.length !== 1) throw formulaError(call, "One quantile is needed here, as in quantile(x, 0.9).");
  return constant(values[0]);
}

function learnIndicator(call: Call, sample: Sample): Recipe {
  const { recipe, levels } = learnDummy(call, sample);
  if (levels) throw formulaError(call, 'Inside a calculation, dummy() marks one level, as in dummy(f, "a").');
  return recipe;
}

/** The functions that need more than an entry in the table of operations. */
const FUNCTIONS = new Map<string, (call: Call, sample: Sample) => Recipe>([
  ["I", (call, sample) => learnRecipe(onlyArgument(call), sample)],
  ["as.numeric", (call, sample) => learnNumeric(onlyArgument(call), sample)],
  ["as.integer", (call, sample) => fold(call, "trunc", learnNumeric(onlyArgument(call), sample))],
  ["is.na", (call, sample) => learnIsMissing(onlyArgument(call), sample)],
  ["log", learnLog],
  ["round", learnRound],
  ["pmin", learnExtreme],
  ["pmax", learnExtreme],
  ["ifelse", learnIfElse],
  ["quantile", learnQuantile],
  ["dummy", learnIndicator],
  ["scale", (call, sample) => learnScale(call, sample)],
  ["ave", (call, sample) => learnClusterSummary(call, sample)],
]);

function refuseUnknown(call: Call): never {
  const { name } = call;
  const elementary = [...operations].filter(([, { arity }]) => arity === 1).map(([known]) => known);
  const all = [...FUNCTIONS.keys(), ...elementary, ...SUMMARIES.keys(), ...FACTOR_FUNCTIONS, ...NOT_IN_CALCULATIONS];
  const similar = nearest(name, all);
  const advice = INSTEAD.has(name)
    ? `Write ${INSTEAD.get(name)}.`
    : similar
      ? `Did you mean ${similar}?`
      : `A formula knows ${[...new Set(all)].join(", ")}.`;
  throw formulaError(nameSpan(call), `There is no function ${name}. ${advice}`);
}

/** A function's call, as arithmetic on the table's columns. */
export function learnCall(call: Call, sample: Sample): Recipe {
  const { name } = call;
  const learn = FUNCTIONS.get(name);
  if (learn) return learn(call, sample);
  if (SUMMARIES.has(name)) return learnSummary(call, sample);
  if (operations.get(name)?.arity === 1) return fold(call, name, learnRecipe(onlyArgument(call), sample));
  if (FACTOR_FUNCTIONS.includes(name)) {
    throw formulaError(call, `${name}() gives categories, and numbers are needed here. Compare it with a level by ==.`);
  }
  if (!NOT_IN_CALCULATIONS.includes(name)) refuseUnknown(call);
  if (name === "censor")
    throw formulaError(call, "censor() goes around the whole left side, as in censor(log(y), lower = log(50)) ~ x.");
  throw formulaError(call, `${name}() cannot be used here, or inside a calculation.`);
}
