import { InputError } from "../errors.js";
import { links } from "../families/links.js";
import type { JointFit } from "../fit/joint/result.js";
import type { JointDesign } from "../model/joint/design.js";
import { criticalValue, twoSidedP } from "../numeric/distributions.js";
import { checkAgainst } from "../options/spec.js";
import { checkLevel, linkInterval } from "../prediction/predict.js";
import { isRecord } from "../table/table.js";
import { outlookOf } from "./incidence.js";
import { AVERAGE_SURVIVAL_OPTIONS, type AverageSurvivalOptions } from "./options.js";
import { populationMeans } from "./population.js";
import { prognosisOf } from "./request.js";
import { armsOf, covariateColumns, patternsOf, type Setting, withSettings } from "./scenarios.js";

/**
 * `survival` is the share of the population that is free of the terminal event, or without one, of any recurrence. `risk`
 * is one cause's cumulative incidence, `restricted mean` the mean event-free time up to `time`, and `recurrences` their
 * mean number by then.
 */
export type SurvivalMeasure = "survival" | "risk" | "restricted mean" | "recurrences";

export interface SurvivalEstimate {
  measure: SurvivalMeasure;
  /** For a `risk`. */
  cause?: string;
  /** The value of the column `by`. */
  arm?: string;
  time: number;
  estimate: number;
  se: number;
  lower: number;
  upper: number;
}

/** An arm less the `reference`. */
export interface SurvivalDifference extends SurvivalEstimate {
  reference: string;
  p: number;
}

/** What would become of the whole population if everyone had each arm in turn. */
export interface AverageSurvival extends Pick<AverageSurvivalOptions, "by" | "at"> {
  subjects: number;
  level: number;
  estimates: SurvivalEstimate[];
  differences: SurvivalDifference[];
  notes: string[];
}

const MOST_TIMES = 200;

function readTimes({ times }: AverageSurvivalOptions): number[] {
  const sorted = [...new Set([times].flat())].sort((a, b) => a - b);
  if (!(sorted[0] > 0)) throw new InputError(`Option times has ${sorted[0]}. Each must be after time 0.`);
  if (sorted.length > MOST_TIMES)
    throw new InputError(`${sorted.length} times are too many: the limit is ${MOST_TIMES}.`);
  return sorted;
}

/** The treatment's column and values, and the one value of each other column that `at` names. */
function readSettings(design: JointDesign, { by: asked, at = {} }: AverageSurvivalOptions) {
  if (!isRecord(at)) throw new InputError("Option at takes columns with their values, as in { dose: 0 }.");
  const nameOf = (name: string) => covariateColumns(design, name)[0].name;
  const by = asked && nameOf(asked);
  const given = new Map(Object.entries(at).map(([name, values]) => [nameOf(name), [values].flat() as Setting[]]));
  const fixed = new Map<string, Setting>();
  for (const [name, values] of given) {
    if (values.length === 0 || (name !== by && values.length > 1)) {
      throw new InputError(
        `Option at has ${values.length} values of ${name}. It takes one for each column, or several for the column by.`,
      );
    }
    if (name !== by) fixed.set(name, values[0]);
  }
  return { by, arms: by ? (given.get(by) ?? armsOf(design, by)) : [], fixed };
}

function notesOn(
  { coding, states, periods, episodes, entry }: JointDesign,
  by: string | undefined,
  times: number[],
): string[] {
  const ofMarkers = by && states.table.columns.has(by);
  const ofEvents = by && [periods, episodes?.periods].some((own) => own?.table.columns.has(by));
  return [
    by && !ofMarkers && `${by} is in no marker's formula, so these differences hold no effect through the markers.`,
    by &&
      !ofEvents &&
      `${by} is not in the event formula, so these differences hold only its effect through the markers.`,
    times[times.length - 1] > coding.baseline.horizon && "Some times are past the longest follow-up.",
    entry &&
      "Subjects entered late, but these curves start at time 0, with the covariates of those who lived to enter.",
  ].filter((note): note is string => !!note);
}

