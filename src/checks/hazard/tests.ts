import type { JointDesign } from "../../model/joint/design.js";
import type { JointParameters } from "../../model/joint/parameters.js";
import { hazardsOf, RECURRENT } from "../../model/joint/processes.js";
import { take } from "../../numeric/matrix.js";
import type { Effects } from "../../posterior/effects.js";
import type { CheckSubject } from "../diagnosis.js";
import { chiSquare, type EfficientScores, efficientScores, sumOfSquares } from "../score-tests/evidence.js";
import { notRunBecause, type TestResult, type TestRun } from "../test-result.js";
import { ratioText } from "../wording.js";
import { checkedHazard, FEWEST_EVENTS, type HazardAlternative } from "./alternatives.js";
import { associationAlternatives } from "./associations.js";
import { baselineAlternatives } from "./baseline.js";
import { curves, interactions, proportionality } from "./covariates.js";
import { hazardScores } from "./scores.js";

const HAZARD_CHECKS = ["baseline", "proportional-hazards", "nonlinearity", "interaction", "association"] as const;

/** The checks of a joint model's hazards, one by one. */
export function hazardTests(design: JointDesign, parameters: JointParameters, posterior: Effects): TestRun {
  const run: TestRun = { results: [], notRun: [] };
  hazardsOf(design.coding).forEach((each, place) => {
    const hazard = checkedHazard(design, each);
    const { label: cause, eventTimes } = hazard;
    const skip = (subject: CheckSubject, reason: string) =>
      run.notRun.push(notRunBecause({ ...subject, cause, submodel: "event" }, reason));
    if (eventTimes.length < FEWEST_EVENTS) {
      for (const check of HAZARD_CHECKS) skip({ check }, `the hazard has fewer than ${FEWEST_EVENTS} events`);
      return;
    }
    const baselines = baselineAlternatives(hazard);
    if (baselines.length === 0) skip({ check: "baseline" }, "there are too few distinct event times for a finer one");
    if (hazard.process === RECURRENT)
      skip({ check: "effects-distribution", term: "frailty" }, "mixlens has no test of a frailty's shape");
    if (hazard.event.covariates.coding.offset)
      skip({ check: "offset" }, "mixlens has no test of an offset in a hazard");
    const all = [
      ...baselines,
      ...proportionality(hazard),
      ...curves(hazard),
      ...interactions(hazard),
      ...associationAlternatives(hazard, parameters),
    ];
    for (const alternative of all) if (alternative.obstacle) skip(alternative, alternative.obstacle);
    const alternatives = all.filter(({ obstacle }) => !obstacle);
    if (alternatives.length === 0) return;
    const { scores, information, own, added } = hazardScores(design, parameters, posterior, place, alternatives);
    const covariance = (i: number, j: number) => information[Math.max(i, j) * scores.length + Math.min(i, j)];
    alternatives.forEach((alternative, k) => {
      const places = [...Array(own).keys(), ...added[k]];
      const test = efficientScores((i, j) => covariance(places[i], places[j]), take(scores, places), own);
      const combination = {
        source: information,
        covariance,
        scores: places,
        nuisanceCount: own,
        weights: test.weights,
      };
      if (test.components.length > 0)
        run.results.push({ ...resultOf(alternative, test, eventTimes.length), cause, combination });
      else if (!alternative.mayBeHeld) skip(alternative, "the data cannot tell its term from those of the model");
    });
  });
  return run;
}

function resultOf(alternative: HazardAlternative, test: EfficientScores, events: number): TestResult {
  const { check, term, marker, claim, remedies, rivals, fault, advice } = alternative;
  // The information of a term is about the number of events times its variance among them.
  const gap = Math.sqrt(sumOfSquares(test.components) / events);
  const { value, measure, text } = alternative.size?.(test.estimates) ?? {
    value: Math.exp(gap),
    measure: "typical factor between the two hazards",
    text: `the fit is typically off by a factor of ${ratioText(Math.exp(gap))}`,
  };
  return {
    ...{ check, term, marker, claim, remedies, rivals },
    submodel: "event",
    target: "conditional",
    ...chiSquare(test.components),
    explain: () => ({ message: `${fault}: ${text}.`, effect: { value, measure, negligible: gap < 0.05 }, advice }),
  };
}
