import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { addRandomSlope, addTerm, replaceInput } from "../../src/formula/edit.js";
import { parseExpression } from "../../src/formula/parse.js";
import { print } from "../../src/formula/print.js";
import { buildDesign } from "../../src/model/coding/build.js";
import { toTable } from "../../src/table/convert.js";

const table = toTable(
  Array.from({ length: 40 }, (_, i) => ({ y: Math.sin(i), x: i % 7, week: i % 5, a: "pqr"[i % 3], id: i >> 2 })),
);
const build = (formula) => buildDesign(table, { formula });

test.each([
  ["I( a/b*2 )", "I(a/b * 2)"],
  ["ns(a,knots=c(1,2.50))", "ns(a, knots = c(1, 2.5))"],
  ["I(100000*a+120000+0.0001+0.00012+1e-3+2L)", "I(1e+05 * a + 120000 + 1e-04 + 0.00012 + 0.001 + 2)"],
  ["I(a**2%%3)", "I(a^2%%3)"],
  ["I(`a`=='b'&!`c d`)", 'I(a == "b" & !`c d`)'],
  ["__proto__ + âge + x.1", "`__proto__` + âge + x.1"],
])("%s prints as R prints it", (typed, printed) => expect(print(parseExpression(typed))).toBe(printed));

describe("an error underlines its cause", () => {
  test.each([
    ["y ~ x + (1 | id", "(", "never closed"],
    ["y ~ x) + (1 | id)", ")", "closes nothing"],
    ["y ~ weeks + (1 | id)", "weeks", 'Did you mean "week"'],
    ["y ~ x * week - weeks:x + (1 | id)", "weeks", "no column"],
    ["y ~ my x + (1 | id)", "x", "backticks"],
    ["y ~ x + 1 | id", "x + 1 | id", "parentheses"],
    ["y ~ x^2 + (1 | id)", "x^2", "I(x^2)"],
    ["y ~ x/7 + (1 | id)", "7", "inside I()"],
    ["y ~ lg(x) + (1 | id)", "lg", "no function"],
    ["y ~ x − 1 + (1 | id)", "−", "U+2212"],
    ["y ~ x * (1 | id)", "(1 | id)", "only be added"],
    ["y ~ ns(x, dof = 3) + (1 | id)", "3", "no argument dof"],
    ["y ~ poly(week, 5) + (1 | id)", "poly(week, 5)", "6 distinct"],
    ["y ~ I(a == 'P') + (1 | id)", "'P'", "never holds"],
    ["y ~ (1 | id) + (x | id)", "x | id", "0 + x"],
    ["y ~ x + rr(x | id)", "rr", "no covariance structure rr"],
    ["y ~ x + ar1(0 + week | id)", "ar1", 'correlation: "ar1(week | id)"'],
    ["y ~ x + toep(week - 1 | id)", "toep", 'correlation: "toep(week | id)"'],
    ["y ~ x + cs(x | id, hom = 2)", "2", "hom is TRUE"],
    ["y ~ x + us(x || id)", "x || id", "single bar"],
    ["y ~ (1 | p | q | id)", "1 | p | q | id", "a label between two bars"],
    ["y ~ x + y + (1 | id)", "y", "is the response"],
    ["y ~ .", ".", "Name them"],
  ])("%s", (formula, marked, words) => {
    expect(() => build(formula)).toThrow(words);
    try {
      build(formula);
    } catch (error) {
      const [, shown, underline] = error.message.split("\n");
      expect(shown.slice(underline.indexOf("^"), underline.length)).toBe(marked);
    }
  });
});

test.each([
  ["depth", `y ~ ${"(".repeat(5000)}x${")".repeat(5000)}`, "nested"],
  ["signs", `y ~ ${"-".repeat(9000)}x`, "nested"],
  ["length", `y ~ x${" + x".repeat(9000)}`, "characters"],
  ["a long sum", `y ~ I(x${"+x".repeat(9000)})`, "more than 1000 terms"],
  ["expansion", `y ~ (${Array.from({ length: 60 }, (_, k) => `I(x + ${k})`).join("+")})^60`, "more than 1000 terms"],
  ["columns", "y ~ factor(y):factor(y + 1):factor(y + 2) + (1 | id)", "1000 columns"],
  ["random effects", "y ~ (factor(y) | id)", "20 random effects"],
])("the limit on %s", (_, formula, words) => expect(() => build(formula)).toThrow(words));

