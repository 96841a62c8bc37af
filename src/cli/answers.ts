import { InputError } from "../errors.js";
import type {
  AverageOptions,
  Averages,
  Explained,
  IntervalOptions,
  Intervals,
  MarginalCoefficients,
  TermTest,
} from "../inference/index.js";
import { checkLevel } from "../prediction/predict.js";
import type { AverageSurvival } from "../prognosis/average-survival.js";
import type { Accuracy } from "../prognosis/validation.js";
import type { TextTable } from "../report/terminal/text.js";
import { requireColumn } from "../table/lookup.js";
import type { Table } from "../table/table.js";
import { onProgress } from "./console.js";
import type { FittedModel } from "./model.js";

export interface AnswerFlags extends Pick<AverageOptions, "pairs" | "adjust" | "slope" | "over" | "marker" | "level"> {
  means?: true;
  by?: string[];
  at?: Record<string, string>;
  contrast?: string[];
  contrastWeights?: Record<string, string>;
  marginalCoefficients?: true;
  tests?: true;
  testType?: 2 | 3;
  intervals?: IntervalOptions["method"];
  term?: string[];
  replicates?: number;
  seed?: number;
  threads?: number;
  explained?: true;
  survivalTimes?: number[];
  survivalBy?: string;
  survivalAt?: Record<string, string>;
  landmark?: number;
  horizon?: number;
  folds?: number;
}

/** What was asked for beyond the fit, under the keys that --json gives it. */
export interface Answers {
  means?: Averages;
  marginalCoefficients?: MarginalCoefficients;
  tests?: TermTest[];
  intervals?: Intervals;
  explained?: Explained;
  survival?: AverageSurvival;
  accuracy?: Accuracy;
}

/** Refuses before the fit what would otherwise fail after it. */
export function checkAnswerFlags(
  { by = [], at = {}, contrast = [], slope, intervals, replicates }: AnswerFlags,
  data: Table,
): void {
  for (const name of [...by, ...Object.keys(at), ...contrast, ...(slope ? [slope] : [])]) requireColumn(data, name);
  if (replicates !== undefined && intervals !== "bootstrap")
    throw new InputError("--replicates needs --intervals bootstrap.");
}

const listOf = (text: string): string[] => text.split(",").map((item) => item.trim());

/** A weight as typed: a number, or a fraction such as 1/3. Anything else is NaN, for the library to refuse. */
function readWeight(text: string): number {
  const [above, below = 1, ...rest] = text.split("/").map((part) => (part.trim() === "" ? Number.NaN : Number(part)));
  return rest.length === 0 ? above / below : Number.NaN;
}

function mapValues<Item>(texts: Record<string, string>, read: (text: string) => Item): Record<string, Item> {
  return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, read(text)]));
}

function averageOptions(flags: AnswerFlags): AverageOptions | undefined {
  const { means, by = [], at = {}, contrast, contrastWeights, pairs, adjust, slope, over, marker, level } = flags;
  const factors = [...(contrast ?? []).filter((name) => !by.includes(name) && !Object.hasOwn(at, name)), ...by];
  if (!means && !slope && factors.length + Object.keys(at).length === 0) return undefined;
  return {
    by: factors.length > 0 ? factors : undefined,
    at: mapValues(at, listOf),
    compare: contrast,
    weights: contrastWeights && mapValues(contrastWeights, (text) => listOf(text).map(readWeight)),
    pairs,
    adjust,
    slope,
    over,
    marker,
    level,
  };
}

export async function findAnswers(model: FittedModel, flags: AnswerFlags): Promise<Answers> {
  const { intervals: method, term: terms, replicates, seed, threads, level } = flags;
  const answers: Answers = {};
  const averages = averageOptions(flags);
  if (averages) answers.means = await model.averages({ ...averages, onProgress });
  if (flags.marginalCoefficients)
    answers.marginalCoefficients = await model.marginalCoefficients({ marker: flags.marker, level });
  if (flags.tests) answers.tests = await model.termTests({ type: flags.testType });
  if (flags.explained && model.kind === "mixed") answers.explained = await model.explained();
  if (method) {
    const draws = method === "bootstrap" && { replicates, seed };
    answers.intervals = await model.intervals({ method, terms, level, threads, onProgress, ...draws });
  }
  const { survivalTimes: times, survivalBy: by, survivalAt, landmark, horizon, folds } = flags;
  if (times && model.kind === "joint") {
    answers.survival = await model.averageSurvival({
      times,
      by,
      at: survivalAt && mapValues(survivalAt, listOf),
      level,
      onProgress,
    });
  }
  if (landmark !== undefined && horizon !== undefined && model.kind === "joint") {
    answers.accuracy = await model.accuracy({ landmark, horizon, folds, level, seed, threads, onProgress });
  }
  return answers;
}

/** The answers without each subject's id and risk. */
export function answersAsJson({ accuracy, ...answers }: Answers): object {
  const causes = accuracy?.causes.map((scores) => ({ ...scores, risk: undefined }));
  return { ...answers, accuracy: accuracy && { ...accuracy, id: undefined, causes } };
}

export async function answerTables(
  answers: Answers,
  { testType = 2, level }: AnswerFlags,
  markers: string[],
): Promise<TextTable[]> {
  if (Object.keys(answers).length === 0) return [];
  const { marginalCoefficients, means, tests, explained, intervals, survival, accuracy } = answers;
  const tables = await import("../report/terminal/inference.js");
  return [
    marginalCoefficients && tables.marginalCoefficientTables(marginalCoefficients),
    means && (await import("../report/terminal/averages.js")).averageTables(means),
    tests && tables.termTestTables(tests, testType, markers),
    explained && tables.explainedTables(explained),
    intervals && tables.intervalTables(intervals, markers),
    survival && (await import("../report/terminal/survival.js")).averageSurvivalTables(survival),
    accuracy && (await import("../report/terminal/accuracy.js")).accuracyTables(accuracy),
    accuracy && (await import("../report/terminal/accuracy.js")).calibrationTables(accuracy, checkLevel(level)),
  ].flatMap((some) => some ?? []);
}
