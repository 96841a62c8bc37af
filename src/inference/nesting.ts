import { chooseFamily } from "../families/index.js";
import { applyCoding } from "../formula/apply.js";
import type { Design } from "../model/design.js";
import type { JointDesign } from "../model/joint/design.js";
import { asColumn, columnRange } from "../numeric/columns.js";
import type { Matrix } from "../numeric/matrix.js";
import { sameNumbers, spans } from "./columns.js";

/** That one model is a special case of another, with the number of its constraints that are on the other's boundary. */
export type Nesting = { boundary: number } | undefined;

/** Whether every mean that the small model can have, the large one can have. */
function meanIsNested(small: Design, large: Design): boolean {
  if (!spans(large.fixed, small.fixed)) return false;
  if (sameNumbers(small.offset, large.offset)) return true;
  return spans(large.fixed, asColumn(small.y.map((_, i) => (small.offset?.[i] ?? 0) - (large.offset?.[i] ?? 0))));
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
  const [few, many] = [small.serial, large.serial];
  if (few && !(many && few.kind === many.kind && sameNumbers(few.positions, many.positions))) return false;
  if (few && many && !sameNumbers(small.groups[few.group].index, large.groups[many.group].index)) return false;
  if (!large.variance && !small.variance) return true;
  const constant = asColumn(small.y.map(() => 1));
  const linkOf = ({ coding }: Design) => coding.options.varianceLink ?? "log";
  if (small.variance && !spans(constant, small.variance.fixed) && linkOf(small) !== linkOf(large)) return false;
  return spans(large.variance?.fixed ?? constant, small.variance?.fixed ?? constant);
}

function zerosAreNested(small: Design, large: Design): boolean {
  const isHurdle = ({ coding }: Design) => coding.options.zeroModel === "hurdle";
  return (
    isHurdle(small) === isHurdle(large) && (!small.zero || (!!large.zero && spans(large.zero.fixed, small.zero.fixed)))
  );
}

/** For two designs on the same rows. */
export function nestingOf(small: Design, large: Design): Nesting {
  const [from, to] = [small, large].map(({ coding }) => chooseFamily(coding.options));
  const addsDispersion = from.name === "poisson" && to.name === "negbin";
  if ((from.name !== to.name && !addsDispersion) || from.link.name !== to.link.name) return undefined;
  if (!sameNumbers(small.weights, large.weights)) return undefined;
  if (![meanIsNested, effectsAreNested, errorsAreNested, zerosAreNested].every((holds) => holds(small, large)))
    return undefined;
  const effects = ({ random }: Design) => random.reduce((total, { columns }) => total + columns, 0);
  const others = [addsDispersion, large.zero && !small.zero, large.serial?.kind === "car1" && !small.serial];
  return { boundary: effects(large) - effects(small) + others.filter(Boolean).length };
}

function covariatesAreNested(small: JointDesign, large: JointDesign): boolean {
  const [few, many] = [small, large].map(({ coding }) => coding.covariates);
  // Columns that change with time have no one value for a subject, and are matched by how they were made.
  const isTimed = [few, many].some(({ coding }) => coding.variables.some(({ name }) => name === large.coding.time));
  if (isTimed) {
    const recipes = new Set(many.coding.inputs.map((input) => JSON.stringify(input)));
    return (
      few.names.every((name) => many.names.includes(name)) &&
      few.coding.inputs.every((input) => recipes.has(JSON.stringify(input))) &&
      JSON.stringify(few.coding.offset) === JSON.stringify(many.coding.offset)
    );
  }
  const [inner, outer] = [small, large].map(({ coding, subjects }) =>
    applyCoding(coding.covariates.coding, { table: subjects }),
  );
  return spans(outer.matrix, inner.matrix) && sameNumbers(inner.offset, outer.offset);
}

/** For two joint designs with the same subjects, visits and outcomes. */
export function jointNestingOf(small: JointDesign, large: JointDesign): Nesting {
  const [few, many] = [small.coding, large.coding];
  const isBaselineNested =
    few.baseline.kind === many.baseline.kind &&
    few.baseline.knots.every((knot) => many.baseline.knots.includes(knot)) &&
    (few.strata.labels.length === 1 || sameNumbers(small.strata, large.strata));
  if (!isBaselineNested || !few.associations.every((name) => many.associations.includes(name))) return undefined;
  if (!covariatesAreNested(small, large)) return undefined;
  const markers = small.markers.map((marker, m) => nestingOf(marker, large.markers[m]));
  return markers.reduce((total, nesting) => total && nesting && { boundary: total.boundary + nesting.boundary });
}
