import { InputError } from "../errors.js";
import type { FamilyName } from "./model.js";

/** What R, lme4, glmmTMB, ordinal and brms call the families. */
const SPELLINGS = new Map<string, FamilyName>([
  ["normal", "gaussian"],
  ["t_family", "student"],
  ["bernoulli", "binomial"],
  ["beta_binomial", "betabinomial"],
  ["cumulative", "ordinal"],
  ["nbinom2", "negbin"],
  ["negbinomial", "negbin"],
  ["negative.binomial", "negbin"],
  ["nbinom1", "negbin1"],
  ["truncated_nbinom2", "truncated_negbin"],
  ["truncated_nbinom1", "truncated_negbin1"],
  ["Gamma", "gamma"],
  ["ziGamma", "gamma"],
  ["Beta", "beta"],
  ["beta_family", "beta"],
]);

/** In R these have the inverse link unless they are given another. */
const INVERSE_BY_DEFAULT = ["Gamma", "ziGamma"];

/** Families of other packages that have no name here, and what comes closest. */
const INSTEAD = new Map([
  ["lognormal", "Write log(y) on the left side of a gaussian model."],
  ["quasipoisson", "For a variance proportional to the mean, use negbin1 or compois."],
  ["quasibinomial", "For trials that vary more than binomial ones, use betabinomial."],
  ["genpois", "For counts that vary more or less than Poisson ones, use compois."],
  ["truncated_genpois", "For counts that vary more or less than Poisson ones, use truncated_compois."],
  ["tobit", "Write censor(y, lower = 0) on the left side of a gaussian model."],
]);

/** A name, or a call as in R: `binomial()`, `Gamma(link = "log")`. */
const CALL = /^\s*([\w.]+)\s*(?:\(\s*(?:(?:link\s*=\s*)?["']?([a-z]+)["']?\s*)?\)\s*)?$/;

function respellOne(family: unknown, link: unknown): { family: unknown; link: unknown } {
  const [, name, inner] = (typeof family === "string" && CALL.exec(family)) || [];
  if (name === undefined) return { family, link };
  if (INSTEAD.has(name)) throw new InputError(`There is no family "${name}". ${INSTEAD.get(name)}`);
  if (inner && link !== undefined && link !== inner)
    throw new InputError(`Option family asks for the ${inner} link, but option link for ${link}.`);
  if (INVERSE_BY_DEFAULT.includes(name) && !inner && link === undefined) {
    throw new InputError(
      `In R, ${name} has the inverse link unless it is given another. Here it needs the link "log" or "identity".`,
    );
  }
  return { family: SPELLINGS.get(name) ?? name, link: inner ?? link };
}

/** The options with the family and its link in this package's words. Anything else is left for `checkOptions` to judge. */
export function respell<Options>(options: Options): Options {
  const { family, link } = (options ?? {}) as { family?: unknown; link?: unknown };
  if (family === undefined) return options;
  const isList = Array.isArray(family);
  const own = [family].flat().map((each, m) => respellOne(each, Array.isArray(link) ? link[m] : link));
  const inner = own.map((each) => each.link).filter((each) => link === undefined && each !== undefined);
  if (inner.length > 0 && inner.length < own.length)
    throw new InputError("With several markers, give each one's link in the option link.");
  return {
    ...options,
    family: isList ? own.map((each) => each.family) : own[0].family,
    ...(inner.length > 0 && { link: isList ? inner : inner[0] }),
  };
}
