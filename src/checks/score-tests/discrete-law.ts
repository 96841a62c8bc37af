import { type Family, logDensity } from "../../families/family.js";
import { moments } from "../../families/moments.js";
import { Point } from "../../families/point.js";

/** The moments of a distribution change little over these steps in η, and in its other predictors. */
const ETA_STEP = 0.1;
const OTHER_STEP = 0.25;
/** Predictors are tabulated this far either side of 0. Past that, the distribution has reached a limit. */
const REACH = 25;
/** Numbers of trials up to this are tabulated one by one, and larger ones in steps of a tenth. */
const EXACT_TRIALS = 30;
/** A logit at which a structural zero is as good as impossible. */
const NO_ZEROS = -50;

/**
 * Visits the possible responses of a discrete family with their probabilities, leaving the point evaluated at each.
 * Where the probabilities change slowly, one response stands for several.
 */
export function eachResponse(family: Family, point: Point, visit: (probability: number) => void): void {
  const { weight, zeroLogit } = point;
  const trials = family.trials ? weight : 1;
  const probabilityOf = (count: number): number => {
    point.y = count / trials;
    return Math.exp(logDensity(family, point));
  };
  point.zeroLogit = NO_ZEROS;
  moments(family, point, 0);
  point.zeroLogit = zeroLogit;
  const [mean, sd] = [trials * point.mean, trials * Math.sqrt(Math.max(point.variance, 0))];
  const last = family.trials ? trials : family.categorical ? point.shape.length + 1 : Number.POSITIVE_INFINITY;
  if (!family.categorical && family.support.holds(0)) visit(probabilityOf(0));
  const first = family.categorical ? 1 : Math.max(1, Math.floor(mean - 10 * sd - 5));
  for (let count = first, total = 0, stride = 1; count <= last; count += stride) {
    // A tail that still matters 16 SDs out is a heavy one, which changes slowly.
    const scale = Math.max(sd / 4, (count - mean) / 64);
    const half = family.categorical ? 0 : Math.floor(Math.min(count / 16, (last - count) / 16, scale));
    stride = 2 * half + 1;
    const probability = stride * probabilityOf(count + half);
    total += probability;
    if (probability > 0) visit(probability);
    if (last > 1000 && count > mean + 3 && !(probability > 1e-11 * total)) break;
  }
}

/** Something computed from a discrete distribution, remembered for the nearest tabulated values of its predictors. */
export class LawTable<Law> {
  private readonly laws = new Map<number, Law>();
  private readonly point = new Point();
  /** The dispersion and the zero logit are tabulated from their first values, so that constant ones are exact. */
  private origin: Point | undefined;

  constructor(
    private readonly family: Family,
    private readonly compute: (point: Point) => Law,
  ) {}

  near(at: Point): Law {
    this.origin ??= new Point().copy(at);
    const { origin, family } = this;
    const eta = stepsBetween(0, at.eta, ETA_STEP);
    const dispersion = stepsBetween(origin.logDispersion, at.logDispersion, OTHER_STEP);
    const zero = stepsBetween(origin.zeroLogit, at.zeroLogit, OTHER_STEP);
    const size = family.trials ? at.weight : 1;
    const trials = Math.round(size <= EXACT_TRIALS ? size : Math.exp(Math.round(10 * Math.log(size)) / 10));
    const key = (((trials - 1) * 512 + zero) * 512 + dispersion) * 512 + eta;
    const known = this.laws.get(key);
    if (known !== undefined) return known;
    const point = this.point.copy(origin);
    point.eta = eta * ETA_STEP;
    point.logDispersion = withinReach(origin.logDispersion) + dispersion * OTHER_STEP;
    point.zeroLogit = withinReach(origin.zeroLogit) + zero * OTHER_STEP;
    point.weight = Math.max(trials, 1);
    const law = this.compute(point);
    this.laws.set(key, law);
    return law;
  }
}

const withinReach = (value: number): number => Math.max(-REACH, Math.min(value, REACH));
const stepsBetween = (from: number, to: number, step: number): number =>
  Math.round((withinReach(to) - withinReach(from)) / step);

/** Each response's Fisher information for η, per unit of weight. */
export const informationTable = (family: Family): LawTable<number> =>
  new LawTable(family, (point) => {
    let information = 0;
    eachResponse(family, point, (probability) => {
      information += probability * point.weight * point.score ** 2;
    });
    return information;
  });
