/** From this argument on, Stirling's series for log Γ and its derivatives are exact to rounding. */
const STIRLING_FROM = 10;
/** Up to this many factors, multiplying them out is faster than the series. */
const FEW_FACTORS = 14;

/** What Stirling's series adds to the leading terms of log Γ(z), ψ(z) and ψ′(z), given 1/z and its square. */
const logGammaRest = (r: number, s: number) =>
  r * (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188))));
const digammaRest = (r: number, s: number) =>
  -r / 2 - s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s * (1 / 240 - s / 132))));
const trigammaRest = (r: number, s: number) =>
  s * (1 / 2 + r * (1 / 6 - s * (1 / 30 - s * (1 / 42 - s * (1 / 30 - (5 * s) / 66)))));

/**
 * log(x (x + 1) … (x + n − 1) / xⁿ), the rising factorial that mixing over a gamma or a beta distribution brings into a
 * probability. It tends to 0 as x grows, where a difference of log Γ would lose all its digits.
 */
export class RisingFactorial {
  value = 0.5;
  /** The derivative in log x, and minus the second derivative. */
  score = 0.5;
  curvature = 0.5;

  evaluate(x: number, logX: number, count: number): void {
    const direct = count <= FEW_FACTORS ? count : x < STIRLING_FROM ? STIRLING_FROM : 0;
    const scale = x > 1 ? 1 / x : 1;
    let product = 1;
    let score = 0;
    let bend = 0;
    for (let j = 1; j < direct; j++) {
      const share = j / (x + j);
      product *= (x + j) * scale;
      score -= share;
      bend += share * (1 - share);
    }
    let value = direct > 1 ? Math.log(product) - (x > 1 ? 0 : (direct - 1) * logX) : 0;
    if (direct < count) {
      const rest = count - direct;
      const first = 1 / (x + direct);
      const last = 1 / (x + count);
      const logRatio = Math.log1p(rest * first);
      const digammas = x * (logRatio + digammaRest(last, last * last) - digammaRest(first, first * first));
      const trigammas = rest * first * last + trigammaRest(first, first * first) - trigammaRest(last, last * last);
      value +=
        (x + count - 0.5) * logRatio - rest + logGammaRest(last, last * last) - logGammaRest(first, first * first);
      if (direct) value += rest * (Math.log(x + direct) - logX);
      score += digammas - rest;
      bend += digammas - x * (x * trigammas);
    }
    this.value = value;
    this.score = score;
    this.curvature = -bend;
  }
}
