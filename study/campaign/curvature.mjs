// The fourth property: standard errors agree with the curvature of the profile likelihood.
//
// If V is the covariance of the estimates, the profile of parameter k leaves the maximum along d = V eₖ / √Vₖₖ. A step of
// h along d moves that parameter by h standard errors, and must cost h²/2. The cost is found from values of the
// likelihood alone, so it shares nothing with the gradients and the information that the standard errors come from.

/** The share by which a standard error may differ from the one that the curvature implies. */
const TOLERANCE = 0.03;
/** In standard errors. A long step meets the third derivative and a short one rounding, so one of several must agree. */
const STEPS = [0.05, 0.01, 0.2, 0.002];
/** No step moves a standardized parameter further than this, beyond which no likelihood need be quadratic. */
const LONGEST = 0.05;
/** A standardized parameter with a larger standard error is at infinity, where the likelihood is flat and not quadratic. */
const RUNAWAY = 30;
const FLAT = 0.002;

const moved = (values, direction, step) => values.map((value, i) => value + step * direction[i]);

const nameOf = ({ component, term, group, marker, cause }) => JSON.stringify([component, term, group, marker, cause]);

/** The model's table of parameters at other values, with the standard errors that come from the likelihood alone. */
function tableAt({ constructor: Model, fit }, values) {
  const { directions, modelDirections = directions } = fit.estimates;
  return new Model({ ...fit, estimates: { values, directions: modelDirections } }).parameters();
}

/** Each reported parameter that has a standard error, with its d. `lengthOf` measures a direction in standardized units. */
function profileDirections(model, lengthOf) {
  const { values, directions, modelDirections: root = directions } = model.fit.estimates;
  const rows = Array.from({ length: root.rows }, (_, r) => root.values.slice(r * root.columns, (r + 1) * root.columns));
  const table = tableAt(model, values);
  // A step off a boundary can add a row to the table, so the rows are matched by name.
  const estimatesAt = (point) => {
    const byName = new Map(tableAt(model, point).map((row) => [nameOf(row), row.estimate]));
    return table.map((row) => byName.get(nameOf(row)));
  };
  const slopes = rows.map((row) => {
    const step = 1e-4 / Math.max(1, lengthOf(row));
    const [upper, lower] = [step, -step].map((signed) => estimatesAt(moved(values, row, signed)));
    return upper.map((estimate, k) => (estimate - lower[k]) / (2 * step));
  });
  return table.flatMap(({ component, term, se }, k) => {
    if (!se) return [];
    const zero = values.map(() => 0);
    const direction = rows.reduce((total, row, r) => moved(total, row, slopes[r][k] / se), zero);
    return { name: `${component} ${term}`, component, term, direction };
  });
}

/** Throws unless a step along `direction` costs what it should, and gains nothing on either side. */
async function checkDirection(logLik, values, direction, longest, name) {
  const measured = [];
  for (const [share, passes] of [[STEPS[0], 1], ...STEPS.map((step) => [step, 4])]) {
    const step = share * Math.min(1, longest / STEPS[0]);
    const at = (signed) => logLik(moved(values, direction, signed), passes);
    const [top, up, down] = [await at(0), await at(step), await at(-step)];
    const ratio = Math.sqrt(2 * top - up - down) / step;
    const distance = Math.abs(up - down) / (2 * step);
    if (Math.abs(ratio - 1) < TOLERANCE && distance < 0.05) return;
    measured.push({ step, ratio, distance });
  }
  // A straight step leaves a ridge that is narrow and curved, at a cost in h⁴. Richardson's extrapolation removes that.
  const [, long, short] = measured;
  const factor = (long.step / short.step) ** 2;
  const limit = Math.sqrt((factor * short.ratio ** 2 - long.ratio ** 2) / (factor - 1));
  if (Math.abs(limit - 1) < TOLERANCE && short.distance < 0.05) return;
  const ratios = measured.map(
    ({ step, ratio, distance }) => `${ratio.toFixed(3)} at ${step.toPrecision(1)} (slope ${distance.toFixed(3)})`,
  );
  throw new Error(`the SE of ${name}, over that from the curvature, is ${ratios.join(", ")}`);
}

/** A linear model's coefficients have the covariance (XᵀV⁻¹X)⁻¹, which is the curvature with the variances held. */
function checkCoefficient(library, model, { rows, options }, { name, direction }) {
  const given = { ...options, se: undefined, df: undefined };
  const logLik = async (values) =>
    (await library.fromParameters(rows, { ...given, parameters: tableAt(model, values) })).statistics().logLik;
  return checkDirection(logLik, model.fit.estimates.values, direction, 1, name);
}

/** Whether a sizeable step, in standardized units, costs nothing on the better side and gains nothing either. */
async function isFlat(logLik, values, direction, length) {
  const at = (step) => logLik(moved(values, direction, step / length), 2);
  const [top, up, down] = [await at(0), await at(0.3), await at(-0.3)];
  return Math.abs(Math.max(up, down) - top) < FLAT;
}

/** Returns the number of parameters that are at infinity. For those, going further out must cost nothing. */
export async function checkCurvature(library, model, drawn) {
  const { estimates, dfBasis: isLinear } = model.fit;
  const { values } = estimates;
  const { logLik, standardized } = await library.likelihoodOf(model.fit);
  const point = standardized(values);
  // A column of Λ may change its sign on the way to standardized units.
  const lengthOf = (direction) =>
    Math.max(
      ...standardized(moved(values, direction, 1e-9)).map(
        (value, i) => Math.abs(Math.abs(value) - Math.abs(point[i])) / 1e-9,
      ),
    );
  const { groups, notes } = model.statistics();
  let runaways = 0;
  for (const profile of profileDirections(model, lengthOf)) {
    const { name, component, term, direction } = profile;
    const isAtEnd = notes.some((note) => note.startsWith(`${term} is on its boundary`));
    const length = lengthOf(direction);
    if (isLinear && component === "fixed") {
      // Given parameters have a likelihood only with one grouping factor, and within their range.
      if (groups.length < 2 && !notes.length) await checkCoefficient(library, model, drawn, profile);
    } else if ((length > RUNAWAY || isAtEnd) && (await isFlat(logLik, values, direction, length))) runaways++;
    else await checkDirection(logLik, values, direction, LONGEST / length, name);
  }
  return runaways;
}
