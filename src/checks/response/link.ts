import { linksOf } from "../../families/index.js";
import { standardized } from "../../numeric/columns.js";
import { times } from "../../numeric/matrix.js";
import { otherScales } from "../fixes/scales.js";
import { meanEvidence, meanTest, typicalGap } from "../score-tests/mean-test.js";
import { OVERLAPPING, type Remedy, type TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";

/** Values are cubed only up to this many SDs, so that a few rows do not decide the test. */
const CAP = 2.5;

/** The square and the cube of standardized values. */
function powers(scores: Float64Array): Float64Array[] {
  const [squares, cubes] = [new Float64Array(scores.length), new Float64Array(scores.length)];
  for (let j = 0; j < scores.length; j++) {
    const capped = Math.max(-CAP, Math.min(scores[j], CAP));
    squares[j] = scores[j] * scores[j];
    cubes[j] = capped * capped * capped;
  }
  return [squares, cubes];
}

/**
 * Pregibon's (1980) test: would the square and the cube of the linear predictor f = xβ̂ improve the mean?
 * Under a link, the square also takes in the term 2fb of (f + b)², by which the random effects would count for more at one
 * end. That part tests the covariance, so the robust form leaves it out, as does a linear model, which has other checks for it.
 */
export function linkFunction(response: CheckedResponse): TestResult[] {
  const { design, parameters, family, primary } = response;
  const predictor = () => {
    const values = times(design.fixed, parameters.fixed, design.offset);
    return standardized(values, values);
  };
  const { scores, sd } = predictor();
  const working = response.workingModel(response.levelOf(scores));
  const test = meanTest(working, powers(scores));
  const components = [...test.components];
  if (components.length === 0) return [];
  if (family.link.name !== "identity" && test.places[0] === 0 && working.group === primary) {
    const tests = response.covarianceTests();
    const spread = tests.test([tests.stretching(scores)]);
    if (spread.components.length) {
      // Adding τs², for the standardized f, multiplies b by 1 + 2τs/sd.
      const [mean, variance] = [test.sds[0], (4 * spread.sds[0]) / sd];
      components[0] = (mean * components[0] + variance * spread.components[0]) / Math.hypot(mean, variance);
    }
  }
  const { name } = family.link;
  // Most wrong links are lopsided, which the square shows, so the test favours it over the cube.
  const favoured = { ...test, lead: test.places[0] === 0 ? components[0] : undefined };
  const evidence = meanEvidence(working, () => powers(predictor().scores), favoured, components);
  return [
    {
      check: "link",
      target: "conditional",
      ...evidence,
      // With no link to get wrong, this is one more test of curves and interactions.
      share: name === "identity" ? OVERLAPPING : 1,
      // A wrong link also distorts the covariance. A fault of the covariance, though, shows most in its own test.
      robust: (suspicion) =>
        components[0] !== test.components[0] && suspicion < evidence.strength ? evidence : evidence.robust(),
      claim: `the ${name} link is wrong`,
      explain() {
        const gap = typicalGap(working, powers(predictor().scores), test);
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
      remedies: () => [...otherLinks(response), ...otherScales(response)],
      rivals: true,
    },
  ];
}

export const otherLinks = ({ family }: CheckedResponse): Remedy[] =>
  linksOf(family.name).flatMap((link) => (link === family.link.name ? [] : [{ change: { link } }]));
