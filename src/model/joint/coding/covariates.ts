import { InputError } from "../../../errors.js";
import type { Input } from "../../../formula/coding.js";
import { codeFactor } from "../../../formula/factor-codes.js";
import { learnCoding } from "../../../formula/learn.js";
import { learnFactor } from "../../../formula/levels.js";
import { namedColumns } from "../../../formula/names.js";
import { print } from "../../../formula/print.js";
import type { Sample } from "../../../formula/recipe.js";
import { type Expression, formulaError, isCall } from "../../../formula/syntax.js";
import type { Terms } from "../../../formula/terms.js";
import { describeRow } from "../../../table/lookup.js";
import type { Table } from "../../../table/table.js";
import type { CovariateCoding, JointCoding } from "../design.js";

const MOST_STRATA = 50;

/**
 * Codes the right side of the event formula. The baseline stands in for the intercept, and also for the main effect of
 * time: so `drug + drug:year` is coded as if `year` were there, with contrasts for `drug`.
 */
export function learnCovariates(terms: Terms, sample: Sample, time: string): CovariateCoding {
  const isTime = terms.inputs.map((node) => {
    const columns = namedColumns([node], sample.table);
    return columns.length === 1 && columns[0].name === time;
  });
  const proper = terms.products.filter((product) => product.some((place) => !isTime[place]));
  const margins = new Map(
    proper.map((product) => product.filter((place) => isTime[place])).map((margin) => [margin.join(), margin]),
  );
  margins.delete("");
  const alone = terms.products.find((product) => !proper.includes(product) && !margins.has(product.join()));
  if (alone) {
    const node = terms.inputs[alone[0]];
    throw formulaError(
      node,
      `The baseline already describes how the hazard changes with ${time}. For an effect that changes with time, write x + x:${print(node)}.`,
    );
  }
  const { coding } = learnCoding({ ...terms, products: [...margins.values(), ...proper] }, sample);
  const columns = coding.terms.slice(1 + margins.size).flatMap((term) => term.columns);
  return { coding, columns, names: columns.map((column) => coding.names[column]) };
}

/** Each subject's combination of levels, as one label. */
function strataLabels(inputs: Input[], table: Table): string[] {
  const factors = inputs.map((input) => ({ ...input, ...codeFactor(input, { table }) }));
  return Array.from({ length: table.rowCount }, (_, i) =>
    factors.map(({ label, levels = [], codes, places }) => `${label}=${levels[places[codes[i]]]}`).join(", "),
  );
}

export function learnStrata(nodes: Expression[], sample: Sample): JointCoding["strata"] {
  if (nodes.length === 0) return { inputs: [], labels: [""] };
  const inputs = nodes.map((node) => {
    const declared = isCall(node, "factor")
      ? node
      : { ...node, kind: "call" as const, name: "factor", args: [{ value: node }] };
    return { ...learnFactor(declared, sample), label: print(node) };
  });
  const present = new Set(strataLabels(inputs, sample.table));
  if (present.size > MOST_STRATA) {
    throw formulaError(
      nodes[0],
      `These are ${present.size} strata, each with a baseline; the limit is ${MOST_STRATA}.`,
    );
  }
  // Combinations in the order of the levels, kept at each step to those that begin a label in use.
  let labels = [""];
  for (const { label, levels = [] } of inputs) {
    labels = labels
      .flatMap((before) => levels.map((level) => `${before && `${before}, `}${label}=${level}`))
      .filter((start) => [...present].some((whole) => whole.startsWith(start)));
  }
  return { inputs, labels: labels.filter((label) => present.has(label)) };
}

export function codeStrata({ inputs, labels }: JointCoding["strata"], table: Table): Int32Array {
  if (inputs.length === 0) return new Int32Array(table.rowCount);
  return Int32Array.from(strataLabels(inputs, table), (label, i) => {
    const place = labels.indexOf(label);
    if (place >= 0) return place;
    throw new InputError(`${describeRow(table, i)} is in the stratum ${label}, for which the model has no baseline.`);
  });
}
