import { errorDesign, errorVariances } from "../../covariance/error-design.js";
import { correlationKeys, effectsOn, factorEntries } from "../../model/effects.js";
import { columnRange, columnsOf } from "../../numeric/columns.js";
import { dot, type Matrix, multiply, take, times, transpose } from "../../numeric/matrix.js";
import { orthogonalize, standardizeCoefficients } from "../../numeric/standardize.js";
import {
  type CovarianceChange,
  changeInformation,
  changeScores,
  eachClusterScore,
  offDiagonal,
  type ReducedColumn,
  reducedColumn,
} from "./covariance-change.js";
import { type EfficientScores, efficientScores, MOST_CORRELATED_ROWS, type ScoreCombination } from "./evidence.js";
import type { WorkingModel } from "./working-model.js";

export interface CovarianceTest extends EfficientScores {
  combination?: ScoreCombination<CovarianceChange>;
  /** Each change's z if it were the only one tested; 0 for one that the model's own parameters make already. */
  alone(): number[];
  /** Outside the Gaussian family: each component's variance, by the spread of the clusters' own scores. The model says 1. */
  observedVariances(): number[];
}

/** Score tests of changes to a working model's covariance, allowing for the variance parameters that the model has. */
export class CovarianceTests {
  /** The columns of ZT, which are orthogonal within their blocks. */
  readonly effects: ReducedColumn[];
  private readonly transform: Matrix;
  /** Whether rows hold so little information that more variance in a single row would look like a shift of its mean. */
  private readonly sparse: boolean;
  readonly nuisance: CovarianceChange[];
  private readonly known = new WeakMap<CovarianceChange, WeakMap<CovarianceChange, number>>();
  private scores: number[] | undefined;

  constructor(private readonly working: WorkingModel) {
    const { design, group, scales } = working;
    const coding = design.coding.groups[group];
    // The mean's effects come first, and those of other predictors have no part in this covariance.
    const size = effectsOn(coding, "fixed").size;
    const random = columnRange(design.random[group], { at: 0, size });
    this.transform = orthogonalize(random, coding.blocks);
    this.effects = columnsOf(random).map((column) => reducedColumn(working, column));
    this.sparse = scales !== undefined && working.family.discrete && dot(scales, scales) < scales.length;
    const { rows, columns } = factorEntries(correlationKeys(coding).slice(0, size), true);
    const entries = rows.map((a, k): CovarianceChange["pairs"] => [[this.effects[a], this.effects[columns[k]]]]);
    this.nuisance = entries.map((pairs) => this.covariance(pairs));
    if (!scales) this.nuisance.push(...errorChanges(working));
    else if (!this.sparse) this.nuisance.push(...entries.map(offDiagonal));
  }

  /** The change made by a covariance between a new random effect and one that the model has. */
  covariance(pairs: CovarianceChange["pairs"]): CovarianceChange {
    return this.sparse ? offDiagonal(pairs) : { pairs };
  }

  /** The change made by multiplying each row's z b by 1 + τf/2, which is ZDZᵀF for the diagonal F of `rates`. Its pairs are those of (ZT)(T⁻¹DZᵀF). */
  stretching(rates: Float64Array): CovarianceChange {
    const { working, effects, transform } = this;
    const factor = working.parameters.factors[working.group];
    const turned = columnsOf(multiply(factor, transpose(factor))).map((column) =>
      standardizeCoefficients(transform, column.subarray(0, effects.length)),
    );
    return this.covariance(
      effects.map((effect, a) => {
        const weights = turned.map((column) => column[a]);
        const partner = times(working.design.random[working.group], weights);
        for (let j = 0; j < partner.length; j++) partner[j] *= rates[j];
        return [effect, reducedColumn(working, partner)];
      }),
    );
  }

  /** The information between two changes, computed once. */
  private readonly information = (first: CovarianceChange, second: CovarianceChange): number => {
    const row = this.known.get(first) ?? new WeakMap<CovarianceChange, number>();
    const value =
      row.get(second) ?? this.known.get(second)?.get(first) ?? changeInformation(this.working, first, second);
    this.known.set(first, row.set(second, value));
    return value;
  };

  test(changes: CovarianceChange[]): CovarianceTest {
    const { working, nuisance, information } = this;
    const all = [...nuisance, ...changes];
    const scores = this.scores ? [...this.scores, ...changeScores(working, changes)] : changeScores(working, all);
    this.scores = scores.slice(0, nuisance.length);
    const testOf = (places: number[]) =>
      efficientScores(
        (i, j) => information(all[places[i]], all[places[j]]),
        places.map((place) => scores[place]),
        nuisance.length,
      );
    const alone = () => changes.map((_, k) => testOf([...nuisance.keys(), nuisance.length + k]).components[0] ?? 0);
    const joint = testOf([...all.keys()]);
    const test = { ...joint, alone, observedVariances: () => observedVariances(working, all, joint) };
    if (working.order.length > MOST_CORRELATED_ROWS) return test;
    const combination = { source: this, covariance: information, scores: all, nuisanceCount: nuisance.length };
    return { ...test, combination: { ...combination, weights: test.weights } };
  }
}

function observedVariances(working: WorkingModel, changes: CovarianceChange[], test: EfficientScores): number[] {
  if (!working.grid) return test.components.map(() => 1);
  const weights = test.weights();
  const variances = test.components.map((z) => -(z * z) / working.clusterCount);
  eachClusterScore(working, changes, (scores) => {
    for (let k = 0; k < weights.length; k++) variances[k] += dot(weights[k], scores) ** 2;
  });
  return variances;
}

/** The Gaussian error model's parameters. A correlation is stood in for by its first lag, which errs on the safe side. */
function errorChanges({ design, parameters, order, starts }: WorkingModel): CovarianceChange[] {
  const count = order.length;
  let diagonals: Float64Array[] = [new Float64Array(count).fill(1)];
  if (design.variance) {
    const terms = { ...design.variance.fixed, values: design.variance.fixed.values.slice() };
    orthogonalize(terms);
    const errors = { ...errorDesign(design), weights: undefined };
    const variances = errors.link === "identity" ? errorVariances(errors, parameters) : undefined;
    diagonals = columnsOf(terms).map((term) => take(variances ? term.map((x, j) => x / variances[j]) : term, order));
  }
  const changes: CovarianceChange[] = diagonals.map((diagonal) => ({ pairs: [], diagonal }));
  if (!design.serial) return changes;
  const lag = new Float64Array(count).fill(1);
  for (const start of starts) lag[start] = 0;
  return [...changes, { pairs: [], lag }];
}