describe("any text gives a finite design or an InputError", () => {
  const outcomes = { built: 0, refused: 0 };
  const holds = (formula) => {
    try {
      const { fixed, random, y } = build(formula);
      outcomes.built++;
      return [y, fixed.values, ...random.map(({ values }) => values)].every((list) => list.every(Number.isFinite));
    } catch (error) {
      outcomes.refused++;
      return error.name === "InputError";
    }
  };
  const atoms = [
    "x",
    "week",
    "a",
    "id",
    "0",
    "1",
    "2",
    "3",
    "1e308",
    "1e999",
    "TRUE",
    "pi",
    "'p'",
    "constructor",
    "c()",
  ];
  const operators = "+ + - * : / ^ | || == > & %in% %%".split(" ");
  const calls =
    "I log sqrt exp scale poly ns bs factor relevel offset cbind c mean sd pmax ifelse toString cut C ordered ave dummy interaction round is.na seq quantile max as.numeric".split(
      " ",
    );

  test("token soup", () => {
    const token = fc.oneof(
      fc.constantFrom(...atoms, ...operators, ...calls, ...'(),=~`"\\ '),
      fc.string({ unit: "binary", maxLength: 2 }),
    );
    const text = fc.array(token).map((tokens) => tokens.join(""));
    fc.assert(
      fc.property(text, (soup) => holds(soup) && holds(`y ~ ${soup} + (1 | id)`)),
      { seed: 1, numRuns: 2000 },
    );
  });

  test("well-formed expressions", () => {
    const { expression } = fc.letrec((tie) => {
      const inner = tie("expression");
      const named = fc.tuple(fc.constantFrom("", "", "", "knots=", "degree=", "levels=", "Boundary.knots="), inner);
      const args = fc.array(
        named.map((pair) => pair.join("")),
        { maxLength: 2 },
      );
      return {
        expression: fc.oneof(
          { maxDepth: 3 },
          fc.constantFrom(...atoms.slice(0, 4)),
          fc.constantFrom(...atoms),
          fc.tuple(inner, fc.constantFrom(...operators), inner).map((parts) => `(${parts.join(" ")})`),
          fc.tuple(fc.constantFrom(...calls), inner, args).map(([name, x, rest]) => `${name}(${[x, ...rest]})`),
        ),
      };
    });
    const places = (text) => [
      `y ~ ${text} + (1 | id)`,
      `${text} ~ (1 | id)`,
      `y ~ (${text} | id)`,
      `y ~ (1 | ${text})`,
    ];
    outcomes.built = 0;
    fc.assert(
      fc.property(expression, (text) => places(text).every(holds)),
      { seed: 2, numRuns: 3000 },
    );
    expect(outcomes.built).toBeGreaterThan(1000);
  });
});

test.each([
  [addTerm("y~x  + (1|id)", "a"), "y~x + a  + (1|id)"],
  [addTerm("y ~ 1 + (1 | id)", "x"), "y ~ x + (1 | id)"],
  [addTerm("y ~ (1 | id) - 1", "x"), "y ~ (1 | id) - 1 + x"],
  [addTerm("~ 1", "x"), "~ x"],
  [replaceInput("x2 ~ x*a + log(x) + (x | id)", "x", "ns(x, 3)"), "x2 ~ ns(x, 3)*a + log(x) + (x | id)"],
  [replaceInput("y ~ ns(x,2) + (1 | id)", "ns(x, 2)", "ns(x, 4)"), "y ~ ns(x, 4) + (1 | id)"],
  [replaceInput("y ~ a + (1 | id)", "x", "ns(x, 3)"), "y ~ a + ns(x, 3) + (1 | id)"],
  [addRandomSlope("y ~ x + (1 | `my id`)", "x", "my id"), "y ~ x + (x | `my id`)"],
  [addRandomSlope("y ~ x + (1 | a) + (week || id)", "x", "id"), "y ~ x + (1 | a) + (week + x || id)"],
  [addRandomSlope("y ~ x + (1 | a/id)", "x", "id:a"), "y ~ x + (1 | a) + (x | id:a)"],
  [addRandomSlope("y ~ diag(week | a/id)", "x", "a"), "y ~ diag(week + x | a) + diag(week | id:a)"],
  [addTerm("y ~ 1 | id", "x"), "y ~ (1 | id) + x"],
])("edit: %s", (edited, expected) => expect(edited).toBe(expected));
