// What can be asked of a model once it is fitted. Each analysis gives the page a form and an answer.

import type {
  ContentBlock,
  Control,
  Csv,
  JointModel,
  MixedModel,
  OptionSpec,
  SavedModel,
  TablesOptions,
  TextTable,
} from "../../src/workbench.js";
import { splitAt } from "../state/option-text.js";

export type FittedModel = MixedModel | JointModel;
export type AnyModel = FittedModel | SavedModel;

export interface AnalysisOutput {
  blocks: ContentBlock[];
  csv?: Csv;
  /** The options of another model, which the page offers to fit. */
  proposal?: object;
  /** What the answer adds to the tables for a manuscript. */
  results?: Partial<TablesOptions>;
}

export interface Analysis {
  name: string;
  title: string;
  about: string;
  /** A model offers the analysis if it has this method. */
  method: string;
  specs: readonly OptionSpec[];
  /** Whether it reads rows in any case: those of the page's data, unless others are chosen. */
  needsRows?: boolean;
  /** Whether its answer quotes commands, which need the names of the files. */
  quotesCommands?: boolean;
  /** Whether its menus of columns offer the predictors of the event too. */
  isAboutEvent?: boolean;
  run(model: never, options: never, control: Control): Promise<AnalysisOutput>;
}

/** The slot of the file for a table option of an analysis, such as `newData`. All analyses share these files. */
export const slotOf = (name: string): string => `new${name[0].toUpperCase()}${name.slice(1)}`;

export const tablesBlock = (tables: TextTable[]): { blocks: ContentBlock[] } => ({
  blocks: [{ kind: "tables", tables }],
});

/** Pairs as the form gives them, with the text on each right side split into a list. */
export function listsIn<Item>(
  pairs: object | undefined,
  item: (text: string) => Item,
): Record<string, Item[]> | undefined {
  const split = ([name, list]: [string, string]) => [name, splitAt(list, /[,;]/).map((text) => item(text))];
  return pairs && Object.fromEntries(Object.entries(pairs).map(split));
}
