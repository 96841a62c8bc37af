import type { ClusterTable } from "../../checks/diagnosis.js";
import type { Panel } from "../content.js";
import { panelId } from "../content.js";
import { clusterPoints } from "./points.js";
import { NOT_USED } from "./scales.js";

const POINTS = 1000;

/** How much each cluster's b̂ is shrunk, and how far the cluster moves the coefficients. From all the data. */
export function influencePanels({ group, id, size, shrinkage, influence }: ClusterTable, place: number): Panel[] {
  const x = { label: "Rows in the cluster", include: [0] };
  const shrunk: Panel = {
    id: panelId("shrinkage", place),
    title: `Shrinkage of each ${group}`,
    charts: [
      { x, y: { label: "Shrinkage", include: [0, 1] }, layers: [clusterPoints(group, id, size, shrinkage, POINTS)] },
    ],
    caption:
      "At 0 the cluster’s own rows fix its effects. Near 1 they tell little, and its conditional values are weak.",
    convention: {
      target: "conditional",
      denominator: "the variance of the effects, D̂",
      effects: "its posterior covariance alone is used",
    },
  };
  const influential: Panel = {
    id: panelId("influence", place),
    title: `Influence of each ${group}`,
    charts: [
      {
        x: { label: `${group}, in order of appearance` },
        y: { label: "Cook’s distance", include: [0] },
        layers: [
          clusterPoints(
            group,
            id,
            size.map((_, k) => k + 1),
            influence,
            POINTS,
          ),
        ],
      },
    ],
    caption: "How far the coefficients would move without the cluster. Look at any that stands well apart.",
    convention: { target: "the coefficients", denominator: "their standard errors", effects: NOT_USED },
  };
  return [
    ...(shrinkage.some((share) => share > 0) ? [shrunk] : []),
    ...(influence.some(Number.isFinite) ? [influential] : []),
  ];
}
