// Draws a mixed model, its data, and the smaller models that it contains.
import { logistic } from "../draws.mjs";
import { drawResponse, FAMILIES, withoutZeros } from "./responses.mjs";

/** The random terms of each design, and of the designs that it contains. */
const DESIGNS = {
  none: { terms: [], contains: [] },
  intercept: { terms: ["(1 | g)"], contains: ["none"] },
  slope: { terms: ["(x | g)"], contains: ["intercept", "uncorrelated"] },
  uncorrelated: { terms: ["(x || g)"], contains: ["intercept"] },
  nested: { terms: ["(1 | site)", "(1 | g)"], contains: ["intercept"] },
  crossed: { terms: ["(1 | g)", "(1 | h)"], contains: ["intercept"] },
  "crossed slope": { terms: ["(x | g)", "(1 | h)"], contains: ["crossed", "slope"] },
  cs: { terms: ["cs(0 + f | g)"], contains: ["homcs", "intercept"] },
  homcs: { terms: ["cs(0 + f | g, hom = TRUE)"], contains: ["homdiag", "intercept"] },
  homdiag: { terms: ["diag(0 + f | g, hom = TRUE)"], contains: ["none"] },
  "crossed homcs": { terms: ["cs(0 + f | g, hom = TRUE)", "(1 | h)"], contains: ["homcs", "crossed"] },
};
const DESIGN_ODDS = ["none", "uncorrelated", "crossed slope"].concat(
  ...["intercept", "intercept", "intercept", "slope", "nested", "crossed"].map((name) => [name, name]),
);
const TIED_ODDS = ["cs", "cs", "homcs", "homcs", "homdiag", "homdiag", "crossed homcs"];
/** Structures that describe what a random intercept does are drawn only without one. */
const BESIDE_EFFECTS = ["ar1", "car1", "ar1h"];
const STRUCTURES = [...BESIDE_EFFECTS, "us", "cs", "csh", "toep", "toeph", "ad", "adh"];
const SIMPLER_STRUCTURES = { us: "toeph", toeph: "toep", toep: "ar1", csh: "cs", adh: "ad", ad: "ar1", ar1h: "ar1" };
const SDS = [0, 0.05, 0.4, 0.4, 0.8, 0.8, 1.5];

/** The options beyond the formula. Most models get one such feature or none, so that a small data set can carry it. */
function drawFeatures(random, response, design) {
  const { family, trials } = response;
  const hasEffects = design !== "none";
  const oneFactor = ["intercept", "slope", "uncorrelated"].includes(design);
  const terms = () => (design === "intercept" ? random.pick("~ arm", "~ x", "~ (1 | g)") : random.pick("~ arm", "~ x"));
  const features = {};
  if (response.zero && trials !== 1 && random.chance(0.25)) {
    features.zero = random.pick("~ 1", terms());
    features.zeroModel = random.pick(...response.zero);
  }
  if (response.dispersions && random.chance(0.2)) features[family === "gaussian" ? "variance" : "dispersion"] = terms();
  const isCensored = response.censors && !features.zero && random.chance(0.15);
  const isLinear = family === "gaussian" && !isCensored && !features.variance?.includes("|");
  if (isLinear && (oneFactor || !hasEffects) && random.chance(hasEffects ? 0.35 : 0.9))
    features.correlation = `${random.pick(...(hasEffects ? BESIDE_EFFECTS : STRUCTURES))}(visit | g)`;
  if (design === "intercept" && Object.keys(features).length === 0 && random.chance(0.12)) features.effectsMixture = 2;
  else if (isLinear) {
    features.method = random.pick("REML", "ML");
    if (features.variance === "~ arm" && random.chance(0.3)) features.varianceLink = "identity";
    if (random.chance(0.15)) features.weights = "w";
    if (features.method === "REML" && random.chance(0.2)) features.df = "kenward-roger";
  }
  if (!design.startsWith("crossed") && !features.df && !features.effectsMixture && random.chance(0.08))
    features.se = "robust";
  return { features, isCensored };
}

