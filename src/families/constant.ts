import type { Family } from "./family.js";
import { DISPERSION, Point } from "./point.js";

/** Σ `logConstant` over rows, and its derivative in log dispersion. Repeated counts are evaluated once. */
export function constantTerm(family: Family, y: Float64Array, weights?: Float64Array) {
  const tally = new Float64Array(family.discrete && !weights ? 1024 : 0);
  const others: number[] = [];
  for (let i = 0; i < y.length; i++) {
    if (y[i] < tally.length && Number.isInteger(y[i]) && y[i] >= 0) tally[y[i]]++;
    else others.push(i);
  }
  const point = new Point();
  const sum = (dispersion: number): { value: number; score: number } => {
    let [value, score] = [0, 0];
    const add = (response: number, weight: number, times: number): void => {
      point.clear();
      [point.y, point.weight, point.dispersion] = [response, weight, dispersion];
      family.addConstant(point);
      value += times * weight * point.logKernel;
      score += times * weight * point.scores[DISPERSION];
    };
    for (let count = 0; count < tally.length; count++) if (tally[count]) add(count, 1, tally[count]);
    for (const i of others) add(y[i], weights ? weights[i] : 1, 1);
    return { value, score };
  };
  let last = { dispersion: Number.NaN, value: 0, score: 0 };
  return (dispersion: number): { value: number; score: number } => {
    if (dispersion === last.dispersion) return last;
    last = { dispersion, ...sum(dispersion) };
    return last;
  };
}