/** Survival, cumulative incidence and restricted mean survival time by arm, averaged over covariates and random effects. */
export async function averageSurvival(fit: JointFit, options: AverageSurvivalOptions): Promise<AverageSurvival> {
  const { at, ...checked } = isRecord(options) ? options : ({} as AverageSurvivalOptions);
  checkAgainst(AVERAGE_SURVIVAL_OPTIONS, checked);
  if (!fit.converged) throw new InputError("Average survival needs a fit that converged.");
  const { design } = fit;
  const { coding, ids, states, periods, episodes } = design;
  const [times, level] = [readTimes(options), checkLevel(options.level)];
  const { by, arms, fixed } = readSettings(design, options);
  const set = new Set([...fixed.keys(), ...(by ? [by] : [])]);
  const { risks, hasTerminal } = outlookOf(coding);
  const [ofRecurrences] = episodes?.periods.carried.filter((name) => !set.has(name)) ?? [];
  const changing =
    [...states.carried, ...periods.carried].find((name) => !set.has(name)) ?? (!hasTerminal && ofRecurrences);
  if (changing) {
    throw new InputError(
      `${changing} changes over time, and its course is unknown once a subject has left, so survival cannot be averaged over it. Hold it at one value with the option at.`,
    );
  }

  const scenarios = by
    ? arms.map((arm) => withSettings(design, new Map([...fixed, [by, arm]])))
    : [withSettings(design, fixed)];
  const { estimates, errors } = await populationMeans(
    prognosisOf(fit),
    scenarios,
    patternsOf(design, set),
    ids.length,
    times,
    options,
  );
  /** What stands at each time, in the order of `populationMeans`. Those without a measure are not shown. */
  const parts: Partial<Pick<SurvivalEstimate, "measure" | "cause">>[] = [
    { measure: "survival" },
    ...(risks > 1 ? coding.causes.map((cause) => ({ measure: "risk" as const, cause })) : [{}]),
    ...(coding.recurrent ? [ofRecurrences ? {} : { measure: "recurrences" as const }] : []),
    { measure: "restricted mean" },
  ];
  const z = criticalValue(level);
  const rowsOf = (blocks: { block: number; arm?: Setting }[]): SurvivalEstimate[] =>
    parts.flatMap(({ measure, cause }, part) =>
      times.flatMap((time, k) =>
        blocks.flatMap(({ block, arm }) => {
          const place = (block * times.length + k) * parts.length + part;
          const [estimate, se] = [estimates[place], errors[place]];
          const label = { ...(cause !== undefined && { cause }), ...(arm !== undefined && { arm: String(arm) }) };
          return measure
            ? { measure, ...label, time, estimate, se, lower: estimate - z * se, upper: estimate + z * se }
            : [];
        }),
      ),
    );
  const notes = notesOn(design, by, times);
  if (ofRecurrences)
    notes.push(
      `The number of recurrences is not given, because ${ofRecurrences} changes over time. Hold it at one value with the option at.`,
    );
  return {
    ...(by && { by }),
    ...(at && { at: structuredClone(at) }),
    subjects: ids.length,
    level,
    estimates: rowsOf(scenarios.map((_, block) => ({ block, arm: arms[block] }))).map((row) => ({
      ...row,
      ...withinRange(row, z),
    })),
    differences: rowsOf(arms.slice(1).map((arm, k) => ({ block: arms.length + k, arm }))).map((row) => ({
      ...row,
      reference: String(arms[0]),
      p: row.se ? twoSidedP(row.estimate / row.se) : 1,
    })),
    notes,
  };
}

/** The interval on a scale that keeps it within the measure's range: log for a count, and log(−log) for a share. */
function withinRange({ measure, time, estimate, se }: SurvivalEstimate, z: number): { lower: number; upper: number } {
  if (measure === "recurrences" || measure === "risk") {
    const [lower, upper] = linkInterval(measure === "risk" ? links.cloglog : links.log, estimate, z * se);
    return { lower, upper };
  }
  const whole = measure === "survival" ? 1 : time;
  const [least, most] = linkInterval(links.cloglog, 1 - estimate / whole, (z * se) / whole);
  return { lower: whole * (1 - most), upper: whole * (1 - least) };
}
