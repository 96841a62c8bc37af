import { InputError } from "../errors.js";
import { FAMILY_NAMES, type FamilyName, type LinkName, type MixedOptions } from "../options/model.js";
import { beta } from "./beta.js";
import { betabinomial } from "./betabinomial.js";
import { binomial } from "./binomial.js";
import { censored } from "./censored.js";
import { compois } from "./compois.js";
import { counts, type Family } from "./family.js";
import { gamma, gammaIdentity } from "./gamma.js";
import { gaussian } from "./gaussian.js";
import { cappedLog, links } from "./links.js";
import { negbin } from "./negbin.js";
import { negbin1 } from "./negbin1.js";
import { ordinal } from "./ordinal.js";
import { poisson } from "./poisson.js";
import { student } from "./student.js";
import { truncated } from "./truncated.js";
import { tweedie } from "./tweedie.js";
import { hurdle, inflated } from "./zero.js";

const probabilityLinks = [links.logit, links.probit, links.cloglog];

const withoutZeros = (name: FamilyName, base: Family): Family[] => [
  {
    ...truncated(base),
    name,
    title: `zero-truncated ${base.title}`,
    contains: base.contains && { ...base.contains, name: "truncated_poisson" },
  },
];

/** Each family with each of its links, the default first. */
const families: Record<FamilyName, Family[]> = {
  gaussian: [gaussian],
  student: [student],
  binomial: [...probabilityLinks, cappedLog].map(binomial),
  betabinomial: probabilityLinks.map(betabinomial),
  ordinal: probabilityLinks.map(ordinal),
  poisson: [poisson],
  negbin: [negbin],
  negbin1: [negbin1],
  compois: [compois],
  truncated_poisson: withoutZeros("truncated_poisson", poisson),
  truncated_negbin: withoutZeros("truncated_negbin", negbin),
  truncated_negbin1: withoutZeros("truncated_negbin1", negbin1),
  truncated_compois: withoutZeros("truncated_compois", compois),
  gamma: [gamma, gammaIdentity],
  tweedie: [tweedie],
  beta: [beta],
};

/** The links of a family that keep its mean possible whatever the effects are. */
export const linksOf = (name: FamilyName): LinkName[] =>
  families[name].filter(({ range }) => !range).map(({ link }) => link.name);

type Choice = Partial<Pick<MixedOptions, "formula" | "family" | "link" | "zero" | "zeroModel">>;

/** A formula whose left side is a call of `censor()`. */
const CENSORED = /^[\s(]*censor\s*\(/;

/** Adds a predictor for the probability of a zero. The default is inflation where the family gives zeros of its own. */
function withZeroPart(family: Family, zeroModel: Choice["zeroModel"]): Family {
  const { name, support } = family;
  if (family.categorical || family.units?.shifts) {
    throw new InputError(
      `zero needs a family of counts or of positive numbers, such as poisson or gamma, not ${name}.`,
    );
  }
  if (!support.holds(0)) {
    if (zeroModel !== "inflated") return hurdle(family);
    throw new InputError(`The ${name} family gives no zeros of its own, so its zeroModel is "hurdle", not "inflated".`);
  }
  if (zeroModel !== "hurdle") return inflated(family);
  if (support === counts) return hurdle(truncated(family));
  const advice = family.trials
    ? 'Leave zeroModel at "inflated".'
    : "For zeros apart from the amounts, use the gamma family.";
  throw new InputError(`The ${name} family has no hurdle. ${advice}`);
}

export function chooseFamily({ formula = "", family: name = "gaussian", link, zero, zeroModel }: Choice): Family {
  if (!Object.hasOwn(families, name)) {
    throw new InputError(`There is no family "${name}". Choose ${FAMILY_NAMES.join(", ")}.`);
  }
  const family = families[name].find((candidate) => !link || candidate.link.name === link);
  if (!family) {
    const known = families[name].map((candidate) => candidate.link.name);
    throw new InputError(`The ${name} family has no ${link} link. Choose ${known.join(", ")}.`);
  }
  const isCensored = CENSORED.test(formula);
  if (zero !== undefined) {
    if (!isCensored) return withZeroPart(family, zeroModel);
    throw new InputError("zero cannot be combined with censor(): a value below the limit may or may not be a zero.");
  }
  if (zeroModel) throw new InputError(`zeroModel "${zeroModel}" needs a zero formula, such as zero: "~ 1".`);
  return isCensored ? censored(family) : family;
}
