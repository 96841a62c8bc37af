// What tables and plots call the markers, the causes and the values of the user's data.

import { parseFormula } from "../formula/parse.js";
import { print } from "../formula/print.js";
import type { Parameter } from "../model/parameter-table.js";

/** Each marker is named by the left side of its formula, such as `log(bili)`. */
export function markerNames({ formula }: { formula?: unknown }): string[] {
  return [formula].flat().map((text) => {
    const { response } = parseFormula(text as string);
    return response ? print(response) : "";
  });
}

/** A cause is named by its value in the status column. The rows of a recurrent event have a word in its place. */
export const causeName = (status: string): string =>
  status === "recurrent" ? "the recurrent event" : `status ${status}`;

/** What a coefficient of the hazard is called. An association names its marker, as in "slope of log(bili)". */
export function hazardTerm({ component, term, marker = 1 }: Parameter, markers: string[]): string {
  return component === "association" && term !== "frailty" ? `${term} of ${markers[marker - 1]}` : term;
}

/** A log hazard ratio past this size comes from the unit of its predictor, and its ratio tells the reader nothing. */
export const WIDEST_LOG_RATIO = 12;

/** A value of the data with all its digits, less the noise that arithmetic leaves in the last few. */
export const exact = (value: number): string => (Number.isNaN(value) ? "" : String(Number(value.toPrecision(13))));