/** A function that draws one cluster's effects at the levels of `f`, with one correlation for all pairs. */
function tiedEffects(random, design, sd) {
  // Of two effects, `cs()` with an SD for each is no constraint.
  const levels = design === "cs" ? 3 : random.pick(2, 3);
  const correlation = design === "homdiag" ? 0 : random.pick(-1 / (levels - 1), 0, 0.5, 0.5, 1);
  const sds = Array.from({ length: levels }, () => (design === "cs" ? random.pick(0, 0.6, 1, 1, 1.3) : 1) * sd);
  return () => {
    const normals = sds.map(() => random.normal());
    const mean = normals.reduce((total, value) => total + value) / levels;
    const shared = Math.sqrt(1 + (levels - 1) * correlation) * mean;
    return normals.map((value, k) => sds[k] * (shared + Math.sqrt(1 - correlation) * (value - mean)));
  };
}

function drawRows(random, response, design, features) {
  const isDemanding = features.correlation || features.effectsMixture || Object.values(features).includes("~ (1 | g)");
  const clusters = isDemanding ? random.integer(18, 30) : random.pick(4, 6, 10, 15, 20, 25);
  const fewestVisits = TIED_ODDS.includes(design) ? 6 : 1;
  const visits = features.correlation
    ? 4
    : Math.max(fewestVisits, Math.ceil(random.integer(response.trials === 1 ? 90 : 60, 120) / clusters));
  const [sd, slopeSd, otherSd] = [1, 0.5, 0.7].map((scale) => scale * random.pick(...SDS));
  const [slope, correlation, serial] = [random.pick(0, 0.3, 0.6), random.pick(0, 0.5, -1), random.pick(0, 0.5, 0.9)];
  const [zeroLevel, auxiliary] = [random.pick(-30, -2, -1, 0), random.pick(0, 0.5)];
  const gap = features.effectsMixture ? random.pick(0, 2, 3) : 0;
  const others = Array.from({ length: random.integer(3, 7) }, () => otherSd * random.normal());
  const draw = features.zeroModel === "hurdle" ? withoutZeros(response.draw) : response.draw;
  // A hurdle without zeros is a mistake of the user's, and not a parameter on its boundary.
  const zeroLogit = features.zeroModel === "hurdle" ? Math.max(zeroLevel, -1.5) : zeroLevel;
  const drawTied = TIED_ODDS.includes(design) ? tiedEffects(random, design, sd) : undefined;
  const rows = [];
  for (let g = 0; g < clusters; g++) {
    const [first, second, third] = [random.normal(), random.normal(), random.normal()];
    const intercept = design === "none" ? 0 : sd * first + gap * (+(g % 3 === 0) - 1 / 3);
    const ownSlope = slopeSd * (correlation * first + Math.sqrt(1 - correlation ** 2) * second);
    const site = Math.floor(g / 2) % Math.min(others.length, Math.floor(clusters / 2));
    const arm = g % 2;
    const tied = drawTied?.();
    let error = random.normal();
    for (let visit = 1; visit <= visits; visit++) {
      const phi = features.correlation ? serial : 0;
      error = phi * error + Math.sqrt(1 - phi ** 2) * random.normal();
      if (visit > 2 && random.chance(0.1)) continue;
      const [x, h, w] = [random.normal(), random.integer(0, others.length - 1), random.pick(0.5, 1, 3)];
      const along = (terms) => auxiliary * ({ "~ arm": arm, "~ x": x, "~ (1 | g)": third }[terms] ?? 0);
      let eta = slope * x + 0.4 * arm + (tied ? tied[visit % tied.length] : intercept);
      if (DESIGNS[design].terms[0]?.startsWith("(x")) eta += ownSlope * x;
      if (design === "nested") eta += others[site];
      if (design.startsWith("crossed")) eta += others[h];
      const isZero = features.zero && random.chance(logistic(zeroLogit + along(features.zero)));
      const logDispersion = along(features.dispersion ?? features.variance) - (features.weights ? Math.log(w) / 2 : 0);
      const y = isZero ? 0 : response.respond(eta, { logDispersion, error, draw });
      const labels = { g: `g${g}`, h: `h${h}`, site: `s${site}`, arm: arm ? "treated" : "control" };
      rows.push({
        y,
        x,
        visit,
        ...labels,
        ...(tied && { f: `f${visit % tied.length}` }),
        ...(features.weights && { w }),
        ...(response.trials > 1 && { n: response.trials }),
      });
    }
  }
  return { rows, truth: { ...response.truth, clusters, sd, slopeSd, otherSd, ...(features.zero && { zeroLogit }) } };
}

