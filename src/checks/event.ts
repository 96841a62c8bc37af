import type { JointDesign } from "../model/joint/design.js";
import type { JointParameters } from "../model/joint/parameters.js";
import { take } from "../numeric/matrix.js";
import type { Effects } from "../posterior/effects.js";
import type { CheckName } from "./diagnosis.js";
import { chiSquare, type EfficientScores, efficientScores, sumOfSquares } from "./evidence.js";
import { hazardScores } from "./hazard-scores.js";
import { FEWEST_EVENTS, type Suspicion, suspicionsOf } from "./hazard-suspicions.js";
import type { Probe } from "./probe.js";
import { ratioText } from "./wording.js";

/** The checks of a joint model's hazards, cause by cause. */
export function eventProbes(
  design: JointDesign,
  parameters: JointParameters,
  posterior: Effects,
  wanted?: Set<CheckName>,
): Probe[] {
  const { causes } = design.coding;
  return causes.flatMap((label, cause) => {
    const eventTimes = design.stop.filter((_, i) => design.cause[i] === cause).sort();
    if (eventTimes.length < FEWEST_EVENTS) return [];
    const hazard = causes.length > 1 ? `the hazard of ${label}` : "the hazard";
    const suspicions = suspicionsOf(design, parameters, eventTimes, hazard).filter(
      ({ check }) => wanted?.has(check) ?? true,
    );
    if (suspicions.length === 0) return [];
    const { scores, information, own, added } = hazardScores(design, parameters, posterior, cause, suspicions);
    return suspicions.flatMap((suspicion, k) => {
      const places = [...Array(own).keys(), ...added[k]];
      const test = efficientScores(
        (i, j) => information[places[i] * scores.length + places[j]],
        take(scores, places),
        own,
      );
      if (test.components.length === 0) return [];
      return { ...probeOf(suspicion, test, eventTimes.length), cause: causes.length > 1 ? label : undefined };
    });
  });
}

function probeOf(suspicion: Suspicion, test: EfficientScores, events: number): Probe {
  const { check, term, marker, claim, remedies, rivals, fault, advice } = suspicion;
  // The information of a term is about the number of events times its variance among them.
  const gap = Math.sqrt(sumOfSquares(test.components) / events);
  const { value, measure, text } = suspicion.size?.(test.estimates) ?? {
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
