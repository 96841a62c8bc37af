// What the test of a term asks of the coefficients.
import { InputError } from "../errors.js";
import { widthOf } from "../formula/basis.js";
import type { CodedTerm, Coding } from "../formula/coding.js";
import { coefficientWeights, slotValues } from "../formula/contrasts.js";
import { dot } from "../numeric/matrix.js";
import { mean, sum } from "../numeric/summary.js";

/** The hypothesis that some linear functions of the coefficients are all zero, in the model where others are. */
export interface Hypothesis {
  tested: Float64Array[];
  assumedZero: Float64Array[];
}

/** The linear function that picks one of `size` coefficients. */
export const unitVector = (size: number, place: number): Float64Array =>
  new Float64Array(size).fill(1, place, place + 1);

const contains = (outer: CodedTerm, inner: CodedTerm): boolean =>
  outer.inputs.length > inner.inputs.length && inner.inputs.every((input) => outer.inputs.includes(input));

/** For each of a term's columns, the slot (a level, a contrast or a basis column) that it takes from each input. */
function columnsOfTerm({ inputs }: Coding, term: CodedTerm): { column: number; slots: Map<number, number> }[] {
  const widths = term.inputs.map((place) => inputs[place].levels?.length ?? widthOf(inputs[place]));
  return term.slots.flatMap((column, combination) => {
    let rest = combination;
    const slots = term.inputs.map((place, k): [number, number] => {
      const slot = rest % widths[k];
      rest = (rest - slot) / widths[k];
      return [place, slot];
    });
    return column < 0 ? [] : [{ column, slots: new Map(slots) }];
  });
}

/**
 * A term's effects on the mean, averaged evenly over the levels of every other factor, and at 0 of every other number.
 * Each is a weighted sum of cell means, so it does not depend on how the factors are coded. A column of the model is a
 * product over its inputs, and so is its part in that sum.
 */
function averagedEffects(coding: Coding, term: CodedTerm): Float64Array[] {
  const { inputs } = coding;
  const own = columnsOfTerm(coding, term);
  const hasContrasts = (place: number) => own.every(({ slots }) => slots.get(place) !== 0);
  // What each of the term's slots asks of a factor's levels: a contrast between them, or one of them.
  const asked = inputs.map((input, place) =>
    term.inputs.includes(place) && hasContrasts(place) ? coefficientWeights(input) : slotValues(input, false),
  );
  const all = coding.terms.flatMap((other) => {
    const values = inputs.map((input, place) =>
      other.inputs.includes(place) ? slotValues(input, other.centred?.includes(place) === true) : [],
    );
    const places = [...new Set([...term.inputs, ...other.inputs])];
    return columnsOfTerm(coding, other).map((column) => ({ ...column, values, places }));
  });
  return own.map(({ slots: askedSlots }) => {
    const effect = new Float64Array(coding.names.length);
    for (const { column, slots, values, places } of all) {
      effect[column] = places.reduce((weight, place) => {
        const [askedSlot, slot] = [askedSlots.get(place), slots.get(place)];
        if (!inputs[place].levels) return weight * Number(slot === askedSlot);
        if (askedSlot === undefined) return weight * mean(values[place][slot as number]);
        const levelWeights = asked[place][askedSlot];
        return weight * (slot === undefined ? sum(levelWeights) : dot(levelWeights, values[place][slot]));
      }, 1);
    }
    return effect;
  });
}

/** Type 2 takes the terms that contain this one to be zero. Type 3 averages over them. */
export function hypothesisOf(coding: Coding, term: CodedTerm, type: 2 | 3): Hypothesis {
  const coefficientsOf = ({ columns }: CodedTerm) => columns.map((column) => unitVector(coding.names.length, column));
  const outer = coding.terms.filter((other) => contains(other, term)).flatMap(coefficientsOf);
  if (coding.aliased.length === 0)
    return { tested: averagedEffects(coding, term), assumedZero: type === 2 ? outer : [] };
  if (type === 2 || outer.length === 0) return { tested: coefficientsOf(term), assumedZero: outer };
  throw new InputError(
    `Type 3 tests are not defined when columns are aliased (${coding.aliased.join(", ")}). Use type 2.`,
  );
}
