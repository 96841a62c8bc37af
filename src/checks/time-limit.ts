import type { Control } from "../control.js";
import { InputError } from "../errors.js";

/** A diagnosis may take ten times as long as its fit, and two seconds however quick that was. */
export const defaultTimeLimit = (fitSeconds = 0): number => Math.max(2, 10 * fitSeconds);

/** A fit can only be stopped between its steps, and the findings are still to be written, so some time is held back. */
const USABLE = 0.85;
/** One refit may take this share of the time that is left, so that a hopeless one leaves some for the others. */
const SHARE = 0.6;

/** The result of an attempt that was stopped, or never begun, for lack of time. */
export const LATE = Symbol("late");

/** The result, or undefined if the data cannot carry the model that is tried. */
export async function unlessRefused<Result>(attempt: () => Result | Promise<Result>): Promise<Result | undefined> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** The time that a diagnosis has left, with the caller's control. */
export class TimeLimit {
  /** Whether anything was left undone for lack of time. */
  wasReached = false;
  private end: number;
  /** Milliseconds by which the work in hand may overrun. */
  private grace = 0;

  constructor(
    readonly seconds: number,
    readonly control: Control,
  ) {
    this.end = performance.now() + 1000 * USABLE * seconds;
  }

  /** Whether the caller must leave its next piece of work undone. */
  isSpent(): boolean {
    const isSpent = performance.now() >= this.end + this.grace;
    this.wasReached ||= isSpent;
    return isSpent;
  }

  /**
   * Runs the checks of the user's own model, which may take twice the limit. Flags should not depend on how busy the
   * machine is, and with a million rows the checks alone come near ten times the fit.
   */
  async withGrace<Result>(task: () => Promise<Result>): Promise<Result> {
    this.grace = 1000 * this.seconds;
    try {
      return await task();
    } finally {
      this.grace = 0;
    }
  }

  /** Runs a refit, whose steps are no progress of the diagnosis. It gives undefined if the model is refused. */
  async attempt<Result>(task: (control: Control) => Promise<Result>): Promise<Result | undefined | typeof LATE> {
    if (this.isSpent()) return LATE;
    const { signal, threads } = this.control;
    const clock = new AbortController();
    const timer = setTimeout(() => clock.abort(), SHARE * (this.end + this.grace - performance.now()));
    try {
      const either = signal ? AbortSignal.any([signal, clock.signal]) : clock.signal;
      return await unlessRefused(() => task({ signal: either, threads }));
    } catch (error) {
      if (signal?.aborted || !clock.signal.aborted) throw error;
      this.wasReached = true;
      return LATE;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Runs a fit that the diagnosis cannot do without. Its time is not counted. */
  async uncounted<Result>(task: (control: Control) => Promise<Result>): Promise<Result | undefined> {
    const { signal, threads } = this.control;
    const start = performance.now();
    const result = await unlessRefused(() => task({ signal, threads }));
    this.end += performance.now() - start;
    return result;
  }
}
