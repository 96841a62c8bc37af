import { checkUnambiguous } from "../table/ambiguity.js";
import type { Column } from "../table/table.js";
import { placesOf } from "./categories.js";
import { constant, levelOf, not, operation, type Recipe } from "./coding.js";
import { numbersOf, textsOf } from "./constants.js";
import { isFactor, learnLevels } from "./levels.js";
import { isLogical, namedColumn } from "./names.js";
import { learnRecipe, type Sample } from "./recipe.js";
import { type Binary, childrenOf, type Expression, formulaError, isCall, withoutParentheses } from "./syntax.js";

/** The column that an expression is, also inside a plain `factor()`. */
function plainColumn(written: Expression, sample: Sample): Column | undefined {
  const node = withoutParentheses(written);
  const isWrapped = isCall(node, "factor", "as.factor", "as.character") && node.args.length === 1;
  return isWrapped ? plainColumn(node.args[0].value, sample) : namedColumn(node, sample.table);
}

const holdsText = (node: Expression): boolean => node.kind === "text" || childrenOf(node).some(holdsText);

/** `is.na(x)`. A column is read as text here, since it need not hold numbers. */
export function learnIsMissing(x: Expression, sample: Sample): Recipe {
  const column = plainColumn(x, sample);
  return operation("is.na", column ? { kind: "among", name: column.name, levels: [] } : learnRecipe(x, sample));
}

/** 1 where a factor has one of the levels, 0 where it has another, and undefined where it is missing. */
function hasLevel(x: Expression, members: Expression, sample: Sample): Recipe {
  const column = plainColumn(x, sample);
  if (column?.kind !== "text") {
    const factor = learnLevels(x, sample, true);
    return operation("%in%", levelOf(factor), ...placesOf(members, factor, sample).map(constant));
  }
  if (sample.estimable !== false) checkUnambiguous(sample.table, column, true);
  placesOf(members, { label: `Column ${column.name}`, levels: column.levels }, sample);
  return { kind: "among", name: column.name, levels: textsOf(members, sample) };
}

/** `==`, `!=` or `%in%`, unless it is a comparison of two numbers. */
export function learnComparison(node: Binary, sample: Sample): Recipe | undefined {
  const { operator, left, right } = node;
  const isCategorical = (side: Expression) =>
    isFactor(withoutParentheses(side), sample.table) && !isLogical(side, sample.table);
  // A column with value labels is compared by its labels with texts, and by its codes with numbers.
  const isByLevel = (x: Expression, members: Expression) => {
    const column = namedColumn(withoutParentheses(x), sample.table);
    return isCategorical(x) && !(column?.kind === "text" && column.numbers && !holdsText(members));
  };
  if (operator === "%in%") {
    // In R, a missing value is in no set, so this test is never undefined.
    if (isByLevel(left, right)) return operation("%in%", hasLevel(left, right, sample), constant(1));
    return operation("%in%", learnRecipe(left, sample), ...numbersOf(right, sample).map(constant));
  }
  if (operator !== "==" && operator !== "!=") return undefined;
  const [x, level] = isCategorical(right) || left.kind === "text" ? [right, left] : [left, right];
  // An empty cell is read as missing, so that is what a comparison with the empty text asks about.
  const asksIfEmpty = level.kind === "text" && level.value.trim() === "";
  if (!asksIfEmpty && !isByLevel(x, level)) return undefined;
  if (isCategorical(level))
    throw formulaError(node, 'A factor can only be compared with a level in quotes, such as "a".');
  if (textsOf(level, sample).length !== 1) throw formulaError(node, "Use %in% for several values.");
  const test = asksIfEmpty ? learnIsMissing(x, sample) : hasLevel(x, level, sample);
  return operator === "!=" ? not(test) : test;
}
