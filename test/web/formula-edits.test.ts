import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseFormula } from "../../src/formula/parse.js";
import { print } from "../../src/formula/print.js";
import { expandTerms } from "../../src/formula/terms.js";
import {
  formulaPartsOf,
  setCluster,
  setOutcome,
  setPredictor,
  setResponse,
  setSlope,
} from "../../web/state/formula-edits.js";

const COLUMNS = ["day", "trt", "sex", "stage"];
const column = fc.constantFrom(...COLUMNS);
const input = fc.tuple(column, fc.constantFrom("#", "#", "factor(#)", "ns(#, 3)")).map(([c, f]) => f.replace("#", c));
const { crossed } = fc.letrec((tie) => ({
  crossed: fc.oneof(
    { maxDepth: 3 },
    input,
    fc
      .tuple(tie("crossed"), fc.constantFrom("+", "*", ":", "/", "%in%"), tie("crossed"))
      .map((p) => `(${p.join(" ")})`),
    fc.tuple(input, input, input).map((p) => `(${p.join(" + ")})^2`),
  ),
}));
const random = fc.constantFrom(
  "(1 | id)",
  "(albumin | id)",
  "(day + sex || id)",
  "(1 | id) + (0 + day | id)",
  "(trt * day | id) + (day | site)",
);
const ending = fc.constantFrom("", " - 1", " + 0", " + offset(log(day))", " - trt:sex");
const formulas = fc
  .tuple(fc.array(crossed, { minLength: 1, maxLength: 3 }), ending, random)
  .map(([terms, end, bars]) => `log(y) ~ ${terms.join(" + ")}${end} + ${bars}`)
  .filter((formula) => formulaPartsOf(formula) !== undefined);

/** What the library makes of some terms, free of how they were written. */
function meaningOf(right) {
  const { intercept, inputs, products, offsets, bars } = expandTerms(right);
  const terms = products.map((product) =>
    product
      .map((place) => print(inputs[place]))
      .sort()
      .join(":"),
  );
  return {
    intercept,
    terms: terms.sort(),
    offsets: offsets.map(print),
    bars: bars.map((bar) => ({ group: print(bar.right), operator: bar.operator, ...meaningOf(bar.left) })),
  };
}

function modelOf(formula) {
  const { response, right } = parseFormula(formula);
  return { response: print(response), ...meaningOf(right) };
}

const without = (terms, name) => terms.filter((term) => !term.includes(name));
const holds = (property) => fc.assert(fc.property(formulas, column, property), { seed: 13, numRuns: 400 });

describe("only the chosen term changes", () => {
  it("when a predictor is unticked", () =>
    holds((formula, name) => {
      const before = modelOf(formula);
      expect(modelOf(setPredictor(formula, name, false))).toEqual({ ...before, terms: without(before.terms, name) });
    }));

  it("when a predictor is ticked", () =>
    holds((formula, name) => {
      const before = modelOf(formula);
      const terms = before.terms.some((term) => term.includes(name)) ? before.terms : [...before.terms, name].sort();
      expect(modelOf(setPredictor(formula, name, true))).toEqual({ ...before, terms });
    }));

  it("when a slope is ticked, which brings its fixed effect", () =>
    holds((formula, name) => {
      const expected = modelOf(setPredictor(formula, name, true));
      expected.bars[0].terms = [...new Set([...expected.bars[0].terms, name])].sort();
      expect(modelOf(setSlope(formula, name, true))).toEqual(expected);
    }));

  it("when a slope is unticked", () =>
    holds((formula, name) => {
      const before = modelOf(formula);
      const bars = before.bars
        .map((bar) => (bar.group === "id" ? { ...bar, terms: without(bar.terms, name) } : bar))
        .filter(({ intercept, terms }) => intercept || terms.length > 0);
      expect(modelOf(setSlope(formula, name, false))).toEqual({ ...before, bars });
    }));

  it("when the response or the cluster is chosen", () =>
    holds((formula, name) => {
      const before = modelOf(formula);
      expect(modelOf(setResponse(formula, name))).toEqual({ ...before, response: name });
      const bars = before.bars.map((bar) => (bar.group === "id" ? { ...bar, group: "ward" } : bar));
      expect(modelOf(setCluster(formula, "ward"))).toEqual({ ...before, bars });
    }));
});

it.each([
  ["factor(stage)*trt", "trt", "factor(stage)"],
  ["ns(day,3)*trt", "trt", "ns(day, 3)"],
  ["trt*day*sex", "sex", "trt * day"],
  ["day + sex - 1", "sex", "day - 1"],
  ["day - 1", "day", "-1"],
])("%s without %s is %s", (terms, name, left) => {
  expect(setPredictor(`y ~ ${terms} + (1 | id)`, name, false)).toBe(`y ~ ${left} + (1 | id)`);
});

it.each([
  ["y ~ day + (albumin | id)", "y ~ day + (albumin + day | id)"],
  ["y ~ 1 | id", "y ~ day + (day | id)"],
  ["y ~ x + cs(x | id)", "y ~ x + day + cs(x + day | id)"],
  ["y ~ x + (1 |p| id)", "y ~ x + day + (day | p | id)"],
])("a slope in day turns %s into %s", (before, after) => {
  expect(setSlope(before, "day", true)).toBe(after);
});

it("builds a formula from nothing, in any order", () => {
  expect(setResponse(setPredictor(setCluster("", "id"), "my x", true), "y")).toBe("y ~ `my x` + (1 | id)");
  expect(setOutcome(setOutcome("", "status", "dead == 1"), "stop", "end")).toBe("Surv(end, dead == 1) ~ 1");
  expect(setOutcome("Surv(entry, a, b) ~ age", "stop", "end")).toBe("Surv(entry, end, b) ~ age");
});
