import { expect, test } from "vitest";
import { checkOptions } from "../../src/options/check.js";
import { commandLine } from "../../src/options/command-line.js";

const mixed = { formula: "y ~ x + (1 | id)" };
const joint = { ...mixed, event: "Surv(t, d) ~ 1", time: "x" };

test("good options pass", () => {
  checkOptions("mixed", {
    ...mixed,
    nodes: "auto",
    link: undefined,
    reference: { arm: "b" },
    signal: AbortSignal.abort(),
  });
  checkOptions("joint", { ...joint, family: ["gaussian", "binomial"], knots: [], censored: 0, events: [], nodes: 7 });
});

test.each([
  ["mixed", undefined, /must be an object/],
  ["mixed", {}, /formula is required/],
  ["mixed", { ...mixed, famly: "poisson" }, /Did you mean family/],
  ["mixed", { ...mixed, family: "poison" }, /Did you mean "poisson"/],
  ["mixed", { ...mixed, family: ["poisson"] }, /not an array/],
  ["mixed", { ...mixed, nodes: 0 }, /"auto" or a whole number from 1 to 301, not 0/],
  ["mixed", { ...mixed, baseline: "weibull" }, /baseline is for joint models/],
  ["mixed", { ...mixed, sheet: 2 }, /belongs to readTable/],
  ["mixed", { ...mixed, zeroModel: "hurdle" }, /needs the option zero/],
  ["joint", { ...joint, knots: [1, Number.NaN] }, /knots must be a number/],
  ["joint", { ...joint, association: [] }, /empty/],
  ["joint", { ...joint, method: "REML" }, /method is for mixed models/],
])("%s %j is refused", (kind, options, message) => expect(() => checkOptions(kind, options)).toThrow(message));

test("a command line quotes what a shell would change", () => {
  const options = {
    ...joint,
    formula: ["a ~ `it's`", "b ~ 1"],
    knots: [2, 4.5],
    reference: { arm: "$x" },
    dateOrder: "dmy",
  };
  expect(commandLine("joint", "my data.csv", options)).toBe(
    "mixlens joint 'my data.csv' --formula 'a ~ `it'\\''s`' --formula 'b ~ 1' --event 'Surv(t, d) ~ 1' --time x " +
      "--knots 2,4.5 --reference 'arm=$x' --date-order dmy",
  );
});
