import type { Control } from "../control.js";
import { EPISODES, EVENTS } from "../options/model-specs.js";
import { LEVEL_OPTION, type OptionSpec, SEED } from "../options/spec.js";
import type { Data } from "../table/table.js";
import type { Setting } from "./scenarios.js";

interface PatientOptions extends Control {
  /** One row per subject or per (start, stop] interval, when the visits lack the covariates of the event. */
  events?: Data;
  /** For a model with a recurrent event: the subjects' intervals at risk of it so far. */
  episodes?: Data;
  /** The subjects to predict for; by default, all. */
  ids?: string | number | (string | number)[];
  /** Of the intervals; 0.95 by default. */
  level?: number;
}

export interface SurvivalOptions extends PatientOptions {
  /** The time up to which the subjects are known to be event-free, or `last` for each one's last visit. */
  from: number | "last";
  /** The times to predict for, on the model's clock. */
  times?: number | number[];
  /** In place of `times`: lengths of time after `from`. */
  window?: number | number[];
  /** What to do about visits and episodes after `from`. They are never used. */
  laterVisits?: "refuse" | "ignore";
  /** The same for rows of `events` that start after `from`, which may also be a plan. By default, as `laterVisits`. */
  laterCovariates?: "refuse" | "ignore" | "planned";
}

export interface RiskHistoryOptions extends PatientOptions {
  /** How far ahead of each visit to predict. */
  window: number | number[];
}

export interface AccuracyOptions extends Control {
  /** The time at which risks are predicted, from the visits up to it. */
  landmark: number;
  /** The time by which the event is predicted to happen. */
  horizon: number;
  /** The number of folds of a cross-validation by subject. */
  folds?: number;
  /** Other subjects to score the model on, with their outcomes; and their other tables, if they have any. */
  data?: Data;
  events?: Data;
  episodes?: Data;
  /** The number of calibration groups. */
  groups?: number;
  level?: number;
  seed?: number;
}

export interface AverageSurvivalOptions extends Control {
  /** The treatment: every subject is given each of its values in turn. */
  by?: string;
  /** The times to give survival at, which are also the limits of the restricted means. */
  times: number | number[];
  /** A value to hold each of these covariates at; or for the column `by`, the values to compare. */
  at?: Record<string, Setting | Setting[]>;
  level?: number;
}

/** All but `at`, whose values depend on the columns. */
export const AVERAGE_SURVIVAL_OPTIONS: OptionSpec[] = [
  {
    name: "times",
    type: "number",
    list: "also",
    required: true,
    help: "the population's survival and restricted mean survival time at these times",
  },
  { name: "by", type: "column", help: "compare that survival between the values of this column" },
  LEVEL_OPTION,
];

const ids: OptionSpec = {
  name: "ids",
  type: "text",
  numeric: true,
  list: "also",
  help: "the subjects to predict for, if not all",
};

export const SURVIVAL_OPTIONS: OptionSpec[] = [
  {
    name: "from",
    type: "number",
    choices: ["last"],
    required: true,
    placeholder: "time",
    help: 'the time up to which the subjects are event-free, or "last" for their last visit',
  },
  { name: "times", type: "number", list: "also", help: "the times to predict for" },
  {
    name: "window",
    type: "number",
    list: "also",
    placeholder: "lengths",
    help: "in place of times: how far ahead to predict",
  },
  {
    name: "laterVisits",
    type: "choice",
    choices: ["refuse", "ignore"],
    default: "refuse",
    help: "what to do about visits and episodes after from",
  },
  {
    name: "laterCovariates",
    type: "choice",
    choices: ["refuse", "ignore", "planned"],
    help: "what to do about rows of the events that start after from, if not as for visits",
  },
  EVENTS,
  EPISODES,
  ids,
  LEVEL_OPTION,
];

export const RISK_HISTORY_OPTIONS: OptionSpec[] = [
  { name: "window", type: "number", list: "also", required: true, help: "how far ahead of each visit to predict" },
  EVENTS,
  EPISODES,
  ids,
  LEVEL_OPTION,
];

export const ACCURACY_OPTIONS: OptionSpec[] = [
  {
    name: "landmark",
    type: "number",
    required: true,
    placeholder: "time",
    help: "the time from which risks are predicted and scored: AUC, Brier score, calibration",
  },
  {
    name: "horizon",
    type: "number",
    required: true,
    placeholder: "time",
    help: "the time by which the event is predicted to happen",
  },
  {
    name: "folds",
    type: "integer",
    range: [2, 1000],
    placeholder: "count",
    help: "cross-validate the scores by subject, in this many folds",
  },
  { name: "data", type: "table", help: "other subjects to score the model on" },
  EVENTS,
  EPISODES,
  { name: "groups", type: "integer", range: [1, 100], help: "the number of calibration groups" },
  LEVEL_OPTION,
  SEED,
];
