import { print } from "./print.js";
import {
  type Binary,
  type Call,
  type Excerpt,
  type Expression,
  formulaError,
  isBar,
  matchArguments,
  nameSpan,
  summands,
  withoutParentheses,
} from "./syntax.js";

/** The covariance of a term's effects: unstructured, uncorrelated, or with one correlation for all pairs. */
export type EffectsStructure = "us" | "diag" | "cs";

/** `effects | group`. The effects are on the `left` and the grouping factors on the `right`. */
export interface RandomTerm extends Binary {
  /** `(x || id)` and `diag(x | id)` are the same term: both have the structure `diag` and the operator `||`. */
  structure: EffectsStructure;
  /** All the effects have one variance, as `hom = TRUE` asks of `diag()` and `cs()`. */
  homogeneous: boolean;
  /** The `p` of `(1 |p| id)`. Terms with one label and one grouping factor are correlated, across formulas too. */
  label?: string;
  /** The term with the parentheses or the structure's name around it. */
  written: Excerpt;
}

/** Structures over visits, as other packages spell them, with the value of the option `correlation` that fits each. */
const SERIAL_STRUCTURES = new Map(
  Object.entries({
    ar1: "ar1",
    ar1h: "ar1h",
    hetar1: "ar1h",
    car1: "car1",
    ou: "car1",
    sp_exp: "car1",
    toep: "toep",
    toeph: "toeph",
    homtoep: "toep",
    csh: "csh",
    ad: "ad",
    adh: "adh",
  }),
);

/** The functions that take a condition first, where `|` means "or". */
const TAKES_CONDITION = new Set([
  "I",
  "ifelse",
  "factor",
  "as.factor",
  "as.numeric",
  "as.integer",
  "offset",
  "C",
  "ave",
  "scale",
]);

function readBar(bar: Binary, written: Excerpt): RandomTerm {
  const term: RandomTerm = { ...bar, structure: bar.operator === "||" ? "diag" : "us", homogeneous: false, written };
  if (!isBar(bar.left)) return term;
  // `effects |p| group` has been parsed as `(effects | p) | group`.
  const { left: effects, right: label, operator } = bar.left;
  if (operator !== "|" || isBar(effects) || (label.kind !== "name" && label.kind !== "number")) {
    throw formulaError(bar, "A random term has one bar, or a label between two bars, as in (1 |p| id).");
  }
  return { ...term, left: effects, label: print(label) };
}

function readHomogeneous(node: Expression | undefined): boolean {
  if (!node) return false;
  if (node.kind === "name" && ["TRUE", "T", "FALSE", "F"].includes(node.name)) return node.name.startsWith("T");
  throw formulaError(node, "hom is TRUE, for one variance for all the effects, or FALSE.");
}

function refuseStructure(call: Call, bar: Binary): never {
  const name = nameSpan(call);
  const serial = SERIAL_STRUCTURES.get(call.name);
  if (!serial) {
    throw formulaError(name, `There is no covariance structure ${call.name}. A random term can be us, diag or cs.`);
  }
  const first = summands(bar.left).find((part) => part.kind !== "number") ?? bar.left;
  const visit = first.kind === "binary" && first.operator === "-" ? first.left : first;
  const option = `${serial}(${visit.kind === "number" ? "visit" : print(visit)} | ${print(bar.right)})`;
  throw formulaError(
    name,
    `${call.name}() is not a random term here. For errors that are correlated across visits, take it out of the formula and give the option correlation: ${JSON.stringify(option)}.`,
  );
}

function readStructured(call: Call, bar: Binary): RandomTerm {
  const term = readBar(bar, call);
  // glmmTMB has names of its own for the structures with one variance.
  const isHomogeneous = call.name === "homdiag" || call.name === "homcs";
  const structure = isHomogeneous ? call.name.slice(3) : call.name;
  if (structure !== "us" && structure !== "diag" && structure !== "cs") refuseStructure(call, term);
  if (bar.operator === "||" && structure !== "diag") {
    throw formulaError(bar, `|| makes the effects uncorrelated, so ${call.name}() takes a single bar.`);
  }
  const [, hom] = matchArguments(call, structure === "us" || isHomogeneous ? ["term"] : ["term", "hom"]);
  const operator = structure === "diag" ? "||" : "|";
  return { ...term, operator, structure, homogeneous: isHomogeneous || readHomogeneous(hom) };
}

/** The random term that a piece of a formula is, if it is one: a bar in parentheses or inside a structure's name. */
export function randomTermOf(node: Expression): RandomTerm | undefined {
  const inner = withoutParentheses(node);
  if (isBar(inner)) return inner === node ? undefined : readBar(inner, node);
  if (inner.kind !== "call" || TAKES_CONDITION.has(inner.name)) return undefined;
  const bar = inner.args.map(({ value }) => value).find(isBar);
  // A bar between comparisons, as in mean(a > 0 | b > 0), means "or".
  const isCondition = (side: Expression) => /[<>=!]|%in%|is\.na\(/.test(print(side));
  return bar && !isCondition(bar.right) ? readStructured(inner, bar) : undefined;
}

/**
 * The random term of a formula whose whole right side is one, without parentheses, as in `y ~ 1 | id`. A bar binds
 * more loosely than +, so `y ~ x + 1 | id` would be one too, and lose its fixed x. That is left to be refused.
 */
export function bareRandomTerm(right: Expression): RandomTerm | undefined {
  if (!isBar(right)) return undefined;
  const term = readBar(right, right);
  const effects = summands(term.left);
  const isPlain = summands(term.right).length === 1 && (effects.length === 1 || effects[0].kind === "number");
  return isPlain ? term : undefined;
}
