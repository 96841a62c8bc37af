import { randomBeta, randomBinomial, randomGamma, randomNormal, randomPoisson } from "d3-random";
import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { streamSeed } from "./seed.js";

const DEFAULT_SEED = 1;

export interface Random {
  uniform(): number;
  normal(): number;
  /** With scale 1. */
  gamma(shape: number): number;
  beta(first: number, second: number): number;
  poisson(mean: number): number;
  binomial(trials: number, probability: number): number;
}

/** Seeded draws. Each `stream` of a seed is a separate sequence: give one to each replicate. */
export function seededRandom(seed = DEFAULT_SEED, stream = 0): Random {
  const generator = xoroshiro128plus(streamSeed(seed, stream));
  // The state starts with little entropy in most of its bits.
  for (let i = 0; i < 20; i++) generator.next();
  const uniform = () => uniformFloat64(generator);
  const [gamma, beta] = [randomGamma.source(uniform), randomBeta.source(uniform)];
  const [poisson, binomial] = [randomPoisson.source(uniform), randomBinomial.source(uniform)];
  return {
    uniform,
    normal: randomNormal.source(uniform)(),
    gamma: (shape) => gamma(shape)(),
    beta: (first, second) => beta(first, second)(),
    poisson: (mean) => poisson(mean)(),
    binomial: (trials, probability) => (trials === 1 ? +(uniform() < probability) : binomial(trials, probability)()),
  };
}
