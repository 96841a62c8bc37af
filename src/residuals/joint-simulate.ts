import { InputError } from "../errors.js";
import type { JointDesign } from "../model/joint/design.js";
import { type JointParameters, jointFactor, jointLayout } from "../model/joint/parameters.js";
import { columnRange, countUpTo } from "../numeric/columns.js";
import { type Matrix, take } from "../numeric/matrix.js";
import type { Random } from "../numeric/random.js";
import { cumulativeHazards, everySubject, hazardsAt, overCauses, statusLabels } from "./joint-subjects.js";
import { drawEffects, drawResponses } from "./simulate.js";

/** A new study of the same subjects. */
export interface JointSimulation {
  /** The visits that came no later than the new end of follow-up, marker by marker: their 1-based rows in the data. */
  row: Int32Array;
  /** With several markers. */
  marker?: Int32Array;
  response: Float64Array;
  subjects: { id: string[]; time: Float64Array; status: string[] };
}

const MOST_TRIES = 10_000;

/** Effects of subjects who live to their entry: each draw is kept with its probability of that. */
function drawEntrants(design: JointDesign, parameters: JointParameters, random: Random): Matrix {
  const { entry, ids } = design;
  const factor = jointFactor(parameters);
  const effects = drawEffects(factor, ids.length, random);
  let waiting = everySubject(design);
  for (let tries = 0; entry && waiting.length > 0; tries++) {
    if (tries === MOST_TRIES) {
      throw new InputError(`The model gives subject ${ids[waiting[0]]} almost no chance of living to its entry.`);
    }
    const hazards = overCauses(
      cumulativeHazards(design, parameters, effects, { subjects: waiting, to: take(entry, waiting) }),
    );
    waiting = waiting.filter((_, i) => random.uniform() >= Math.exp(-hazards[i]));
    for (const subject of waiting) effects.values.set(drawEffects(factor, 1, random).values, subject * effects.columns);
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

/** Solves H(entry, T) = an exponential draw, by Newton steps on log H that stay within a bracket. */
function drawOutcomes(design: JointDesign, parameters: JointParameters, effects: Matrix, random: Random) {
  const entry = design.entry ?? new Float64Array(design.stop.length);
  const stop = drawCensoring(design, random);
  const targets = stop.map(() => -Math.log(1 - random.uniform()));
  const integrate = (subjects: Int32Array) =>
    overCauses(
      cumulativeHazards(design, parameters, effects, {
        subjects,
        from: take(entry, subjects),
        to: take(stop, subjects),
      }),
    );
  const hazardsOf = (subjects: Int32Array) =>
    hazardsAt(design, parameters, effects, { subjects, times: take(stop, subjects) });
  const everyone = everySubject(design);
  const whole = integrate(everyone);
  const failing = everyone.filter((subject) => whole[subject] > targets[subject]);
  const [lower, upper] = [entry.slice(), stop.slice()];
  for (let open = failing, tries = 0; open.length > 0 && tries < 100; tries++) {
    const [totals, hazards] = [integrate(open), overCauses(hazardsOf(open))];
    open = open.filter((subject, i) => {
      const excess = Math.log(totals[i] / targets[subject]);
      if (Math.abs(excess) < 1e-7) return false;
      (excess > 0 ? upper : lower)[subject] = stop[subject];
      const next = stop[subject] - (excess * totals[i]) / hazards[i];
      stop[subject] = next > lower[subject] && next < upper[subject] ? next : (lower[subject] + upper[subject]) / 2;
      return true;
    });
  }
  const cause = everyone.map(() => -1);
  const hazards = hazardsOf(failing);
  overCauses(hazards).forEach((total, i) => {
    let left = total * random.uniform();
    let place = 0;
    for (; place < hazards.length - 1 && left >= hazards[place][i]; place++) left -= hazards[place][i];
    cause[failing[i]] = place;
  });
  return { stop, cause };
}

/** Draws effects, unless they are given, then event times, then the markers at the real visits up to those times. */
export function simulateJoint(
  design: JointDesign,
  parameters: JointParameters,
  random: Random,
  effects = drawEntrants(design, parameters, random),
): JointSimulation {
  const { stop, cause } = drawOutcomes(design, parameters, effects, random);
  const kept: Record<"row" | "marker" | "response", number[]> = { row: [], marker: [], response: [] };
  jointLayout(design.coding).markers.forEach((spans, m) => {
    const own = columnRange(effects, spans.effects);
    const { rows, time, groups } = design.markers[m];
    drawResponses(design.markers[m], parameters.markers[m], random, [own]).forEach((response, j) => {
      if ((time as Float64Array)[j] > stop[groups[0].index[j]]) return;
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
  };
}
