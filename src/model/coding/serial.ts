// The option `correlation`: from its text to the coding of a structure, its visits, its arms and its subjects.
import {
  CovarianceLayout,
  type CovarianceStructure,
  isContinuous,
  STRUCTURE_NAMES,
  STRUCTURES,
  type StructureName,
} from "../../covariance/structures.js";
import { InputError } from "../../errors.js";
import type { Input } from "../../formula/coding.js";
import { evaluate } from "../../formula/evaluate.js";
import { isFactor, learnFactor } from "../../formula/levels.js";
import { namedColumn } from "../../formula/names.js";
import { parseExpression } from "../../formula/parse.js";
import { print } from "../../formula/print.js";
import { learnRecipe, type Sample } from "../../formula/recipe.js";
import { type Expression, formulaError, onlyArgument, withoutParentheses } from "../../formula/syntax.js";
import { limits } from "../../limits.js";
import { inVisitOrder } from "../../table/order.js";
import type { Column, Table } from "../../table/table.js";
import { liesWithin } from "../clusters.js";
import type { GroupCoding, Grouping, SerialCoding } from "../design.js";
import { bareGroup, codeGroup, groupColumn } from "./groups.js";

/** The option before any row is read. */
export interface CorrelationPlan {
  kind: StructureName;
  position: Expression;
  arm?: Expression;
  /** The columns whose combination is the subject; none if a random term is to name it. */
  subject: Column[];
}

const isBinary = (node: Expression, operator: string): node is Expression & { kind: "binary" } =>
  node.kind === "binary" && node.operator === operator;

function subjectColumns(node: Expression, table: Table): Column[] {
  if (isBinary(node, ":")) return [node.left, node.right].flatMap((part) => subjectColumns(part, table));
  return [groupColumn(withoutParentheses(node), table)];
}

export function planCorrelation(text: string, table: Table): CorrelationPlan {
  const node = parseExpression(text);
  const kind = STRUCTURE_NAMES.find((name) => node.kind === "call" && node.name === name);
  if (node.kind !== "call" || !kind) {
    throw formulaError(
      node,
      `The option correlation is written like us(visit | id), ar1(visit) or car1(time). The structures are ${STRUCTURE_NAMES.join(", ")}.`,
    );
  }
  const inside = onlyArgument(node);
  if (!isBinary(inside, "|")) return { kind, position: inside, subject: [] };
  const { left: position, right } = inside;
  if (isBinary(position, "+") && [position.left, position.right].some((part) => part.kind === "number"))
    throw formulaError(position, `Only the visit comes before the bar, as in ${kind}(visit | id).`);
  if (!isBinary(right, "/")) return { kind, position, subject: subjectColumns(right, table) };
  if (isBinary(right.left, "/"))
    throw formulaError(right, "After the bar comes the subject, or arm / subject for a matrix in each arm.");
  return { kind, position, arm: right.left, subject: subjectColumns(right.right, table) };
}

/** Any expression as a factor. The option `reference` does not reorder it, and text is in the order of visits. */
function learnLevels(node: Expression, sample: Sample): Input & { levels: string[] } {
  const { contrasts: _, levels = [], ...input } = learnFactor(node, { ...sample, reference: undefined });
  const column = namedColumn(node.kind === "call" && node.args.length === 1 ? onlyArgument(node) : node, sample.table);
  const ordered = column?.kind === "text" ? inVisitOrder(column, levels) : levels;
  return { ...input, levels: ordered };
}

function learnVisits(
  { kind, position }: CorrelationPlan,
  sample: Sample,
  given: string[],
): Pick<SerialCoding, "position" | "visits"> {
  const { form, heterogeneous }: CovarianceStructure = STRUCTURES[kind];
  const label = print(position);
  const isText = isFactor(position, sample.table);
  if (isText && isContinuous({ kind }))
    throw formulaError(position, `car1 needs times, but ${label} is text or a factor. ar1 puts visits one step apart.`);
  const hasVisits = heterogeneous || !form.markov;
  if (!isText && !hasVisits) return { position: { label, recipe: learnRecipe(position, sample) }, visits: [] };

  const tooMany = () =>
    new InputError(
      `${label} has more than ${limits.visits} different values, the limit for ${kind}. Name a column of scheduled visits, or use car1 for times that differ between subjects.`,
    );
  if (!isText && countValues(position, sample) > limits.visits) throw tooMany();
  const { levels: present, ...input } = learnLevels(position, sample);
  const levels = given.length > 0 ? given : present;
  if (hasVisits && levels.length > limits.visits) throw tooMany();
  return { position: isText ? { ...input, levels } : input, visits: hasVisits ? levels : [] };
}

const countValues = (node: Expression, sample: Sample): number =>
  new Set(evaluate(learnRecipe(node, sample), sample, print(node)).values).size;

/** The place of the subjects among the grouping factors. It is one past the last if no random term names them. */
function placeSubjects(
  { kind, position, subject }: CorrelationPlan,
  codings: GroupCoding[],
  groups: Grouping[],
  own?: Grouping,
) {
  if (own) {
    const split = groups.findIndex((outer) => !liesWithin(own, outer));
    if (split < 0) return [...groups, own].findIndex((group) => group.levels.length === own.levels.length);
    const name = subject.map((column) => column.name).join(":");
    throw new InputError(
      `correlation runs within ${name}, so all the rows of one ${name} must have the same ${codings[split].name}, and some do not.`,
    );
  }
  const finest = groups.findLastIndex((inner) => groups.every((outer) => outer === inner || liesWithin(inner, outer)));
  if (finest >= 0) return finest;
  throw new InputError(
    groups.length === 0
      ? `correlation needs the column that identifies a subject, as in ${kind}(${print(position)} | id).`
      : `correlation runs within the clusters of one factor, so it cannot be combined with crossed factors (${codings.map(({ name }) => name).join(", ")}).`,
  );
}

/**
 * Codes the structure. Subjects that no random term names come back as `added`, a grouping factor without effects.
 * `given` are the names of parameters that were fitted elsewhere, whose SDs tell of visits that these data may lack.
 */
export function learnCorrelation(
  plan: CorrelationPlan,
  sample: Sample,
  codings: GroupCoding[],
  groups: Grouping[],
  given: string[] = [],
): { serial: SerialCoding; added?: GroupCoding } {
  const columns = plan.subject.map(({ name }) => name);
  const grouping = columns.length > 0 ? codeGroup({ columns }, sample) : undefined;
  const group = placeSubjects(plan, codings, groups, grouping);
  const arm = plan.arm && learnLevels(plan.arm, sample);
  const givenVisits = [...new Set(given.flatMap((term) => /^sd\((.*)\)$/s.exec(term)?.[1] ?? []))];
  const serial: SerialCoding = {
    kind: plan.kind,
    group,
    ...learnVisits(plan, sample, givenVisits),
    ...(arm && { arm }),
    arms: arm?.levels ?? [],
  };
  const { size } = new CovarianceLayout(serial);
  if (size > limits.errorParameters) {
    throw new InputError(
      `This correlation has ${size} parameters; the limit is ${limits.errorParameters}. Use a simpler structure, such as toeph or ar1h${arm ? `, or one matrix for all levels of ${arm.label}` : ""}.`,
    );
  }
  return { serial, added: group < groups.length ? undefined : bareGroup(columns) };
}
