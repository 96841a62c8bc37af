import { chooseFamily } from "../../src/families/index.js";
import { Point } from "../../src/families/point.js";
import { seededRandom } from "../../src/numeric/random.js";

/** The thresholds or other shape parameters that simulated rows have. Student errors get about 5 df, and so a kurtosis. */
export const shapeFor = (family) =>
  Float64Array.from(family.categorical ? [-0.7, 0.4, 1.5] : family.shape ? [family.units?.shifts ? 1.5 : 0.3] : []);

/** Rows { id, t, x, arm, w, y } from a model with a random intercept and slope in t, for the family in `options`. */
export function clustered(
  options,
  { seed = 1, clusters = 30, visits = 6, sd = 0.8, slopeSd = 0.3, intercept = 0.3, dispersion = 4 } = {},
) {
  const family = chooseFamily(options);
  const random = seededRandom(seed);
  const point = new Point();
  point.dispersion = family.units?.shifts || family.massAtZero ? 1 / dispersion : dispersion;
  point.shape = shapeFor(family);
  const rows = [];
  for (let id = 0; id < clusters; id++) {
    const [level, slope] = [sd * random.normal(), slopeSd * random.normal()];
    const count = 1 + Math.floor(random.uniform() * (2 * visits - 1));
    for (let visit = 0; visit < count; visit++) {
      const [t, x, w] = [visit / visits, random.normal(), 1 + Math.floor(4 * random.uniform())];
      point.eta = intercept + level + (0.3 + slope) * t + 0.4 * x - 0.3 * (id % 2);
      point.zeroLogit = -1 + 0.5 * x;
      point.weight = options.weights ? w : 1;
      rows.push({ id: `c${id}`, visit, t, x, arm: id % 2 ? "drug" : "control", w, y: family.draw(point, random) });
    }
  }
  return rows;
}

/** One model of each kind that has a likelihood of its own. */
export const MODELS = [
  {},
  { method: "ML", weights: "w" },
  { variance: "~ t + arm", weights: "w" },
  { variance: "~ t", varianceLink: "identity", correlation: "ar1(visit)" },
  { correlation: "car1(t)", method: "ML" },
  { family: "binomial" },
  { family: "binomial", link: "probit", weights: "w" },
  { family: "binomial", link: "cloglog" },
  { family: "poisson" },
  { family: "negbin" },
  { family: "gamma" },
  { family: "beta" },
  { family: "ordinal" },
  { family: "ordinal", link: "probit" },
  { family: "betabinomial", weights: "w" },
  { family: "negbin1" },
  { family: "truncated_poisson" },
  { family: "tweedie" },
  { family: "student" },
  { family: "poisson", zero: "~ x" },
  { family: "negbin", zero: "~ x", zeroModel: "hurdle" },
];
