import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import type { JointDesign } from "../model/joint/design.js";
import { type JointParameters, jointLayout } from "../model/joint/parameters.js";
import { type Process, RECURRENT, TERMINAL } from "../model/joint/processes.js";
import type { TimeIntervals } from "../model/joint/time-rule.js";
import { columnRange, countUpTo } from "../numeric/columns.js";
import { type Matrix, take } from "../numeric/matrix.js";
import type { Random } from "../numeric/random.js";
import { sum } from "../numeric/summary.js";
import { cumulativeHazards, everySubject, hazardsAt, overCauses, statusLabels } from "./joint-subjects.js";
import { drawJointEffects, drawResponses } from "./simulate.js";

/** A new study of the same subjects. */
export interface JointSimulation {
  /** The 1-based rows of the visits up to the new end of follow-up, marker by marker; with `laterVisits: "use"`, of all. */
  row: Int32Array;
  /** With several markers. */
  marker?: Int32Array;
  response: Float64Array;
  subjects: { id: string[]; time: Float64Array; status: string[] };
  /** With a recurrent event: intervals that end in a recurrence (status 1), and each subject's last (status 0). */
  episodes?: { id: string[]; start: Float64Array; stop: Float64Array; status: Int32Array };
}

const MOST_TRIES = 10_000;

/** Effects of subjects who live to their entry: each draw is kept with its probability of that. */
function drawEntrants(design: JointDesign, parameters: JointParameters, random: Random): Matrix {
  const { entry, ids } = design;
  const effects = drawJointEffects(parameters, ids.length, random);
  let waiting = everySubject(design);
  for (let tries = 0; entry && waiting.length > 0; tries++) {
    if (tries === MOST_TRIES) {
      throw new InputError(`The model gives subject ${ids[waiting[0]]} almost no chance of living to its entry.`);
    }
    const hazards = overCauses(
      cumulativeHazards(design, parameters, effects, { subjects: waiting, to: take(entry, waiting) }),
    );
    waiting = waiting.filter((_, i) => random.uniform() >= Math.exp(-hazards[i]));
    for (const subject of waiting)
      effects.values.set(drawJointEffects(parameters, 1, random).values, subject * effects.columns);
  }
  return effects;
}

/** A subject's own censoring time; or, if an event hid it, a later one from the Kaplan–Meier estimate for censoring. */
function drawCensoring({ coding, entry, stop, cause }: JointDesign, random: Random): Float64Array {
  const order = cause.map((_, subject) => subject).sort((a, b) => stop[a] - stop[b] || cause[b] - cause[a]);
  const entries = (entry ?? new Float64Array(stop.length)).toSorted();
  const cumulative = new Float64Array(order.length);
  for (let k = 0, entered = 0, total = 0; k < order.length; k++) {
    while (entered < order.length && entries[entered] <= stop[order[k]]) entered++;
    // The last subject at risk counts for a large step, not an infinite one, as later entrants may follow.
    if (cause[order[k]] < 0) total -= Math.log(Math.max(1 - 1 / (entered - k), 1e-12));
    cumulative[k] = total;
  }
  const times = stop.slice();
  order.forEach((subject, k) => {
    if (cause[subject] < 0) return;
    const target = cumulative[k] - Math.log(1 - random.uniform());
    const next = countUpTo(cumulative, target);
    times[subject] = next < order.length ? stop[order[next]] : coding.baseline.horizon;
  });
  return times;
}

/** A model with its subjects' effects. */
type Given = [design: JointDesign, parameters: JointParameters, effects: Matrix];

/** The times T within the intervals at which H(from, T) reaches the `targets`, by Newton steps on log H that stay in a bracket. */
function invertHazard(
  given: Given,
  process: Process,
  { subjects, from, to }: Required<TimeIntervals>,
  targets: Float64Array,
): Float64Array {
  const [lower, upper, times] = [from.slice(), to.slice(), to.slice()];
  for (let open = subjects.map((_, i) => i), tries = 0; open.length > 0 && tries < 100; tries++) {
    const moments = { subjects: open.map((i) => subjects[i]), times: take(times, open) };
    const intervals = { subjects: moments.subjects, from: take(from, open), to: moments.times };
    const totals = overCauses(cumulativeHazards(...given, intervals, process));
    const hazards = overCauses(hazardsAt(...given, moments, process));
    open = open.filter((i, k) => {
      const excess = Math.log(totals[k] / targets[i]);
      if (Math.abs(excess) < 1e-7) return false;
      (excess > 0 ? upper : lower)[i] = times[i];
      const next = times[i] - (excess * totals[k]) / hazards[k];
      times[i] = next > lower[i] && next < upper[i] ? next : (lower[i] + upper[i]) / 2;
      return true;
    });
  }
  return times;
}

