// Seeded data of the shapes that are hard to fit. datasets.mjs describes a generator's form.
import { short } from "./datasets.mjs";

const numbered = (stem, count) => Array.from({ length: count }, (_, k) => `${stem}${k + 1}`);
export const predictorsOf = (count) => numbered("x", count);

/** Users and items that cross at random, with ten ratings for each. */
export const ratings = (response, levels) => ({
  name: `ratings-${response}-${levels}`,
  *lines({ uniform, normal, responses }, scale) {
    const count = Math.round(levels * scale);
    const effects = (sd) => Array.from({ length: count }, () => sd * normal());
    const [ofUser, ofItem] = [effects(0.9), effects(0.6)];
    const anyLevel = () => Math.floor(count * uniform());
    yield "user,item,x,y";
    for (let row = 0; row < 10 * count; row++) {
      const [user, item, x] = [anyLevel(), anyLevel(), short(normal())];
      yield `${user},${item},${x},${responses[response](0.4 * x + ofUser[user] + ofItem[item])}`;
    }
  },
});

/** A factorial experiment in which each subject sees each item once. Every effect but the last varies by both. */
export const experiment = (response, factors, subjects, items) => ({
  name: `experiment-${response}-${factors}-${subjects}-${items}`,
  *lines({ normal, responses }, scale) {
    const cells = 2 ** factors;
    const effects = () => Array.from({ length: cells }, (_, k) => (k < cells - 1 ? (0.7 * normal()) / (1 + k) : 0));
    const ofItem = Array.from({ length: items }, effects);
    yield `subject,item,${predictorsOf(factors)},y`;
    for (let subject = 0; subject < subjects * scale; subject++) {
      const own = effects();
      for (let item = 0; item < items; item++) {
        const codes = Array.from({ length: factors }, (_, f) => (((subject + item) >> f) & 1 ? 1 : -1));
        // The bits of k say which factors are in effect k.
        const column = (k) => codes.reduce((product, code, f) => ((k >> f) & 1 ? product * code : product), 1);
        const eta = own.reduce((total, effect, k) => total + column(k) * (0.2 + effect + ofItem[item][k]), 0);
        yield `${subject},${item},${codes},${responses[response](eta)}`;
      }
    }
  },
});

/** Clusters of 30 rows with many predictors, of which the first `slopes` vary by cluster. `level` is a factor. */
export const wide = (response, clusters, predictors, { slopes = 0, levels = 1 } = {}) => ({
  name: `wide-${response}-${clusters}-${predictors}-${slopes}-${levels}`,
  *lines({ uniform, normal, responses }, scale) {
    yield `id,level,${predictorsOf(predictors)},y`;
    for (let id = 1; id <= clusters * scale; id++) {
      const intercept = normal();
      const coefficients = Array.from(
        { length: predictors },
        (_, k) => 0.5 / Math.sqrt(predictors) + (k < slopes ? 0.5 * normal() : 0),
      );
      for (let row = 0; row < 30; row++) {
        const xs = coefficients.map(() => short(normal()));
        const eta = xs.reduce((total, x, k) => total + x * coefficients[k], intercept);
        yield `${id},L${Math.floor(levels * uniform())},${xs},${responses[response](eta)}`;
      }
    }
  },
});

/** A trial with scheduled visits, errors that grow and correlate over them, and dropout. */
export const scheduled = (subjects, visits) => ({
  name: `scheduled-${subjects}-${visits}`,
  *lines({ uniform, normal }, scale) {
    yield "id,visit,arm,baseline,y";
    for (let id = 1; id <= subjects * scale; id++) {
      const [treated, baseline, level] = [uniform() < 0.5, short(normal()), normal()];
      for (let visit = 1, drift = 0; visit <= visits && (visit === 1 || uniform() > 0.04); visit++) {
        drift = 0.7 * drift + normal();
        const y = short(0.5 * baseline + 0.1 * visit * treated + level + drift);
        yield `${id},V${visit},${treated ? "drug" : "control"},${baseline},${y}`;
      }
    }
  },
});
