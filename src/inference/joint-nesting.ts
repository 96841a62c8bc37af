import { applyCoding } from "../formula/apply.js";
import type { Coding } from "../formula/coding.js";
import { framedAt, periodEnds } from "../model/joint/coding/states.js";
import type { JointDesign } from "../model/joint/design.js";
import { eventCoding, eventCovariates, hazardsOf, type Process, processesOf } from "../model/joint/processes.js";
import { asColumn } from "../numeric/columns.js";
import { containsColumns, sameNumbers } from "./columns.js";
import { type ModelNesting, responseNestingOf } from "./nesting.js";

function covariatesAreNested(small: JointDesign, large: JointDesign, process: Process): boolean {
  const [few, many] = [small, large].map(({ coding }) => eventCoding(coding, process).covariates);
  const rows = [small, large].map((design) => eventCovariates(design, process));
  // Columns that change with time have no one value for a subject, and are matched by how they were made.
  const isTimed = [few, many].some(({ coding }) => coding.variables.some(({ name }) => name === large.coding.time));
  if (isTimed || rows.some(({ periods }) => periods.carried.length > 0)) {
    const recipes = new Set(many.coding.inputs.map((input) => JSON.stringify(input)));
    return (
      few.names.every((name) => many.names.includes(name)) &&
      few.coding.inputs.every((input) => recipes.has(JSON.stringify(input))) &&
      JSON.stringify(few.coding.offset) === JSON.stringify(many.coding.offset)
    );
  }
  const [inner, outer] = [few, many].map(({ coding }, k) => applyCoding(coding, { table: rows[k].subjects }));
  return containsColumns(outer.matrix, inner.matrix) && sameNumbers(inner.offset, outer.offset);
}

function baselineIsNested(small: JointDesign, large: JointDesign, process: Process): boolean {
  const [few, many] = [small, large].map(({ coding }) => eventCoding(coding, process));
  const [inner, outer] = [small, large].map((design) => eventCovariates(design, process).strata);
  return (
    few.baseline.kind === many.baseline.kind &&
    few.baseline.knots.every((knot) => many.baseline.knots.includes(knot)) &&
    (few.strata.labels.length === 1 || sameNumbers(inner, outer))
  );
}

/** `value:x` alone has a coefficient for every level of a factor x, and so contains `value`. */
function associationsAreNested(small: JointDesign, large: JointDesign): boolean {
  const inputsOf = (modifiers?: Coding) => (modifiers?.inputs ?? []).map((input) => JSON.stringify(input));
  return small.coding.associations.every(({ kind, marker, lag, modifiers }) => {
    const wider = large.coding.associations.find(
      (own) => own.kind === kind && own.marker === marker && own.lag === lag,
    );
    if (!wider) return false;
    if (!inputsOf(modifiers).every((input) => inputsOf(wider.modifiers).includes(input))) return false;
    // The large model's covariates include the small one's, so both can be coded on its rows.
    const { periods } = eventCovariates(large, hazardsOf(large.coding)[0].process);
    const ends = periodEnds(periods, large.stop, large.coding.baseline.horizon);
    const columnsOf = (own?: Coding) =>
      own ? applyCoding(own, framedAt(periods, large.coding.time, ends)).matrix : asColumn(ends.times.map(() => 1));
    return containsColumns(columnsOf(wider.modifiers), columnsOf(modifiers));
  });
}

/** For two joint designs with the same subjects, visits and outcomes. */
export function jointNestingOf(small: JointDesign, large: JointDesign): ModelNesting {
  const hazardsAreNested = processesOf(small.coding).every(
    (process) => baselineIsNested(small, large, process) && covariatesAreNested(small, large, process),
  );
  if (!hazardsAreNested || !associationsAreNested(small, large)) return undefined;
  const markers = small.markers.map((marker, m) => responseNestingOf(marker, large.markers[m]));
  return markers.reduce(
    (total, own) =>
      total &&
      own && { boundary: total.boundary + own.boundary, widensMixture: total.widensMixture || own.widensMixture },
  );
}
