import type { OptionSpec } from "./spec.js";

/** The options of `readTable`. */
export const READ_OPTIONS: readonly OptionSpec[] = [
  {
    name: "sheet",
    type: "text",
    numeric: true,
    placeholder: "name",
    help: "the sheet of a workbook, by name or position",
  },
  {
    name: "encoding",
    type: "text",
    placeholder: "name",
    default: "utf-8",
    help: "the encoding of a text file, such as windows-1252",
  },
  { name: "delimiter", type: "text", placeholder: "character", help: "what separates the cells, if it is not found" },
  {
    name: "decimal",
    type: "choice",
    choices: [".", ","],
    placeholder: "mark",
    help: "where 1,234 could be read two ways, the decimal mark",
  },
  {
    name: "dateOrder",
    type: "choice",
    choices: ["dmy", "mdy"],
    placeholder: "order",
    help: "day or month first, in dates such as 03/04/2020",
  },
  {
    name: "missing",
    type: "text",
    list: "only",
    placeholder: "text",
    help: "another text that means missing, such as -999",
  },
  {
    name: "wide",
    type: "text",
    list: "only",
    placeholder: "stem",
    help: "a measure with a column for each visit, to make long: score for score_0, score_8, or score=bl,wk8",
  },
];
