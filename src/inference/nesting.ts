import { structureIsNested } from "../covariance/nesting.js";
import { chooseFamily } from "../families/index.js";
import { withIntercept } from "../fit/separation.js";
import { applyCoding } from "../formula/apply.js";
import type { Coding } from "../formula/coding.js";
import type { Design } from "../model/design.js";
import { framedAt, periodEnds } from "../model/joint/coding/states.js";
import type { JointDesign } from "../model/joint/design.js";
import { eventCoding, eventCovariates, hazardsOf, type Process, processesOf } from "../model/joint/processes.js";
import { componentCount } from "../model/mixture.js";
import { asColumn, columnRange } from "../numeric/columns.js";
import type { Matrix } from "../numeric/matrix.js";
import { sameNumbers, spans } from "./columns.js";

/** That one model is a special case of another, with the number of its constraints that are on the other's boundary. */
export type Nesting = { boundary: number } | undefined;

/** Whether every mean that the small model can have, the large one can have. */
function meanIsNested(small: Design, large: Design): boolean {
  const columns = withIntercept(large, chooseFamily(large.coding.options).categorical === true);
  if (!spans(columns, small.fixed)) return false;
  if (sameNumbers(small.offset, large.offset)) return true;
  return spans(columns, asColumn(small.y.map((_, i) => (small.offset?.[i] ?? 0) - (large.offset?.[i] ?? 0))));
}

function blocksOf({ coding, random, groups }: Design): { index: Int32Array; matrix: Matrix }[] {
  return coding.groups.flatMap(({ blocks }, g) => {
    let end = 0;
    return blocks.map((size) => {
      end += size;
      return { index: groups[g].index, matrix: columnRange(random[g], { at: end - size, size }) };
    });
  });
}

/** Each block of correlated effects must lie within one of the large model's, on the same clusters. */
function effectsAreNested(small: Design, large: Design): boolean {
  const outer = blocksOf(large);
  return blocksOf(small).every(({ index, matrix }) =>
    outer.some((block) => sameNumbers(block.index, index) && spans(block.matrix, matrix)),
  );
}

function errorsAreNested(small: Design, large: Design): boolean {
  if (!structureIsNested(small, large)) return false;
  if (!large.variance && !small.variance) return true;
  const constant = asColumn(small.y.map(() => 1));
  const linkOf = ({ coding }: Design) => coding.options.varianceLink ?? "log";
  if (small.variance && !spans(constant, small.variance.fixed) && linkOf(small) !== linkOf(large)) return false;
  return spans(large.variance?.fixed ?? constant, small.variance?.fixed ?? constant);
}

function zerosAreNested(small: Design, large: Design): boolean {
  const isHurdle = ({ coding }: Design) => chooseFamily(coding.options).zeroModel === "hurdle";
  return (
    isHurdle(small) === isHurdle(large) && (!small.zero || (!!large.zero && spans(large.zero.fixed, small.zero.fixed)))
  );
}

/** For two designs on the same rows. */
export function nestingOf(small: Design, large: Design): Nesting {
  const [from, to] = [small, large].map(({ coding }) => chooseFamily(coding.options));
  const addsDispersion = to.contains?.name === from.name;
  if ((from.name !== to.name && !addsDispersion) || from.link.name !== to.link.name) return undefined;
  if (!sameNumbers(small.weights, large.weights)) return undefined;
  // With a normal fewer, a mixture has parameters that mean nothing, so the likelihood ratio follows no χ² law.
  if (componentCount(small.coding) !== componentCount(large.coding)) return undefined;
  if (componentCount(large.coding) > 1 && small.random[0].columns !== large.random[0].columns) return undefined;
  if (![meanIsNested, effectsAreNested, errorsAreNested, zerosAreNested].every((holds) => holds(small, large)))
    return undefined;
  const effects = ({ random }: Design) => random.reduce((total, { columns }) => total + columns, 0);
  const others = [
    addsDispersion && to.contains?.onBoundary,
    large.zero && !small.zero,
    large.serial?.kind === "car1" && !small.serial,
  ];
  return { boundary: effects(large) - effects(small) + others.filter(Boolean).length };
}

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
  return spans(outer.matrix, inner.matrix) && sameNumbers(inner.offset, outer.offset);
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
    return spans(columnsOf(wider.modifiers), columnsOf(modifiers));
  });
}

/** For two joint designs with the same subjects, visits and outcomes. */
export function jointNestingOf(small: JointDesign, large: JointDesign): Nesting {
  const hazardsAreNested = processesOf(small.coding).every(
    (process) => baselineIsNested(small, large, process) && covariatesAreNested(small, large, process),
  );
  if (!hazardsAreNested || !associationsAreNested(small, large)) return undefined;
  const markers = small.markers.map((marker, m) => nestingOf(marker, large.markers[m]));
  return markers.reduce((total, nesting) => total && nesting && { boundary: total.boundary + nesting.boundary });
}
