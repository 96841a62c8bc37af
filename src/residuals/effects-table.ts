import { rowsOf } from "../numeric/matrix.js";
import type { Effects } from "../posterior/effects.js";

/** One effect of one cluster. */
export interface RandomEffect {
  group: string;
  level: string;
  term: string;
  estimate: number;
  /** The posterior SD, with the parameters held at their estimates. */
  sd: number;
  /** The posterior covariance with each of the cluster's effects, in their order. */
  covariance: number[];
  /** With `effectsMixture`: the probability that the cluster belongs to each component. */
  membership?: number[];
}

export function effectsTable(
  groups: { name: string; names: string[]; levels: string[] }[],
  effects: Effects,
): RandomEffect[] {
  const memberships = effects.memberships && rowsOf(effects.memberships);
  return groups.flatMap(({ name, names, levels }, g) =>
    levels.flatMap((level, place) =>
      names.map((term, a) => {
        const at = place * names.length + a;
        const covariance = names.map((_, b) => effects.covariances[g].values[at * names.length + b]);
        return {
          group: name,
          level,
          term,
          estimate: effects.estimates[g].values[at],
          sd: Math.sqrt(covariance[a]),
          covariance,
          ...(memberships && { membership: [...memberships[place]] }),
        };
      }),
    ),
  );
}
