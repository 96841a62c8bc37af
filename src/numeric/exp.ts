/** log 2 / 256 in two parts, of which the first has so few digits that its multiples are exact. */
const STEP = 0.002707606173999011;
const STEP_REST = 6.327543041662719e-14;

/** 2^(i/256), and 2^(i − 1024). */
const FRACTIONS = new Float64Array(256);
const POWERS = new Float64Array(2048);
for (let i = 0; i < 256; i++) FRACTIONS[i] = 2 ** (i / 256);
for (let i = 0, power = 2 ** -1024; i < POWERS.length; i++, power *= 2) POWERS[i] = power;

/**
 * eˣ = 2^(n/256) eʳ to within two units in the last place, for the quadrature's inner loops.
 * It is compiled into its caller, and so takes a third of the time of `Math.exp`.
 */
export function exp(x: number): number {
  if (!(x > -700 && x < 700)) return Math.exp(x);
  const place = (x * (256 / Math.LN2) + (1024 * 256 + 0.5)) | 0;
  const n = place - 1024 * 256;
  const r = x - n * STEP - n * STEP_REST;
  const fraction = FRACTIONS[place & 255];
  return (fraction + fraction * r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24))))) * POWERS[place >> 8];
}
