import { STRUCTURE_NAMES, STRUCTURES } from "../covariance/structures.js";
import { InputError } from "../errors.js";
import type { Family } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { limits } from "../limits.js";
import { BLOCK_NAMES, blocksOf, mapBlocks } from "../model/blocks.js";
import type { GroupCoding, MixedCoding, SerialCoding } from "../model/design.js";
import { AUXILIARY_NAMES } from "../model/design.js";
import { effectPrefix, hasNormalErrors } from "../model/effects.js";
import { componentCount } from "../model/mixture.js";
import type { Parameters } from "../model/parameters.js";
import { TIES, type TieName } from "../model/tied-terms.js";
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
      columns: list(text()),
      blocks: list(whole(1, most)),
      parts: list(modelMatrix(), 0, most),
      terms: list(
        record({
          predictor: choice("fixed", ...AUXILIARY_NAMES),
          label: optional(text()),
          structure: optional(choice(...(Object.keys(TIES) as TieName[]))),
        }),
      ),
    }),
    (group, path): GroupCoding => {
      demandLength(group.terms, group.parts.length, `${path}.terms`);
      const names = group.parts.flatMap((part, k) =>
        part.names.map((name) => effectPrefix(group.terms[k].predictor) + name),
      );
      demand(group.columns.length > 0 || names.length === 0, `${path}.columns`, "name the clusters of its effects");
      demand(names.length <= most, `${path}.parts`, `have at most ${most} columns`);
      demand(
        group.blocks.reduce((total, size) => total + size, 0) === names.length,
        `${path}.blocks`,
        `sum to ${names.length}`,
      );
      return { ...group, names };
    },
    (group) => group,
  );
}

const serialCoding = (): Field<SerialCoding> =>
  checked<SerialCoding>(
    record({
      kind: choice(...STRUCTURE_NAMES),
      group: whole(),
      position: input(),
      visits: list(text(), 0, limits.visits),
      arm: optional(input()),
      arms: list(text(), 0, limits.errorParameters),
    }),
    ({ kind, visits, arm, arms }, path) => {
      const { form, heterogeneous } = STRUCTURES[kind];
      demand(visits.length > 0 === (heterogeneous || !form.markov), `${path}.visits`, `go with ${kind}`);
      demandLength(arms, arm ? (arm.levels?.length ?? -1) : 0, `${path}.arms`);
    },
  );

function familyOf({ options }: MixedCoding, path: string): Family {
  try {
    return chooseFamily(options);
  } catch (error) {
    throw error instanceof InputError ? damaged(`${path}.options name no family that exists`) : error;
  }
}

function checkParts(coding: MixedCoding, path: string): void {
  const { options, response, groups, serial } = coding;
  const family = familyOf(coding, path);
  for (const name of AUXILIARY_NAMES) {
    demand((coding[name] === undefined) === (options[name] === undefined), `${path}.${name}`, "go with its option");
    const isPossible = name === "zero" || name === family.dispersion?.option;
    demand(isPossible || !coding[name], `${path}.options`, `name a family that takes the option ${name}`);
    const hasEffects = groups.some(({ terms }) => terms.some(({ predictor }) => predictor === name));
    demand(coding[name] || !hasEffects, `${path}.groups`, `have no effects on ${name}`);
  }
  demand(componentCount(coding) === 1 || groups.length === 1, `${path}.groups`, "be one, to have a mixture");
  demand((serial === undefined) === (options.correlation === undefined), `${path}.serial`, "go with its option");
  demand(!serial || hasNormalErrors(coding), `${path}.options`, "be Gaussian to have an error model");
  demand(!serial || serial.group < groups.length, `${path}.serial.group`, "be a place among the groups");
  demand(family.trials || response.inputs.length === 1, `${path}.response.inputs`, "have one entry");
  const levels = response.levels?.length;
  const hasLevels = family.categorical
    ? levels !== undefined && levels === response.inputs[0].levels?.length
    : (levels ?? 2) === 2;
  demand(hasLevels, `${path}.response.levels`, "be those that the family takes");
}

/** How rows are coded for one response: that of a mixed model, or a marker. */
export const responseCoding = (): Field<MixedCoding> =>
  checked<MixedCoding>(
    record({
      options: mixedOptions(),
      response: record({
        label: text(),
        columns: list(text()),
        levels: optional(list(text(), 2)),
        inputs: list(input(), 1, 2),
        lower: optional(input()),
        upper: optional(input()),
      }),
      fixed: modelMatrix(),
      groups: list(groupingFactor(), 1),
      variance: optional(modelMatrix()),
      dispersion: optional(modelMatrix()),
      zero: optional(modelMatrix()),
      serial: optional(serialCoding()),
      time: optional(input()),
    }),
    checkParts,
  );

export const responseParameters = (): Field<Parameters> =>
  record({ ...mapBlocks(() => vector()), factors: list(matrix()) });

/** A marker's Λ has a column for each of the `jointEffects`. Any other is square. */
export function checkParameters(
  coding: MixedCoding,
  parameters: Parameters,
  path: string,
  jointEffects?: number,
): void {
  const { factors } = parameters;
  const blocks = blocksOf(coding);
  for (const name of BLOCK_NAMES) demandLength(parameters[name], blocks[name].terms.length, `${path}.${name}`);
  demandLength(factors, coding.groups.length, `${path}.factors`);
  for (const [g, { names }] of coding.groups.entries())
    demandShape(factors[g], names.length, jointEffects ?? names.length, `${path}.factors[${g}]`);
}
