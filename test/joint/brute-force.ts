/** A function that gives a model's estimate of a term, of the given cause if there are several. */
export function estimatesOf(model) {
  const rows = model.parameters();
  return (term, cause) => rows.find((row) => row.term === term && row.cause === cause).estimate;
}

/** E f(b₀, b₁) for b ~ N(0, D), by the trapezoid rule. `f` may give a list of numbers. */
export function overEffects([d11, d21, d22], f, step = 0.25) {
  const [l11, l21] = [Math.sqrt(d11), d21 / Math.sqrt(d11)];
  const l22 = Math.sqrt(d22 - l21 * l21);
  const totals = [];
  for (let u = -6; u < 6; u += step / 2) {
    for (let v = -6; v < 6; v += step) {
      const weight = (Math.exp(-(u * u + v * v) / 2) * step * step) / (4 * Math.PI);
      for (const [k, value] of [f(l11 * u, l21 * u + l22 * v)].flat().entries())
        totals[k] = (totals[k] ?? 0) + weight * value;
    }
  }
  return totals.length > 1 ? totals : totals[0];
}

/** ∫ exp g(t) dt in closed form, for a g that is a straight line between the `cuts`. */
export function integrateExp(g, from, to, cuts) {
  const edges = [from, ...cuts.filter((cut) => cut > from && cut < to), to];
  let total = 0;
  for (let k = 1; k < edges.length; k++) {
    const half = (edges[k] - edges[k - 1]) / 2;
    const middle = edges[k] - half;
    const rise = g(middle + half / 2) - g(middle - half / 2);
    total += 2 * half * Math.exp(g(middle)) * (rise ? Math.sinh(rise) / rise : 1);
  }
  return total;
}

export const logNormal = (error, sigma) => -((error / sigma) ** 2) / 2 - Math.log(sigma * Math.sqrt(2 * Math.PI));

/** Each subject's rows. */
export const bySubject = (rows) =>
  [...new Set(rows.map(({ id }) => id))].map((own) => rows.filter(({ id }) => id === own));
