import { InputError } from "../errors.js";
import { chooseFamily } from "../families/index.js";
import type { Recipe } from "../formula/coding.js";
import { columnsRead } from "../formula/evaluate.js";
import { limits } from "../limits.js";
import type { GroupCoding, MixedCoding } from "../mixed/design.js";
import {
  checked,
  choice,
  converted,
  damaged,
  demand,
  type Field,
  list,
  optional,
  record,
  text,
  whole,
} from "./field.js";
import { input, modelMatrix } from "./model-matrix.js";
import { mixedOptions } from "./options.js";

function groupingFactor(): Field<GroupCoding> {
  const most = limits.randomEffects;
  return converted(
    record({
      name: text(),
      columns: list(text(), 1),
      blocks: list(whole(1, most), 1),
      parts: list(modelMatrix(), 1, most),
    }),
    (group, path): GroupCoding => {
      const names = group.parts.flatMap((part) => part.names);
      demand(names.length <= most, `${path}.parts`, `have at most ${most} columns`);
      demand(
        group.blocks.reduce((total, size) => total + size) === names.length,
        `${path}.blocks`,
        `sum to ${names.length}`,
      );
      return { ...group, names };
    },
    (group) => group,
  );
}

function checkParts({ options, response, groups, variance, zero, serial }: MixedCoding, path: string): void {
  try {
    chooseFamily(options);
  } catch (error) {
    throw error instanceof InputError ? damaged(`${path}.options name no family that exists`) : error;
  }
  const { family = "gaussian", correlation } = options;
  const pairs = { variance: [variance, options.variance], zero: [zero, options.zero], serial: [serial, correlation] };
  for (const [name, [part, option]] of Object.entries(pairs)) {
    demand((part === undefined) === (option === undefined), `${path}.${name}`, "go with its option");
  }
  demand(family === "gaussian" || !(variance || serial), `${path}.options`, "be Gaussian to have an error model");
  demand(!serial || serial.group < groups.length, `${path}.serial.group`, "be a place among the groups");
  demand(family === "binomial" || response.inputs.length === 1, `${path}.response.inputs`, "have one entry");
}

/** How rows are coded for one response: that of a mixed model, or a marker. */
export const responseCoding = (): Field<MixedCoding> =>
  checked<MixedCoding>(
    record({
      options: mixedOptions(),
      response: record({
        label: text(),
        columns: list(text()),
        levels: optional(list(text(), 2, 2)),
        inputs: list(input(), 1, 2),
      }),
      fixed: modelMatrix(),
      groups: list(groupingFactor(), 1),
      variance: optional(modelMatrix()),
      zero: optional(modelMatrix()),
      serial: optional(record({ kind: choice("ar1", "car1"), group: whole(), position: input() })),
      time: optional(input()),
    }),
    checkParts,
  );

/** Whether an expression tells particular values of a column apart, as `id == 17` does. */
function singlesOut(recipe: Recipe, column: string): boolean {
  if (recipe.kind !== "operation") return recipe.kind === "among" && recipe.name === column;
  const compares = recipe.name === "==" || recipe.name === "!=";
  return recipe.operands.some(
    (operand) => (compares && operand.kind === "column" && operand.name === column) || singlesOut(operand, column),
  );
}

/** Ids are also in a model whose terms have a grouping column as a factor, and no file could predict without them. */
export function refuseIdsInTerms(groups: GroupCoding[], codings: MixedCoding["fixed"][]): void {
  const ids = groups.filter(({ columns }) => columns.length === 1).map(({ columns }) => columns[0]);
  for (const { label, recipe, levels, logical } of codings.flatMap(({ inputs }) => inputs)) {
    const lists = (id: string) => levels && !logical && columnsRead(recipe).some(({ name }) => name === id);
    const id = ids.find((column) => lists(column) || singlesOut(recipe, column));
    if (id === undefined) continue;
    throw new InputError(
      `The term ${label} holds ids from the grouping column ${id}, so the model cannot be saved without ids. Save it with the option effects to allow them.`,
    );
  }
}

export const matricesOf = ({ fixed, groups, variance, zero }: MixedCoding): MixedCoding["fixed"][] =>
  [fixed, ...groups.flatMap(({ parts }) => parts), variance, zero].filter((coding) => coding !== undefined);
