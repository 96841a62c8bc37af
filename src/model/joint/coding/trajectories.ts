import { InputError } from "../../../errors.js";
import { completeRows, isText } from "../../../formula/frame.js";
import { requireColumn } from "../../../table/lookup.js";
import type { AtRisk } from "../design.js";
import { hazardRows } from "../hazard-rows.js";
import { featureColumns } from "../links.js";
import type { Gathered } from "./gather.js";

/** Fewer changes than this say too little about how a column moves. */
const FEWEST_CHANGES = 10;

/** Whether a column moves in step with time within subjects, or changes at nearly every visit and rises or falls with it over all. */
function followsTime(values: Float64Array, times: Float64Array, rows: Int32Array, owners: Int32Array): boolean {
  const latest = new Map<number, number>();
  let [steps, changes, products, timeSquares, valueSquares, rises, falls] = [0, 0, 0, 0, 0, 0, 0];
  const sorted = rows.toSorted((a, b) => times[a] - times[b]);
  sorted.forEach((row, k) => {
    const jump = k ? values[row] - values[sorted[k - 1]] : 0;
    if (jump > 0) rises++;
    if (jump < 0) falls++;
    const before = latest.get(owners[row]);
    latest.set(owners[row], row);
    if (before === undefined || times[row] === times[before]) return;
    const [wait, change] = [times[row] - times[before], values[row] - values[before]];
    steps++;
    if (change !== 0) changes++;
    products += wait * change;
    timeSquares += wait * wait;
    valueSquares += change * change;
  });
  if (changes < Math.max(FEWEST_CHANGES, 0.9 * steps)) return false;
  return rises === 0 || falls === 0 || products ** 2 > 0.999 * timeSquares * valueSquares;
}

/** A column computed from time, such as age at the visit, would be carried forward as a staircase. */
export function checkCarried({ roster, time, states }: Gathered): void {
  const { table: visits, owners } = roster.visits;
  for (const name of states.carried) {
    const column = requireColumn(visits, name);
    const rows = completeRows(visits, [column, time]).filter((row) => owners[row] >= 0);
    if (isText(column) || !followsTime(column.values, time.values, rows, owners)) continue;
    throw new InputError(
      `${name} is a function of the time column ${time.name}, but the hazard needs the marker between visits too, where ${name} is unknown. Write it in the formula in terms of ${time.name}, as in I(${time.name}/365.25), I(${time.name}^2) or I(baseline + ${time.name}).`,
    );
  }
}

/** With an infinite slope at time 0, as sqrt(time) has, the hazard's integral is infinite. */
export function checkSlopes(cohort: AtRisk): void {
  const slopes = cohort.coding.associations.flatMap(({ kind, marker }) => (kind === "slope" ? { kind, marker } : []));
  if (slopes.length === 0) return;
  const coding = { ...cohort.coding, associations: slopes };
  const times = Float64Array.of(1e-16, 1e-13).map((share) => share * coding.baseline.horizon);
  const { columns, values } = hazardRows({ ...cohort, coding }, { subjects: new Int32Array(2), times }).features;
  featureColumns(coding).links.forEach(({ marker, at, width }) => {
    const own = values.subarray(at, at + width);
    const isSteep = (slope: number, c: number) =>
      Math.abs(slope) > 1.5 * Math.abs(values[columns + at + c]) && Math.abs(slope) * coding.baseline.horizon > 1;
    if (!own.some(isSteep)) return;
    throw new InputError(
      `The slope of ${coding.markers[marker].response.label} is infinite at ${coding.time} = 0, so it cannot drive the hazard. Shift the function of time, as in sqrt(${coding.time} + 1), or use a spline.`,
    );
  });
}
