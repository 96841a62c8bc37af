import type { Coding, Input, Recipe } from "./coding.js";
import { columnsRead, partsOf } from "./evaluate.js";

type Variable = Coding["variables"][number];

/** A recipe and all that it is computed from. */
const stepsOf = (recipe: Recipe): Recipe[] => [recipe, ...partsOf(recipe).flatMap(stepsOf)];

/** The columns that a recipe tests with `is.na()`, and so can do without. */
function optionalColumns(recipe: Recipe): string[] {
  const tests = stepsOf(recipe).filter((step) => step.kind === "operation" && step.name === "is.na");
  return tests.flatMap(columnsRead).map(({ name }) => name);
}

/** The table columns that a model matrix and its offset are computed from, with what is known of each. */
export function variablesRead(inputs: Input[], offset: Recipe | undefined): Variable[] {
  const recipes = [...inputs.map(({ recipe }) => recipe), ...(offset ? [offset] : [])];
  const variables = new Map<string, Variable>();
  for (const recipe of recipes) {
    const optional = optionalColumns(recipe);
    for (const leaf of columnsRead(recipe)) {
      const variable = variables.get(leaf.name) ?? { name: leaf.name, optional: true };
      if (!optional.includes(leaf.name)) delete variable.optional;
      if (leaf.kind === "column" && leaf.days) variable.days = leaf.days;
      variables.set(leaf.name, variable);
    }
  }
  const steps = recipes.flatMap(stepsOf);
  const setLevels = (name: string, levels: string[]) => {
    const variable = variables.get(name) as Variable;
    variable.levels = levels.filter(Boolean);
    delete variable.days;
  };
  const isNumber = (name: string) => steps.some((step) => step.kind === "column" && step.name === name);
  for (const step of steps) {
    if (step.kind !== "cluster") continue;
    // Ids are categories even when they are numbers: the mean of the ids is no cluster.
    for (const [k, name] of step.by.entries()) {
      const ids = step.by.length === 1 ? step.clusters : step.clusters.map((id): string => JSON.parse(id)[k]);
      if (!isNumber(name)) setLevels(name, [...new Set(ids)]);
    }
  }
  const inner = steps.flatMap((step) => (step.kind === "level" ? [step.factor] : []));
  for (const { recipe, levels } of [...inner, ...inputs]) {
    if (levels && recipe.kind === "column") setLevels(recipe.name, levels);
  }
  return [...variables.values()];
}

/** Whether a recipe tells particular values of a column apart, as `id == 17` and `ave(x, id)` do. */
export function singlesOut(recipe: Recipe, column: string): boolean {
  const isColumn = (part: Recipe) => part.kind === "column" && part.name === column;
  return stepsOf(recipe).some((step) => {
    if (step.kind === "among") return step.name === column;
    if (step.kind === "level") return !step.factor.logical && columnsRead(step).some(({ name }) => name === column);
    return step.kind === "operation" && ["==", "!=", "%in%"].includes(step.name) && step.operands.some(isColumn);
  });
}
