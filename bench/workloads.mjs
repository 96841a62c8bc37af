// What is timed. A workload has `data`, a model's `options`, and R expressions by package in `peers`.
// Without `task` the fit is timed, with its standard errors. With one, the fit is made first and `task` is timed; so is
// the peer's second expression, after its first. `flags` make the command do the same, and `target` is the ratio to reach.
import { longitudinal, trial } from "./datasets.mjs";

const TERMS = "y ~ time * arm + age + x";
const INTERCEPT = `${TERMS} + (1 | id)`;
const SLOPE = `${TERMS} + (time | id)`;
const lmer = (formula) => `lmer(${formula}, d)`;
const glmer = (formula, family) => `glmer(${formula}, d, ${family})`;
const tmb = (formula, family, more = "") => `glmmTMB(${formula}, d, family = ${family}${more})`;
const lme = (more) => `lme(${TERMS}, d, ~ time | id, ${more}, control = list(opt = "optim"))`;

const mixed = (data, options, peers, target) => ({ data, options, peers, target });
const gaussian = (data, formula, target) => mixed(data, { formula }, { lme4: lmer(formula) }, target);
const generalized = (data, options, family, target, more) =>
  mixed(data, options, { glmmTMB: tmb(options.formula, family, more) }, target);
const binary = (data, formula, target) => generalized(data, { formula, family: "binomial" }, "binomial", target);

/** JM's three fits. `prepare` adds the columns that it needs in place of expressions. */
const jm = ({ prepare = "", fixed, time, event, method, more = "" }) => ({
  JM: `${prepare} marker <- lme(${fixed}, d, ~ ${time} | id, control = list(opt = "optim")); s <- d[!duplicated(d$id), ];
    ${event}; jointModel(marker, event, "${time}", method = "${method}-PH-aGH"${more})`,
});
const PBC = {
  formula: "log(bili) ~ I(day/365.25) + (I(day/365.25) | id)",
  event: "Surv(futime, status == 2) ~ trt",
  time: "day",
};
const PBC_IN_YEARS = {
  prepare: "d <- transform(d, year = day / 365.25, years = futime / 365.25);",
  fixed: "log(bili) ~ year",
  time: "year",
  event: "event <- coxph(Surv(years, status == 2) ~ trt, s, x = TRUE)",
  method: "weibull",
};
const TRIAL = {
  formula: "y ~ time + time:arm + (time | id)",
  event: "Surv(stop, status) ~ arm + age",
  time: "time",
  baseline: "weibull",
};
const TRIAL_IN_R = {
  fixed: "y ~ time + time:arm",
  time: "time",
  event: "event <- coxph(Surv(stop, status) ~ arm + age, s, x = TRUE)",
  method: "weibull",
};
const SLEEP = "Reaction ~ Days + (Days | Subject)";

const core = {
  "lmm-small": mixed("sleepstudy.csv", { formula: SLEEP }, { nlme: "lme(Reaction ~ Days, d, ~ Days | Subject)" }, 10),
  "lmm-large": gaussian(longitudinal("gaussian", 50_000, [1, 0.4]), SLOPE, 30),
  "binary-small": binary("toenail.csv", "outcome ~ treatment * time + (1 | patientID)", 10),
  "binary-large": binary(longitudinal("binary", 10_000, [1.5]), INTERCEPT, 50),
  "binary-slope": binary(longitudinal("binary", 3000, [1.2, 0.6]), SLOPE, 20),
  "poisson-slope": generalized(
    longitudinal("poisson", 3000, [0.7, 0.3]),
    { formula: SLOPE, family: "poisson" },
    "poisson",
    20,
  ),
  "negbin-large": generalized(
    longitudinal("negbin", 5000, [0.7]),
    { formula: INTERCEPT, family: "negbin" },
    "nbinom2",
    50,
  ),
  "crossed-lmm": gaussian("insteval.csv", "y ~ service + factor(lectage) + (1 | s) + (1 | d) + (1 | dept)", 8),
  "crossed-binary": binary("verbagg.csv", "r2 ~ Anger + Gender + btype + situ + (1 | id) + (1 | item)", 10),
  "joint-small": mixed("pbcseq.csv", { ...PBC, baseline: "weibull" }, jm(PBC_IN_YEARS), 50),
  "joint-spline": mixed(
    "pbcseq.csv",
    { ...PBC, knots: [2, 4, 6, 9].map((years) => years * 365.25) },
    jm({ ...PBC_IN_YEARS, method: "spline", more: ", control = list(knots = c(2, 4, 6, 9))" }),
    50,
  ),
  "joint-large": mixed(trial(3000), TRIAL, jm(TRIAL_IN_R), 50),
};

const family = (response, options, inR, more) =>
  generalized(longitudinal(response, 1000, [0.7]), { formula: INTERCEPT, ...options }, inR, 5, more);
