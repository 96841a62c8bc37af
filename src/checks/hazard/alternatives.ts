import { expandBasis } from "../../formula/basis.js";
import type { Basis } from "../../formula/coding.js";
import { addTerm, replaceInput } from "../../formula/edit.js";
import { printName } from "../../formula/print.js";
import type { BaselineCoding, JointDesign } from "../../model/joint/design.js";
import type { JointParameters } from "../../model/joint/parameters.js";
import { quantile } from "../../numeric/columns.js";
import { take, times } from "../../numeric/matrix.js";
import { extent, mean } from "../../numeric/summary.js";
import type { AssociationKind } from "../../options/model.js";
import { covariatesOf } from "../response/covariates.js";
import { curvesFor, splineColumns } from "../response/nonlinearity.js";
import type { TestResult } from "../test-result.js";
import { ratioText, rounded } from "../wording.js";
import type { HazardTerm } from "./scores.js";

export const FEWEST_EVENTS = 12;

/** A way in which the hazard might be wrong, and the term that would show it. */
export interface HazardAlternative
  extends HazardTerm,
    Pick<TestResult, "check" | "term" | "marker" | "claim" | "remedies" | "rivals"> {
  /** What a flag says, before the size; and a size of its own, from the estimates of the term. */
  fault: string;
  size?(estimates: Float64Array): { value: number; measure: string; text: string } | undefined;
  advice: string;
}

/** For one cause, with its event times in ascending order. `hazard` is what the messages call its hazard. */
export function hazardAlternatives(
  design: JointDesign,
  parameters: JointParameters,
  eventTimes: Float64Array,
  hazard: string,
): HazardAlternative[] {
  return [
    ...baseline(design, eventTimes, hazard),
    ...proportionality(design, eventTimes, hazard),
    ...curves(design, hazard),
    ...associations(design, parameters, hazard),
  ];
}

const evenKnots = (sorted: Float64Array, count: number): number[] =>
  [
    ...new Set(Array.from({ length: count }, (_, k) => Number(quantile(sorted, (k + 1) / (count + 1)).toPrecision(3)))),
  ].filter((knot) => knot > sorted[0] && knot < sorted[sorted.length - 1]);

/** A more flexible shape for the log baseline, and the knots of the splines that might mend it. */
interface Alternative extends HazardTerm {
  fixes: (number[] | undefined)[];
}

const splineAt = (basis: Basis, values: Float64Array): Float64Array[] =>
  expandBasis(basis, { values }).map((column) => column.values);

/** For a Weibull or piecewise baseline: a natural spline in log time or in time. */
function smoothCurve({ kind }: BaselineCoding, eventTimes: Float64Array): Alternative | undefined {
  const scale = kind === "weibull" ? Math.log : (time: number) => time;
  const knots = evenKnots(eventTimes, eventTimes.length < 60 ? 1 : 3).map(scale);
  if (knots.length === 0) return undefined;
  const [lower, upper] = extent(eventTimes).map(scale);
  const basis: Basis = { kind: "ns", lower, upper, knots, degree: 3, intercept: false };
  return { columns: ({ times }) => splineAt(basis, times.map(scale)), fixes: [undefined, evenKnots(eventTimes, 9)] };
}

/**
 * For a spline baseline: one with a knot between each two. Only the B-spline that is centred on each new knot is
 * added. The model's own make up the rest, and rounding would let some of those pass for new.
 */
function finerSpline({ knots: own, horizon }: BaselineCoding, eventTimes: Float64Array): Alternative | undefined {
  const edges = [0, ...own, horizon];
  const halves = edges.slice(1).flatMap((upper, k) => {
    const within = eventTimes.filter((time) => time > edges[k] && time <= upper);
    return within.length >= FEWEST_EVENTS ? evenKnots(within, 1) : [];
  });
  if (halves.length === 0) return undefined;
  const knots = [...own, ...halves].sort((a, b) => a - b);
  const basis: Basis = { kind: "bs", lower: 0, upper: horizon, knots, degree: 3, intercept: false };
  return {
    knots: halves,
    columns: ({ times }) => splineAt(basis, times).filter((_, c) => halves.includes(knots[c - 1])),
    fixes: [knots, evenKnots(eventTimes, 2 * knots.length + 1)],
  };
}

function baseline({ coding }: JointDesign, eventTimes: Float64Array, hazard: string): HazardAlternative[] {
  const { kind } = coding.baseline;
  const alternative = (kind === "spline" ? finerSpline : smoothCurve)(coding.baseline, eventTimes);
  if (!alternative) return [];
  const { fixes, ...term } = alternative;
  return [
    {
      check: "baseline",
      claim: `${hazard} changes over time in a way that the ${kind} baseline misses`,
      fault: `Over time, ${hazard} changes in a way that the ${kind} baseline misses`,
      advice: "Try a piecewise baseline, with knots where the hazard changes abruptly.",
      ...term,
      remedies: () => fixes.map((knots) => ({ change: { baseline: "spline", knots } })),
    },
  ];
}

