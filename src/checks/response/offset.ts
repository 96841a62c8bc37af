import { replaceInput } from "../../formula/edit.js";
import { parseFormula } from "../../formula/parse.js";
import { print } from "../../formula/print.js";
import { expandTerms } from "../../formula/terms.js";
import { meanEvidence, meanTest, typicalGap } from "../score-tests/mean-test.js";
import type { TestResult } from "../test-result.js";
import { ratioText } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";

/** An offset is a predictor whose coefficient is held at 1. Would a free coefficient fit better? */
export function offsetCoefficient(response: CheckedResponse): TestResult[] {
  const { design, formula } = response;
  const { offset } = design;
  if (!offset) return [];
  const columns = () => [offset.slice()];
  const level = response.levelOf(offset);
  const working = response.workingModel(level);
  const test = meanTest(working, columns());
  // The model's own terms may span the offset, as its intercept does a constant one. The coefficient is then free already.
  if (test.components.length === 0) return [];
  const { offsets } = expandTerms(parseFormula(formula).right);
  const term = offsets.map(print).join(" + ");
  const freed = offsets.reduce((edited, node) => {
    const isTerm = node.kind === "name" || node.kind === "call";
    return replaceInput(edited, `offset(${print(node)})`, isTerm ? print(node) : `I(${print(node)})`);
  }, formula);
  return [
    {
      check: "offset",
      term,
      target: level === undefined ? "conditional" : "marginal",
      ...meanEvidence(working, columns, test),
      claim: `the coefficient of the offset ${term} differs from 1`,
      explain() {
        const value = 1 + test.estimates[0];
        return {
          message: `The offset holds the coefficient of ${term} at 1, but the data put it at about ${ratioText(value)}.`,
          effect: {
            value,
            measure: `coefficient of ${term}`,
            negligible: response.isNegligible(typicalGap(working, columns(), test)),
          },
          advice: "Check that the offset is on the scale of the link, as log(exposure) is for a count.",
        };
      },
      remedies: () => [{ change: { formula: freed } }],
    },
  ];
}
