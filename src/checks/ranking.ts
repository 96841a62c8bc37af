import type { Flag } from "./mending.js";
import { GENERAL } from "./probe.js";

/** Of two tests that are about as strong, the one with a fix, and then the one that names a term, goes first. */
const merit = ({ probe, fix }: Flag): number =>
  probe.strength * (fix ? 1.05 : 1) + (fix ? 2 : 0) - (probe.term === "fitted" ? 2 : 0);

const bestOf = (flags: Flag[], value: (flag: Flag) => number): Flag =>
  flags.reduce((best, flag) => (value(flag) > value(best) ? flag : best));

/**
 * The strongest flag, unless a fix that clears it fits better than its own, or any remedy fits far better:
 * likelihoods judge better than scores.
 */
function lead(flags: Flag[]): Flag {
  const contenders = flags.filter(({ probe }) => !flags.some((other) => other.probe === probe.yieldsTo));
  const withYielding = (flag: Flag) =>
    Math.max(merit(flag), ...flags.filter(({ probe }) => probe.yieldsTo === flag.probe).map(merit));
  const top = bestOf(contenders.length ? contenders : flags, withYielding);
  // A flag without a fix keeps its place, unless it is a link that another's fix gains as much as.
  const { check, strength } = top.probe;
  const isOpen = top.gain !== undefined || GENERAL.includes(check);
  const least = isOpen ? 0 : check === "link" ? Math.max(0, strength - 2) : Number.POSITIVE_INFINITY;
  const worth = (flag: Flag): number => {
    if (top.gain !== undefined && (flag.mostGain ?? 0) > 1.5 * top.gain + 10) return flag.mostGain ?? 0;
    return flag === top || flag.clears.includes(top.probe) ? (flag.gain ?? -1) : -1;
  };
  const rivals = contenders.filter((flag) => worth(flag) >= least);
  return rivals.length ? bestOf(rivals, (flag) => worth(flag) + 1e-6 * merit(flag)) : top;
}

/** The flag that explains the most, then likewise among those that its fix leaves; last, those that a fix clears. */
export function rank(flags: Flag[]): Flag[] {
  const leads: Flag[] = [];
  for (let left = flags; left.length > 0; ) {
    const next = lead(left);
    leads.push(next);
    left = left.filter((flag) => flag !== next && !next.clears.includes(flag.probe));
  }
  return [...leads, ...flags.filter((flag) => !leads.includes(flag))];
}
