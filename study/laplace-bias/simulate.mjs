/**
 * Binary rows { y, x, person, item } with logit −0.5 + 0.5 x + b_person + b_item. Each person answers `rows` different
 * items, chosen at random. `realized` holds the variances of the effects that were drawn.
 */
export function crossedBinary(random, { persons, items, rows, personVariance, itemVariance }) {
  const draw = (count, variance) => Array.from({ length: count }, () => Math.sqrt(variance) * random.normal());
  const [byPerson, byItem] = [draw(persons, personVariance), draw(items, itemVariance)];
  const data = byPerson.flatMap((effect, person) => {
    const chosen = new Set();
    while (chosen.size < rows) chosen.add(Math.floor(items * random.uniform()));
    return [...chosen].map((item) => {
      const x = random.normal();
      const chance = 1 / (1 + Math.exp(0.5 - 0.5 * x - effect - byItem[item]));
      return { y: +(random.uniform() < chance), x, person, item };
    });
  });
  const variance = (effects) => {
    const mean = effects.reduce((total, effect) => total + effect) / effects.length;
    return effects.reduce((total, effect) => total + (effect - mean) ** 2, 0) / (effects.length - 1);
  };
  return { data, realized: [variance(byPerson), variance(byItem)] };
}

export const MODEL = { formula: "y ~ x + (1 | person) + (1 | item)", family: "binomial" };
