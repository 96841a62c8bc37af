import { expect, test } from "vitest";
import { groupName, groupsOf } from "../../src/formula/groups.js";
import { parseFormula } from "../../src/formula/parse.js";
import { print } from "../../src/formula/print.js";
import { expandTerms } from "../../src/formula/terms.js";

const randomTerms = (formula) =>
  expandTerms(parseFormula(formula).right).bars.map(({ left, right, structure, homogeneous, label }) =>
    [print(left), groupsOf(right).map(groupName).join(" "), structure, homogeneous && "hom", label].filter(Boolean),
  );

test.each([
  ["y ~ x", []],
  ["y ~ I(a | b) + ifelse(a | b, 1, 2) + mean(a > 0 | b > 0)", []],
  ["y ~ 1 | g", [["1", "g", "us"]]],
  ["y ~ 1 + x | g", [["1 + x", "g", "us"]]],
  ["~ x + (1 | id)", [["1", "id", "us"]]],
  ["y ~ x + (1 + x |p| id)", [["1 + x", "id", "us", "p"]]],
  ["y ~ (x || id)", [["x", "id", "diag"]]],
  ["y ~ (1 | a*b)", [["1", "a b a:b", "us"]]],
  ["y ~ (1 | a + b)", [["1", "a b", "us"]]],
  ["y ~ (1 | interaction(a, b, drop = TRUE))", [["1", "a:b", "us"]]],
  ["y ~ us(x | g)", [["x", "g", "us"]]],
  ["y ~ diag(x | g, hom = TRUE)", [["x", "g", "diag", "hom"]]],
  ["y ~ cs(0 + f |1| g, hom = FALSE)", [["0 + f", "g", "cs", "1"]]],
  ["y ~ homcs(x | g)", [["x", "g", "cs", "hom"]]],
])("the random terms of %s", (formula, expected) => expect(randomTerms(formula)).toEqual(expected));

test.each(["censor(y, lower = 0.5, upper = Inf)", 'factor(y, levels = c("low", "high"))'])(
  "the response %s parses",
  (response) => expect(print(parseFormula(`${response} ~ x`).response)).toBe(response),
);
