import { randomBeta, randomBinomial, randomGamma, randomNormal, randomPoisson } from "d3-random";
import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

/** Seeded draws for one replicate of one cell. They share no code with the library under study. */
export function drawsFor(cell, replicate) {
  let seed = replicate;
  for (const letter of `${cell}${replicate}`) seed = Math.imul(seed ^ (seed >>> 15) ^ letter.charCodeAt(0), 0x2c1b3c6d);
  const generator = xoroshiro128plus(seed);
  for (let i = 0; i < 20; i++) generator.next();
  const uniform = () => uniformFloat64(generator);
  const normal = randomNormal.source(uniform)();
  const gamma = (shape) => randomGamma.source(uniform)(shape)();
  const poisson = (mean) => randomPoisson.source(uniform)(mean)();
  return {
    uniform,
    normal,
    gamma,
    poisson,
    negbin: (mean, theta) => poisson((mean * gamma(theta)) / theta),
    binomial: (trials, chance) => randomBinomial.source(uniform)(trials, chance)(),
    beta: (first, second) => randomBeta.source(uniform)(first, second)(),
    /** Student's t, scaled to variance 1. */
    student: (df) => normal() * Math.sqrt((df - 2) / (2 * gamma(df / 2))),
  };
}

export const logistic = (x) => 1 / (1 + Math.exp(-x));
