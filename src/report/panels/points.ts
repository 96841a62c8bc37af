import type { Design } from "../../model/design.js";
import type { Numbers } from "../../numeric/thinning.js";
import { pick, thin } from "../../numeric/thinning.js";
import { POINTS, type ReplicatedResponse, subjectGroup } from "../../residuals/replicates/response.js";
import type { Owners, Points } from "../content.js";

export function ownersOf(design: Design, places: ArrayLike<number>, group = subjectGroup(design)): Owners {
  const { levels, index } = design.groups[group];
  return {
    group: design.coding.groups[group].name,
    clusters: Array.from(places, (place) => levels[index[place]]),
    rows: Array.from(places, (place) => design.rows[place] + 1),
  };
}

/** A point for each row, thinned when there are many. */
export function rowPoints({ design, pointLimit }: ReplicatedResponse, x: Numbers, y: Numbers): Points {
  const places = thin(y, pointLimit);
  return { kind: "points", x: pick(x, places), y: pick(y, places), owners: ownersOf(design, places) };
}

/** A point for each cluster, thinned when there are many. */
export function clusterPoints(group: string, ids: string[], x: Numbers, y: Numbers, limit = POINTS.each): Points {
  const places = thin(y, limit);
  const owners = { group, clusters: places.map((place) => ids[place]) };
  return { kind: "points", x: pick(x, places), y: pick(y, places), owners };
}
