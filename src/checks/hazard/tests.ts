import type { JointDesign } from "../../model/joint/design.js";
import type { JointParameters } from "../../model/joint/parameters.js";
import { take } from "../../numeric/matrix.js";
import type { Effects } from "../../posterior/effects.js";
import type { CheckName } from "../diagnosis.js";
import { chiSquare, type EfficientScores, efficientScores, sumOfSquares } from "../score-tests/evidence.js";
import type { TestResult } from "../test-result.js";
import { ratioText } from "../wording.js";
import { FEWEST_EVENTS, type HazardAlternative, hazardAlternatives } from "./alternatives.js";
import { hazardScores } from "./scores.js";

/** The checks of a joint model's hazards, cause by cause. */
export function hazardTests(
  design: JointDesign,
  parameters: JointParameters,
  posterior: Effects,
  wanted?: Set<CheckName>,
): TestResult[] {
  const { causes } = design.coding;
  return causes.flatMap((label, cause) => {
    const eventTimes = design.stop.filter((_, i) => design.cause[i] === cause).sort();
    if (eventTimes.length < FEWEST_EVENTS) return [];
    const hazard = causes.length > 1 ? `the hazard of ${label}` : "the hazard";
    const alternatives = hazardAlternatives(design, parameters, eventTimes, hazard).filter(
      ({ check }) => wanted?.has(check) ?? true,
    );
    if (alternatives.length === 0) return [];
    const { scores, information, own, added } = hazardScores(design, parameters, posterior, cause, alternatives);
    return alternatives.flatMap((alternative, k) => {
      const places = [...Array(own).keys(), ...added[k]];
      const test = efficientScores(
        (i, j) => information[places[i] * scores.length + places[j]],
        take(scores, places),
        own,
      );
      if (test.components.length === 0) return [];
      return { ...resultOf(alternative, test, eventTimes.length), cause: causes.length > 1 ? label : undefined };
    });
  });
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
