// The random terms whose variances or correlations are tied together: cs(), and cs() or diag() with hom = TRUE.
import { InputError } from "../errors.js";
import type { RandomTerm } from "../formula/random-terms.js";
import { type Matrix, zeros } from "../numeric/matrix.js";
import type { GroupCoding, MixedCoding } from "./design.js";
import type { Span } from "./parameters.js";

/** Under glmmTMB's names: whether the effects have one SD or one each, and one correlation or none. */
export const TIES = {
  cs: { hasOneSd: false, isCorrelated: true, written: "cs()" },
  homcs: { hasOneSd: true, isCorrelated: true, written: "cs(…, hom = TRUE)" },
  homdiag: { hasOneSd: true, isCorrelated: false, written: "diag(…, hom = TRUE)" },
} as const;

export type TieName = keyof typeof TIES;

/** The span is the place of the term's effects among those of its grouping factor. */
export interface TiedTerm extends Span {
  hasOneSd: boolean;
  isCorrelated: boolean;
  written: string;
}

/** What a term of so many effects ties. One effect has nothing to be tied to, and two have one correlation in any case. */
export function tieOf({ structure, homogeneous }: RandomTerm, effects: number): TieName | undefined {
  if (homogeneous && effects > 1) return structure === "cs" ? "homcs" : "homdiag";
  return structure === "cs" && effects > 2 ? "cs" : undefined;
}

export function tiedTermsOf({ parts, terms }: GroupCoding): TiedTerm[] {
  let end = 0;
  return parts.flatMap(({ names: { length: size } }, part) => {
    const { structure } = terms[part];
    end += size;
    return structure ? [{ at: end - size, size, ...TIES[structure] }] : [];
  });
}

export const hasTiedTerms = ({ groups }: MixedCoding): boolean => groups.some((group) => tiedTermsOf(group).length > 0);

export const tiedTermAt = (group: GroupCoding, effect: number): TiedTerm | undefined =>
  tiedTermsOf(group).find(({ at, size }) => effect >= at && effect < at + size);

export const sdCount = ({ hasOneSd, size }: TiedTerm): number => (hasOneSd ? 1 : size);

/** How many fewer parameters a model has than its D has variances and covariances. */
export const constraintCount = ({ groups }: MixedCoding): number =>
  groups.flatMap(tiedTermsOf).reduce((total, term) => {
    const { size, isCorrelated } = term;
    return total + size - sdCount(term) + (isCorrelated ? (size * (size - 1)) / 2 - 1 : 0);
  }, 0);

/** The blocks within which standardizing may mix the columns of Z. Mixing a tied term's would hide its structure. */
export function mixableBlocks(group: GroupCoding): number[] {
  let end = 0;
  return group.blocks.flatMap((size) => {
    end += size;
    return tiedTermAt(group, end - 1) ? Array<number>(size).fill(1) : [size];
  });
}

export function refuseTiedTerms({ groups }: MixedCoding, other: string): void {
  const [term] = groups.flatMap(tiedTermsOf);
  if (term) throw new InputError(`${term.written} cannot be combined with ${other}. Use us() or diag().`);
}

/** The least correlation that all pairs of so many effects can share. */
export const leastCorrelation = (effects: number): number => -1 / (effects - 1);

/**
 * The Cholesky factor of the matrix whose correlations are all ρ = 1 − sin²φ × q/(q − 1). As the angle φ goes from 0 to
 * π/2, ρ goes from 1 to its least value. The factor is smooth in φ at both ends, so a search can stop there.
 */
export function equicorrelationFactor(size: number, angle: number): Matrix {
  // The square roots of the two eigenvalues, 1 − ρ and 1 + (q − 1)ρ. They are made exactly zero at the ends.
  const [contrast, total] = [Math.sqrt(size / (size - 1)) * Math.sin(angle), Math.sqrt(size) * Math.cos(angle)].map(
    (root) => (Math.abs(root) < 1e-13 ? 0 : root),
  );
  const correlation = 1 - contrast ** 2;
  const factor = zeros(size, size);
  for (let j = 0; j < size; j++) {
    const scale = j === 0 ? 1 : contrast / Math.sqrt(1 + (j - 1) * correlation);
    const root = j === size - 1 ? total : Math.sqrt(1 + j * correlation);
    factor.values[j * size + j] = scale * root;
    for (let i = j + 1; i < size; i++) factor.values[i * size + j] = (scale * correlation) / root;
  }
  return factor;
}

/** The angle of a correlation, for `equicorrelationFactor`. */
export const angleOf = (size: number, correlation: number): number =>
  Math.asin(Math.sqrt(Math.max(0, Math.min(1, ((1 - correlation) * (size - 1)) / size))));

/** Values that were equal before they were copied to two or three digits differ by less than this share. */
const ROUNDING = 0.02;

/** Refuses a given D, of which the lower triangle is read, if it lacks the structure of its terms. */
export function checkTies(group: GroupCoding, covariance: Float64Array): void {
  const entry = (a: number, b: number) => covariance[a * group.names.length + b];
  const differ = (values: number[], unit: number) => Math.max(...values) - Math.min(...values) > ROUNDING * unit;
  for (const { at, size, hasOneSd, written } of tiedTermsOf(group)) {
    const effects = Array.from({ length: size }, (_, a) => at + a);
    const variances = effects.map((a) => entry(a, a));
    const correlations = effects
      .flatMap((a, k) => effects.slice(0, k).map((b) => entry(a, b) / Math.sqrt(entry(a, a) * entry(b, b))))
      .filter(Number.isFinite);
    const unequal =
      hasOneSd && differ(variances, Math.max(...variances)) ? "variance" : differ(correlations, 1) && "correlation";
    if (unequal) throw new InputError(`${written} has one ${unequal}, but those given for ${group.name} differ.`);
  }
}
