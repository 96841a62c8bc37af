import { chooseFamily } from "../../../src/families/index.js";
import { Point } from "../../../src/families/point.js";
import { cholesky, invert, logDeterminant } from "../../../src/numeric/cholesky.js";
import { multiply, transpose, zeros } from "../../../src/numeric/matrix.js";
import { seededRandom } from "../../../src/numeric/random.js";
import { shapeFor } from "../../support/clustered.js";

/** Rows in pupils in classes in schools, all crossed with raters, with an intercept and a slope in t for each. */
export function layered(options, { seed = 1, schools = 6, classes = 3, pupils = 2, visits = 3, raters = 7 } = {}) {
  const family = chooseFamily(options);
  const random = seededRandom(seed);
  const point = new Point();
  point.dispersion = family.units?.shifts || family.massAtZero ? 0.4 : 4;
  point.shape = shapeFor(family);
  const line = () => [0.6 * random.normal(), 0.5 * random.normal()];
  const upTo = (mean) => 1 + Math.floor(random.uniform() * (2 * mean - 1));
  const byRater = Array.from({ length: raters }, line);
  const rows = [];
  for (let school = 0; school < schools; school++) {
    const bySchool = line();
    for (let c = upTo(classes); c > 0; c--) {
      const byClass = line();
      for (let p = upTo(pupils); p > 0; p--) {
        const byPupil = line();
        for (let visit = upTo(visits); visit > 0; visit--) {
          const rater = Math.floor(raters * random.uniform());
          const [t, x, w] = [visit / visits - 1, random.normal(), upTo(2)];
          const lines = [bySchool, byClass, byPupil, byRater[rater]];
          point.eta = lines.reduce((eta, [level, slope]) => eta + level + slope * t, 0.2 + 0.4 * x);
          point.zeroLogit = -1 + 0.5 * x;
          point.weight = options.weights ? w : 1;
          const ids = { school, class: `${school}.${c}`, pupil: `${school}.${c}.${p}`, rater };
          rows.push({ ...ids, visit, t, x, w, y: family.draw(point, random) });
        }
      }
    }
  }
  return rows
    .map((row) => ({ row, key: random.uniform() }))
    .sort((a, b) => a.key - b.key)
    .map(({ row }) => row);
}

export function dense(rows, columns, entry) {
  const matrix = zeros(rows, columns);
  for (let i = 0; i < rows; i++) for (let j = 0; j < columns; j++) matrix.values[i * columns + j] = entry(i, j);
  return matrix;
}

export const at = ({ columns, values }, i, j) => values[i * columns + j];
export const product = (...matrices) => matrices.reduce((left, right) => multiply(left, right));
export const column = (values) => ({ rows: values.length, columns: 1, values });

export function inverse({ rows, values }) {
  const factor = values.slice();
  if (!cholesky(factor, rows)) throw new Error("Not positive definite");
  return { rows, columns: rows, values: invert(factor, rows), logDeterminant: logDeterminant(factor, rows) };
}

/** The whole Z and the whole Λ, with effects numbered factor by factor, then level by level. */
export function wholeModel(design, { factors }) {
  const effects = design.groups.flatMap(({ levels }, group) =>
    levels.flatMap((_, level) => design.coding.groups[group].names.map((_, term) => ({ group, level, term }))),
  );
  const z = dense(design.y.length, effects.length, (j, e) => {
    const { group, level, term } = effects[e];
    return design.groups[group].index[j] === level ? at(design.random[group], j, term) : 0;
  });
  const lambda = dense(effects.length, effects.length, (e, f) => {
    const [row, other] = [effects[e], effects[f]];
    return row.group === other.group && row.level === other.level ? at(factors[row.group], row.term, other.term) : 0;
  });
  return { z, lambda, loadings: multiply(z, lambda), variance: multiply(lambda, transpose(lambda)) };
}

/** Central differences of a likelihood's value and gradient, beside the gradient that it gives. */
export async function differences(likelihood, point, step = 1e-4) {
  const evaluate = async (where) => {
    const gradient = new Float64Array(point.length);
    return { value: await likelihood.evaluate(where, gradient), gradient };
  };
  const [slopes, information] = [[], []];
  for (const [i, value] of point.entries()) {
    const [up, down] = [await evaluate(point.with(i, value + step)), await evaluate(point.with(i, value - step))];
    slopes.push((up.value - down.value) / (2 * step));
    information.push(...down.gradient.map((slope, k) => (slope - up.gradient[k]) / (2 * step)));
  }
  return { ...(await evaluate(point)), point, slopes, information };
}

export const largestGap = (left, right) => Math.max(...Array.from(left, (value, i) => Math.abs(value - right[i])));
