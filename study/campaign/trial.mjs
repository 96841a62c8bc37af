// One seed of the campaign: draws a model and its data, and asserts the four properties.
import { choicesFor } from "./choices.mjs";
import { checkCurvature } from "./curvature.mjs";
import { checkInvariance } from "./invariance.mjs";
import { drawJoint } from "./joint.mjs";
import { drawMixed } from "./mixed.mjs";
import { checkOutputs } from "./outputs.mjs";

const JOINT_SHARE = 0.12;
/** The shares of the mixed models that have a tied random term, and of the joint ones whose hazard has a changing covariate. */
const TIED_SHARE = 0.08;
const SPELLS_SHARE = 0.25;
/** The shares of the seeds that get each costly step. A report needs a diagnosis, so its share is of those. */
const SHARES = { diagnose: 0.35, report: 0.4, invariance: 0.4, contained: 0.6, abort: 0.1 };
/** CPU seconds after which a step on data this small is not prompt, and the further seconds that an abort may take. */
const PROMPT = 5;
const ABORT_WITHIN = 1;
/** Each of two log-likelihoods may be off by 0.001. */
const SHORTFALL = 0.002;

const cpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;

export function drawTrial(seed) {
  const random = choicesFor("model", seed);
  // These choices have draws of their own, so that a change in their shares leaves the other seeds as they are.
  const variant = choicesFor("class", seed);
  return random.chance(JOINT_SHARE)
    ? drawJoint(random, variant.chance(SPELLS_SHARE))
    : drawMixed(random, variant.chance(TIED_SHARE));
}

/** Data that may fairly be refused: under ten responses differ from the commonest, or a hazard or a zero part lacks events. */
function isSparse({ rows, options }) {
  if (options.zero && rows.every(({ y }) => y > 0)) return true;
  const counts = new Map();
  for (const { y } of rows) counts.set(y, (counts.get(y) ?? 0) + 1);
  const events = (status) => new Set(rows.filter((row) => row.status === status).map(({ g }) => g)).size;
  return (
    rows.length - Math.max(...counts.values()) < 10 ||
    [1, 2].some((status) => events(status) > 0 && events(status) < 10)
  );
}

/** An association needs subjects who differ. It may fairly be refused if the markers alone leave a variance in doubt. */
async function hasDoubtfulVariance({ fitMixed }, { rows, options, truth }) {
  if (options.recurrent && truth.frailtySd === 0) return true;
  for (const [m, formula] of options.formula.entries()) {
    const { family, link, variance } = options;
    const marker = await fitMixed(rows, { formula, family: family[m], link: link[m], variance });
    if (marker.parameters().some(({ term, estimate, se }) => term.startsWith("var(") && !(estimate > 2 * se)))
      return true;
  }
  return false;
}

const ABORTED = new Error(`aborted after ${PROMPT} s`);

/** Calls `work` with a signal that fires once it has run for too long. Time is CPU time, so a busy machine changes nothing. */
async function promptly(work) {
  const controller = new AbortController();
  const start = cpuSeconds();
  const timer = setInterval(() => cpuSeconds() - start > PROMPT && controller.abort(ABORTED), 50);
  const [outcome] = await Promise.allSettled([(async () => work({ signal: controller.signal, threads: 1 }))()]);
  clearInterval(timer);
  const spent = cpuSeconds() - start;
  const takesSignal = work.length > 0;
  if (takesSignal && spent > PROMPT + ABORT_WITHIN)
    throw new Error(`took ${spent.toFixed(1)} s, though aborted after ${PROMPT}`);
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}

/** A fit that is aborted at its first step must reject with the signal's reason. */
async function checkAbort(fitDrawn, drawn) {
  const controller = new AbortController();
  const outcome = await fitDrawn(drawn, { signal: controller.signal, onProgress: () => controller.abort() }).catch(
    (e) => e,
  );
  if (controller.signal.aborted && outcome !== controller.signal.reason) throw new Error("the fit ignored its signal");
}

/** The third property: no fit is below a model that it contains, beyond the errors of integration that both state. */
async function checkContained({ library, fitDrawn, random }, model, drawn, control) {
  const options = random.pick(...drawn.contained);
  const smaller = await fitDrawn({ ...drawn, options }, control).catch((error) => {
    if (!(error instanceof library.InputError)) throw error;
  });
  if (!smaller) return;
  const [outer, inner] = [model.statistics(), smaller.statistics()];
  const shortfall = inner.logLik - outer.logLik;
  if (!inner.converged || shortfall <= SHORTFALL + (outer.integrationError ?? 0) + (inner.integrationError ?? 0))
    return;
  const changes = Object.keys(options).filter((name) => `${options[name]}` !== `${drawn.options[name]}`);
  throw new Error(
    `${shortfall.toPrecision(3)} below the model with ${changes.map((name) => `${name}: ${options[name]}`).join(", ")}`,
  );
}

/**
 * The `outcome` is `converged`, `limit` (converged, with a parameter at infinity), `unconverged`, `refused`, `aborted`
 * (a step was slow, and heeded its signal) or `failed`. With `everything`, the costly steps are all done.
 */
export async function runTrial(library, seed, { everything = false } = {}) {
  const drawn = drawTrial(seed);
  const plan = choicesFor("steps", seed);
  const does = Object.fromEntries(
    Object.entries(SHARES).map(([name, share]) => [name, plan.chance(share) || everything]),
  );
  const result = { drawn, outcome: "failed", failures: [], seconds: {} };
  const step = async (name, work) => {
    const start = cpuSeconds();
    const value = await promptly(work).catch((error) => {
      if (error === ABORTED) result.outcome = "aborted";
      else result.failures.push({ step: name, error });
    });
    result.seconds[name] = cpuSeconds() - start;
    return value;
  };
  const fitDrawn = ({ rows, episodes, events, options }, control) =>
    (drawn.kind === "joint" ? library.fitJoint : library.fitMixed)(rows, {
      ...options,
      ...control,
      ...(episodes && { episodes }),
      ...(events && { events }),
    });
  const context = (part) => ({ library, fitDrawn, step, does, random: choicesFor(part, seed) });

  const model = await step("fit", async (control) => {
    try {
      const fitted = await fitDrawn(drawn, control);
      const { converged, notes } = fitted.statistics();
      Object.assign(result, { model: fitted, outcome: converged ? "converged" : "unconverged", reason: notes[0] });
      if (!converged && !notes.length) throw new Error("the fit did not converge, and does not say why");
      return converged ? fitted : undefined;
    } catch (error) {
      if (!(error instanceof library.InputError)) throw error;
      Object.assign(result, { outcome: "refused", reason: error.message });
      if (isSparse(drawn) || (drawn.kind === "joint" && (await hasDoubtfulVariance(library, drawn)))) return undefined;
      throw new Error(`estimable data were refused: ${error.message}`);
    }
  });
  if (!model) return result;

  const diagnosis = await checkOutputs(context("outputs"), model, drawn);
  // The limit of a likelihood with no maximum has no curvature of its own: it is the fit of the rows that remain.
  if (model.fit.unbounded || (await step("curvature", () => checkCurvature(library, model, drawn))))
    result.outcome = "limit";
  if (does.invariance) await checkInvariance(context("invariance"), model, drawn, diagnosis);
  if (does.contained && drawn.contained.length)
    await step("contained", (control) => checkContained(context("contained"), model, drawn, control));
  if (does.abort) await step("abort", () => checkAbort(fitDrawn, drawn));
  return result;
}
