// This stands apart from the generators, so that a page that only predicts gets Sobol's rules without their packages.

/** Scrambles 32 bits, so that neighbouring seeds start far apart. */
function scramble(bits: number): number {
  const once = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
  const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
  return twice ^ (twice >>> 15);
}

/** 32 bits that look unrelated from one seed to the next, and from one stream of a seed to the next. */
export const streamSeed = (seed: number, stream: number): number => scramble(scramble(seed) + stream);
