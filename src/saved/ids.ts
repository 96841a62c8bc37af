import { InputError } from "../errors.js";
import type { Input, Recipe } from "../formula/coding.js";
import { columnsRead } from "../formula/evaluate.js";
import type { MixedCoding } from "../model/design.js";

/** Whether an expression tells particular values of a column apart, as `id == 17` does. */
function singlesOut(recipe: Recipe, column: string): boolean {
  if (recipe.kind !== "operation") return recipe.kind === "among" && recipe.name === column;
  const compares = recipe.name === "==" || recipe.name === "!=";
  return recipe.operands.some(
    (operand) => (compares && operand.kind === "column" && operand.name === column) || singlesOut(operand, column),
  );
}

/** Ids are also in a model whose terms have a grouping column as a factor, and no file could predict without them. */
export function refuseIdsInTerms(responses: MixedCoding[], others: { inputs: Input[] }[] = []): void {
  const ids = responses[0].groups.filter(({ columns }) => columns.length === 1).map(({ columns }) => columns[0]);
  const own = responses.flatMap(({ fixed, groups, variance, zero }) => [
    fixed,
    ...groups.flatMap(({ parts }) => parts),
    variance,
    zero,
  ]);
  for (const { label, recipe, levels, logical } of [...own, ...others].flatMap((part) => part?.inputs ?? [])) {
    const lists = (id: string) => levels && !logical && columnsRead(recipe).some(({ name }) => name === id);
    const id = ids.find((column) => lists(column) || singlesOut(recipe, column));
    if (id === undefined) continue;
    throw new InputError(
      `The term ${label} holds ids from the grouping column ${id}, so the model cannot be saved without ids. Save it with the option effects to allow them.`,
    );
  }
}
