// Draws a joint model, its data, and the smaller models that it contains.
import { drawResponse, FAMILIES } from "./responses.mjs";

const FOLLOW_UP = 5;
/** The step on which hazards are summed to draw event times. */
const STEP = 0.02;
const SECOND_ASSOCIATIONS = ["slope", "area", "value:arm", "variability"];

/** The times at which a process with this log hazard has events, up to `end`. */
function eventTimes(random, logHazard, end) {
  const times = [];
  for (let t = 0; t < end - STEP; t += STEP)
    if (random.chance(-Math.expm1(-STEP * Math.exp(logHazard(t)))))
      times.push(t + STEP * (0.05 + 0.9 * random.uniform()));
  return times;
}

/** A subject's follow-up as (start, stop] rows, cut at the `changes` of the covariate `v`. */
function spellsOf(subject, { entry = 0, stop, status }, changes, covariateAt) {
  const starts = [entry, ...changes.filter((time) => time > entry && time < stop)];
  return starts.map((start, k) => {
    const end = starts[k + 1] ?? stop;
    return { ...subject, start, end, status: end === stop ? status : 0, v: covariateAt(start) };
  });
}

function drawSubjects(random, markers, { hasSlopes, extra, association, hasSpells }) {
  const subjects = random.pick(30, 40, 60);
  const [sd, slopeSd] = [random.pick(0.4, 0.8, 0.8, 1.2), hasSlopes ? random.pick(0, 0.15, 0.3) : 0];
  const [strength, frailtySd] = [random.pick(0, 0.5, 1), random.pick(0, 0.7)];
  const spreadSd = association.includes("variability") ? 0.5 : 0;
  const rows = [];
  const episodes = [];
  const events = [];
  for (let g = 0; g < subjects; g++) {
    const [arm, x, intercept, slope] = [g % 2, random.normal(), sd * random.normal(), slopeSd * random.normal()];
    const [frailty, logDispersion, second] = [frailtySd * random.normal(), spreadSd * random.normal(), random.normal()];
    const course = (t) => intercept + (0.1 + slope) * t + 0.3 * arm;
    const changes = hasSpells ? [0.5 + 2 * random.uniform(), 2.5 + 2 * random.uniform()] : [];
    const levels = hasSpells ? [random.normal(), random.normal(), random.normal()] : [0];
    const covariateAt = (t) => levels[changes.filter((time) => time <= t).length];
    const logHazard = (t) => -1.8 + strength * course(t) + 0.3 * x + 0.4 * covariateAt(t);
    const censoring = Math.min(FOLLOW_UP, 1 + 8 * random.uniform());
    const [death] = eventTimes(random, logHazard, censoring);
    const stop = death ?? censoring;
    const status = death === undefined ? 0 : extra === "competing" ? random.pick(1, 2) : 1;
    const entry = extra === "entry" ? { entry: random.pick(0, 0.3 * stop * random.uniform()) } : {};
    const subject = { g: `g${g}`, arm: arm ? "treated" : "control" };
    for (let visit = 0, t = 0; t < stop; t = ++visit + 0.3 * random.uniform()) {
      const y = markers[0].respond(course(t), { logDispersion });
      const z = markers[1] && { z: markers[1].respond(0.5 * intercept + 0.7 * second) };
      rows.push({
        ...subject,
        t,
        x,
        y,
        ...z,
        ...entry,
        stop,
        status,
        ...(markers[0].trials > 1 && { n: markers[0].trials }),
      });
    }
    if (hasSpells) events.push(...spellsOf({ ...subject, x }, { ...entry, stop, status }, changes, covariateAt));
    if (extra !== "recurrent") continue;
    const ends = [...eventTimes(random, (t) => logHazard(t) + 1 + frailty, stop), stop];
    episodes.push(...ends.map((end, k) => ({ ...subject, start: ends[k - 1] ?? 0, end, recurs: +(end < stop) })));
  }
  return {
    rows,
    episodes: episodes.length ? episodes : undefined,
    events: hasSpells ? events : undefined,
    truth: { subjects, sd, slopeSd, strength, frailtySd },
  };
}

export function drawJoint(random, hasSpells) {
  const family = random.chance(0.55) ? "gaussian" : random.pick("binomial", "poisson", ...Object.keys(FAMILIES));
  const extra = random.pick("", "", "", "", "competing", "entry", "recurrent", "two markers");
  const markers = [drawResponse(random, family)];
  if (extra === "two markers") markers.push(drawResponse(random, random.pick("gaussian", "poisson")));
  const hasSlopes = !["recurrent", "two markers"].includes(extra) && random.chance(family === "gaussian" ? 0.6 : 0.2);
  // A slope or an area needs random slopes to differ from the value and the baseline.
  const possible = SECOND_ASSOCIATIONS.filter((name) =>
    name === "variability" ? family === "gaussian" && !hasSlopes : name === "value:arm" || hasSlopes,
  );
  const association =
    !extra && random.chance(0.5)
      ? ["value", random.pick(...possible)]
      : [random.pick("value", "value", "value", "effects", "value(lag = 1)")];
  const { rows, episodes, events, truth } = drawSubjects(random, markers, { hasSlopes, extra, association, hasSpells });
  const left = markers[0].trials > 1 ? "cbind(y, n - y)" : "y";
  const formulas = (effects) => [`${left} ~ t + arm + (${effects} | g)`, "z ~ t + (1 | g)"].slice(0, markers.length);
  const outcome = `Surv(${hasSpells ? "start, end" : extra === "entry" ? "entry, stop" : "stop"}, status)`;
  const options = {
    formula: formulas(hasSlopes ? "t" : "1"),
    family: markers.map((marker) => marker.family),
    link: markers.map(({ link }) => link),
    event: `${outcome} ~ x + arm${hasSpells ? " + v" : ""}`,
    time: "t",
    baseline: random.pick("weibull", "weibull", "piecewise", "spline"),
    association,
    ...(association.includes("variability") && { variance: "~ (1 | g)" }),
    ...(extra === "competing" && { censored: 0 }),
    ...(episodes && { recurrent: "Surv(start, end, recurs) ~ arm" }),
  };
  const contained = [
    { event: `${outcome} ~ arm` },
    association.length > 1 && { association: ["value"] },
    hasSlopes && association.length === 1 && { formula: formulas("1") },
  ].filter(Boolean);
  return {
    kind: "joint",
    kinds: [
      "joint",
      `joint ${association.at(-1)}`,
      ...(extra ? [`joint ${extra}`] : []),
      ...(hasSpells ? ["joint spells"] : []),
    ],
    rows,
    episodes,
    events,
    options,
    truth: { ...markers[0].truth, ...truth },
    contained: contained.map((change) => ({ ...options, ...change })),
  };
}
