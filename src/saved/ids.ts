import { InputError } from "../errors.js";
import type { Input } from "../formula/coding.js";
import { columnsRead } from "../formula/evaluate.js";
import { listsValuesOf } from "../formula/subset.js";
import { singlesOut } from "../formula/variables.js";
import type { MixedCoding } from "../model/design.js";
import { AUXILIARY_NAMES } from "../model/design.js";

const holdsIds = (part: string, id: string): InputError =>
  new InputError(
    `${part} holds ids from the grouping column ${id}, so the model cannot be saved without ids. Save it with the option effects to allow them.`,
  );

/** Ids are also in a model whose terms have a grouping column as a factor, and no file could predict without them. */
export function refuseIdsInTerms(
  responses: MixedCoding[],
  others: { inputs: Input[] }[] = [],
  subset = responses[0].options.subset,
): void {
  const ids = responses[0].groups.filter(({ columns }) => columns.length === 1).map(({ columns }) => columns[0]);
  const listed = subset && ids.find((id) => listsValuesOf(subset, id));
  if (listed) throw holdsIds("The option subset", listed);
  const own = responses.flatMap((coding) => [
    coding.fixed,
    ...coding.groups.flatMap(({ parts }) => parts),
    ...AUXILIARY_NAMES.map((name) => coding[name]),
  ]);
  for (const { label, recipe, levels, logical } of [...own, ...others].flatMap((part) => part?.inputs ?? [])) {
    const lists = (id: string) => levels && !logical && columnsRead(recipe).some(({ name }) => name === id);
    const id = ids.find((column) => lists(column) || singlesOut(recipe, column));
    if (id !== undefined) throw holdsIds(`The term ${label}`, id);
  }
}
