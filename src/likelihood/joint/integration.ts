import type { Integration } from "../integration.js";
import { describeNodes } from "../quadrature/nodes.js";

/** How some subjects were integrated. */
export interface Report {
  /** As of the last refinement: the estimated error, what to add to the value, and how far that refinement moved it. */
  error: number;
  correction: number;
  moved: number;
  /** The most axes that a subject has, and the range of the nodes on one. */
  axes: number;
  fewest: number;
  most: number;
}

export const combineReports = (reports: Report[]): Report =>
  reports.reduce((a, b) => ({
    error: a.error + b.error,
    correction: a.correction + b.correction,
    moved: a.moved + b.moved,
    axes: Math.max(a.axes, b.axes),
    fewest: Math.min(a.fewest, b.fewest),
    most: Math.max(a.most, b.most),
  }));

export function describeIntegration(
  { error, axes, fewest, most }: Report,
  effects: number,
  nodes: "auto" | number,
): Integration {
  if (nodes === 1) return { description: "Laplace approximation" };
  const rest = axes < effects ? `, and exact in the other ${effects - axes}` : "";
  const description = axes
    ? `adaptive quadrature, ${describeNodes(nodes === "auto" ? [fewest, most] : [nodes, nodes], axes)}${rest}`
    : "exact";
  return nodes === "auto" ? { description, error } : { description };
}
