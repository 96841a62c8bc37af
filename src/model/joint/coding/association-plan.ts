import { InputError } from "../../../errors.js";
import { learnCoding } from "../../../formula/learn.js";
import { parseExpression } from "../../../formula/parse.js";
import { print } from "../../../formula/print.js";
import type { Sample } from "../../../formula/recipe.js";
import { type Expression, formulaError, matchArguments } from "../../../formula/syntax.js";
import { expandTerms } from "../../../formula/terms.js";
import { ASSOCIATIONS, type AssociationKind, type JointOptions } from "../../../options/model.js";
import { nearest } from "../../../table/nearest.js";
import type { MixedCoding } from "../../design.js";
import { associations } from "../associations.js";
import type { AssociationCoding } from "../design.js";

/** One entry of the option `association`. */
export interface AssociationPlan {
  node: Expression;
  kind: AssociationKind;
  /** 0-based. Absent for every marker. */
  marker?: number;
  lag: number;
  /** The covariates that it is crossed with. */
  by: Expression[];
}

const nameOf = (node: Expression): string => (node.kind === "name" || node.kind === "call" ? node.name : print(node));

function readEntry(factors: Expression[], markers: number): AssociationPlan {
  const node = factors.find((factor) => (ASSOCIATIONS as readonly string[]).includes(nameOf(factor)));
  if (!node) {
    const suggestion = nearest(nameOf(factors[0]), ASSOCIATIONS);
    const help = suggestion
      ? `Did you mean ${suggestion}?`
      : "To let one differ by a covariate, give both value and value:x, and put x in the event formula.";
    throw formulaError(
      factors[0],
      `An association is ${ASSOCIATIONS.slice(0, -1).join(", ")} or ${ASSOCIATIONS.at(-1)}. ${help}`,
    );
  }
  const kind = nameOf(node) as AssociationKind;
  const unnamed = node.kind === "call" && node.args.find(({ name }) => name === undefined);
  if (unnamed) throw formulaError(unnamed.value, `Name the argument, as in ${kind}(marker = 1) or value(lag = 2).`);
  const [lag, marker] = node.kind === "call" ? matchArguments(node, ["lag", "marker"], 0) : [];
  const numberOf = (argument?: Expression) => (argument?.kind === "number" ? argument.value : Number.NaN);
  if (lag && associations[kind].effects)
    throw formulaError(lag, `${kind} does not change with time, so it has no lag.`);
  if (lag && !Number.isFinite(numberOf(lag)))
    throw formulaError(lag, "A lag is a number from 0 up, in the unit of time.");
  if (marker && !(Number.isInteger(numberOf(marker)) && numberOf(marker) >= 1 && numberOf(marker) <= markers)) {
    throw formulaError(marker, `marker is the position of a formula, from 1 to ${markers}.`);
  }
  return {
    node,
    kind,
    marker: marker && numberOf(marker) - 1,
    lag: numberOf(lag) || 0,
    by: factors.filter((factor) => factor !== node),
  };
}

/** Reads the option. An entry may hold several associations, joined by + or, as the command has them, by commas. */
export function planAssociations({
  association = "value",
  formula,
}: Pick<JointOptions, "association" | "formula">): AssociationPlan[] {
  const entries = [association].flat().flatMap((entry) => entry.split(/,(?![^(]*\))(?![^`]*`$)/));
  return entries.flatMap((entry) => {
    const { whole, inputs, products, offsets, bars } = expandTerms(parseExpression(entry));
    if (products.length === 0 || offsets.length + bars.length > 0)
      throw formulaError(whole, "This is not an association, such as value or value:x.");
    return products.map((product) =>
      readEntry(
        product.map((place) => inputs[place]),
        [formula].flat().length,
      ),
    );
  });
}

/** An entry for all markers passes over those that lack the effects that it reads, but some marker must have them. */
function markersOf({ node, kind, marker }: AssociationPlan, markers: MixedCoding[]): number[] {
  const asked = marker === undefined ? [...markers.keys()] : [marker];
  const able = asked.filter((m) => associations[kind].effects?.(markers[m]).length !== 0);
  if (able.length > 0) return able;
  const subject = markers[0].groups[0].name;
  throw formulaError(
    node,
    kind === "variability"
      ? `variability needs each subject to have an error variance of its own. Give a Gaussian marker the option variance: "~ (1 | ${subject})".`
      : `${kind} needs a random term in the marker's formula, such as (1 | ${subject}).`,
  );
}

/**
 * The associations marker by marker, in an order that does not depend on that of the option. Entries that differ only in
 * their covariates are coded together by R's rules: beside `value`, `value:x` has contrasts; alone, it has every level.
 */
export function learnAssociations(
  plans: AssociationPlan[],
  markers: MixedCoding[],
  sample: Sample,
): AssociationCoding[] {
  const merged = new Map<string, { kind: AssociationKind; marker: number; lag: number; terms: Set<string> }>();
  for (const plan of plans) {
    const { kind, lag, by } = plan;
    for (const marker of markersOf(plan, markers)) {
      const key = `${marker} ${kind} ${lag}`;
      const entry = merged.get(key) ?? { kind, marker, lag, terms: new Set() };
      entry.terms.add(by.map((node) => print(node)).join(":") || "1");
      merged.set(key, entry);
    }
  }
  return [...merged.values()]
    .sort((a, b) => a.marker - b.marker || ASSOCIATIONS.indexOf(a.kind) - ASSOCIATIONS.indexOf(b.kind) || a.lag - b.lag)
    .map(({ kind, marker, lag, terms }) => {
      const plain = { kind, marker, ...(lag > 0 && { lag }) };
      if (terms.size === 1 && terms.has("1")) return plain;
      const { coding } = learnCoding(expandTerms(parseExpression(["0", ...terms].join(" + "))), sample);
      if (coding.aliased.length === 0) return { ...plain, modifiers: coding };
      throw new InputError(
        `The association ${kind}:${coding.aliased[0]} cannot be estimated: ${coding.aliased[0]} is constant, or follows from the other covariates of that association.`,
      );
    });
}
