import { InputError } from "../errors.js";
import { FAMILY_NAMES, type FamilyName, type LinkName, type MixedOptions } from "../options/model.js";
import { beta } from "./beta.js";
import { binomial } from "./binomial.js";
import { counts, type Family } from "./family.js";
import { gamma } from "./gamma.js";
import { gaussian } from "./gaussian.js";
import { links } from "./links.js";
import { negbin } from "./negbin.js";
import { poisson } from "./poisson.js";
import { truncated } from "./truncated.js";
import { hurdle, inflated } from "./zero.js";

/** Each family with each of its links, the default first. */
const families: Record<FamilyName, Family[]> = {
  gaussian: [gaussian],
  binomial: [links.logit, links.probit, links.cloglog].map(binomial),
  poisson: [poisson],
  negbin: [negbin],
  gamma: [gamma],
  beta: [beta],
};

export const linksOf = (name: FamilyName): LinkName[] => families[name].map(({ link }) => link.name);

type Choice = Pick<MixedOptions, "family" | "link" | "zero" | "zeroModel">;

export function chooseFamily({ family: name = "gaussian", link, zero, zeroModel }: Choice): Family {
  if (!Object.hasOwn(families, name)) {
    throw new InputError(`There is no family "${name}". Choose ${FAMILY_NAMES.join(", ")}.`);
  }
  const family = families[name].find((candidate) => !link || candidate.link.name === link);
  if (!family) throw new InputError(`The ${name} family has no ${link} link. Choose ${linksOf(name).join(", ")}.`);
  if (zero === undefined) {
    if (zeroModel) throw new InputError(`zeroModel "${zeroModel}" needs a zero formula, such as zero: "~ 1".`);
    return family;
  }
  if (family.support === counts) return zeroModel === "hurdle" ? hurdle(truncated(family)) : inflated(family);
  if (family.support.holds(0)) {
    throw new InputError(
      `zero needs a family of counts or of positive numbers, such as poisson or gamma, not ${name}.`,
    );
  }
  if (zeroModel !== "inflated") return hurdle(family);
  throw new InputError(`The ${name} family gives no zeros of its own, so its zeroModel is "hurdle", not "inflated".`);
}
