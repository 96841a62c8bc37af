// Contrasts of a discrete response. Each is a function with mean zero, less its regression on the score in η or on the
// response itself, so that a random effect on the mean hardly moves it.
import { type Family, logDensity } from "../../families/family.js";
import { moments } from "../../families/moments.js";
import { DISPERSION, MEAN, Point, SHAPE } from "../../families/point.js";
import { eachResponse, LawTable } from "../score-tests/discrete-law.js";
import { efficientScores } from "../score-tests/evidence.js";
import { NEGLIGIBLE_WEIGHT, type PosteriorGrid } from "../score-tests/posterior-grid.js";
import type { RowContrast } from "../score-tests/row-scores.js";

/** How a contrast is made. */
export interface ContrastRecipe {
  /** Writes functions of the point's response that have mean zero. The last is freed of those before it. */
  write(point: Point, out: Float64Array): void;
  size: number;
  /** A factor that keeps a few rows from deciding the test. */
  weigh?(point: Point): number;
  /** Only the positive responses take part. */
  positivesOnly?: boolean;
}

/** The weights that make the contrast from the functions, and its variance and third moment. */
interface ContrastLaw {
  weights: Float64Array;
  variance: number;
  third: number;
}

/** A zero among counts in the thousands has a probability that underflows. It is given this one, so that it is noticed. */
const IMPOSSIBLE = 1e-30;

function lawOf(family: Family, recipe: ContrastRecipe, point: Point): ContrastLaw {
  const { size } = recipe;
  const outcomes: { probability: number; values: Float64Array }[] = [];
  const factor = recipe.weigh?.(point) ?? 1;
  eachResponse(family, point, (probability) => {
    if (recipe.positivesOnly && point.y === 0) return;
    const values = new Float64Array(size);
    recipe.write(point, values);
    outcomes.push({ probability, values });
  });
  const total = outcomes.reduce((sum, { probability }) => sum + probability, 0);
  const expect = (f: (values: Float64Array) => number) =>
    outcomes.reduce((sum, { probability, values }) => sum + probability * f(values), 0) / total;
  if (expect((values) => values[size - 1] ** 2) < IMPOSSIBLE) {
    const weights = new Float64Array(size).fill(factor, size - 1);
    return { weights, variance: factor ** 2 * IMPOSSIBLE, third: factor ** 3 * IMPOSSIBLE };
  }
  const regression = efficientScores(
    (a, b) => expect((values) => values[a] * values[b]),
    new Float64Array(size),
    size - 1,
  );
  const [unit] = regression.weights();
  if (!unit) return { weights: new Float64Array(size), variance: 0, third: 0 };
  const sd = factor * regression.sds[0];
  const weights = unit.map((weight) => weight * sd);
  const third = expect((values) => values.reduce((sum, value, a) => sum + weights[a] * value, 0) ** 3);
  return { weights, variance: sd * sd, third };
}

/** The contrast of each row at the nodes of a grid. Its weights and moments come from a table, and its mean is exactly 0. */
export function discreteContrast(grid: PosteriorGrid, recipe: ContrastRecipe): RowContrast {
  const { family, y } = grid.rows;
  const table = new LawTable(family, (point) => lawOf(family, recipe, point));
  const functions = new Float64Array(recipe.size);
  return (row, { values, variances, thirds }) => {
    if (recipe.positivesOnly && y[row] === 0) return false;
    for (let k = 0; k < grid.count; k++) {
      values[k] = variances[k] = thirds[k] = 0;
      if (!(grid.posterior[k] > NEGLIGIBLE_WEIGHT)) continue;
      const point = grid.aim(row, k);
      const law = table.near(point);
      if (!(law.variance > 0)) continue;
      recipe.write(point, functions);
      for (let a = 0; a < functions.length; a++) values[k] += law.weights[a] * functions[a];
      variances[k] = law.variance;
      thirds[k] = law.third;
    }
    return true;
  };
}

/** The mean and variance of a count, and its chance of being zero. With a zero model, those of the positive counts. */
export class CountMoments {
  count = 0.5;
  mean = 0.5;
  variance = 0.5;
  private readonly atZero = new Point();

  constructor(private readonly family: Family) {}

  zeroChance(point: Point): number {
    this.atZero.copy(point).y = 0;
    return Math.exp(logDensity(this.family, this.atZero));
  }

  set(point: Point): this {
    const { family } = this;
    const trials = family.trials ? point.weight : 1;
    moments(family, point, 0);
    const positive = family.zeroModel ? Math.max(1 - this.zeroChance(point), 1e-12) : 1;
    this.count = trials * point.y;
    this.mean = (trials * point.mean) / positive;
    this.variance = Math.max(0, (trials * trials * point.variance) / positive - (1 - positive) * this.mean ** 2);
    return this;
  }
}

/** The second orthogonal polynomial of the count, which is large when counts vary more than the family allows. */
export function spreadRecipe(family: Family): ContrastRecipe {
  const counts = new CountMoments(family);
  return {
    size: 2,
    positivesOnly: family.zeroModel !== undefined,
    write(point, out) {
      const { count, mean, variance } = counts.set(point);
      out[0] = count - mean;
      out[1] = (count - mean) ** 2 - variance;
    },
    weigh(point) {
      const { mean, variance } = counts.set(point);
      return 1 / (Math.sqrt(1 + variance) * Math.max(1, variance / mean) ** 1.5);
    },
  };
}

/** A zero counts for one over its probability, but for no more than one over this. */
const RARE_ZERO = 0.05;

/** The indicator of zero, freed of the dispersion too, which could otherwise take up the extra zeros. */
export function zerosRecipe(family: Family, isDispersionFree: boolean): ContrastRecipe {
  const counts = new CountMoments(family);
  const size = isDispersionFree ? 3 : 2;
  return {
    size,
    write(point, out) {
      out[size - 1] = (point.y === 0 ? 1 : 0) - counts.zeroChance(point);
      if (isDispersionFree) logDensity(family, point);
      else family.evaluate(point);
      out[0] = point.scores[MEAN];
      if (isDispersionFree) out[1] = point.scores[DISPERSION];
    },
    weigh: (point) => 1 / (counts.zeroChance(point) + RARE_ZERO),
  };
}

/** The score in the predictor at this place of a point: the log dispersion, or the logit of a structural zero. */
export const scoreRecipe = (family: Family, place: number): ContrastRecipe => ({
  size: 2,
  write(point, out) {
    if (place === DISPERSION) logDensity(family, point);
    else family.evaluate(point);
    out[0] = point.weight * point.scores[MEAN];
    out[1] = point.weight * point.scores[place];
  },
});

/** For an ordinal response: the score of moving threshold k in proportion to k to this power, freed of the lower powers. */
export const thresholdRecipe = (family: Family, power: number): ContrastRecipe => ({
  size: power + 1,
  write(point, out) {
    const { y, shape, scores } = point;
    logDensity(family, point);
    out.fill(0);
    for (let side = 0; side < 2; side++) {
      const threshold = family.shape?.entryOf?.(y, side, shape.length) ?? -1;
      for (let k = 0; threshold >= 0 && k <= power; k++) out[k] += threshold ** k * scores[SHAPE + side];
    }
  },
});
