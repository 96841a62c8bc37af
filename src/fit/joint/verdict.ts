import { InputError } from "../../errors.js";
import type { Integration } from "../../likelihood/integration.js";
import { BLOCK_NAMES, blocksOf } from "../../model/blocks.js";
import { HAZARD_BLOCKS, hazardTerms } from "../../model/joint/hazard-blocks.js";
import { associationLinks } from "../../model/joint/links.js";
import { effectNames, unpackJoint } from "../../model/joint/parameters.js";
import { hazardsOf, RECURRENT } from "../../model/joint/processes.js";
import type { StandardizedJointDesign } from "../../model/joint/standardized.js";
import type { Span } from "../../model/parameters.js";
import { rowsOf } from "../../numeric/matrix.js";
import type { Optimum } from "../../numeric/optimizer.js";
import { describeFailure } from "../failure.js";
import { errorNotes, integrationNotes, settleBoundary, type Verdict } from "../verdict.js";
import { designNotes } from "./notes.js";

/** A standardized parameter with a standard error past this is not determined by the data. */
const VAGUE = 1e3;
const RUNAWAY = 7;

const ADVICE = {
  associations:
    "An association needs a marker whose value, slope or area differs between subjects in a way that the event's covariates and the other associations do not already give: a slope needs a random slope.",
  frailty:
    "The frailty needs subjects with repeated recurrences, and terminal events among those with many and with few.",
  covariates:
    "A covariate must vary within strata, and needs events at each of its levels. Remove it, or merge levels.",
  baseline: "A baseline needs events between its knots. Use fewer knots or strata, or the weibull baseline.",
  marker: "Simplify the marker's model.",
};

/** How a sentence introduces a parameter of each block. */
const LEADS = {
  baseline: "the baseline's",
  covariates: "the event's",
  associations: "the association with the",
  frailty: "the association with the",
};

/** Every standardized parameter's name and kind. It stands for that column less what earlier ones give. */
function describeParameters({
  design: { coding },
  layout,
}: StandardizedJointDesign): { name: string; kind: keyof typeof ADVICE }[] {
  const described = Array.from({ length: layout.size }, () => ({ name: "", kind: "marker" as keyof typeof ADVICE }));
  const fill = ({ at, size }: Span, kind: keyof typeof ADVICE, name: (i: number) => string): void => {
    for (let i = 0; i < size; i++) described[at + i] = { name: name(i), kind };
  };
  coding.markers.forEach((marker, m) => {
    const blocks = blocksOf(marker);
    for (const name of BLOCK_NAMES) {
      const { component, terms } = blocks[name];
      fill(
        layout.markers[m][name],
        "marker",
        (i) => `${name === "fixed" ? "" : `${component} `}${terms[i]} in ${marker.response.label}`,
      );
    }
  });
  fill(layout.factor, "marker", (e) => `the variance of ${effectNames(coding)[layout.factor.rows[e]]}`);
  hazardsOf(coding).forEach((hazard, h) => {
    const which =
      hazard.process === RECURRENT ? " for the recurrent event" : hazard.label ? ` for cause ${hazard.label}` : "";
    const terms = hazardTerms(coding, hazard);
    for (const block of HAZARD_BLOCKS) {
      fill(layout.causes[h][block], block, (i) => {
        const { term, marker } = terms[block][i];
        return `${LEADS[block]} ${term}${marker === undefined ? "" : ` of ${coding.markers[marker].response.label}`}${which}`;
      });
    }
  });
  return described;
}

/** Names the parameters that move most along a direction in which the likelihood is level or rises for ever. */
export function unidentified(standard: StandardizedJointDesign, direction: Float64Array): InputError {
  const largest = Math.max(...direction.map(Math.abs));
  const moving = describeParameters(standard).filter((_, i) => Math.abs(direction[i]) > 0.03 * largest);
  // The baseline makes up for whatever else moves, so it is to blame only when it moves alone.
  const kind = (["associations", "frailty", "covariates", "baseline", "marker"] as const).find((each) =>
    moving.some((parameter) => parameter.kind === each),
  );
  const blamed = moving.filter((parameter) => kind === "baseline" || parameter.kind !== "baseline");
  const names = [...new Set(blamed.map(({ name }) => name))].slice(0, 6).join(" and ");
  return new InputError(
    `The data cannot identify ${names}: there is no single finite estimate. ${ADVICE[kind ?? "marker"]}`,
  );
}

/**
 * With few events, the likelihood can keep rising as the unobserved part of a marker comes to fix each event's time.
 * That shows as a log hazard ratio of more than `RUNAWAY` for about one SD of the marker's effects.
 */
export function refuseRunaway(standard: StandardizedJointDesign, point: Float64Array): void {
  const { layout, design } = standard;
  const { markers } = unpackJoint(layout, point);
  const links = associationLinks(design.coding);
  const names = describeParameters(standard);
  const runaways = layout.causes.flatMap(({ associations: { at, size } }) =>
    names.slice(at, at + size).filter((_, link) => {
      const sd = Math.hypot(...markers[links[link].marker].factors[0].values);
      return Math.abs(point[at + link]) * sd > RUNAWAY;
    }),
  );
  if (runaways.length === 0) return;
  throw new InputError(
    `The data cannot identify ${runaways.map(({ name }) => name).join(" and ")}: the likelihood still rises at a hazard ratio of hundreds for one SD of the marker. There are too few events or visits for this model. Use fewer associations or random effects, or a simpler baseline.`,
  );
}

/** Reads the optimum, after settling its boundary. */
export function judgeJoint(standard: StandardizedJointDesign, optimum: Optimum, integration: Integration): Verdict {
  const { layout, design, markers } = standard;
  const { coding } = design;
  const { point, converged, root, flat } = optimum;
  const group = coding.markers[0].groups[0].name;
  const singular = settleBoundary(layout.factor, optimum).map((effect) => ({
    group,
    term: effectNames(coding)[effect],
  }));

  // Λ can turn freely where D is singular, and an error model may be on a boundary of its own.
  const events = layout.causes[0].baseline.at;
  const directions = rowsOf(root);
  const strays = (direction: Float64Array, limit: number) =>
    direction.subarray(events).some((value) => Math.abs(value) > limit);
  const loose =
    flat.find((direction) => strays(direction, 0.05)) ?? directions.find((direction) => strays(direction, VAGUE));
  if (loose) throw unidentified(standard, loose);

  const notes: string[] = [];
  const { failure } = optimum;
  if (failure) notes.push(describeFailure(failure, describeParameters(standard)[failure.parameter].name));
  notes.push(...unpackJoint(layout, point).markers.flatMap((own, m) => errorNotes(markers[m], own)));
  if (coding.recurrent && coding.causes.length > 0 && !unpackJoint(layout, point).frailty) {
    notes.push("The frailty has no variance, so its association with the terminal event has no estimate.");
  }
  notes.push(...designNotes(design));
  return { converged, singular, notes: [...notes, ...integrationNotes(integration, optimum.value)] };
}
