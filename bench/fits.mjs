// The workloads that fit a model. workloads.mjs describes their form.
import { clinic, longitudinal, TRIALS, trial } from "./datasets.mjs";

const TERMS = "y ~ time * arm + age + x";
export const INTERCEPT = `${TERMS} + (1 | id)`;
export const SLOPE = `${TERMS} + (time | id)`;
export const lmer = (formula) => `lmer(${formula}, d)`;
const glmer = (formula, family) => `glmer(${formula}, d, ${family})`;
export const tmb = (formula, family, more = "") => `glmmTMB(${formula}, d, family = ${family}${more})`;
const lme = (more) => `lme(${TERMS}, d, ~ time | id, ${more}, control = list(opt = "optim"))`;

export const caseOf = (data, options, peers = {}, target = 5) => ({ data, options, peers, target });
export const gaussian = (data, formula) => caseOf(data, { formula }, { lme4: lmer(formula) });
const generalized = (data, options, family, more) =>
  caseOf(data, options, { glmmTMB: tmb(options.formula, family, more) });
export const binary = (data, formula) => generalized(data, { formula, family: "binomial" }, "binomial");

/** GPBoost too, which fits random intercepts but not correlated slopes. peer.py describes the arguments. */
const withGpboost = (each, likelihood, columns = ["y", "id", "time,arm,time:arm,age,x"]) => ({
  ...each,
  peers: { ...each.peers, gpboost: [likelihood, ...columns] },
});

/** A case on generated data, and the same on their small counterpart. */
export const bothSizes = (large) => ({ small: { ...large, data: large.data.small() }, large });
/** One of the twelve cases whose ratios have targets of their own, and are averaged. */
const headline = (target, each) => ({ ...each, target, isHeadline: true });
const withHeadline = (target, large) => ({ ...bothSizes(large), large: headline(target, large) });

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
export const SLEEP = "Reaction ~ Days + (Days | Subject)";

const SPLINE = { ...PBC, knots: [2, 4, 6, 9].map((years) => years * 365.25) };
const COMPETING = { ...TRIAL, event: "Surv(stop, cause) ~ arm + age", censored: 0 };

export const sleep = caseOf(
  "sleepstudy.csv",
  { formula: SLEEP },
  { nlme: "lme(Reaction ~ Days, d, ~ Days | Subject)" },
);
export const pbc = caseOf("pbcseq.csv", { ...PBC, baseline: "weibull" }, jm(PBC_IN_YEARS));
export const cohort = caseOf(trial(3000), TRIAL, jm(TRIAL_IN_R));

export const core = {
  lmm: {
    small: headline(10, sleep),
    large: headline(30, gaussian(longitudinal("gaussian", 50_000, [1, 0.4]), SLOPE)),
  },
  binary: {
    small: headline(
      2,
      withGpboost(binary("toenail.csv", "outcome ~ treatment * time + (1 | patientID)"), "bernoulli_logit", [
        "outcome",
        "patientID",
        "treatment,time,treatment:time",
      ]),
    ),
    large: headline(2, withGpboost(binary(longitudinal("binary", 10_000, [1.5]), INTERCEPT), "bernoulli_logit")),
  },
  "binary-slope": withHeadline(20, binary(longitudinal("binary", 3000, [1.2, 0.6]), SLOPE)),
  "poisson-slope": withHeadline(
    20,
    generalized(longitudinal("poisson", 3000, [0.7, 0.3]), { formula: SLOPE, family: "poisson" }, "poisson"),
  ),
  negbin: withHeadline(
    2,
    withGpboost(
      generalized(longitudinal("negbin", 5000, [0.7]), { formula: INTERCEPT, family: "negbin" }, "nbinom2"),
      "negative_binomial",
    ),
  ),
  "crossed-lmm": {
    small: gaussian("penicillin.csv", "diameter ~ 1 + (1 | plate) + (1 | sample)"),
    large: headline(
      2,
      withGpboost(
        gaussian("insteval.csv", "y ~ service + factor(lectage) + (1 | s) + (1 | d) + (1 | dept)"),
        "gaussian",
        ["y", "s,d,dept", "service,factor(lectage)"],
      ),
    ),
  },
  "crossed-binary": {
    small: binary(longitudinal("binary", 100, [1.2]), `${INTERCEPT} + (1 | visit)`),
    large: headline(
      2,
      withGpboost(
        binary("verbagg.csv", "r2 ~ Anger + Gender + btype + situ + (1 | id) + (1 | item)"),
        "bernoulli_logit",
        ["r2", "id,item", "Anger,Gender,btype,situ"],
      ),
    ),
  },
  joint: { small: headline(50, pbc), large: headline(50, cohort) },
  "joint-spline": {
    small: headline(
      50,
      caseOf(
        "pbcseq.csv",
        SPLINE,
        jm({ ...PBC_IN_YEARS, method: "spline", more: ", control = list(knots = c(2, 4, 6, 9))" }),
      ),
    ),
    large: caseOf(trial(3000), { ...TRIAL, baseline: "spline" }),
  },
};

