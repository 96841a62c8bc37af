import type { Recipe } from "../formula/coding.js";
import { operations } from "../formula/operations.js";
import { isRecord } from "../table/record.js";
import { checked, demand, demandLength, type Field, finite, list, optional, real, record, text } from "./field.js";

/** More than any formula can reach, and well within the call stack. */
const DEEPEST = 1500;

export const daysInUnit = (): Field<number | undefined> =>
  optional(checked(finite(), (days, path) => demand(days > 0, path, "be positive")));

/** A number, `{ column, days? }`, `{ column, among }`, or `[operation, ...operands]`. */
export function expression(): Field<Recipe> {
  const number = real();
  const leaf = record({ column: text(), days: daysInUnit(), among: optional(list(text())) });

  const read = (json: unknown, path: string, depth = 0): Recipe => {
    if (isRecord(json)) {
      const { column: name, days, among } = leaf.read(json, path);
      return among ? { kind: "among", name, levels: among } : { kind: "column", name, ...(days && { days }) };
    }
    if (!Array.isArray(json)) return { kind: "constant", value: number.read(json, path) };
    demand(depth < DEEPEST, path, `be nested at most ${DEEPEST} deep`);
    const operation = operations.get(json[0]);
    demand(operation, path, "use known operations only");
    demandLength(json, operation.arity + 1, `each ${json[0]} in ${path}`);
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
      case "operation":
        return [recipe.name, ...recipe.operands.map(write)];
    }
  };
  return { read, write };
}