const THREE = `${TERMS} + (time + x | id)`;
const FOUR = `${TERMS} + (time + x + z | id)`;
const NESTED = `${TERMS} + (1 | site/id)`;
const serial = longitudinal("gaussian", 1000, [1, 0.4], { phi: 0.5 });

const models = {
  probit: family("binary", { family: "binomial", link: "probit" }, 'binomial("probit")'),
  cloglog: family("binary", { family: "binomial", link: "cloglog" }, 'binomial("cloglog")'),
  poisson: family("poisson", { family: "poisson" }, "poisson"),
  gamma: family("gamma", { family: "gamma" }, 'Gamma("log")'),
  beta: family("beta", { family: "beta" }, "beta_family()"),
  inflated: family("zeros", { family: "negbin", zero: "~ x" }, "nbinom2", ", ziformula = ~ x"),
  hurdle: family(
    "zeros",
    { family: "negbin", zero: "~ x", zeroModel: "hurdle" },
    "truncated_nbinom2",
    ", ziformula = ~ x",
  ),
  laplace: family("binary", { family: "binomial", nodes: 1 }, "binomial"),
  "lmm-three-effects": gaussian(longitudinal("gaussian", 2000, [1, 0.4, 0.3]), THREE, 5),
  "lmm-four-effects": gaussian(longitudinal("gaussian", 2000, [1, 0.4, 0.3, 0.3]), FOUR, 5),
  "binary-three-effects": binary(longitudinal("binary", 500, [1.2, 0.6, 0.5]), THREE, 5),
  "binary-four-effects": binary(longitudinal("binary", 500, [1.2, 0.6, 0.5, 0.5]), FOUR, 5),
  variance: mixed(serial, { formula: SLOPE, variance: "~ time" }, { nlme: lme("weights = varExp(form = ~ time)") }, 5),
  ar1: mixed(
    serial,
    { formula: SLOPE, correlation: "ar1(visit)" },
    { nlme: lme("correlation = corAR1(form = ~ visit | id)") },
    5,
  ),
  car1: mixed(
    serial,
    { formula: SLOPE, correlation: "car1(time)" },
    { nlme: lme("correlation = corCAR1(form = ~ time | id)") },
    5,
  ),
  "nested-lmm": gaussian(longitudinal("gaussian", 50_000, [1], { visits: 4, siteSd: 0.5 }), NESTED, 5),
  "nested-binary": binary(longitudinal("binary", 3000, [1.2], { visits: 4, siteSd: 0.5 }), NESTED, 5),
  "huge-clusters-lmm": gaussian(longitudinal("gaussian", 10, [1, 0.4], { visits: 50_000 }), SLOPE, 5),
  "huge-clusters-binary": mixed(
    longitudinal("binary", 10, [1], { visits: 10_000 }),
    { formula: INTERCEPT, family: "binomial" },
    { lme4: glmer(INTERCEPT, "binomial"), glmmTMB: tmb(INTERCEPT, "binomial") },
    5,
  ),
  "tiny-clusters-lmm": gaussian(longitudinal("gaussian", 1_000_000, [1], { visits: 2.5 }), INTERCEPT, 5),
  "tiny-clusters-binary": mixed(
    longitudinal("binary", 1_000_000, [1], { visits: 2.5 }),
    { formula: INTERCEPT, family: "binomial" },
    {},
  ),
  "competing-risks": mixed(
    "pbcseq.csv",
    { ...PBC, event: "Surv(futime, status) ~ trt", censored: 0 },
    jm({
      ...PBC_IN_YEARS,
      event: `s <- crLong(transform(s, status = factor(status)), "status", "0");
        event <- coxph(Surv(years, status2) ~ trt * strata + strata(strata), s, x = TRUE)`,
      method: "spline",
      more: ", CompRisk = TRUE, interFact = list(value = ~ strata, data = s)",
    }),
    50,
  ),
  // JM fits neither of these, so its time is for one marker, and for a tenth of the subjects with one event.
  "three-markers": mixed(
    "pbcseq.csv",
    {
      ...PBC,
      baseline: "weibull",
      formula: ["log(bili)", "albumin", "log(protime)"].map((marker) => PBC.formula.replace("log(bili)", marker)),
    },
    jm(PBC_IN_YEARS),
    1,
  ),
  "competing-30000": mixed(
    trial(30_000),
    { ...TRIAL, event: "Surv(stop, cause) ~ arm + age", censored: 0 },
    jm({ ...TRIAL_IN_R, prepare: "d <- d[d$id <= max(d$id) / 10, ];" }),
    1,
  ),
};

