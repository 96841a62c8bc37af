import { GENERAL, OF_COVARIANCE, OMNIBUS, type TestResult } from "../test-result.js";
import { type FlaggedTest, farBetterThan } from "./try-fixes.js";

/**
 * Strengths are χ² values on one degree of freedom. Two that differ by under 2, the price that AIC puts on a
 * parameter, or by under a twentieth, are a tie, which is broken in favour of the more useful finding.
 */
const TIE = { difference: 2, ratio: 1.05 };
/** A test's strength, with ties going to the one that has a fix, and then to the one that names a column. */
const merit = ({ result, fix }: FlaggedTest): number =>
  (fix ? result.strength * TIE.ratio + TIE.difference : result.strength) -
  (result.term === "fitted" ? TIE.difference : 0);

const bestOf = (flags: FlaggedTest[], value: (flag: FlaggedTest) => number): FlaggedTest =>
  flags.reduce((best, flag) => (value(flag) > value(best) ? flag : best));

/** The gain that another flag's fix needs to displace `top`. */
function gainToDisplace({ result, gain }: FlaggedTest): number {
  if (gain !== undefined || GENERAL.includes(result.check)) return 0;
  // Almost any missing term bends the link, so a fix that gains as much as the link's test promises replaces it.
  return result.check === "link" ? Math.max(0, result.strength - TIE.difference) : Number.POSITIVE_INFINITY;
}

/**
 * The likeliest cause. It is one that undermines the other checks, or else the strongest flag, unless a fix that clears it fits better than its own, or any remedy
 * fits far better. Likelihoods are trusted over scores, which only describe the slope at the model that was fitted.
 */
function likeliestCause(flags: FlaggedTest[]): FlaggedTest {
  const fundamental = flags.find(({ result }) => result.fundamental);
  if (fundamental) return fundamental;
  // A free covariance fits any fault of the covariance, so it gives way to a stronger flag that names one and mends it.
  const givesWay = (result: TestResult, other: FlaggedTest) =>
    other.result === result.yieldsTo ||
    (result.check === OMNIBUS &&
      OF_COVARIANCE.includes(other.result.check) &&
      other.gain !== undefined &&
      other.result.strength > result.strength);
  const contenders = flags.filter(({ result }) => !flags.some((other) => givesWay(result, other)));
  const withYielding = (flag: FlaggedTest) =>
    Math.max(merit(flag), ...flags.filter(({ result }) => result.yieldsTo === flag.result).map(merit));
  const top = bestOf(contenders.length ? contenders : flags, withYielding);
  const farBetter = top.gain === undefined ? Infinity : farBetterThan(top.gain);
  const worth = (flag: FlaggedTest): number => {
    if ((flag.mostGain ?? 0) > farBetter) return flag.mostGain ?? 0;
    return flag === top || flag.clears.includes(top.result) ? (flag.gain ?? -1) : -1;
  };
  const rivals = contenders.filter((flag) => worth(flag) >= gainToDisplace(top));
  // Where two flags have one fix, the one that names a fault says more than the one that any fault trips.
  const isGeneral = ({ result }: FlaggedTest) => Number(GENERAL.includes(result.check));
  return rivals.sort((a, b) => worth(b) - worth(a) || isGeneral(a) - isGeneral(b) || merit(b) - merit(a))[0] ?? top;
}

/** The likeliest cause, then likewise among the flags that its fix leaves. Those that a fix clears come last. */
export function rankFlags(flags: FlaggedTest[]): FlaggedTest[] {
  const causes: FlaggedTest[] = [];
  for (let left = flags; left.length > 0; ) {
    const next = likeliestCause(left);
    causes.push(next);
    left = left.filter((flag) => flag !== next && !next.clears.includes(flag.result));
  }
  return [...causes, ...flags.filter((flag) => !causes.includes(flag))];
}
