import { fitJoint, fitMixed } from "../../src/index.js";
import { cohort, panel } from "../../study/data.mjs";
import { drawsFor } from "../../study/draws.mjs";

/** No test may depend on how busy the machine is. */
export const PATIENT = { timeLimit: 1000 };

export const formula = "y ~ time + x + arm + (1 | id)";
export const joint = { formula: "y ~ time + (time | id)", event: "Surv(stop, status) ~ arm + age", time: "time" };
export const normal = ({ eta, b0, noise }) => eta + b0 + noise;
export const rate = ({ eta, b0 }) => Math.exp(1 + eta + 0.5 * b0);
export const rowsOf = (respond, settings = () => ({}), clusters = 100) => {
  const draw = drawsFor("findings", 1);
  return panel(draw, clusters, (row) => respond(row, draw), settings(draw));
};
export const subjects = (settings, count = 200) => cohort(drawsFor("findings", 1), count, settings);
export const diagnose = async (data, options, settings?) =>
  (await (options.event ? fitJoint : fitMixed)(data, options)).diagnose({ ...PATIENT, ...settings });
export const flagsOf = ({ findings }) => findings.filter(({ flagged }) => flagged);
