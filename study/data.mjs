import { logistic } from "./draws.mjs";

/**
 * Clusters seen at times 0 to 5, with an arm, a covariate x that varies within them, and the predictor
 * `eta` = 0.2 time + 0.4 x + 0.3 arm − 0.6. `respond` gets a row with its cluster's standard normal effects b0 and b1,
 * and a standard normal `noise` that correlates as `phi` from visit to visit.
 */
export function panel(draw, clusters, respond, { phi = 0, visits = () => 6, effect = draw.normal, tie = 0 } = {}) {
  const rows = [];
  for (let id = 0; id < clusters; id++) {
    const [b0, b1, level, arm] = [effect(id), draw.normal(), draw.normal(), id % 2];
    const own = tie * level + Math.sqrt(1 - tie * tie) * b0;
    for (let time = 0, count = visits(), noise = draw.normal(); time < count; time++) {
      const x = 0.6 * level + 0.8 * draw.normal();
      const eta = 0.2 * time + 0.4 * x + 0.3 * arm - 0.6;
      rows.push({ id, time, x, arm, y: respond({ id, time, x, arm, eta, b0: own, b1, noise }) });
      noise = phi * noise + Math.sqrt(1 - phi * phi) * draw.normal();
    }
  }
  return rows;
}

/** Each cluster meets 6 of the items, which have a covariate w. There is an item for every 4 clusters, and at least 12. */
export function crossed(draw, clusters, respond) {
  const items = Array.from({ length: Math.max(12, clusters / 4) }, (_, item) => ({
    item,
    w: draw.normal(),
    c: draw.normal(),
  }));
  const met = [];
  const rows = panel(draw, clusters, (row) => {
    const k = row.time + Math.floor(draw.uniform() * (items.length - row.time));
    [items[row.time], items[k]] = [items[k], items[row.time]];
    const { item, w, c } = items[row.time];
    met.push({ item, w });
    return respond({ ...row, eta: row.eta + 0.3 * w + 0.6 * c });
  });
  return rows.map((row, j) => ({ ...row, ...met[j] }));
}

/** Clusters in sites of 4. */
export function nested(draw, clusters, respond) {
  const sites = Array.from({ length: clusters / 4 }, draw.normal);
  const rows = panel(draw, clusters, (row) => respond({ ...row, eta: row.eta + 0.6 * sites[row.id >> 2] }));
  return rows.map((row) => ({ ...row, site: row.id >> 2 }));
}

/** Each of 6 raters measures each part twice. `interaction` is the SD of the effect of a rater on one part. */
export function rated(draw, parts, interaction) {
  const raters = Array.from({ length: 6 }, draw.normal);
  return Array.from({ length: parts }, draw.normal).flatMap((size, part) =>
    raters.flatMap((bias, rater) => {
      const own = interaction * draw.normal();
      return [draw.normal(), draw.normal()].map((x) => ({
        part,
        rater,
        x,
        y: 0.4 * x + size + 0.5 * bias + own + draw.normal(),
      }));
    }),
  );
}

const STEP = 0.02;

/**
 * A marker with a random intercept and slope, seen yearly until an event or year 8, and a binary marker `sign`.
 * The hazard rises with the marker's value, so those with high values drop out. `extra` adds to the log hazard,
 * `bend` to the marker's mean, `rival` is the hazard of a second cause, and `error` reshapes the marker's errors.
 */
export function cohort(
  draw,
  subjects,
  { extra = () => 0, bend = () => 0, phi = 0, rival = 0, error = ({ noise }) => noise } = {},
) {
  const rows = [];
  for (let id = 0; id < subjects; id++) {
    const [b0, b1, b2, age, arm] = [draw.normal(), draw.normal(), draw.normal(), draw.normal(), id % 2];
    const slope = 0.15 + 0.2 * (0.3 * b0 + 0.95 * b1);
    const value = (time) => 0.8 * b0 + slope * time + bend(time);
    let [stop, status, left] = [0, 0, -Math.log(draw.uniform())];
    while (stop < 8 - STEP / 2 && status === 0) {
      const time = stop + STEP / 2;
      const own =
        0.12 *
        time ** 0.2 *
        Math.exp(0.6 * value(time) - 0.4 * arm + 0.3 * age + extra({ time, arm, age, slope, value: value(time) }));
      const step = Math.min(STEP, left / (own + rival));
      if (step < STEP) status = draw.uniform() * (own + rival) < own ? 1 : 2;
      left -= step * (own + rival);
      stop += step;
    }
    for (let time = 0, noise = draw.normal(); time < Math.min(stop, 7.5); time++) {
      const sign = +(draw.uniform() < logistic(0.1 * time + 0.5 * b0 + b2));
      rows.push({ id, time, arm, age, stop, status, y: value(time) + 0.4 * error({ noise, b2 }), sign });
      noise = phi * noise + Math.sqrt(1 - phi * phi) * draw.normal();
    }
  }
  return rows;
}
