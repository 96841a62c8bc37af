import type { Design } from "./design.js";

/** Each row's limits of detection, on the scale of the response. They are infinite where it has none. */
export interface Limits {
  lower: Float64Array;
  upper: Float64Array;
}

/** A value this close to its limit, relatively, is at the limit: `log10(x)` and `log(x) / log(10)` may differ by rounding. */
const ROUNDING = 1e-12;

const slackOf = (limit: number): number => (Number.isFinite(limit) ? ROUNDING * Math.abs(limit) : 0);

/** What is seen of some responses. One at or beyond a limit is replaced by that limit, and marked. */
export function censorAt(values: Float64Array, { lower, upper }: Limits): { y: Float64Array; censoring: Float64Array } {
  const censoring = values.map((value, i) =>
    value <= lower[i] + slackOf(lower[i]) ? -1 : +(value >= upper[i] - slackOf(upper[i])),
  );
  return { y: values.map((value, i) => (censoring[i] ? (censoring[i] < 0 ? lower : upper)[i] : value)), censoring };
}

/** A design with simulated responses in place of its own, censored as those were. */
export const withResponses = (design: Design, y: Float64Array): Design => ({
  ...design,
  ...(design.limits ? censorAt(y, design.limits) : { y }),
});
