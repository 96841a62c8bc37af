import type { Design } from "../../model/design.js";
import type { Numbers } from "../../numeric/thinning.js";
import { pick, thin } from "../../numeric/thinning.js";
import { POINTS, type ReplicatedResponse, subjectGroup } from "../../residuals/replicates/response.js";
import type { Owners, Points, Tone } from "../content.js";

export function ownersOf(design: Design, places: ArrayLike<number>, group = subjectGroup(design)): Owners {
  const { levels, index } = design.groups[group];
  return {
    group: design.coding.groups[group].name,
    clusters: Array.from(places, (place) => levels[index[place]]),
    rows: Array.from(places, (place) => design.rows[place] + 1),
  };
}

const CENSORED = [
  { side: -1, tone: 4, label: "Censored below" },
  { side: 1, tone: 5, label: "Censored above" },
];

/** Splits the points of some rows, which are at these `places` of a design, so that censored ones are marked. */
export function markCensored(points: Points, places: number[], design: Design, group?: number): Points[] {
  const { censoring } = design;
  if (!censoring) return [points];
  return [{ side: 0 }, ...CENSORED].flatMap(({ side, ...look }) => {
    const own = [...places.keys()].filter((k) => censoring[places[k]] === side);
    const owners = ownersOf(
      design,
      own.map((k) => places[k]),
      group,
    );
    return own.length > 0 ? { ...points, ...look, x: pick(points.x, own), y: pick(points.y, own), owners } : [];
  });
}

/** A point for each row, thinned when there are many. */
export function rowPoints({ design, pointLimit }: ReplicatedResponse, x: Numbers, y: Numbers, tone?: Tone): Points[] {
  const places = thin(y, pointLimit);
  const owners = ownersOf(design, places);
  return markCensored({ kind: "points", x: pick(x, places), y: pick(y, places), tone, owners }, places, design);
}

/** A point for each cluster, thinned when there are many. */
export function clusterPoints(group: string, ids: string[], x: Numbers, y: Numbers, limit = POINTS.each): Points {
  const places = thin(y, limit);
  const owners = { group, clusters: places.map((place) => ids[place]) };
  return { kind: "points", x: pick(x, places), y: pick(y, places), owners };
}
