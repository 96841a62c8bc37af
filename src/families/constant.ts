import type { Family } from "./family.js";

/** Σ `logConstant` over rows, and its derivative in log dispersion. Repeated counts are evaluated once. */
export function constantTerm(family: Family, y: Float64Array, weights?: Float64Array) {
  const tally = new Float64Array(family.discrete && !weights ? 1024 : 0);
  const others: number[] = [];
  for (let i = 0; i < y.length; i++) {
    if (y[i] < tally.length && Number.isInteger(y[i]) && y[i] >= 0) tally[y[i]]++;
    else others.push(i);
  }
  const sum = (term: Family["logConstant"], dispersion: number): number => {
    let total = 0;
    for (let count = 0; count < tally.length; count++)
      if (tally[count]) total += tally[count] * term(count, 1, dispersion);
    for (const i of others) total += term(y[i], weights ? weights[i] : 1, dispersion);
    return total;
  };
  let last = { dispersion: Number.NaN, value: 0, score: 0 };
  return (dispersion: number): { value: number; score: number } => {
    if (dispersion === last.dispersion) return last;
    const score = family.constantScore ? sum(family.constantScore, dispersion) : 0;
    last = { dispersion, value: sum(family.logConstant, dispersion), score };
    return last;
  };
}
