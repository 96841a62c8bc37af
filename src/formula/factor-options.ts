import { InputError } from "../errors.js";
import { CONTRASTS, type Contrasts, type MixedOptions } from "../options/model.js";
import { findColumn } from "../table/lookup.js";
import { inVisitOrder } from "../table/order.js";
import type { Table } from "../table/table.js";
import type { Input } from "./coding.js";
import { logicalOf } from "./constants.js";
import { listLevels } from "./level-names.js";
import { factorColumn, referenceOf } from "./levels.js";
import { printName } from "./print.js";
import type { Sample } from "./recipe.js";
import { childrenOf, type Expression, formulaError, isCall, matchArguments, withoutParentheses } from "./syntax.js";

const KINDS = `${CONTRASTS.slice(0, -1).join(", ")} or ${CONTRASTS.at(-1)}`;

const isContrasts = (name: unknown): name is Contrasts => CONTRASTS.includes(name as Contrasts);

/** The second argument of `C()`: `sum`, `contr.sum` or `"contr.sum"`. */
function namedContrasts(node: Expression): Contrasts {
  const written = node.kind === "name" || node.kind === "call" ? node.name : node.kind === "text" ? node.value : "";
  const name = written.replace(/^contr\./, "").toLowerCase();
  // The number of levels, as in contr.sum(3), adds nothing, but further arguments would change the contrasts.
  if (isContrasts(name) && (node.kind !== "call" || node.args.length <= 1)) return name;
  throw formulaError(node, `The contrasts of C() are ${KINDS}. To choose a reference level, use relevel().`);
}

function isOrdered(written: Expression, sample: Sample): boolean {
  const node = withoutParentheses(written);
  if (isCall(node, "C") && node.args.length > 0) return isOrdered(node.args[0].value, sample);
  if (node.kind !== "call") return false;
  const flag = node.args.find(({ name }) => name === "ordered" || name === "ordered_result");
  return logicalOf(flag?.value, sample, isCall(node, "ordered", "as.ordered"));
}

const statesOrder = (node: Expression): boolean =>
  (isCall(node, "factor", "ordered") && matchArguments(node, ["x", "levels", "labels", "ordered"])[1] !== undefined) ||
  childrenOf(node).some(statesOrder);

/** Refuses a trend over levels such as Week 12, Week 4, Week 8, whose alphabetical order is plainly not the one meant. */
function checkOrder(node: Expression, { recipe, levels = [] }: Input, { table }: Sample): void {
  const column = recipe.kind === "column" ? findColumn(table, recipe.name) : undefined;
  if (column?.kind !== "text" || column.declared || levels.length < 3 || statesOrder(node)) return;
  const natural = inVisitOrder(column, levels);
  if (natural.every((level, place) => level === levels[place])) return;
  throw formulaError(
    node,
    `Polynomial contrasts follow the order of the levels, which is alphabetical here: ${listLevels(levels)}. ` +
      `State the order, as in ordered(${printName(column.name)}, levels = c(${listLevels(natural)})).`,
  );
}

/**
 * A factor's contrasts. `C()` decides first, then an entry for its column in the option `contrasts`, then `ordered()`,
 * and last the option's one kind for all factors.
 */
export function chooseContrasts(node: Expression, factor: Input, sample: Sample): Contrasts {
  const { table, contrasts: option = "treatment" } = sample;
  const written = isCall(node, "C") ? matchArguments(node, ["object", "contr"])[1] : undefined;
  const column = factorColumn(factor);
  const entries = typeof option === "string" ? [] : Object.entries(option);
  const named = entries.find(([name]) => column !== undefined && findColumn(table, name)?.name === column)?.[1];
  const general = isOrdered(node, sample) ? "poly" : typeof option === "string" ? option : "treatment";
  const kind = written ? namedContrasts(written) : (named ?? general);
  if (!isContrasts(kind)) {
    throw new InputError(`The option contrasts gives ${column} ${JSON.stringify(kind)}. The kinds are ${KINDS}.`);
  }
  if (named && named !== kind) {
    throw formulaError(node, `This asks for ${kind} contrasts, and the option contrasts for ${named} ones.`);
  }
  if (kind === "poly" && referenceOf(factor, sample) !== undefined) {
    throw formulaError(
      node,
      "Polynomial contrasts follow the order of the levels, and have no reference level. Give the order as levels = c(…).",
    );
  }
  if (kind === "poly") checkOrder(node, factor, sample);
  return kind;
}

/** Refuses an entry of the option `reference` or `contrasts` that would have no effect on any of a model's inputs. */
export function checkFactorOptions(
  options: Pick<MixedOptions, "reference" | "contrasts">,
  inputs: Input[],
  table: Table,
): void {
  const factors = inputs.filter(({ levels }) => levels).map(factorColumn);
  for (const option of ["reference", "contrasts"] as const) {
    const entries = options[option];
    for (const name of typeof entries === "object" ? Object.keys(entries) : []) {
      if (factors.includes(findColumn(table, name)?.name ?? name)) continue;
      throw new InputError(
        `The option ${option} names ${name}, which is not a factor in the model. A column of numbers becomes one inside factor().`,
      );
    }
  }
}
