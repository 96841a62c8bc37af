// Seeded data for the benchmarks. Each generator yields the lines of a CSV file, at any scale.
import { closeSync, existsSync, mkdirSync, openSync, renameSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { randomBeta, randomBinomial, randomGamma, randomLcg, randomNormal, randomPoisson } from "d3-random";

export const FOLDER = join(tmpdir(), "mixlens-bench");
mkdirSync(FOLDER, { recursive: true });

/** Of each row of successes. */
export const TRIALS = 12;

function draws(seed) {
  const uniform = randomLcg(seed / 1009);
  const [gamma, beta, poisson] = [randomGamma, randomBeta, randomPoisson].map((maker) => maker.source(uniform));
  const binomial = randomBinomial.source(uniform);
  const normal = randomNormal.source(uniform)();
  const logistic = (eta) => 1 / (1 + Math.exp(-eta));
  const responses = {
    gaussian: (eta) => short(eta + 0.7 * normal()),
    student: (eta) => short(eta + (0.7 * normal()) / Math.sqrt(gamma(2)() / 2)),
    binary: (eta) => +(uniform() < logistic(eta)),
    poisson: (eta) => poisson(Math.exp(eta))(),
    negbin: (eta) => poisson((Math.exp(eta) * gamma(2)()) / 2)(),
    zeros: (eta) => (uniform() < 0.3 ? 0 : responses.negbin(eta + 1.5)),
    gamma: (eta) => short(1e-4 + (Math.exp(eta) * gamma(5)()) / 5),
    negbin1: (eta) => poisson(2 * gamma(Math.exp(eta + 1) / 2)())(),
    positive: (eta) => responses.negbin(eta + 1) || responses.positive(eta),
    regular(eta) {
      // A binomial count whose chance is at most a half varies less than a Poisson one.
      const trials = Math.ceil(2 * Math.exp(eta + 1));
      return binomial(trials, Math.exp(eta + 1) / trials)();
    },
    tweedie: (eta) => short(0.5 * Math.exp(eta / 2) * gamma(poisson(2 * Math.exp(eta / 2))())()),
    successes: (eta) => binomial(TRIALS, beta(8 * logistic(eta), 8 * logistic(-eta))())(),
    ordinal(eta) {
      const latent = eta - Math.log(1 / uniform() - 1);
      return 1 + [-1.5, -0.5, 0.5, 1.5].filter((threshold) => latent > threshold).length;
    },
    beta: (eta) => short(1e-4 + 0.9998 * beta(15 * logistic(eta), 15 * logistic(-eta))()),
  };
  return { uniform, normal, responses };
}

export const short = (value) => +value.toFixed(5);

/** The clusters of a data set's small counterpart. Where there are fewer, each has this many rows. */
const SMALL = 100;

/** Unbalanced visits. `sds` are those of the intercept and of the slopes in time, x and z. Ten ids share a `site`. */
export const longitudinal = (response, clusters, sds, { visits = 10, siteSd = 0, phi = 0 } = {}) => ({
  name: `${response}-${clusters}-${sds.join("_")}-${visits}-${siteSd}-${phi}`,
  small: () => longitudinal(response, Math.min(clusters, SMALL), sds, { visits: Math.min(visits, SMALL), siteSd, phi }),
  *lines({ uniform, normal, responses }, scale) {
    yield "id,site,visit,time,arm,age,x,z,y";
    for (let id = 0, siteEffect = 0; id < clusters * scale; id++) {
      if (id % 10 === 0) siteEffect = siteSd * normal();
      const shared = normal();
      const [level, byTime, byX, byZ] = [0, 1, 2, 3].map(
        (k) => (sds[k] ?? 0) * (k ? 0.3 * shared + 0.95 * normal() : shared),
      );
      const [treated, age] = [uniform() < 0.5, short(normal())];
      const count = 2 + Math.floor((2 * visits - 3) * uniform());
      for (let visit = 0, drift = normal(); visit < count; visit++) {
        const [time, x, z] = [(visit + uniform()) / (0.6 * visits), normal(), normal()].map(short);
        drift = phi * drift + Math.sqrt(1 - phi * phi) * normal();
        const fixed = -0.5 + (0.3 - 0.2 * treated) * time + 0.4 * treated + 0.25 * age + 0.3 * x;
        const eta = fixed + siteEffect + level + byTime * time + byX * x + byZ * z;
        const y = phi ? short(eta + 0.7 * drift) : responses[response](eta);
        yield `${id + 1},${Math.floor(id / 10) + 1},${visit},${time},${treated ? "drug" : "control"},${age},${x},${z},${y}`;
      }
    }
  },
});

/** A marker whose current value drives a Weibull hazard. `cause` splits the events in two. */
export const trial = (subjects) => ({
  name: `trial-${subjects}`,
  small: () => trial(3 * SMALL),
  *lines({ uniform, normal }, scale) {
    yield "id,time,arm,age,y,stop,status,cause";
    for (let id = 1; id <= subjects * scale; id++) {
      const [shared, treated, age] = [normal(), uniform() < 0.5, short(normal())];
      const level = 0.5 + shared;
      const slope = 0.2 - 0.08 * treated + 0.18 * (0.4 * shared + 0.92 * normal());
      const hazard = (t) => 1.2 * t ** 0.2 * Math.exp(-4.4 - 0.2 * treated + 0.4 * age + level + slope * t);
      const censoring = 4 + 10 * uniform();
      let [stop, budget] = [0, -Math.log(uniform())];
      for (; budget > 0 && stop < censoring; stop += 0.01) budget -= 0.01 * hazard(stop + 0.005);
      const end = `${short(stop - 0.009 * uniform())},${+(budget <= 0)},${budget > 0 ? 0 : 1 + (uniform() < 0.3)}`;
      for (let time = 0; time === 0 || time < stop - 0.01; time += 0.5 + uniform()) {
        yield `${id},${short(time)},${treated ? "drug" : "control"},${age},${short(level + slope * time + 0.35 * normal())},${end}`;
      }
    }
  },
});

/**
 * A cohort with a row for each visit, which also covers the interval to the next, as (time, until]. A dose changes at the
 * visits, and a relapse brings a visit forward. Subjects differ in their errors' variance, and in a frailty.
 */
export const clinic = (subjects) => ({
  name: `clinic-${subjects}`,
  small: () => clinic(3 * SMALL),
  *lines({ uniform, normal }, scale) {
    yield "id,time,until,died,relapsed,dose,arm,y,stop,status,cause";
    for (let id = 1; id <= subjects * scale; id++) {
      const [level, slope, logVariance, frailty] = [1, 0.18, 0.7, 0.7].map((sd) => sd * normal());
      const [treated, censoring] = [uniform() < 0.5, 3 + 4 * uniform()];
      const mean = (t) => 0.5 + level + (0.2 + slope) * t;
      const happens = (logHazard) => uniform() < 0.01 * Math.exp(logHazard);
      const rows = [];
      let [step, died] = [0, false];
      while (!died && step < 100 * censoring) {
        const [time, dose, due] = [step / 100, Math.floor(3 * uniform()), step + 30 + 60 * uniform()];
        let relapsed = false;
        while (!died && !relapsed && ++step < due) {
          died = happens(
            -2.8 - 0.2 * treated - 0.2 * dose + 0.6 * mean(step / 100) + 0.4 * logVariance + 0.5 * frailty,
          );
          relapsed = !died && happens(-1.2 - 0.3 * treated + 0.3 * mean(step / 100) + frailty);
        }
        const y = short(mean(time) + 0.4 * Math.exp(logVariance / 2) * normal());
        rows.push(`${id},${time},${step / 100},${+died},${+relapsed},${dose},${treated ? "drug" : "control"},${y}`);
      }
      const cause = died ? 1 + (uniform() < 0.3) : 0;
      for (const row of rows) yield `${row},${step / 100},${+died},${cause}`;
    }
  },
});

/** The path of a data set: a file of data/, or one that is generated once for each seed and scale. */
export function fileOf(data, seed, scale) {
  if (typeof data === "string") return join("data", data);
  const path = join(FOLDER, `${data.name}-${seed}-${scale}.csv`);
  if (existsSync(path)) return path;

  const file = openSync(`${path}.part`, "w");
  let piece = "";
  for (const line of data.lines(draws(seed), scale)) {
    piece += `${line}\n`;
    if (piece.length < 1e6) continue;
    writeSync(file, piece);
    piece = "";
  }
  writeSync(file, piece);
  closeSync(file);
  renameSync(`${path}.part`, path);
  return path;
}
