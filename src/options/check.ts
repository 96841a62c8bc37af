import { InputError } from "../errors.js";
import type { Table } from "../table/table.js";
import type { DateUnit, JointOptions, MixedOptions, ModelKind } from "./model.js";
import { MODEL_OPTIONS } from "./model-specs.js";
import { READ_OPTIONS } from "./reading.js";
import { checkAgainst } from "./spec.js";
import { respell } from "./spellings.js";

/** Names the place where an option belongs, for one that is known but not to this kind of model. */
function checkPlace(kind: ModelKind, name: string): void {
  const isNamed = (spec: { name: string }) => spec.name === name;
  if (MODEL_OPTIONS[kind].some(isNamed)) return;
  const other = kind === "mixed" ? "joint" : "mixed";
  if (MODEL_OPTIONS[other].some(isNamed))
    throw new InputError(`Option ${name} is for ${other} models, not ${kind} ones.`);
  if (READ_OPTIONS.some(isNamed)) throw new InputError(`Option ${name} belongs to readTable, not to the fit.`);
}

/** Refuses unknown options, bad values, and options that would have no effect. What depends on the data is checked later. */
export function checkOptions(kind: ModelKind, options: unknown): void {
  for (const [name, value] of Object.entries(typeof options === "object" ? (options ?? {}) : {})) {
    if (value !== undefined) checkPlace(kind, name);
  }
  checkAgainst(MODEL_OPTIONS[kind], respell(options));
  const { variance, varianceLink, zero, zeroModel, baseline, knots } = options as Partial<MixedOptions & JointOptions>;
  if (varianceLink === "identity" && !variance) {
    throw new InputError('Option varianceLink needs the option variance, such as "~ time".');
  }
  if (zeroModel === "hurdle" && !zero) {
    throw new InputError('Option zeroModel needs the option zero, such as "~ 1".');
  }
  if (baseline === "weibull" && knots?.length) {
    throw new InputError("Option knots is for a spline or piecewise baseline. A weibull baseline has none.");
  }
  if (kind === "joint") checkEvents(options as JointOptions);
}

function checkEvents({ event, recurrent, episodes, censored, laterVisits }: JointOptions): void {
  if (!event && !recurrent) {
    throw new InputError(
      "Option event is required: the event model, such as 'Surv(stop, status) ~ x'. For an event that repeats, give recurrent.",
    );
  }
  if (episodes && !recurrent)
    throw new InputError("Option episodes needs the option recurrent, such as 'Surv(start, stop, status) ~ x'.");
  if (!event && (censored !== undefined || (laterVisits ?? "refuse") !== "refuse")) {
    throw new InputError(`Option ${censored === undefined ? "laterVisits" : "censored"} needs the option event.`);
  }
}

/** Dates that a spreadsheet saved as day numbers would otherwise count in days, whatever the unit asked for. */
export function checkDateUnit(dateUnit: DateUnit | undefined, tables: (Table | undefined)[]): void {
  const columns = tables.flatMap((table) => [...(table?.columns.values() ?? [])]);
  if (dateUnit === undefined || columns.some(({ kind }) => kind === "date")) return;
  throw new InputError(
    "Option dateUnit is for dates, and no column holds any. Write them as 2020-04-03, not as numbers.",
  );
}
