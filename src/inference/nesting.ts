// Whether one model of a response is a special case of another. That is judged from their matrices, however they were written.

import { exchangeable, toeplitz, unstructured } from "../covariance/forms.js";
import { structureIsNested } from "../covariance/nesting.js";
import { STRUCTURES } from "../covariance/structures.js";
import { chooseFamily } from "../families/index.js";
import { withIntercept } from "../fit/separation.js";
import { AUXILIARY_NAMES, type Design, type PredictorName } from "../model/design.js";
import { correlationKeys, effectsOn } from "../model/effects.js";
import { componentCount } from "../model/mixture.js";
import { indexesOf } from "../model/parameters.js";
import { type TiedTerm, tiedTermsOf } from "../model/tied-terms.js";
import { asColumn, columnsOf } from "../numeric/columns.js";
import { addUp, type Matrix, zeros } from "../numeric/matrix.js";
import { extent } from "../numeric/summary.js";
import { containsColumns, sameNumbers, takeColumns } from "./columns.js";

/** That one model is a special case of another. */
export type ModelNesting =
  | {
      /** The number of its constraints that are on the other's boundary. */
      boundary: number;
      /** The other's mixture has more normals or more effects, so that the likelihood ratio follows no χ². */
      widensMixture: boolean;
    }
  | undefined;

/** Random effects that may correlate with each other: their clusters, and their columns of each predictor's Z. */
interface CorrelatedEffects {
  index: Int32Array;
  size: number;
  columns: Map<string, Matrix>;
  /** The tied term that they belong to, if any. The uncorrelated effects of one term have the same object. */
  tied?: TiedTerm;
}

const constantOn = ({ y }: Design): Matrix => asColumn(y.map(() => 1));

/** Whether every mean that the small model can have, the large one can have. */
function meanIsNested(small: Design, large: Design): boolean {
  const columns = withIntercept(large, chooseFamily(large.coding.options).categorical === true);
  if (!containsColumns(columns, small.fixed)) return false;
  if (sameNumbers(small.offset, large.offset)) return true;
  return containsColumns(columns, asColumn(small.y.map((_, i) => (small.offset?.[i] ?? 0) - (large.offset?.[i] ?? 0))));
}

/** A Gaussian model's log σ² and a Student model's log σ differ only by a factor, so they count as one predictor. */
const roleOf = (name: PredictorName): string => (name === "variance" ? "dispersion" : name);

function correlatedEffectsOf(design: Design): CorrelatedEffects[] {
  return design.coding.groups.flatMap((group, g) => {
    const keys = correlationKeys(group);
    const terms = tiedTermsOf(group);
    return [...new Set(keys)].map((key) => {
      const columns = new Map<string, Matrix>();
      for (const name of ["fixed", ...AUXILIARY_NAMES] as const) {
        const own = indexesOf(effectsOn(group, name)).filter((effect) => keys[effect] === key);
        const predictor = name === "fixed" ? design : design[name];
        if (predictor && own.length > 0) columns.set(roleOf(name), takeColumns(predictor.random[g], own));
      }
      const tied = terms.find((term) => indexesOf(term).includes(keys.indexOf(key)));
      return { index: design.groups[g].index, size: keys.filter((own) => own === key).length, columns, tied };
    });
  });
}

function liesWithin(inner: CorrelatedEffects, outer: CorrelatedEffects): boolean {
  if (!sameNumbers(inner.index, outer.index)) return false;
  return [...inner.columns].every(([role, matrix]) => {
    const wider = outer.columns.get(role);
    return wider !== undefined && containsColumns(wider, matrix);
  });
}

/** The single effects of some blocks, each with its role and its column. */
const singleEffects = (blocks: CorrelatedEffects[]) =>
  blocks.flatMap(({ columns }) =>
    [...columns].flatMap(([role, matrix]) => columnsOf(matrix).map((values) => ({ role, values }))),
  );

/**
 * If the blocks `inner` together are a special case of the tied term whose blocks are `outer`, the number of constraints
 * on its boundary. A tied term is not the same after its columns are mixed or scaled, so they are compared as they are.
 */
function boundaryWithinTied(
  inner: CorrelatedEffects[],
  outer: CorrelatedEffects[],
  tied: TiedTerm,
): number | undefined {
  const { hasOneSd, isCorrelated, size } = tied;
  // Compound symmetry with one SD is the sum of two variances: that of the effects' mean, and that of their contrasts.
  if (inner.length === 0) return hasOneSd ? 1 + +isCorrelated : size;
  const [few, many] = [inner, outer].map(singleEffects);
  const isAmong = (effects: typeof many) =>
    few.every(({ role, values }) => effects.some((own) => own.role === role && sameNumbers(own.values, values)));
  // One effect on the sum of the columns, such as (1 | id) in cs(0 + f | id), is a correlation of 1.
  const total = { role: many[0].role, values: addUp(many.map(({ values }) => values)) };
  if (isCorrelated && few.length === 1 && isAmong([total])) return 1;
  if (!isAmong(many)) return undefined;
  if (!hasOneSd && inner.length === few.length) return size - few.length;
  const own = inner[0].tied;
  const isOneTerm = own && few.length === size && inner.every((block) => block.tied === own);
  return isOneTerm && (own.hasOneSd || !hasOneSd) && (isCorrelated || !own.isCorrelated) ? 0 : undefined;
}

