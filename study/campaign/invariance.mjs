// The second property: row order, ids, units and unused columns change no estimate, standard error or flag.
import { diagnose } from "./outputs.mjs";

/** The reference cases allow an estimate 0.01 of its standard error, and a standard error 1%. Two fits get twice that. */
const TOLERANCE = 0.02;
const LOG_LIK_TOLERANCE = 0.004;
const TIMES = ["t", "stop", "entry", "start", "end"];

/** The same data as another analyst might hold them. `units` multiplies the covariate, the response and time. */
export function disguise(random, { rows, episodes, events, options }) {
  const isMeasured = [options.link].flat()[0] === "identity" && !options.varianceLink;
  const units = { x: random.pick(1e-3, 1e4), y: isMeasured ? random.pick(1e-4, 1e3) : 1, t: random.pick(12, 365) };
  const ids = new Map(random.shuffled([...new Set(rows.map(({ g }) => g))]).map((id, place) => [id, 7 * place + 100]));
  const change = (row) => {
    const changed = { remark: random.pick("a", "b", null), ...row, g: ids.get(row.g), week: random.integer(1, 50) };
    for (const name of ["h", "site"]) if (name in row) changed[name] = `${9 - row[name].slice(1)} ${name}`;
    for (const [names, unit] of [
      [["x"], units.x],
      [["y", "limit"], units.y],
      [TIMES, units.t],
    ])
      for (const name of names) if (name in row) changed[name] *= unit;
    return changed;
  };
  const association = options.association?.map((term) => term.replace("lag = 1", `lag = ${units.t}`));
  return {
    units,
    rows: random.shuffled(rows.map(change)),
    episodes: episodes && random.shuffled(episodes.map(change)),
    events: events && random.shuffled(events.map(change)),
    options: { ...options, ...(association && { association }) },
  };
}

/** How a parameter changes with the units: it is multiplied by `factor`, and then `shift` is added. */
function conversion({ component, term, marker = 1 }, units, options) {
  const y = marker === 1 ? units.y : 1;
  const perUnit = (name) => 1 / (units[name.split(":").at(-1)] ?? 1);
  const ofEffect = (name) => (/^(zero:|variance:|dispersion:|2:|frailty)/.test(name) ? 1 : units.y) * perUnit(name);
  const isScale = [options.family].flat()[0] !== "gamma";
  if (component === "fixed") return { factor: y * perUnit(term) };
  if (component === "random") {
    const [first, second = first] = term.slice(4, -1).split(",");
    return { factor: ofEffect(first) * ofEffect(second) };
  }
  if (component === "mixture") return { factor: term.startsWith("mean") ? y : 1 };
  if (component === "association") {
    if (["variability", "frailty"].includes(term)) return { factor: 1 };
    return { factor: ({ slope: units.t, area: 1 / units.t, "effects:t": units.t }[term] ?? 1) / y };
  }
  if (component === "dispersion" && /^(sigma|sd\()/.test(term)) return { factor: y };
  if (term === "(Intercept)" && component !== "zero" && isScale)
    return { factor: 1, shift: (component === "variance" ? 2 : 1) * Math.log(y) };
  return { factor: perUnit(term) };
}

/** The size of a parameter that `isAtLimit` says only where the search stopped, so it is not compared. */
function compareParameters(model, other, units, isAtLimit) {
  const others = other.parameters();
  model.parameters().forEach((row, i) => {
    // The baseline's level and its basis depend on the units.
    if (row.component === "baseline") return;
    const { factor, shift = 0 } = conversion(row, units, model.options);
    const [estimate, se] = [(others[i].estimate - shift) / factor, others[i].se / factor];
    if (Object.is(estimate, row.estimate) || isAtLimit(row)) return;
    const name = `${row.component} ${row.term}`;
    const scale = row.se || se || Math.abs(row.estimate);
    if (!(Math.abs(estimate - row.estimate) <= TOLERANCE * scale + 1e-9))
      throw new Error(`${name} is ${row.estimate} (SE ${row.se}), and then ${estimate}`);
    if (row.se ? !(Math.abs(se / row.se - 1) <= TOLERANCE) : se)
      throw new Error(`the SE of ${name} = ${row.estimate} is ${row.se}, and then ${se}`);
  });
}

/**
 * A dispersion or a zero part at the end of its range has an interval that spans many powers of ten, and the fit must say
 * so in a note. The same goes for a mixture with a component to spare.
 */
const atLimitIn =
  (notes) =>
  ({ component, term, lower, upper, se, estimate }) =>
    notes.length > 0 &&
    (!["fixed", "random", "event", "association"].includes(component) || /^var\((dispersion|zero):/.test(term)) &&
    (!se || se > 20 * Math.min(1, Math.abs(estimate)) || !(upper - lower < Number.POSITIVE_INFINITY));

/** A p-value that rounding can carry across the level is not a change of flag. */
function compareFlags(diagnosis, other) {
  const nameOf = ({ check, term, group, marker, cause }) =>
    [check, term, group, marker, cause].filter(Boolean).join(" ");
  for (const [one, two] of [
    [diagnosis, other],
    [other, diagnosis],
  ]) {
    for (const finding of one.findings.filter(({ flagged }) => flagged)) {
      const same = two.findings.filter((each) => nameOf(each) === nameOf(finding));
      if (same.some(({ flagged, adjustedP }) => flagged || Math.abs(adjustedP / finding.adjustedP - 1) < 0.05))
        continue;
      throw new Error(
        `${nameOf(finding)} is flagged at p = ${finding.adjustedP} in one, and has ${same[0]?.adjustedP} in the other`,
      );
    }
  }
}

export async function checkInvariance({ fitDrawn, step, random }, model, drawn, diagnosis) {
  const disguised = disguise(random, drawn);
  const other = await step("invariance", async (control) => {
    const refit = await fitDrawn(disguised, control);
    const [before, after] = [model.statistics(), refit.statistics()];
    if (!after.converged) throw new Error(`the refit did not converge: ${after.notes}`);
    const gap = Math.abs(before.logLik - after.logLik);
    const hasSameUnits = model.kind === "mixed" && disguised.units.y === 1 && before.method !== "REML";
    if (hasSameUnits && gap > LOG_LIK_TOLERANCE)
      throw new Error(`logLik is ${before.logLik}, and then ${after.logLik}`);
    if (before.singular !== after.singular)
      throw new Error(`singular is ${before.singular}, and then ${after.singular}`);
    compareParameters(model, refit, disguised.units, atLimitIn(before.notes));
    return refit;
  });
  if (other && diagnosis)
    await step("flags", async (control) => compareFlags(diagnosis, await diagnose(other, control)));
}
