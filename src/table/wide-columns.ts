import { InputError } from "../errors.js";
import { requireColumn } from "./lookup.js";
import { isStage } from "./order.js";
import type { Column, Table } from "./table.js";

/** A measure of a wide table, and its column at each visit. */
export interface Measure {
  name: string;
  columns: Map<string, Column>;
}

const SEPARATOR = /^[-_. ]+|[-_. ]+$/g;

/** What is left of a name after or before the stem, if the two do not run together as one word or one number. */
function visitIn(name: string, stem: string): string | undefined {
  const [lower, wanted] = [name.toLowerCase(), stem.toLowerCase()];
  const isJoint = (at: number) => /[-_. ]|\D\d|\d\D|\p{Ll}\p{Lu}/u.test(name.slice(at - 1, at + 1));
  const before = name.length - stem.length;
  if (before <= 0) return undefined;
  if (lower.startsWith(wanted) && isJoint(stem.length))
    return name.slice(stem.length).replace(SEPARATOR, "") || undefined;
  if (lower.endsWith(wanted) && isJoint(before)) return name.slice(0, before).replace(SEPARATOR, "") || undefined;
  return undefined;
}

function byStem(table: Table, stem: string): Measure {
  const found = [...table.columns.keys()].flatMap((name) => {
    const visit = visitIn(name, stem);
    return visit === undefined ? [] : [{ name, visit }];
  });
  const name = stem.replace(SEPARATOR, "");
  const byList = `List the columns, as in --wide "${name}=first,second,third".`;
  if (found.length < 2)
    throw new InputError(`Option wide finds no two columns such as ${name}_1 and ${name}_2. ${byList}`);
  // A summary such as score_total has the stem too, and must not become a visit.
  const isVisit = ({ visit }: { visit: string }) => /\d/.test(visit) || isStage(visit) || /^mid/i.test(visit);
  const isSummary = ({ visit }: { visit: string }) => /total|sum|mean|avg|change|diff|delta|gain|date/i.test(visit);
  const visits = found.map(({ visit }) => visit.toLowerCase());
  const stray =
    found.find(isSummary) ??
    (found.some(isVisit) ? found.find((column) => !isVisit(column)) : undefined) ??
    found.find((_, at) => visits.indexOf(visits[at]) < at);
  if (stray)
    throw new InputError(`Option wide cannot tell whether column "${stray.name}" is a visit of ${name}. ${byList}`);
  return { name, columns: new Map(found.map((column) => [column.visit, requireColumn(table, column.name)])) };
}

/** The measures that the option `wide` names. A list of columns takes its visits from the first measure, by position. */
export function findMeasures(table: Table, entries: string[]): Measure[] {
  const measures: Measure[] = [];
  for (const entry of entries) {
    const equals = entry.indexOf("=");
    if (equals < 0) {
      measures.push(byStem(table, entry));
      continue;
    }
    const name = entry.slice(0, equals).trim();
    const columns = entry
      .slice(equals + 1)
      .split(",")
      .map((listed) => requireColumn(table, listed.trim()));
    const shortened = columns.map((column) => visitIn(column.name, name) ?? column.name);
    const own = new Set(shortened).size === columns.length ? shortened : columns.map((column) => column.name);
    const visits = measures.length > 0 ? [...measures[0].columns.keys()] : own;
    if (name === "" || new Set(columns).size < columns.length) {
      throw new InputError(`Option wide needs a name and different columns, as in "score=bl,wk8", not "${entry}".`);
    }
    if (visits.length !== columns.length) {
      throw new InputError(
        `Option wide lists ${columns.length} columns for ${name}, but ${measures[0].name} has ${visits.length} visits.`,
      );
    }
    measures.push({ name, columns: new Map(columns.map((column, at) => [visits[at], column])) });
  }
  return measures;
}
