import type { Episodes, JointDesign } from "../model/joint/design.js";
import { countUpTo } from "../numeric/columns.js";
import { aalenJohansen } from "./aalen-johansen.js";

/**
 * The mean number of recurrences by each time among some subjects, without a model: Σ S(t−) dN(t)/Y(t), where S is
 * Kaplan–Meier for the terminal event, and Y counts the episodes under way (Cook and Lawless 1997).
 */
export function observedMeanCount(design: JointDesign, members: number[]): { times: number[]; counts: number[] } {
  const { starts, from, to, recurs } = design.episodes as Episodes;
  const rows = members.flatMap((subject) =>
    Array.from({ length: starts[subject + 1] - starts[subject] }, (_, k) => starts[subject] + k),
  );
  // Negated, so that counting values up to −t counts those from t on.
  const [begins, ends] = [from, to].map((times) => Float64Array.from(rows, (row) => -times[row]).sort());
  const terminal = aalenJohansen({ ...design, cause: design.cause.map((cause) => Math.min(cause, 0)) }, members, 0);
  const curve = { times: [0], counts: [0] };
  let [count, step] = [0, 0];
  for (const time of Float64Array.from(
    rows.filter((row) => recurs[row]),
    (row) => to[row],
  ).sort()) {
    while (terminal.times[step + 1] < time) step++;
    count += (1 - terminal.risks[step]) / (countUpTo(ends, -time) - countUpTo(begins, -time));
    curve.times.push(time);
    curve.counts.push(count);
  }
  return curve;
}
