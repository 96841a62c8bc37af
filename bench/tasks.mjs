// The workloads that start from a fitted model. workloads.mjs describes their form.
import { longitudinal } from "./datasets.mjs";
import { bothSizes, caseOf, cohort, INTERCEPT, LOGISTIC, lmer, pbc, SLEEP, SLOPE, sleep, tmb } from "./fits.mjs";

const lmm = caseOf(longitudinal("gaussian", 5000, [1, 0.4]), { formula: SLOPE });
const glmm = caseOf(longitudinal("binary", 2000, [1.5]), LOGISTIC);
const [LMM, GLMM, JOINT] = [lmer(SLOPE), tmb(INTERCEPT, "binomial"), pbc.peers.JM];
const IN_YEARS = "transform(d, year = day / 365.25, years = futime / 365.25, dead = status == 2)";

/** A task on each of a model's sizes. Those of the peers take minutes on large data, and are for the small only. */
const pair =
  (small, large) =>
  (task, peers = {}) => ({
    small: { ...small, ...task, peers },
    large: { ...large, ...task, peers: {} },
  });
const generated =
  (model) =>
  (task, peers = {}) =>
    bothSizes({ ...model, ...task, peers });
const [onLmm, onGlmm] = [generated(lmm), generated(glmm)];
const [onSleep, onJoint] = [
  pair(sleep, caseOf(longitudinal("gaussian", 1000, [1, 0.4]), lmm.options)),
  pair(pbc, cohort),
];

const rows = (read) => ({
  task: async (model) => read(await model.observations()),
  command: { flags: ["--rows", "rows.csv"] },
  page: "Download rows",
});
const residuals = (name, on, scales) =>
  Object.fromEntries(scales.map((scale) => [`${name}-std-${scale}`, on(rows((columns) => columns[`std_${scale}`]))]));
const predict = (target) => ({
  task: (model, data) => model.predict(data, { target }),
  command: { predict: ["--target", target] },
});
const diagnose = { task: (model) => model.diagnose(), command: { flags: ["--diagnose"] }, page: "" };
const dharma = (model) => ({ DHARMa: [model, "testResiduals(simulateResiduals(m), plot = FALSE)"] });
const intervals = (method) => ({
  task: (model, _, control) => model.intervals({ method, ...control }),
  command: { flags: ["--intervals", method] },
});
const survival = (times) => ({
  task: (model, data) => model.survival(data, { from: "last", times }),
  command: { predict: ["--times", String(times)] },
});
const auc = (landmark, horizon) => ({
  task: (model) => model.accuracy({ landmark, horizon }),
  command: { flags: ["--landmark", String(landmark), "--horizon", String(horizon)] },
});
const report = {
  task: (model) => model.report(),
  command: { flags: ["--report", "report.html"] },
  page: "Download report",
};
const bootstrap = onSleep(intervals("bootstrap"), { lme4: [lmer(SLEEP), "bootMer(m, fixef, 1000)"] });

const SIX_MARKERS = {
  ...pbc.options,
  formula: ["log(bili)", "albumin", "log(protime)", "log(ast)", "log(alk.phos)", "log(platelet)"].map((marker) =>
    pbc.options.formula.replace("log(bili)", marker),
  ),
};

export const tasks = {
  ...residuals("lmm", onLmm, ["conditional", "predictive", "marginal", "loo", "sequential"]),
  ...residuals("binary", onGlmm, ["conditional", "marginal", "sequential"]),
  ...residuals("joint", onJoint, ["conditional", "sequential"]),
  rows: onLmm(rows((columns) => ({ ...columns }))),
  "predict-marginal": onGlmm(predict("marginal"), {
    glmmTMB: [GLMM, 'predict(m, d, re.form = NA, type = "response", se.fit = TRUE)'],
  }),
  "predict-conditional": onGlmm(predict("conditional")),
  sensitivity: onSleep({ task: (model) => model.sensitivity(), command: { flags: ["--sensitivity"] } }),
  "diagnose-lmm": onLmm(diagnose, dharma(`lme4::${LMM}`)),
  "diagnose-binary": onGlmm(diagnose, dharma(`glmmTMB::${GLMM}`)),
  "diagnose-joint": onJoint(diagnose),
  contrasts: onGlmm(
    {
      task: (model) => model.averages({ by: "arm", at: { time: 1 } }),
      command: { flags: ["--by", "arm", "--at", "time=1"] },
    },
    { emmeans: [`glmmTMB::${GLMM}`, 'confint(pairs(regrid(emmeans(m, "arm", at = list(time = 1), data = d))))'] },
  ),
  profile: onSleep(intervals("profile"), { lme4: [lmer(SLEEP), "confint(m)"] }),
  bootstrap: { ...bootstrap, small: { ...bootstrap.small, target: 20 } },
  survival: {
    small: {
      ...pbc,
      ...survival([5300, 5500]),
      peers: { JM: [JOINT, `survfitJM(m, ${IN_YEARS}, survTimes = c(5300, 5500) / 365.25)`] },
    },
    large: { ...cohort, ...survival([14.5, 15]), peers: {} },
  },
  auc: {
    small: {
      ...pbc,
      ...auc(1826, 2922),
      peers: {
        JM: [
          JOINT.replace("years = futime / 365.25", "years = futime / 365.25, dead = +(status == 2)").replace(
            "years, status == 2",
            "years, dead",
          ),
          `aucJM(m, ${IN_YEARS}, 5, 8)`,
        ],
      },
    },
    large: { ...cohort, ...auc(3, 6), peers: {} },
  },
  "report-lmm": pair(sleep, lmm)(report),
  "report-binary": onGlmm(report),
  "report-joint": onJoint(report),
  "report-six-markers": { small: { ...caseOf("pbcseq.csv", SIX_MARKERS), ...report } },
};
