import { InputError } from "../errors.js";
import { type JointFit, jointDirectionsOf, jointParametersOf } from "../fit/joint/result.js";
import { widthOf } from "../formula/basis.js";
import type { CodedTerm, Coding } from "../formula/coding.js";
import { coefficientWeights, slotValues } from "../formula/contrasts.js";
import type { Parameter } from "../model/parameter-table.js";
import { dot } from "../numeric/matrix.js";
import { mean } from "../numeric/summary.js";
import { checkAgainst } from "../options/spec.js";
import { type Fit, requireMaximum, responsesOf } from "./fits.js";
import { TERM_TEST_OPTIONS, type TermTestOptions } from "./options.js";
import { type Coefficients, type WaldTest, waldTest } from "./wald.js";

export type TermTest = Pick<Parameter, "component" | "term" | "marker" | "cause"> & WaldTest;

const unit = (size: number, place: number): Float64Array => new Float64Array(size).fill(1, place, place + 1);

const contains = (outer: CodedTerm, inner: CodedTerm): boolean =>
  outer.inputs.length > inner.inputs.length && inner.inputs.every((input) => outer.inputs.includes(input));

/** For each of a term's columns, the level or basis column that it takes from each of its inputs. */
function cellsOf({ inputs }: Coding, term: CodedTerm): { column: number; levels: Map<number, number> }[] {
  const widths = term.inputs.map((place) => inputs[place].levels?.length ?? widthOf(inputs[place]));
  return term.slots.flatMap((column, slot) => {
    let rest = slot;
    const levels = term.inputs.map((place, k): [number, number] => {
      const level = rest % widths[k];
      rest = (rest - level) / widths[k];
      return [place, level];
    });
    return column < 0 ? [] : [{ column, levels: new Map(levels) }];
  });
}

/** Type 3: a term's effects, averaged evenly over the factors that it interacts with, at 0 of the numbers. */
function averagedContrasts(coding: Coding, term: CodedTerm): Float64Array[] {
  if (coding.aliased.length > 0) {
    throw new InputError(
      `Type 3 tests are not defined when columns are aliased (${coding.aliased.join(", ")}). Use type 2.`,
    );
  }
  const cells = cellsOf(coding, term);
  const hasContrasts = (place: number) => cells.every(({ levels }) => levels.get(place) !== 0);
  // What each of the term's slots asks of a factor's levels: a contrast between them, or one of them.
  const asked = coding.inputs.map((input, place) =>
    term.inputs.includes(place) && hasContrasts(place) ? coefficientWeights(input) : slotValues(input, false),
  );
  const outer = coding.terms
    .filter((other) => contains(other, term))
    .flatMap((other) => {
      const values = coding.inputs.map((input, place) => slotValues(input, other.centred?.includes(place) === true));
      return cellsOf(coding, other).map((cell) => ({ ...cell, values }));
    });
  return cells.map(({ column, levels: own }) => {
    const contrast = unit(coding.names.length, column);
    for (const cell of outer) {
      let weight = 1;
      for (const [place, slot] of cell.levels) {
        const ownSlot = own.get(place);
        if (!coding.inputs[place].levels) weight *= Number(slot === ownSlot);
        else if (ownSlot === undefined) weight *= mean(cell.values[place][slot]);
        else weight *= dot(asked[place][ownSlot], cell.values[place][slot]);
      }
      contrast[cell.column] = weight;
    }
    return contrast;
  });
}

/** `estimated` are the coding's columns that have a coefficient. */
function testCoding(coding: Coding, coefficients: Coefficients, type: number, estimated = [...coding.names.keys()]) {
  const narrow = (contrast: Float64Array) => Float64Array.from(estimated, (column) => contrast[column]);
  const units = ({ columns }: CodedTerm) =>
    columns.filter((column) => estimated.includes(column)).map((column) => narrow(unit(coding.names.length, column)));
  return coding.terms.flatMap((term) => {
    const own = units(term);
    if (term.inputs.length === 0 || own.length === 0) return [];
    const outer = coding.terms.filter((other) => contains(other, term)).flatMap(units);
    const isAveraged = type === 3 && outer.length > 0;
    const test = isAveraged
      ? waldTest(coefficients, averagedContrasts(coding, term).map(narrow), [])
      : waldTest(coefficients, own, outer);
    return [{ term: term.label, ...test }];
  });
}

function eventTests(fit: JointFit, type: number): TermTest[] {
  const { covariates, causes, markers, associations } = fit.design.coding;
  const directions = jointDirectionsOf(fit.design.coding, fit.estimates);
  return jointParametersOf(fit).causes.flatMap((parameters, c) => {
    const part = (name: "covariates" | "associations"): Coefficients => ({
      estimates: parameters[name],
      directions: directions.map((direction) => direction.causes[c][name]),
    });
    const cause = causes.length > 1 ? { cause: causes[c] } : {};
    const ties = markers.map((_, m): TermTest => {
      const contrasts = associations.map((_, a) => unit(parameters.associations.length, m * associations.length + a));
      const marker = markers.length > 1 ? { marker: m + 1 } : {};
      return {
        component: "association",
        term: associations.join(" + "),
        ...marker,
        ...cause,
        ...waldTest(part("associations"), contrasts, []),
      };
    });
    const tests = testCoding(covariates.coding, part("covariates"), type, covariates.columns);
    return [...tests.map((test): TermTest => ({ component: "event", ...cause, ...test })), ...ties];
  });
}

/** One test for all the columns of each term: F for the fixed effects of a Gaussian mixed model, else Wald's χ². */
export function testTerms(fit: Fit, options: TermTestOptions = {}): TermTest[] {
  checkAgainst(TERM_TEST_OPTIONS, options);
  requireMaximum(fit, "Tests of terms");
  const { type = 2 } = options;
  const responses = responsesOf(fit);
  const tests = responses.flatMap(({ coding, parameters, directions, covarianceSlopes }, m) =>
    (["fixed", "zero", "variance"] as const).flatMap((component) => {
      const part = coding[component];
      const coefficients: Coefficients = {
        estimates: parameters[component],
        directions: directions.map((direction) => direction[component]),
        covarianceSlopes: component === "fixed" ? covarianceSlopes : undefined,
      };
      const marker = responses.length > 1 ? { marker: m + 1 } : {};
      return part
        ? testCoding(part, coefficients, type).map((test): TermTest => ({ component, ...marker, ...test }))
        : [];
    }),
  );
  return fit.kind === "joint" ? [...tests, ...eventTests(fit, type)] : tests;
}