/** The options of each model that this one contains, and that has the same rows and the same kind of likelihood. */
function containedModels(options, design, formulaOf) {
  const { family, link, method, zero, zeroModel, dispersion, variance, correlation, effectsMixture } = options;
  const full = { ...options, se: undefined, df: undefined };
  const hasOwnEffects = effectsMixture || [zero, dispersion, variance].includes("~ (1 | g)");
  const simpler = SIMPLER_STRUCTURES[correlation?.split("(")[0]];
  const smaller = FAMILIES[family].contains;
  return [
    ...(hasOwnEffects ? [] : DESIGNS[design].contains).map((other) => ({ formula: formulaOf(other) })),
    method !== "REML" && { formula: formulaOf(design, "x") },
    smaller && { family: smaller, link, dispersion: undefined, ...(smaller === "gaussian" && { method: "ML" }) },
    zero && zero !== "~ 1" && { zero: "~ 1" },
    zeroModel === "inflated" && { zero: undefined, zeroModel: undefined },
    dispersion && { dispersion: undefined },
    variance && { variance: undefined, varianceLink: undefined, method: method ?? "ML" },
    correlation && { correlation: undefined },
    simpler && { correlation: `${simpler}(visit | g)` },
    effectsMixture && { effectsMixture: undefined, ...(family === "gaussian" && { method: "ML" }) },
  ]
    .filter(Boolean)
    .map((change) => ({ ...full, ...change }));
}

export function drawMixed(random, isTied) {
  const family = random.chance(0.2) ? "gaussian" : random.pick("binomial", "poisson", ...Object.keys(FAMILIES));
  const response = drawResponse(random, family);
  const isPlain = !isTied && family === "gaussian" && random.chance(0.25);
  const design = isPlain ? "none" : random.pick(...(isTied ? TIED_ODDS : DESIGN_ODDS));
  const { features, isCensored } = drawFeatures(random, response, design);
  const { rows, truth } = drawRows(random, response, design, features);
  let left = response.trials > 1 ? "cbind(y, n - y)" : "y";
  if (isCensored) {
    const [side, clamp, share] = random.pick(
      ["lower", Math.max, 0.15],
      ["lower", Math.max, 0.4],
      ["upper", Math.min, 0.8],
    );
    const limit = rows.map(({ y }) => y).sort((a, b) => a - b)[Math.floor(share * rows.length)];
    for (const row of rows) Object.assign(row, { y: clamp(row.y, limit), limit });
    left = `censor(y, ${side} = limit)`;
  }
  const formulaOf = (name, fixed = "x + arm") => `${left} ~ ${[fixed, ...DESIGNS[name].terms].join(" + ")}`;
  const options = { formula: formulaOf(design), family, link: response.link, ...features };
  if (design !== "none" && random.chance(0.5)) options.time = "visit";
  const named = ["zero", "dispersion", "variance", "correlation", "effectsMixture"].filter((name) => features[name]);
  return {
    kind: "mixed",
    kinds: [family, design, ...named, ...(isCensored ? ["censored"] : [])],
    rows,
    options,
    truth,
    contained: containedModels(options, design, formulaOf),
  };
}
