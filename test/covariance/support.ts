import { seededRandom } from "../../src/numeric/random.js";

/** A trial in six sites with missed visits, in shuffled order. Errors have a lasting and a passing part, and grow. */
export function trial({ subjects = 48, visits = 4, seed = 3 } = {}) {
  const random = seededRandom(seed);
  const sites = Array.from({ length: 6 }, () => random.normal());
  const rows = [];
  for (let id = 0; id < subjects; id++) {
    const [lasting, slope, base] = [random.normal(), 0.4 * random.normal(), random.normal()];
    for (let step = 0, passing = random.normal(); step < visits; step++) {
      passing = 0.5 * passing + random.normal();
      const y = base + 0.3 * step * (id % 2) + sites[id % 6] + lasting + slope * step + (1 + 0.2 * step) * passing;
      const row = { id: `s${id}`, site: `c${id % 6}`, arm: "AB"[Math.floor(id / 6) % 2], base, step, y };
      const more = { visit: `Week ${4 * step + 4}`, day: 28 * step + 9 * random.uniform(), w: 0.5 + random.uniform() };
      if (random.uniform() > 0.15) rows.push({ ...row, ...more, x: random.normal(), key: random.uniform() });
    }
  }
  return rows.sort((a, b) => a.key - b.key);
}

export const transposed = (a) => a[0].map((_, j) => a.map((row) => row[j]));
export const inner = (a, b) => a.reduce((total, value, k) => total + value * b[k], 0);
export const combined = (a, b, s, t) => a.map((row, i) => row.map((value, j) => s * value + t * b[i][j]));

export const product = (...all) =>
  all.reduce((a, b) => {
    const columns = transposed(b);
    return a.map((row) => columns.map((column) => inner(row, column)));
  });

/** The inverse and the log determinant of a positive definite matrix, by Gauss–Jordan elimination. */
export function inverted(matrix) {
  const a = matrix.map((row) => [...row]);
  let logDeterminant = 0;
  for (let k = 0; k < a.length; k++) {
    const pivot = a[k][k];
    logDeterminant += Math.log(pivot);
    a[k][k] = 1;
    a[k] = a[k].map((value) => value / pivot);
    for (const [i, row] of a.entries()) {
      const multiple = row[k];
      if (i === k || multiple === 0) continue;
      row[k] = 0;
      for (let j = 0; j < a.length; j++) row[j] -= multiple * a[k][j];
    }
  }
  return { inverse: a, logDeterminant };
}

/** The covariance of the rows of a trial, written out from the table of parameters by the textbook definitions. */
export function denseCovariance(rows, { correlation = "", weights }, parameters) {
  const kind = correlation.split("(")[0];
  const get = (term, group) => parameters.find((row) => row.term === term && row.group === group)?.estimate;
  const own = (row, term) => get(term, correlation.includes("/") ? `arm = ${row.arm}` : undefined);
  const name = (step) => `Week ${4 * step + 4}`;
  const logVariance = (row) =>
    parameters
      .filter(({ component }) => component === "variance")
      .reduce((total, { term, estimate }) => total + estimate * (row[term] ?? 1), 0);
  const sd = (row) =>
    ((own(row, `sd(${row.visit})`) ?? own(row, "sigma") ?? own(row, `ratio(${row.visit})`) ?? 1) *
      Math.exp(logVariance(row) / 2)) /
    Math.sqrt(weights ? row.w : 1);
  const between = (a, b) => {
    const pair = (from, to) => own(a, `cor(${name(from)},${name(to)})`);
    if (kind === "us") return pair(a.step, b.step);
    if (kind === "car1") return own(a, "phi") ** (b.day - a.day);
    if (kind.startsWith("ar1")) return own(a, "phi") ** (b.step - a.step);
    if (kind.startsWith("cs")) return own(a, "rho");
    if (kind.startsWith("toep")) return own(a, `lag${b.step - a.step}`);
    let chain = kind ? 1 : 0;
    for (let step = a.step; kind && step < b.step; step++) chain *= pair(step, step + 1);
    return chain;
  };
  const effects = (a, b, group) =>
    (get("var((Intercept))", group) ?? 0) +
    (get("cov((Intercept),x)", group) ?? 0) * (a.x + b.x) +
    (get("var(x)", group) ?? 0) * a.x * b.x;
  return rows.map((a) =>
    rows.map((b) => {
      const shared = ["id", "site", "step"].reduce((total, g) => total + (a[g] === b[g] ? effects(a, b, g) : 0), 0);
      if (a.id !== b.id) return shared;
      return shared + sd(a) * sd(b) * (a === b ? 1 : a.step < b.step ? between(a, b) : between(b, a));
    }),
  );
}