const family = (response, options, inR, more) =>
  bothSizes(generalized(longitudinal(response, 1000, [0.7]), { formula: INTERCEPT, ...options }, inR, more));
const withLeftSide = (left) => INTERCEPT.replace("y", left);
const ordinal = (link) =>
  bothSizes(
    caseOf(
      longitudinal("ordinal", 1000, [1]),
      { formula: INTERCEPT, family: "ordinal", link },
      { ordinal: `clmm(${withLeftSide("factor(y)")}, data = d, link = "${link}")` },
    ),
  );
const THREE = `${TERMS} + (time + x | id)`;
const FOUR = `${TERMS} + (time + x + z | id)`;
const NESTED = `${TERMS} + (1 | site/id)`;
export const LOGISTIC = { formula: INTERCEPT, family: "binomial" };
const errors = (options, inR) =>
  bothSizes(
    caseOf(longitudinal("gaussian", 1000, [1, 0.4], { phi: 0.5 }), { formula: SLOPE, ...options }, { nlme: lme(inR) }),
  );

/** The value of a table's option that stands for the case's own file. */
export const OWN_FILE = "DATA";
const CLINIC = { ...TRIAL, formula: "y ~ time + (time | id)", event: "Surv(stop, status) ~ arm" };
/** A peer runs only on the small case. The large one has ten times the subjects. */
const tenfold = (data, options, peers) => ({
  small: caseOf(data.small(), options, peers, 50),
  large: caseOf(data, options),
});