/** An indicator for each visit, if the errors have a variance for each. */
function visitIndicators({ serial }: Design): Matrix | undefined {
  if (!serial?.visits || !STRUCTURES[serial.kind].heterogeneous) return undefined;
  const indicators = zeros(serial.visits.length, extent(serial.visits)[1] + 1);
  for (const [i, visit] of serial.visits.entries()) indicators.values[i * indicators.columns + visit] = 1;
  return indicators;
}

/**
 * Whether the large model's error covariance can stand in for these random effects. An unstructured matrix holds any that
 * depend only on the visit. A random intercept over plain errors is compound symmetry, which Toeplitz matrices hold too.
 */
function isAbsorbed({ index, columns }: CorrelatedEffects, small: Design, large: Design): boolean {
  const [{ serial }, matrix] = [large, columns.get("fixed")];
  if (!serial || !matrix || columns.size > 1 || large.weights || large.variance) return false;
  if (!sameNumbers(index, large.groups[serial.group].index)) return false;
  const { form } = STRUCTURES[serial.kind];
  if (form === unstructured) return containsColumns(visitIndicators(large) ?? constantOn(large), matrix);
  return (
    (form === exchangeable || form === toeplitz) &&
    !small.serial &&
    !small.variance &&
    containsColumns(constantOn(large), matrix)
  );
}

/** The number of random effects that the large model adds, or undefined if it lacks some of the small one's. */
function effectsAdded(small: Design, large: Design): number | undefined {
  const outer = correlatedEffectsOf(large);
  const untied = outer.filter(({ tied }) => !tied);
  let added = untied.reduce((total, { size }) => total + size, 0);
  let left: CorrelatedEffects[] = [];
  for (const inner of correlatedEffectsOf(small)) {
    if (untied.some((own) => liesWithin(inner, own))) added -= inner.size;
    else left.push(inner);
  }
  for (const term of new Set(outer.flatMap(({ tied }) => tied ?? []))) {
    const blocks = outer.filter(({ tied }) => tied === term);
    const inner = left.filter((effects) => blocks.some((own) => liesWithin(effects, own)));
    const boundary = boundaryWithinTied(inner, blocks, term);
    if (boundary === undefined) return undefined;
    added += boundary;
    left = left.filter((effects) => !inner.includes(effects));
  }
  return left.every((inner) => isAbsorbed(inner, small, large)) ? added : undefined;
}

function dispersionIsNested(small: Design, large: Design): boolean {
  const [few, many] = [small, large].map(({ variance, dispersion }) => (variance ?? dispersion)?.fixed);
  const constant = constantOn(small);
  if (!few || containsColumns(constant, few)) return !many || containsColumns(many, constant);
  if (!many) return containsColumns(visitIndicators(large) ?? constant, few);
  const linkOf = ({ coding }: Design) => coding.options.varianceLink ?? "log";
  return linkOf(small) === linkOf(large) && containsColumns(many, few);
}

function zerosAreNested(small: Design, large: Design): boolean {
  const isHurdle = ({ coding }: Design) => chooseFamily(coding.options).zeroModel === "hurdle";
  if (isHurdle(small) !== isHurdle(large)) return false;
  return !small.zero || (large.zero !== undefined && containsColumns(large.zero.fixed, small.zero.fixed));
}

/** For two designs on the same rows. */
export function responseNestingOf(small: Design, large: Design): ModelNesting {
  const [from, to] = [small, large].map(({ coding }) => chooseFamily(coding.options));
  const widensFamily = to.contains?.name === from.name;
  if ((from.name !== to.name && !widensFamily) || from.link.name !== to.link.name) return undefined;
  const addedComponents = componentCount(large.coding) - componentCount(small.coding);
  if (!sameNumbers(small.weights, large.weights) || addedComponents < 0) return undefined;
  if (![meanIsNested, structureIsNested, dispersionIsNested, zerosAreNested].every((holds) => holds(small, large)))
    return undefined;
  const effects = effectsAdded(small, large);
  if (effects === undefined) return undefined;
  const others = [
    widensFamily && to.contains?.onBoundary,
    large.zero && !small.zero,
    // A correlation in continuous time cannot be negative.
    large.serial?.kind === "car1" && !small.serial,
  ];
  return {
    boundary: effects + others.filter(Boolean).length,
    widensMixture: addedComponents > 0 || (effects > 0 && componentCount(large.coding) > 1),
  };
}
