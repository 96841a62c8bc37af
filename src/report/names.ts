// What tables and plots call the markers, the causes and the values of the user's data.

import { parseFormula } from "../formula/parse.js";
import { print } from "../formula/print.js";

/** Each marker is named by the left side of its formula, such as `log(bili)`. */
export function markerNames({ formula }: { formula?: unknown }): string[] {
  return [formula].flat().map((text) => {
    const { response } = parseFormula(text as string);
    return response ? print(response) : "";
  });
}

/** A cause is named by its value in the status column. */
export const causeName = (status: string): string => `status ${status}`;

/** A value of the data with all its digits, less the noise that arithmetic leaves in the last few. */
export const exact = (value: number): string => (Number.isNaN(value) ? "" : String(Number(value.toPrecision(13))));
