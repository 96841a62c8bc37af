import { InputError } from "../errors.js";
import { sum } from "../numeric/summary.js";
import { isRecord } from "../table/table.js";
import type { Cell } from "./cells.js";
import type { AverageOptions, Value } from "./options.js";

/** What a contrast is called, and where it is made. */
export interface ContrastLabel {
  /** The columns that were set and are not compared. */
  at: Cell;
  /** Such as `active vs placebo`, or the name that was given to its weights. */
  label: string;
  /** For a pair: the mean at `value`, less or over that at `versus`. Several compared columns are joined by commas. */
  value?: Value;
  versus?: Value;
}

/** A weighted sum of some cells' means. */
export interface PlannedContrast extends ContrastLabel {
  terms: { cell: number; weight: number }[];
}

export interface ContrastPlan {
  /** One list for each combination of the columns that are not compared. */
  families: PlannedContrast[][];
  /** The user's own contrasts, written out, so that a slip in the order of the weights shows. */
  notes: string[];
}

const MOST_PAIRS = 20_000;
/** Dunnett's adjustment takes time in proportion to the square of the number of contrasts in a family. */
const MOST_DUNNETT = 100;

/** The places of the cells that share their values of the columns that are not compared. */
function slicesOf(cells: Cell[], compared: string[]): { at: Cell; places: number[] }[] {
  const slices = new Map<string, { at: Cell; places: number[] }>();
  for (const [place, cell] of cells.entries()) {
    const at = Object.fromEntries(Object.entries(cell).filter(([name]) => !compared.includes(name)));
    const key = JSON.stringify(at);
    if (!slices.has(key)) slices.set(key, { at, places: [] });
    slices.get(key)?.places.push(place);
  }
  return [...slices.values()];
}

/** Tukey's adjustment is for all pairs and Dunnett's for those with a control, so each implies its pairs. */
function wantsAllPairs({ pairs, adjust }: AverageOptions): boolean {
  if (adjust === "tukey" && pairs === "first")
    throw new InputError('Tukey’s adjustment is for all pairs. For contrasts with the first value, use "dunnett".');
  if (adjust === "dunnett" && pairs === "all")
    throw new InputError('Dunnett’s adjustment is for contrasts with the first value. For all pairs, use "tukey".');
  return pairs === "all" || adjust === "tukey";
}

function readWeights({ weights, pairs, adjust }: AverageOptions, names: Value[]): [string, number[]][] {
  if (pairs) throw new InputError("Give weights or pairs, not both: each says which contrasts to make.");
  if (adjust === "tukey")
    throw new InputError('Tukey’s adjustment is for all pairs. With weights, use "dunnett" or "holm".');
  const entries = isRecord(weights) ? Object.entries(weights) : [];
  if (entries.length === 0)
    throw new InputError("Option weights must be contrasts by name, such as { trend: [-1, 0, 1] }.");
  for (const [label, list] of entries) {
    if (!Array.isArray(list) || list.length !== names.length || !list.every(Number.isFinite)) {
      throw new InputError(`The contrast "${label}" needs ${names.length} numbers, for ${names.join("; ")} in turn.`);
    }
    if (list.every((weight) => weight === 0)) throw new InputError(`The weights of the contrast "${label}" are all 0.`);
  }
  return entries as [string, number[]][];
}

/** Only weights that sum to zero give a difference that is free of the response's origin, and a ratio free of its unit. */
export const sumsToZero = (weights: number[]): boolean => Math.abs(sum(weights)) <= 1e-9 * sum(weights.map(Math.abs));

function writeOut(label: string, weights: number[], names: Value[]): string {
  const terms = weights.flatMap((weight, k) =>
    weight === 0 ? [] : `${weight < 0 ? "−" : "+"} ${Number(Math.abs(weight).toPrecision(4))} × (${names[k]})`,
  );
  const total = sumsToZero(weights) ? "" : `, whose weights sum to ${Number(sum(weights).toPrecision(3))} and not to 0`;
  return `The contrast "${label}" is ${terms.join(" ").replace(/^\+ /, "")}${total}.`;
}

/** The contrasts that the options ask for, among the cells that differ only in the `compared` columns. */
export function planContrasts(options: AverageOptions, cells: Cell[], compared: string[]): ContrastPlan {
  const { weights, adjust = "none" } = options;
  if (compared.length === 0) {
    if (weights === undefined && adjust === "none") return { families: [], notes: [] };
    throw new InputError(`Option ${weights ? "weights" : "adjust"} needs contrasts: set a column to several values.`);
  }
  const slices = slicesOf(cells, compared);
  const names = slices[0].places.map((place) =>
    compared.length === 1 ? cells[place][compared[0]] : compared.map((name) => cells[place][name]).join(", "),
  );
  const own = weights === undefined ? undefined : readWeights(options, names);
  const isAll = wantsAllPairs(options);
  if (isAll && (cells.length * (names.length - 1)) / 2 > MOST_PAIRS)
    throw new InputError(`That is more than ${MOST_PAIRS} pairs, the limit.`);
  if (adjust === "dunnett" && (own?.length ?? names.length - 1) > MOST_DUNNETT)
    throw new InputError(`Dunnett’s adjustment takes at most ${MOST_DUNNETT} contrasts at a time. Use "holm".`);

  const pairs = (isAll ? [...names.keys()] : [0]).flatMap((earlier) =>
    [...names.keys()].slice(earlier + 1).map((later) => [later, earlier]),
  );
  const families = slices.map(({ at, places }): PlannedContrast[] =>
    own
      ? own.map(([label, list]) => ({
          at,
          label,
          terms: list.map((weight, k) => ({ cell: places[k], weight })).filter(({ weight }) => weight !== 0),
        }))
      : pairs.map(([later, earlier]) => ({
          at,
          label: `${names[later]} vs ${names[earlier]}`,
          value: names[later],
          versus: names[earlier],
          terms: [
            { cell: places[later], weight: 1 },
            { cell: places[earlier], weight: -1 },
          ],
        })),
  );
  return { families, notes: own?.map(([label, list]) => writeOut(label, list, names)) ?? [] };
}