const lmm = { data: longitudinal("gaussian", 5000, [1, 0.4]), options: { formula: SLOPE } };
const glmm = { data: longitudinal("binary", 2000, [1.5]), options: { formula: INTERCEPT, family: "binomial" } };
const sleep = { data: "sleepstudy.csv", options: { formula: SLEEP } };
const pbc = { data: "pbcseq.csv", options: { ...PBC, baseline: "weibull" } };
const [LMM, GLMM, JOINT] = [lmer(SLOPE), tmb(INTERCEPT, "binomial"), jm(PBC_IN_YEARS).JM];
const after = (model, task, peers = {}, flags) => ({ ...model, task, peers, flags, target: 5 });
const column = (model, name, peers) => after(model, async (fit) => (await fit.observations())[name], peers);
const IN_YEARS = "transform(d, year = day / 365.25, years = futime / 365.25, dead = status == 2)";

const tasks = {
  ...Object.fromEntries(
    ["conditional", "predictive", "marginal", "loo", "sequential"].map((scale) => [
      `lmm-std-${scale}`,
      column(lmm, `std_${scale}`),
    ]),
  ),
  ...Object.fromEntries(
    ["conditional", "marginal", "sequential"].map((scale) => [`binary-std-${scale}`, column(glmm, `std_${scale}`)]),
  ),
  ...Object.fromEntries(
    ["conditional", "sequential"].map((scale) => [`joint-std-${scale}`, column(pbc, `std_${scale}`)]),
  ),
  "predict-marginal": after(glmm, (fit, data) => fit.predict(data, { target: "marginal" }), {
    glmmTMB: [GLMM, 'predict(m, d, re.form = NA, type = "response", se.fit = TRUE)'],
  }),
  "predict-conditional": after(glmm, (fit, data) => fit.predict(data, { target: "conditional" })),
  "diagnose-lmm": after(
    lmm,
    (fit) => fit.diagnose(),
    { DHARMa: [`lme4::${LMM}`, "testResiduals(simulateResiduals(m), plot = FALSE)"] },
    ["--diagnose"],
  ),
  "diagnose-binary": after(
    glmm,
    (fit) => fit.diagnose(),
    { DHARMa: [`glmmTMB::${GLMM}`, "testResiduals(simulateResiduals(m), plot = FALSE)"] },
    ["--diagnose"],
  ),
  "diagnose-joint": after(pbc, (fit) => fit.diagnose(), {}, ["--diagnose"]),
  contrasts: after(
    glmm,
    (fit) => fit.averages({ by: "arm", at: { time: 1 } }),
    { emmeans: [`glmmTMB::${GLMM}`, 'confint(pairs(regrid(emmeans(m, "arm", at = list(time = 1), data = d))))'] },
    ["--by", "arm", "--at", "time=1"],
  ),
  profile: after(sleep, (fit) => fit.intervals({ method: "profile" }), { lme4: [lmer(SLEEP), "confint(m)"] }, [
    "--intervals",
    "profile",
  ]),
  bootstrap: {
    ...after(
      sleep,
      (fit) => fit.intervals({ method: "bootstrap", replicates: 1000 }),
      { lme4: [lmer(SLEEP), "bootMer(m, fixef, 1000)"] },
      ["--intervals", "bootstrap", "--replicates", "1000"],
    ),
    target: 20,
  },
  survival: after(pbc, (fit, data) => fit.survival(data, { from: "last", times: [5300, 5500] }), {
    JM: [JOINT, `survfitJM(m, ${IN_YEARS}, survTimes = c(5300, 5500) / 365.25)`],
  }),
  auc: after(
    pbc,
    (fit) => fit.accuracy({ landmark: 1826, horizon: 2922 }),
    {
      JM: [
        JOINT.replace("years = futime / 365.25", "years = futime / 365.25, dead = +(status == 2)").replace(
          "years, status == 2",
          "years, dead",
        ),
        `aucJM(m, ${IN_YEARS}, 5, 8)`,
      ],
    },
    ["--landmark", "1826", "--horizon", "2922"],
  ),
  "report-small": after(sleep, (fit) => fit.report(), {}, ["--report", "report.html"]),
  "report-large": after(lmm, (fit) => fit.report(), {}, ["--report", "report.html"]),
  "report-joint": after(pbc, (fit) => fit.report(), {}, ["--report", "report.html"]),
  rows: after(lmm, async (fit) => ({ ...(await fit.observations()) }), {}, ["--no-diagnose", "--rows", "rows.csv"]),
};

const table = (format, clusters, peers = {}) => ({
  data: longitudinal("gaussian", clusters, [1]),
  format,
  peers,
  target: 1,
});

const reading = {
  "read-csv": table("csv", 100_000, { utils: "read.csv(file)" }),
  "read-parquet": table("parquet", 100_000),
  "read-arrow": table("arrow", 100_000),
  "read-json": table("json", 10_000, { jsonlite: "fromJSON(file)" }),
  "read-xlsx": table("xlsx", 5000),
};

export const GROUPS = { core, models, tasks, reading };
export const WORKLOADS = Object.assign({}, ...Object.values(GROUPS));