/** Each covariate times t/(t + the median event time), which no late event can dominate. */
function proportionality({ coding }: JointDesign, eventTimes: Float64Array, hazard: string): HazardAlternative[] {
  const { coding: right, columns } = coding.covariates;
  const time = printName(coding.time);
  const median = quantile(eventTimes, 0.5);
  const progress = (at: number) => at / (at + median);
  const varying = right.terms
    .filter(({ variables }) => variables.includes(coding.time))
    .flatMap(({ inputs }) => inputs);
  return right.terms
    .filter(({ inputs, columns: own }) => inputs.length === 1 && !varying.includes(inputs[0]) && own.length > 0)
    .map(({ label, variables, columns: own }) => {
      const term = variables.length === 1 ? variables[0] : label;
      const [early, late] = [quantile(eventTimes, 0.25), quantile(eventTimes, 0.75)];
      return {
        check: "proportional-hazards",
        term,
        claim: `the effect of ${term} on ${hazard} changes over time`,
        fault: `The effect of ${term} on ${hazard} changes over time`,
        advice: `Put ${term} in strata(), or let its effect change at a chosen time.`,
        columns: ({ times: at }, covariates) =>
          own.map((c) => covariates(columns.indexOf(c)).map((x, j) => x * progress(at[j]))),
        size(estimates) {
          if (estimates.length > 1) return undefined;
          const value = Math.exp(estimates[0] * (progress(late) - progress(early)));
          const when = `${coding.time} ${rounded(late)} as at ${rounded(early)}`;
          return {
            value,
            measure: `hazard ratio at ${coding.time} ${rounded(late)} over that at ${rounded(early)}`,
            text: `its hazard ratio is about ${ratioText(value)} times as large at ${when}`,
          };
        },
        remedies: () =>
          [time, `log(${time})`].map((shape) => ({
            change: { event: addTerm(coding.options.event as string, `${label}:${shape}`) },
          })),
        rivals: true,
      };
    });
}

function curves({ coding, subjects, periods, stop }: JointDesign, hazard: string): HazardAlternative[] {
  const frame = {
    table: subjects,
    vary: { column: coding.time, values: stop.map((time) => time || coding.baseline.horizon) },
  };
  return covariatesOf(frame, coding.covariates.coding).flatMap((variable): HazardAlternative[] => {
    const { name, input = name, width, values, levels } = variable;
    if (levels || name === coding.time || periods.carried.includes(name)) return [];
    const { columns, distinct } = splineColumns(values, width + 2);
    return [
      {
        check: "nonlinearity",
        term: name,
        claim: `the log of ${hazard} bends in ${name}`,
        fault: `The log of ${hazard} bends in ${name}`,
        advice: `Plot the martingale residuals against ${name}.`,
        columns: (moments) => columns.map((column) => take(column, moments.subjects)),
        remedies: () =>
          curvesFor(variable, distinct).map((term) => ({
            change: { event: replaceInput(coding.options.event as string, input, term) },
          })),
      },
    ];
  });
}

/** For each marker: the kinds of association that the model lacks, and a curve in the value. */
function associations(
  { coding, markers }: JointDesign,
  parameters: JointParameters,
  hazard: string,
): HazardAlternative[] {
  const asked = [coding.options.association ?? "value"].flat();
  return markers.flatMap((design, m) => {
    const present = coding.associations.flatMap(({ kind, marker, lag }) => (marker === m && !lag ? kind : []));
    const { label } = design.coding.response;
    const marker = markers.length > 1 ? m + 1 : undefined;
    const missing = (["value", "slope", "area"] as const).filter((kind) => !present.includes(kind));
    const added = missing.map((association: AssociationKind): HazardAlternative => {
      const what = `the ${association === "area" ? "area under" : `${association} of`} ${label}`;
      return {
        check: "association",
        term: association,
        marker,
        claim: `${hazard} also depends on ${what}`,
        fault: `Beyond what the model gives it, ${hazard} depends on ${what}`,
        advice: "Check the marker's trajectory first, since the association rests on it.",
        link: { marker: m, association },
        size: ([value]) => ({
          value,
          measure: `log hazard ratio per unit of ${what}`,
          text: `the log hazard ratio is about ${rounded(value)} per unit`,
        }),
        remedies: () => [{ change: { association: [...asked, association] } }],
      };
    });
    if (!present.includes("value")) return added;
    const predictor = times(design.fixed, parameters.markers[m].fixed, design.offset);
    const curve: HazardAlternative = {
      check: "association",
      term: "value^2",
      marker,
      claim: `the log of ${hazard} bends in the value of ${label}`,
      fault: `The log of ${hazard} bends in the value of ${label}`,
      advice: `Try another scale for ${label}.`,
      link: {
        marker: m,
        association: "value",
        centre: mean(predictor),
      },
    };
    return [...added, curve];
  });
}
