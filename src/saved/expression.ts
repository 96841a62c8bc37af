import type { Recipe } from "../formula/coding.js";
import { listOperations, operations } from "../formula/operations.js";
import { SUMMARIES } from "../formula/summaries.js";
import { isRecord } from "../table/table.js";
import {
  checked,
  choice,
  demand,
  demandLength,
  type Field,
  finite,
  flag,
  list,
  optional,
  real,
  record,
  text,
} from "./field.js";

/** More than any formula can reach, and well within the call stack. */
const DEEPEST = 1500;

export const daysInUnit = (): Field<number | undefined> =>
  optional(checked(finite(), (days, path) => demand(days > 0, path, "be positive")));

/**
 * A number, `{ column, days? }`, `{ column, among }`, `[operation, ...operands]`, a factor's level as
 * `{ levelOf, label, levels, … }`, or a cluster's summary as `{ summaryOf, summary, by, clusters, values }`.
 */
export function expression(): Field<Recipe> {
  const number = real();
  const leaf = record({ column: text(), days: daysInUnit(), among: optional(list(text())) });
  const factor = record({
    label: text(),
    levels: list(text(), 1),
    labels: optional(list(text(), 1)),
    logical: optional(flag()),
  });
  const cluster = checked(
    record({ summary: choice(...SUMMARIES.keys()), by: list(text(), 1), clusters: list(text()), values: list(real()) }),
    ({ clusters, values }, path) => demandLength(values, clusters.length, `${path}.values`),
  );

  const read = (json: unknown, path: string, depth = 0): Recipe => {
    demand(depth <= DEEPEST, path, `be nested at most ${DEEPEST} deep`);
    if (isRecord(json) && "levelOf" in json) {
      const { levelOf, ...rest } = json;
      return { kind: "level", factor: { ...factor.read(rest, path), recipe: read(levelOf, path, depth + 1) } };
    }
    if (isRecord(json) && "summaryOf" in json) {
      const { summaryOf, ...rest } = json;
      return { kind: "cluster", ...cluster.read(rest, path), operand: read(summaryOf, path, depth + 1) };
    }
    if (isRecord(json)) {
      const { column: name, days, among } = leaf.read(json, path);
      return among ? { kind: "among", name, levels: among } : { kind: "column", name, ...(days && { days }) };
    }
    if (!Array.isArray(json)) return { kind: "constant", value: number.read(json, path) };
    const [operation, onList] = [operations.get(json[0]), listOperations.get(json[0])];
    demand(operation ?? onList, path, "use known operations only");
    if (operation) demandLength(json, operation.arity + 1, `each ${json[0]} in ${path}`);
    if (onList) demand(json.length > onList.fewest, path, `give ${json[0]} at least ${onList.fewest} operands`);
    const operands: Recipe[] = [];
    for (let i = 1; i < json.length; i++) operands.push(read(json[i], path, depth + 1));
    return { kind: "operation", name: json[0], operands };
  };

  const write = (recipe: Recipe): unknown => {
    switch (recipe.kind) {
      case "constant":
        return number.write(recipe.value);
      case "column":
        return leaf.write({ column: recipe.name, days: recipe.days });
      case "among":
        return leaf.write({ column: recipe.name, among: recipe.levels });
      case "level":
        return { levelOf: write(recipe.factor.recipe), ...(factor.write(recipe.factor) as object) };
      case "cluster":
        return { summaryOf: write(recipe.operand), ...(cluster.write(recipe) as object) };
      case "operation":
        return [recipe.name, ...recipe.operands.map(write)];
    }
  };
  return { read, write };
}
