import { parseFormula } from "../../formula/parse.js";
import type { CheckedResponse } from "../response/checked-response.js";
import type { Remedy } from "../test-result.js";

/** The logarithm and the square root of a positive Gaussian response that is not yet transformed. */
export function transforms({ family, design, formula }: CheckedResponse): Remedy[] {
  const { response } = parseFormula(formula);
  if (family.name !== "gaussian" || response?.kind !== "name" || design.offset || design.y.some((y) => y <= 0))
    return [];
  const { start, end } = response;
  const wrapped = (name: string) =>
    `${formula.slice(0, start)}${name}(${formula.slice(start, end)})${formula.slice(end)}`;
  const logs = design.y.reduce((total, y) => total + Math.log(y), 0);
  return [
    { change: { formula: wrapped("log") }, logJacobian: -logs },
    { change: { formula: wrapped("sqrt") }, logJacobian: -logs / 2 - design.y.length * Math.LN2 },
  ];
}
