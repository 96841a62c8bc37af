import { InputError } from "../../../errors.js";
import type { Family } from "../../../families/family.js";
import { chooseFamily } from "../../../families/index.js";
import type { JointOptions, MixedOptions, Plain } from "../../../options/model.js";

const hasVariance = ({ dispersion }: Family): boolean => dispersion?.option === "variance";

const takesZeros = ({ categorical, trials, censored, units }: Family): boolean =>
  !(categorical || trials || censored || units?.shifts);

/** The options that are given once for all markers, and the families that each is meant for. */
const MEANT_FOR = {
  weights: ({ units }: Family) => units?.shifts === true,
  variance: hasVariance,
  varianceLink: hasVariance,
  correlation: ({ normal }: Family) => normal === true,
  dispersion: ({ dispersion }: Family) => dispersion?.option === "dispersion",
  zero: takesZeros,
  zeroModel: takesZeros,
};

/**
 * Each marker's options as those of a mixed model. One family or link serves all markers. An option that is meant for
 * none of their families goes to all of them, so that it is either used or refused, and never passed over.
 */
export function markerOptions(options: Plain<JointOptions>): Plain<MixedOptions>[] {
  const formulas = [options.formula].flat();
  const each = <Value>(name: string, given: Value | Value[] | undefined): (Value | undefined)[] => {
    const list = [given].flat() as (Value | undefined)[];
    if (list.length === 1) return formulas.map(() => list[0]);
    if (list.length === formulas.length) return list;
    throw new InputError(
      `The option ${name} has ${list.length} entries for ${formulas.length} formulas. Give one, or one for each.`,
    );
  };
  const [names, links] = [each("family", options.family), each("link", options.link)];
  const families = formulas.map((formula, m) => chooseFamily({ formula, family: names[m], link: links[m] }));
  const { time, reference, contrasts, dateUnit, effectsMixture } = options;
  if ((effectsMixture ?? 1) > 1 && formulas.length > 1)
    throw new InputError("effectsMixture cannot be combined with several markers. It needs a model with one.");
  return formulas.map((formula, m) => {
    const meant = Object.entries(MEANT_FOR)
      .filter(([, isFor]) => isFor(families[m]) || !families.some(isFor))
      .map(([name]) => [name, options[name as keyof typeof MEANT_FOR]]);
    const all = [
      ...Object.entries({ family: names[m], link: links[m], time, reference, contrasts, dateUnit, effectsMixture }),
      ...meant,
    ];
    return { formula, method: "ML", ...Object.fromEntries(all.filter(([, value]) => value !== undefined)) };
  });
}
