import { linksOf } from "../families/index.js";
import { multiply, times } from "../numeric/matrix.js";
import { columnsOf } from "./covariance-test.js";
import { chiSquare } from "./evidence.js";
import { directionOf, type Form } from "./forms.js";
import { meanTest, typicalGap } from "./mean-test.js";
import type { Probe } from "./probe.js";
import type { Response } from "./response.js";
import { transforms } from "./transforms.js";
import { standardized } from "./variables.js";
import { rounded } from "./wording.js";

/**
 * Pregibon's (1980) test: would the square and the cube of the linear predictor f = xβ̂ improve the mean?
 * The square also takes in the term 2fb of (f + b)², by which the random effects would count for more at one end.
 */
export function link(response: Response): Probe[] {
  const { design, parameters, family, primary } = response;
  const predictor = () => standardized(times(design.fixed, parameters.fixed, design.offset));
  const powers = (scores: Float64Array) => [
    scores.map((score) => score * score),
    scores.map((score) => Math.max(-2.5, Math.min(score, 2.5)) ** 3),
  ];
  const { scores, sd } = predictor();
  const panel = response.panel(response.levelOf(scores));
  const test = meanTest(panel, powers(scores));
  const components = [...test.components];
  if (components.length === 0) return [];
  if (test.places[0] === 0 && panel.group === primary) {
    const tests = response.covarianceTests();
    const pairs: Form["pairs"] = columnsOf(multiply(design.random[primary], parameters.factors[primary])).map((z) => [
      directionOf(panel, z),
      directionOf(
        panel,
        z.map((loading, j) => (4 * loading * scores[j]) / sd),
      ),
    ]);
    const spread = tests.test([tests.covariance(pairs)]);
    if (spread.components.length) {
      const [mean, variance] = [test.sds[0], spread.sds[0]];
      components[0] = (mean * components[0] + variance * spread.components[0]) / Math.hypot(mean, variance);
    }
  }
  const { name } = family.link;
  return [
    {
      check: "link",
      target: "conditional",
      ...chiSquare(components),
      claim: `the ${name} link is wrong`,
      explain() {
        const gap = typicalGap(panel, powers(predictor().scores), test);
        return {
          message: `The response does not follow the ${name} link: a curve in the linear predictor departs from the fit by typically ${rounded(gap)} ${response.scale}.`,
          effect: {
            value: gap,
            measure: `root mean square gap between a curved link and the fit, ${response.scale}`,
            negligible: response.isNegligible(gap),
          },
          advice: "The predictors may not add up on this scale: try interactions, or splines in them.",
        };
      },
      remedies: () => [
        ...linksOf(family.name)
          .filter((other) => other !== name)
          .map((other) => ({ change: { link: other } })),
        ...transforms(response),
      ],
      rivals: true,
    },
  ];
}
