// The analyses that are about the population and the parameters.

import {
  AVERAGE_OPTIONS,
  AVERAGE_SURVIVAL_OPTIONS,
  type AverageOptions,
  type AverageSurvivalOptions,
  averageBlocks,
  averageSurvivalSection,
  DIAGNOSE_OPTIONS,
  estimateTables,
  explainedTables,
  INTERVAL_OPTIONS,
  type IntervalOptions,
  intervalTables,
  type JointModel,
  LEVEL_OPTION,
  MARGINAL_COEFFICIENT_OPTIONS,
  type MixedModel,
  marginalCoefficientTables,
  markerNames,
  type OptionSpec,
  type SensitivityOptions,
  sensitivitySection,
  TERM_TEST_OPTIONS,
  type TermTestOptions,
  termTestTables,
} from "../../src/workbench.js";
import { type Analysis, type AnyModel, type FittedModel, listsIn, tablesBlock } from "./analysis.js";

const AT: OptionSpec = {
  name: "at",
  type: "pairs",
  placeholder: "time=0, 6, 12",
  help: "give means at these values, with one column on each line",
};
const WEIGHTS: OptionSpec = {
  name: "weights",
  type: "pairs",
  placeholder: "trend=-1, 0, 1",
  help: "contrasts of your own, one on each line, with a weight for each mean in turn",
};
const FOLLOWED: OptionSpec = {
  name: "terms",
  type: "text",
  list: "only",
  help: "the coefficients to follow, if not those that move most",
};
const HELD_AT: OptionSpec = {
  ...AT,
  placeholder: "age=60",
  help: "hold a covariate at one value, or list the values to compare",
};

export const INFERENCES: Analysis[] = [
  {
    name: "means",
    title: "Means and contrasts",
    about: "Population-averaged means at chosen values, with their differences and ratios.",
    method: "averages",
    specs: [...AVERAGE_OPTIONS.toSpliced(1, 0, AT), WEIGHTS],
    async run(model: FittedModel, { at, weights, ...options }: AverageOptions, control) {
      const lists = { at: listsIn(at, String), weights: listsIn(weights, Number) };
      const means = await model.averages({ ...options, ...lists, ...control });
      return { blocks: averageBlocks(means), results: { means } };
    },
  },
  {
    name: "survival",
    title: "Survival in the population",
    about: "Survival and the restricted mean survival time, averaged over the subjects, with differences between arms.",
    method: "averageSurvival",
    specs: AVERAGE_SURVIVAL_OPTIONS.toSpliced(2, 0, HELD_AT),
    isAboutEvent: true,
    async run(model: JointModel, { at, ...options }: AverageSurvivalOptions, control) {
      const survival = await model.averageSurvival({ ...options, at: listsIn(at, String), ...control });
      return (await averageSurvivalSection(model.fit, survival, control))[0];
    },
  },
  {
    name: "marginal",
    title: "Population-averaged coefficients",
    about:
      "Under a link other than the identity, they differ from the report’s, which compare the means of one cluster.",
    method: "marginalCoefficients",
    specs: MARGINAL_COEFFICIENT_OPTIONS,
    async run(model: FittedModel, options: object) {
      const marginalCoefficients = await model.marginalCoefficients(options);
      return { ...tablesBlock(marginalCoefficientTables(marginalCoefficients)), results: { marginalCoefficients } };
    },
  },
  {
    name: "tests",
    title: "Tests of terms",
    about: "One test for each term, over all its columns.",
    method: "termTests",
    specs: TERM_TEST_OPTIONS,
    async run(model: FittedModel, options: TermTestOptions) {
      const tests = await model.termTests(options);
      return {
        ...tablesBlock(termTestTables(tests, options.type ?? 2, markerNames(model.options))),
        results: { tests },
      };
    },
  },
  {
    name: "intervals",
    title: "Profile or bootstrap intervals",
    about: "They are slower than the report’s Wald intervals, and more accurate, above all for variances.",
    method: "intervals",
    specs: INTERVAL_OPTIONS,
    async run(model: FittedModel, options: IntervalOptions, control) {
      const intervals = await model.intervals({ ...options, ...control });
      return { ...tablesBlock(intervalTables(intervals, markerNames(model.options))), results: { intervals } };
    },
  },
  {
    name: "sensitivity",
    title: "Sensitivity to the findings",
    about: "Applies the fixes one after another until none helps, and shows how far the estimates move.",
    method: "sensitivity",
    specs: [FOLLOWED, LEVEL_OPTION, ...DIAGNOSE_OPTIONS.filter(({ name }) => name === "timeLimit")],
    quotesCommands: true,
    async run(model: FittedModel, options: SensitivityOptions, control) {
      const path = await model.sensitivity({ ...options, ...control });
      return { blocks: sensitivitySection(path).blocks, proposal: path.steps.slice(1).at(-1)?.options };
    },
  },
  {
    name: "explained",
    title: "Variance explained",
    about: "The intraclass correlation, and the marginal and conditional R².",
    method: "explained",
    specs: [],
    async run(model: MixedModel, _, control) {
      const explained = await model.explained(control);
      return { ...tablesBlock(explainedTables(explained)), results: { explained } };
    },
  },
  {
    name: "estimates",
    title: "Estimates",
    about: "Every parameter, with its Wald interval.",
    method: "parameters",
    specs: [LEVEL_OPTION],
    run: async (model: AnyModel, { level = 0.95 }: { level?: number }) =>
      tablesBlock(estimateTables(model.parameters({ level }), level, markerNames(model.options))),
  },
];
