import { InputError } from "../errors.js";
import { cholesky } from "../numeric/cholesky.js";
import { type Matrix, matrixOf, mirror, multiply, transpose } from "../numeric/matrix.js";
import { sortByCluster } from "./clusters.js";
import type { GroupCoding } from "./design.js";
import { effectsOn, hasNormalErrors } from "./effects.js";
import type { StandardizedDesign } from "./standardized.js";
import { TiedParameters } from "./tied-parameters.js";
import { tiedTermsOf } from "./tied-terms.js";

/**
 * Refuses a D that the design cannot determine, whatever the responses. The clusters' covariances ZDZᵀ + σ²I are linear
 * in the entries of D and in σ², so these are identified if the matrices that they multiply are linearly independent.
 */
export function checkIdentifiable(standard: StandardizedDesign): void {
  const { design } = standard;
  design.coding.groups.forEach(({ name, names }, group) => {
    if (names.length <= 1 || effectsOn(design.coding.groups[group], "fixed").size < names.length) return;
    const withError = hasNormalErrors(design.coding) && !design.variance;
    if (independent(standard, group, withError)) return;
    const effects = names.join(", ");
    throw new InputError(
      withError && independent(standard, group, false)
        ? `The data cannot identify the random effects ${effects} of ${name} apart from the error: each cluster has no more rows than effects. ${insteadOfEffects(design.coding.groups[group])}`
        : `The data cannot identify all the variances and covariances of ${effects} in ${name}: a term must vary within clusters to have a random slope. Remove it, or use || to fit no covariance.`,
    );
  });
}

/** Advice for random effects that the errors duplicate. An effect for each visit is meant as a covariance over visits. */
export function insteadOfEffects({ name, parts }: GroupCoding): string {
  const visit = parts.flatMap(({ inputs }) => inputs).find(({ levels }) => levels);
  if (!visit) return "Use fewer random effects.";
  const option = JSON.stringify(`us(${visit.label} | ${name})`);
  return `For repeated measures with an unstructured covariance, take that term out and give the option correlation: ${option}.`;
}

/**
 * With A = ZᵀZ, the inner product of the matrices for D[a,b] and D[c,d] is A[a,c] A[b,d] + A[a,d] A[b,c]. All the matrices
 * of a cluster, that for σ² too, are divided by its number of rows, so that large clusters do not swamp the rest.
 */
function independent(standard: StandardizedDesign, group: number, withError: boolean): boolean {
  const { groups, layout, random, errors, starts, primary } = standard;
  const { size: entries, effects: q, rows, columns } = layout.factors[group];
  const { values } = random[group];
  const clusters = group === primary ? undefined : sortByCluster(groups[group]);
  const bounds = clusters?.starts ?? starts;
  const size = entries + +withError;
  const gram = new Float64Array(size * size);
  const products = new Float64Array(q * q);
  const ties = tiedCombinations(standard, group, withError);
  for (let cluster = 0, nextLook = 4; cluster < bounds.length - 1; cluster++) {
    const count = bounds[cluster + 1] - bounds[cluster];
    products.fill(0);
    for (let j = bounds[cluster]; j < bounds[cluster + 1]; j++) {
      const row = clusters ? clusters.order[j] : j;
      const weight = (errors.weights?.[row] ?? 1) / count;
      for (let a = 0; a < q; a++)
        for (let b = 0; b < q; b++) products[a * q + b] += weight * values[row * q + a] * values[row * q + b];
    }
    for (let e = 0; e < entries; e++) {
      const [a, b] = [rows[e] * q, columns[e] * q];
      for (let f = 0; f <= e; f++) {
        gram[e * size + f] +=
          products[a + rows[f]] * products[b + columns[f]] + products[a + columns[f]] * products[b + rows[f]];
      }
      if (withError && count) gram[entries * size + e] += products[a + columns[e]] / count;
    }
    // A joint model's subject may have no row of this marker.
    if (withError && count) gram[size * size - 1] += 1 / (2 * count);
    if (cluster < nextLook && cluster < bounds.length - 2) continue;
    nextLook *= 2;
    const whole = { rows: size, columns: size, values: mirror(gram.slice(), size) };
    if (isRegular(ties ? multiply(multiply(ties, whole), transpose(ties)) : whole)) return true;
  }
  return false;
}

function isRegular({ rows, values }: Matrix): boolean {
  const factor = values.slice();
  return cholesky(factor, rows) && values.every((value, at) => at % (rows + 1) || factor[at] ** 2 > 1e-11 * value);
}

/** With tied terms, the matrix of each free parameter is a combination of those of the entries. A row has its weights. */
function tiedCombinations(standard: StandardizedDesign, group: number, withError: boolean): Matrix | undefined {
  if (tiedTermsOf(standard.design.coding.groups[group]).length === 0) return undefined;
  const { size, effects, rows, columns } = standard.layout.factors[group];
  // The matrix of a diagonal entry is that of twice the variance.
  const weights = new TiedParameters(standard)
    .covarianceChanges(group)
    .map(({ values }) => rows.map((a, e) => values[a * effects + columns[e]] / (a === columns[e] ? 2 : 1)));
  if (withError) weights.push([...Array<number>(size).fill(0), 1]);
  return matrixOf(weights, size + +withError);
}