/** The terminal event comes when its cumulative hazard reaches an exponential draw, unless censoring comes first. */
function drawOutcomes(given: Given, entry: Float64Array, random: Random) {
  const [design] = given;
  const everyone = everySubject(design);
  const cause = everyone.map(() => -1);
  if (design.coding.causes.length === 0) return { stop: design.stop.slice(), cause };
  const stop = drawCensoring(design, random);
  const targets = stop.map(() => -Math.log(1 - random.uniform()));
  const whole = overCauses(cumulativeHazards(...given, { subjects: everyone, from: entry, to: stop }));
  const failing = everyone.filter((subject) => whole[subject] > targets[subject]);
  const intervals = { subjects: failing, from: take(entry, failing), to: take(stop, failing) };
  const times = invertHazard(given, TERMINAL, intervals, take(targets, failing));
  for (const [i, subject] of failing.entries()) stop[subject] = times[i];
  const hazards = hazardsAt(...given, { subjects: failing, times });
  overCauses(hazards).forEach((total, i) => {
    let left = total * random.uniform();
    let place = 0;
    for (; place < hazards.length - 1 && left >= hazards[place][i]; place++) left -= hazards[place][i];
    cause[failing[i]] = place;
  });
  return { stop, cause };
}

/**
 * Given its effects, a subject's recurrences are a Poisson process: a Poisson count, spread evenly over the cumulative
 * hazard. The model says nothing of when a subject is not at risk, so here each is at risk throughout its follow-up.
 */
function drawEpisodes(
  given: Given,
  entry: Float64Array,
  stop: Float64Array,
  random: Random,
): JointSimulation["episodes"] {
  const [design] = given;
  const [whole] = cumulativeHazards(...given, { subjects: everySubject(design), from: entry, to: stop }, RECURRENT);
  if (!(sum(whole) <= limits.rows))
    throw new InputError(`The model gives these subjects more than ${limits.rows} recurrences, which is the limit.`);
  const targets = Array.from(whole, (total) =>
    Array.from({ length: random.poisson(total) }, () => total * (1 - random.uniform())),
  );
  const subjects = Int32Array.from(targets.flatMap((own, subject) => own.map(() => subject)));
  const intervals = { subjects, from: take(entry, subjects), to: take(stop, subjects) };
  const times = invertHazard(given, RECURRENT, intervals, Float64Array.from(targets.flat()));
  let next = 0;
  const rows = targets.flatMap(({ length }, subject) => {
    next += length;
    const ends = [...times.subarray(next - length, next).sort(), stop[subject]];
    return ends.map((end, k) => ({ subject, start: k ? ends[k - 1] : entry[subject], end, status: +(k < length) }));
  });
  return {
    id: rows.map(({ subject }) => design.ids[subject]),
    start: Float64Array.from(rows, ({ start }) => start),
    stop: Float64Array.from(rows, ({ end }) => end),
    status: Int32Array.from(rows, ({ status }) => status),
  };
}

/** Draws effects, unless they are given, then event times, then the markers at the real visits up to those times. */
export function simulateJoint(
  design: JointDesign,
  parameters: JointParameters,
  random: Random,
  effects = drawEntrants(design, parameters, random),
): JointSimulation {
  const given: Given = [design, parameters, effects];
  const entry = design.entry ?? new Float64Array(design.ids.length);
  const { stop, cause } = drawOutcomes(given, entry, random);
  const endsVisits = design.coding.options.laterVisits !== "use";
  const kept: Record<"row" | "marker" | "response", number[]> = { row: [], marker: [], response: [] };
  jointLayout(design.coding).markers.forEach((spans, m) => {
    const own = columnRange(effects, spans.effects);
    const { rows, time, groups } = design.markers[m];
    drawResponses(design.markers[m], parameters.markers[m], random, [own]).forEach((response, j) => {
      if (endsVisits && (time as Float64Array)[j] > stop[groups[0].index[j]]) return;
      kept.row.push(rows[j] + 1);
      kept.marker.push(m + 1);
      kept.response.push(response);
    });
  });
  return {
    row: Int32Array.from(kept.row),
    ...(design.markers.length > 1 && { marker: Int32Array.from(kept.marker) }),
    response: Float64Array.from(kept.response),
    subjects: { id: [...design.ids], time: stop, status: statusLabels(design, cause) },
    ...(design.coding.recurrent && { episodes: drawEpisodes(given, entry, stop, random) }),
  };
}
