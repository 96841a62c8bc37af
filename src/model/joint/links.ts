import type { Coding } from "../../formula/coding.js";
import { printNumber } from "../../formula/print.js";
import { baselineOf } from "../../hazards/baseline.js";
import { associations } from "./associations.js";
import type { AssociationCoding, JointCoding } from "./design.js";
import { eventCoding, type Process, processesOf, TERMINAL } from "./processes.js";

/** The part of an association that has one coefficient in each hazard. */
export interface AssociationLink {
  /** As tables name it: `value`, `value(lag = 2):drugB`, `effects:year`. */
  term: string;
  association: AssociationCoding;
  marker: number;
  /** The marker's effect that it reads, for the associations that read them one at a time. */
  effect: number;
  /** Its column among the association's modifiers. The links of the other columns stand next to it. */
  modifier: number;
  /** The number of its features. */
  width: number;
}

const nameOf = ({ kind, lag }: AssociationCoding): string => (lag ? `${kind}(lag = ${printNumber(lag)})` : kind);

const crossed = (name: string, modifier: string): string => (modifier === "(Intercept)" ? name : `${name}:${modifier}`);

/** In the order of a hazard's `associations`. */
export function associationLinks(coding: JointCoding): AssociationLink[] {
  return coding.associations.flatMap((association) => {
    const { kind, marker, modifiers } = association;
    const { fixed, groups } = coding.markers[marker];
    const width = 1 + fixed.names.length + groups[0].names.length;
    return (associations[kind].effects?.(coding.markers[marker]) ?? [0]).flatMap((effect) => {
      const own = groups[0].names[effect];
      const isNamed = kind === "effects" || (kind === "variability" && own !== "variance:(Intercept)");
      const name = isNamed ? `${kind}:${own.replace(/^variance:/, "")}` : nameOf(association);
      return (modifiers?.names ?? ["(Intercept)"]).map((column, modifier) => ({
        term: crossed(name, column),
        ...{ association, marker, effect, modifier, width },
      }));
    });
  });
}

/** The associations as the option would list them for one marker, or for any marker: `value`, `value:drug`. */
export function associationLabels({ associations: all }: JointCoding, marker?: number): string[] {
  const own = all.filter((association) => marker === undefined || association.marker === marker);
  const labels = own.flatMap(
    (association) =>
      association.modifiers?.terms.map(({ label }) => crossed(nameOf(association), label)) ?? nameOf(association),
  );
  return [...new Set(labels)];
}

export const modifiersOf = (coding: JointCoding): Coding[] =>
  coding.associations.flatMap(({ modifiers }) => modifiers ?? []);

/** Everything that codes the covariates of some hazard: the right sides, the strata and the modifiers. */
export const hazardCodings = (coding: JointCoding): Pick<Coding, "inputs">[] => [
  ...processesOf(coding).flatMap((process) => {
    const { covariates, strata } = eventCoding(coding, process);
    return [covariates.coding, strata];
  }),
  ...modifiersOf(coding),
];

/** Where things stand in a row of features. Column 0 is an offset. */
export interface FeatureColumns {
  width: number;
  baseline: number;
  covariates: number;
  links: (AssociationLink & { at: number })[];
  /** With a recurrent event: the column of ones that the frailty multiplies. */
  frailty?: number;
}

export function featureColumns(coding: JointCoding, process: Process = TERMINAL): FeatureColumns {
  const { baseline, covariates } = eventCoding(coding, process);
  const covariatesAt = 1 + baselineOf(baseline).terms.length;
  let width = covariatesAt + covariates.names.length;
  const links = associationLinks(coding).map((link) => {
    width += link.width;
    return { ...link, at: width - link.width };
  });
  const frailty = coding.recurrent && width++;
  return { width, baseline: 1, covariates: covariatesAt, links, frailty };
}
