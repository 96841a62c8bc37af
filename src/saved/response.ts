import { InputError } from "../errors.js";
import { chooseFamily } from "../families/index.js";
import { limits } from "../limits.js";
import type { GroupCoding, MixedCoding } from "../model/design.js";
import type { Parameters } from "../model/parameters.js";
import {
  checked,
  choice,
  converted,
  damaged,
  demand,
  demandLength,
  demandShape,
  type Field,
  list,
  matrix,
  optional,
  real,
  record,
  text,
  vector,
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

export const responseParameters = (): Field<Parameters> =>
  record({
    fixed: vector(),
    zero: vector(),
    factors: list(matrix()),
    variance: vector(),
    logDispersion: real(),
    serial: real(),
  });

/** A marker's Λ has a column for each of the `jointEffects`. Any other is square. */
export function checkParameters(
  coding: MixedCoding,
  { fixed, zero, factors, variance }: Parameters,
  path: string,
  jointEffects?: number,
): void {
  const isGaussian = (coding.options.family ?? "gaussian") === "gaussian";
  demandLength(fixed, coding.fixed.names.length, `${path}.fixed`);
  demandLength(zero, coding.zero?.names.length ?? 0, `${path}.zero`);
  demandLength(variance, isGaussian ? (coding.variance?.names.length ?? 1) : 0, `${path}.variance`);
  demandLength(factors, coding.groups.length, `${path}.factors`);
  for (const [g, { names }] of coding.groups.entries())
    demandShape(factors[g], names.length, jointEffects ?? names.length, `${path}.factors[${g}]`);
}
