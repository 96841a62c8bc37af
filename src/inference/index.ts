export { type Average, type Averages, averageMeans } from "./averages.js";
export { type ComparedModel, type Comparison, compareFits } from "./compare.js";
export type { Contrast } from "./contrasts.js";
export { type Explained, explainedVariance } from "./explained.js";
export { type Interval, type Intervals, intervals } from "./intervals.js";
export { type MarginalCoefficients, marginalCoefficients } from "./marginal-coefficients.js";
export type {
  AverageOptions,
  CompareOptions,
  IntervalOptions,
  MarginalCoefficientOptions,
  TermTestOptions,
} from "./options.js";
export { type TermTest, testTerms } from "./term-tests.js";
