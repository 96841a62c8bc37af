import { InputError } from "../errors.js";
import { unpack } from "../model/parameters.js";
import { type Shard, shardOfClusters } from "../model/shard.js";
import { constantCoefficients, type StandardizedDesign } from "../model/standardized.js";
import { evenSample } from "../numeric/columns.js";
import { dot, zeros } from "../numeric/matrix.js";
import { seededRandom } from "../numeric/random.js";
import type { ErrorParameters } from "./error-design.js";
import { ErrorModel } from "./error-model.js";
import { visitPatterns } from "./patterns.js";
import { addEffectSlope, errorSlopeTimes } from "./slopes.js";
import { startingErrors } from "./start.js";
import { CovarianceLayout } from "./structures.js";

/** Refuses a structure with an SD or a correlation that no row bears on. */
export function checkVisits({ design, errors, order }: StandardizedDesign): void {
  const { serial, groups, response } = design.coding;
  if (!serial || !errors.serial) return;
  const { kind, position, visits, arms } = serial;
  const layout = new CovarianceLayout(serial);
  const inArm = (arm: number) => (serial.arm ? ` with ${serial.arm.label} = ${arms[arm]}` : "");
  const { cells } = errors;
  const values = Array.from({ length: layout.ratioCount + 1 }, () => new Set<number>());
  for (let j = 0; cells && j < cells.length; j++)
    if (values[cells[j]].size < 2) values[cells[j]].add(design.y[order[j]]);
  const bare = cells ? values.findIndex(({ size }) => size < 2) : -1;
  if (bare >= 0) {
    const visit = layout.cellsInArm > 1 ? ` at ${position.label} = ${visits[bare % layout.cellsInArm]}` : "";
    const where = `${visit}${inArm(Math.floor(bare / layout.cellsInArm))}`;
    const [only] = values[bare];
    throw new InputError(
      `${only === undefined ? `There is no row${where}` : `${response.label} has only the value ${only}${where}`}, so its SD there cannot be estimated. ` +
        "Leave out such a visit, like the baseline of a change from baseline, with the option subset, or use a structure with fewer SDs.",
    );
  }

  const { form } = layout;
  if (form.markov) return;
  const seen = new Uint8Array(layout.size).fill(1, 0, layout.ratioCount);
  for (const { arm, visits: own } of visitPatterns(errors.serial)) {
    const first = layout.firstOf(arm);
    for (let a = 1; a < own.length; a++) {
      for (let b = 0; b < a; b++) {
        const term = form.termOf(own[a], own[b]);
        // A correlation that is no single term is the product of those between its visits.
        seen.fill(1, first + (term < 0 ? own[b] : term), first + (term < 0 ? own[a] : term + 1));
      }
    }
  }
  const unseen = seen.indexOf(0) - layout.ratioCount;
  if (unseen < 0) return;
  const terms = form.terms(visits);
  throw new InputError(
    `No ${groups[serial.group].name}${inArm(Math.floor(unseen / terms.length))} has two rows that show ${terms[unseen % terms.length]}, so ${kind} cannot be estimated. ` +
      `Merge or leave out rare values of ${position.label}, or use a structure with fewer correlations, such as ar1h.`,
  );
}

/** So many clusters nearly always show that a model is identified, which spares a look at the rest. */
const SAMPLED_CLUSTERS = 100;
/** A derivative of V counts as a combination of the others if less than this share of its sum of squares is left. */
const DEPENDENT = 1e-11;

/**
 * The parameters of V = ZDZᵀ + R are identified if its derivatives in them are linearly independent. Returns the place of
 * the first grouping factor whose derivatives are not independent of those before, or "errors" if those of R are not.
 */
export function firstConfounded(whole: Shard): number | "errors" | undefined {
  const parameters = typicalErrors(whole);
  const clusters = whole.starts.length - 1;
  const isSampled = clusters > 2 * SAMPLED_CLUSTERS;
  if (
    isSampled &&
    confoundedIn(shardOfClusters(whole, evenSample(clusters, SAMPLED_CLUSTERS)), parameters) === undefined
  )
    return undefined;
  return confoundedIn(whole, parameters);
}

/** Parameters with no special values, since equal SDs or correlations of zero can make derivatives dependent. */
function typicalErrors({ errors: { variance, serial, link }, layout }: Shard): ErrorParameters {
  const generator = seededRandom(1);
  const jitter = (value: number) => value + 0.1 + 0.2 * generator.uniform();
  return {
    variance:
      variance && link === "identity"
        ? constantCoefficients(variance)
        : new Float64Array(layout.variance.size).map(jitter),
    correlation: serial ? startingErrors(serial).block.map(jitter) : new Float64Array(0),
  };
}

/** Matrices are linearly independent if their products with a few random vectors are. */
function confoundedIn(shard: Shard, parameters: ErrorParameters): number | "errors" | undefined {
  const { layout, random, y } = shard;
  const generator = seededRandom(1);
  const probes = zeros(y.length, Math.max(1, ...random.map(({ columns }) => columns)) + (y.length < 1000 ? 3 : 0));
  for (let k = 0; k < probes.values.length; k++) probes.values[k] = generator.uniform() - 0.5;
  const basis: Float64Array[] = [];
  const isNew = (values: Float64Array): boolean => {
    const before = dot(values, values);
    for (const axis of basis)
      for (let k = 0, along = dot(axis, values); k < values.length; k++) values[k] -= along * axis[k];
    const left = dot(values, values);
    basis.push(values.map((value) => value / Math.sqrt(left)));
    return left > DEPENDENT * before;
  };

  const errors = new ErrorModel(shard.errors);
  for (let i = layout.variance.at; i < layout.size; i++) {
    const direction = unpack(layout, new Float64Array(layout.size).with(i, 1));
    const { values } = errorSlopeTimes(errors, parameters, direction, probes);
    // Variances that are not positive are no question of identification, and the fit has its own message for them.
    if (!values.every(Number.isFinite)) return undefined;
    if (!isNew(values)) return "errors";
  }
  const group = layout.factors.findIndex(({ effects, rows, columns }, g) =>
    rows.some((row, e) => {
      const change = zeros(effects, effects);
      change.values[row * effects + columns[e]] = change.values[columns[e] * effects + row] = 1;
      const product = zeros(probes.rows, probes.columns);
      addEffectSlope(shard, g, change, probes, product);
      return !isNew(product.values);
    }),
  );
  return group < 0 ? undefined : group;
}