export const models = {
  probit: family("binary", { family: "binomial", link: "probit" }, 'binomial("probit")'),
  cloglog: family("binary", { family: "binomial", link: "cloglog" }, 'binomial("cloglog")'),
  poisson: family("poisson", { family: "poisson" }, "poisson"),
  gamma: family("gamma", { family: "gamma" }, 'Gamma("log")'),
  beta: family("beta", { family: "beta" }, "beta_family()"),
  student: family("student", { family: "student" }, "t_family()"),
  dispersion: family("negbin", { family: "negbin", dispersion: "~ x" }, "nbinom2", ", dispformula = ~ x"),
  "random-variance": family("gaussian", { variance: "~ (1 | id)" }, "gaussian", ", dispformula = ~ (1 | id)"),
  mixture: bothSizes(caseOf(longitudinal("binary", 1000, [1.5]), { ...LOGISTIC, effectsMixture: 2 })),
  ordinal: ordinal("logit"),
  "ordinal-probit": ordinal("probit"),
  betabinomial: family(
    "successes",
    { formula: withLeftSide(`cbind(y, ${TRIALS} - y)`), family: "betabinomial" },
    "betabinomial",
  ),
  negbin1: family("negbin1", { family: "negbin1" }, "nbinom1"),
  // glmmTMB takes minutes for a few hundred rows, so it is timed on fewer.
  compois: {
    small: generalized(
      longitudinal("regular", 12, [0.7], { visits: 5 }),
      { formula: INTERCEPT, family: "compois" },
      "compois",
    ),
    large: caseOf(longitudinal("regular", 1000, [0.7]), { formula: INTERCEPT, family: "compois" }),
  },
  truncated: family("positive", { family: "truncated_negbin" }, "truncated_nbinom2"),
  tweedie: family("tweedie", { family: "tweedie" }, "tweedie"),
  censored: bothSizes(
    caseOf(
      longitudinal("gaussian", 1000, [0.7]),
      { formula: withLeftSide("censor(y, lower = -0.5)") },
      {
        GLMMadaptive: `mixed_model(${TERMS.replace("y", "cbind(pmax(y, -0.5), y <= -0.5)")}, ~ 1 | id, d, censored.normal())`,
      },
    ),
  ),
  inflated: family("zeros", { family: "negbin", zero: "~ x" }, "nbinom2", ", ziformula = ~ x"),
  hurdle: family(
    "zeros",
    { family: "negbin", zero: "~ x", zeroModel: "hurdle" },
    "truncated_nbinom2",
    ", ziformula = ~ x",
  ),
  laplace: family("binary", { family: "binomial", nodes: 1 }, "binomial"),
  "lmm-three-effects": bothSizes(gaussian(longitudinal("gaussian", 2000, [1, 0.4, 0.3]), THREE)),
  "lmm-four-effects": bothSizes(gaussian(longitudinal("gaussian", 2000, [1, 0.4, 0.3, 0.3]), FOUR)),
  "binary-three-effects": bothSizes(binary(longitudinal("binary", 500, [1.2, 0.6, 0.5]), THREE)),
  "binary-four-effects": bothSizes(binary(longitudinal("binary", 500, [1.2, 0.6, 0.5, 0.5]), FOUR)),
  variance: errors({ variance: "~ time" }, "weights = varExp(form = ~ time)"),
  ar1: errors({ correlation: "ar1(visit)" }, "correlation = corAR1(form = ~ visit | id)"),
  car1: errors({ correlation: "car1(time)" }, "correlation = corCAR1(form = ~ time | id)"),
  "nested-lmm": bothSizes(gaussian(longitudinal("gaussian", 50_000, [1], { visits: 4, siteSd: 0.5 }), NESTED)),
  "nested-binary": bothSizes(binary(longitudinal("binary", 3000, [1.2], { visits: 4, siteSd: 0.5 }), NESTED)),
  "huge-clusters-lmm": bothSizes(gaussian(longitudinal("gaussian", 10, [1, 0.4], { visits: 50_000 }), SLOPE)),
  "huge-clusters-binary": bothSizes(
    caseOf(longitudinal("binary", 10, [1], { visits: 10_000 }), LOGISTIC, {
      lme4: glmer(INTERCEPT, "binomial"),
      glmmTMB: tmb(INTERCEPT, "binomial"),
    }),
  ),
  "tiny-clusters-lmm": bothSizes(gaussian(longitudinal("gaussian", 1_000_000, [1], { visits: 2.5 }), INTERCEPT)),
  "tiny-clusters-binary": {
    small: binary(longitudinal("binary", 400, [1], { visits: 2.5 }), INTERCEPT),
    large: caseOf(longitudinal("binary", 1_000_000, [1], { visits: 2.5 }), LOGISTIC),
  },
  "competing-risks": {
    small: caseOf(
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
    // JM's time is for a tenth of the subjects, with one event.
    large: caseOf(trial(30_000), COMPETING, jm({ ...TRIAL_IN_R, prepare: "d <- d[d$id <= max(d$id) / 10, ];" }), 1),
  },
  "lagged-association": tenfold(
    trial(3000),
    { ...TRIAL, association: "value(lag = 1)" },
    jm({ ...TRIAL_IN_R, more: ", lag = 1" }),
  ),
  "association-by-arm": tenfold(
    trial(3000),
    { ...TRIAL, association: ["value", "value:arm"] },
    jm({ ...TRIAL_IN_R, more: ", interFact = list(value = ~ arm, data = s)" }),
  ),
  "changing-covariate": tenfold(
    clinic(3000),
    { ...CLINIC, event: "Surv(time, until, died) ~ arm + dose", baseline: "spline" },
    jm({
      fixed: "y ~ time",
      time: "time",
      event: "event <- coxph(Surv(time, until, died) ~ arm + dose + cluster(id), d, x = TRUE, model = TRUE)",
      method: "spline",
    }),
  ),
  "recurrent-events": tenfold(clinic(3000), {
    ...CLINIC,
    recurrent: "Surv(time, until, relapsed) ~ arm",
    episodes: OWN_FILE,
  }),
  // FastJM leaves the baseline hazards unspecified.
  variability: tenfold(
    clinic(3000),
    {
      ...CLINIC,
      formula: "y ~ time + (time |p| id)",
      variance: "~ time + (1 |p| id)",
      event: "Surv(stop, cause) ~ arm",
      censored: 0,
      baseline: "spline",
      association: ["effects", "variability"],
    },
    {
      FastJM: `d$arm <- as.numeric(d$arm);
        JMMLSM(d[!duplicated(d$id), c("id", "stop", "cause", "arm")], d[c("id", "time", "y")], y ~ time,
        Surv(stop, cause) ~ arm, ~ time, ~ time | id)`,
    },
  ),
  // JM's time is for one marker.
  "three-markers": {
    small: caseOf(
      "pbcseq.csv",
      {
        ...pbc.options,
        formula: ["log(bili)", "albumin", "log(protime)"].map((marker) => PBC.formula.replace("log(bili)", marker)),
      },
      pbc.peers,
      1,
    ),
  },
};
