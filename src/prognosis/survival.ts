import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { eventTables } from "../model/joint/coding/roster.js";
import { checkAgainst } from "../options/spec.js";
import { checkLevel } from "../prediction/predict.js";
import { toTable } from "../table/convert.js";
import type { Data } from "../table/table.js";
import { outlookOf } from "./incidence.js";
import { RISK_HISTORY_OPTIONS, type RiskHistoryOptions, type SurvivalOptions } from "./options.js";
import { measurementCounts, patientsAt, recordsOf, visitTimes } from "./patients.js";
import { type Prognosis, type Request, readRequest, type Schedule, scheduleOf, timeAt } from "./request.js";
import { predictRisks } from "./risks.js";

/** One entry for each subject and time. A subject that lacks a covariate has NaN. */
export interface Survival {
  id: string[];
  from: Float64Array;
  time: Float64Array;
  /** P(T > time | T > from, the visits). Without a terminal event, T is the time of the next recurrence. */
  survival: Float64Array;
  /** 1 − `survival`. Competing risks have `risk_<cause>` in its place. */
  risk?: Float64Array;
  /** The interval of `survival`. Those of competing risks are `lower_<cause>` and `upper_<cause>`. */
  lower: Float64Array;
  upper: Float64Array;
  [byCause: `${"risk" | "lower" | "upper"}_${string}`]: Float64Array;
  /** With a recurrent event: the number to expect between `from` and `time`, with `lower_recurrences` and `upper_recurrences`. */
  recurrences?: Float64Array;
  /** How many measurements of the markers the prediction rests on. */
  measurements: Int32Array;
  /** Whether `time` is past the longest follow-up in the fitted data. */
  extrapolated: boolean[];
}

/** The columns, with nothing predicted yet, for subjects that may repeat with another `from`. */
function blankColumns({ coding }: Prognosis, ids: string[], from: ArrayLike<number>, schedule: Schedule): Survival {
  const { length } = schedule.times;
  const blank = () => new Float64Array(ids.length * length).fill(Number.NaN);
  const starts = blank().map((_, i) => from[Math.floor(i / length)]);
  const time = starts.map((start, i) => timeAt(schedule, start, i % length));
  const byCause = (...names: string[]) =>
    coding.causes.length > 1
      ? Object.fromEntries(coding.causes.flatMap((cause) => names.map((name) => [`${name}_${cause}`, blank()])))
      : undefined;
  return {
    id: ids.flatMap((id) => schedule.times.map(() => id)),
    from: starts,
    time,
    survival: blank(),
    ...(byCause("risk") ?? { risk: blank() }),
    lower: blank(),
    upper: blank(),
    ...byCause("lower", "upper"),
    ...(coding.recurrent && { recurrences: blank(), lower_recurrences: blank(), upper_recurrences: blank() }),
    measurements: new Int32Array(time.length),
    extrapolated: Array.from(time, (each) => each > coding.baseline.horizon),
  };
}

/** Predicts for a request's subjects. `entryOf` gives each one's place among those of the columns. */
async function fill(
  model: Prognosis,
  { records, from, schedule, level, isPlanned }: Request,
  columns: Survival,
  entryOf: (place: number) => number,
  { signal, onProgress }: Control,
): Promise<void> {
  const patients = patientsAt(records, from, isPlanned);
  if (!patients) return;
  const { width } = outlookOf(model.coding);
  const times = [...new Set(schedule.times)].sort((a, b) => a - b);
  const ranks = new Map(times.map((time, rank) => [time, rank]));
  const { estimate, lower, upper } = await predictRisks(
    model,
    patients,
    { ...schedule, times },
    { level, signal, onProgress },
  );
  const copies: [Float64Array, Float64Array, number][] = [
    [columns.survival, estimate, 0],
    [columns.lower, lower, 0],
    [columns.upper, upper, 0],
  ];
  const copyWithInterval = (column: Float64Array, name: string, part: number) =>
    copies.push(
      [column, estimate, part],
      [columns[`lower_${name}`], lower, part],
      [columns[`upper_${name}`], upper, part],
    );
  if (columns.risk) copies.push([columns.risk, estimate, 1]);
  else for (const [c, cause] of model.coding.causes.entries()) copyWithInterval(columns[`risk_${cause}`], cause, 1 + c);
  if (columns.recurrences) copyWithInterval(columns.recurrences, "recurrences", width - 1);
  const counts = measurementCounts(patients);
  patients.places.forEach((place, patient) => {
    schedule.times.forEach((time, k) => {
      const to = entryOf(place) * schedule.times.length + k;
      const at = (patient * times.length + (ranks.get(time) as number)) * width;
      for (const [column, source, part] of copies) column[to] = source[at + part];
      columns.measurements[to] = counts[patient];
    });
  });
}

/** Each subject's survival and risks at some times, given its visits and that it is event-free at `from`. */
export async function survival(model: Prognosis, visits: Data, options: SurvivalOptions): Promise<Survival> {
  const request = readRequest(model.coding, visits, options);
  const { records, from, schedule } = request;
  const columns = blankColumns(model, records.ids, from, schedule);
  const early = columns.time.findIndex((time, i) => time < columns.from[i]);
  if (early >= 0) {
    const whose = options.from === "last" ? `, the last visit of ${records.name} ${columns.id[early]}` : "";
    throw new InputError(
      `The time ${columns.time[early]} is before from = ${columns.from[early]}${whose}. times count from time 0; for lengths of time after from, use the option window.`,
    );
  }
  await fill(model, request, columns, (place) => place, options);
  return columns;
}

/** What `survival` would have said at each of a subject's visits, from the visits up to that one. */
export async function riskHistory(model: Prognosis, visits: Data, options: RiskHistoryOptions): Promise<Survival> {
  checkAgainst(RISK_HISTORY_OPTIONS, options);
  const { signal, onProgress } = options;
  const level = checkLevel(options.level);
  const records = recordsOf(model.coding, toTable(visits), eventTables(options), options.ids);
  // Visits before time 0 count towards the first prediction, which is made at 0.
  const landmarks = visitTimes(records).map((times) => [...new Set(times.map((time) => Math.max(0, time)))]);
  const ids = landmarks.flatMap((times, place) => times.map(() => records.ids[place]));
  const schedule = scheduleOf(options, ids.length);
  const columns = blankColumns(model, ids, landmarks.flat(), schedule);
  const firsts = [0];
  for (const { length } of landmarks) firsts.push(firsts[firsts.length - 1] + length);
  const total = landmarks.reduce((most, { length }) => Math.max(most, length), 0);
  // A late round may hold only subjects that lack a covariate, which would be refused as a whole.
  const known = new Set(patientsAt(records, new Float64Array(landmarks.length).fill(Number.POSITIVE_INFINITY))?.places);
  for (let visit = 0; visit < total; visit++) {
    onProgress?.({ task: "Predicting", done: visit, total });
    const from = Float64Array.from(
      landmarks,
      (times, place) => (known.has(place) ? times[visit] : undefined) ?? Number.NaN,
    );
    await fill(model, { records, from, schedule, level }, columns, (place) => firsts[place] + visit, { signal });
  }
  return columns;
}
