import { InputError } from "../errors.js";
import type { Matrix } from "../numeric/matrix.js";
import { isRecord } from "../table/table.js";

/** One part of a saved model: how it is written as JSON, and read back with every shape checked. */
export interface Field<Value> {
  /** `path` says where `json` stands in the file, for the message. */
  read(json: unknown, path: string): Value;
  write(value: Value): unknown;
}

type ValueOf<F> = F extends Field<infer Value> ? Value : never;

export const damaged = (fault: string): InputError =>
  new InputError(`The saved model is damaged: ${fault}. Save the model again.`);

export function demand(holds: unknown, path: string, wanted: string): asserts holds {
  if (!holds) throw damaged(`${path} must ${wanted}`);
}

export function demandLength({ length }: { length: number }, wanted: number, path: string): void {
  demand(length === wanted, path, `have ${wanted} ${wanted === 1 ? "entry" : "entries"}, not ${length}`);
}

export function demandDistinct(texts: string[], path: string): void {
  demand(new Set(texts).size === texts.length, path, "differ from each other");
}

export function demandAscending(values: number[], path: string, strictly = true): void {
  const ascends = values.every((value, i) => !i || value > values[i - 1] || (!strictly && value === values[i - 1]));
  demand(ascends, path, "ascend");
}

function scalar<Value>(holds: (json: unknown) => boolean, wanted: string): Field<Value> {
  return {
    read(json, path) {
      demand(holds(json), path, `be ${wanted}`);
      return json as Value;
    },
    write: (value) => value,
  };
}

export const text = (): Field<string> => scalar((json) => typeof json === "string", "a text");

export const flag = (): Field<boolean> => scalar((json) => typeof json === "boolean", "true or false");

export const whole = (least = 0, most = Number.MAX_SAFE_INTEGER): Field<number> =>
  scalar(
    (json) => Number.isInteger(json) && (json as number) >= least && (json as number) <= most,
    `a whole number from ${least} to ${most}`,
  );

export const choice = <const Word extends string>(...words: Word[]): Field<Word> =>
  scalar((json) => words.includes(json as Word), `one of ${words.join(", ")}`);

const SPELLED: unknown[] = ["NaN", "Infinity", "-Infinity", "-0"];

/** JSON has no NaN or infinity, and loses the sign of zero, so those four are texts. */
export const real = (): Field<number> => ({
  read(json, path) {
    demand(typeof json === "number" || SPELLED.includes(json), path, "be a number");
    return Number(json);
  },
  write: (value) => (Object.is(value, -0) ? "-0" : Number.isFinite(value) ? value : String(value)),
});

export const finite = (): Field<number> =>
  checked(real(), (value, path) => demand(Number.isFinite(value), path, "be a finite number"));

/** A field that has another form in memory than in the file. `from` may refuse what it is given. */
export function converted<Stored, Value>(
  field: Field<Stored>,
  from: (stored: Stored, path: string) => Value,
  to: (value: Value) => Stored,
): Field<Value> {
  return { read: (json, path) => from(field.read(json, path), path), write: (value) => field.write(to(value)) };
}

/** A field whose parts must agree with each other. */
export function checked<Value>(field: Field<Value>, check: (value: Value, path: string) => void): Field<Value> {
  const from = (value: Value, path: string) => {
    check(value, path);
    return value;
  };
  return converted(field, from, (value) => value);
}

export function optional<Value>(field: Field<Value>): Field<Value | undefined> {
  return {
    read: (json, path) => (json === undefined ? undefined : field.read(json, path)),
    write: (value) => (value === undefined ? undefined : field.write(value)),
  };
}

export function list<Item>(item: Field<Item>, least = 0, most = Number.POSITIVE_INFINITY): Field<Item[]> {
  return {
    read(json, path) {
      demand(Array.isArray(json), path, "be a list");
      demand(json.length >= least, path, `have at least ${least === 1 ? "one entry" : `${least} entries`}`);
      demand(json.length <= most, path, `have at most ${most} entries`);
      return json.map((entry, i) => item.read(entry, `${path}[${i}]`));
    },
    write: (items) => items.map((each) => item.write(each)),
  };
}

/** The first form where `isFirst` holds, of the JSON and of the value alike; else the second. */
export function either<First, Second>(
  isFirst: (value: unknown) => boolean,
  first: Field<First>,
  second: Field<Second>,
): Field<First | Second> {
  return {
    read: (json, path) => (isFirst(json) ? first : second).read(json, path),
    write: (value) => (isFirst(value) ? first.write(value as First) : second.write(value as Second)),
  };
}

type Values<Fields> = {
  [Key in keyof Fields as undefined extends ValueOf<Fields[Key]> ? never : Key]: ValueOf<Fields[Key]>;
} & {
  [Key in keyof Fields as undefined extends ValueOf<Fields[Key]> ? Key : never]?: ValueOf<Fields[Key]>;
};

/** An object. Only the keys named here are written or read, so nothing reaches a file unless the format lists it. */
export function record<Fields extends Record<string, Field<unknown>>>(fields: Fields): Field<Values<Fields>> {
  const each = (convert: (field: Field<unknown>, key: string) => unknown) =>
    Object.fromEntries(
      Object.entries(fields)
        .map(([key, field]) => [key, convert(field, key)])
        .filter(([, value]) => value !== undefined),
    );
  return {
    read(json, path) {
      demand(isRecord(json), path, "be an object");
      return each((field, key) => field.read(json[key], path ? `${path}.${key}` : key));
    },
    write: (value) => each((field, key) => field.write((value as Record<string, unknown>)[key])),
  };
}

export const vector = (entry = real()): Field<Float64Array> =>
  converted(
    list(entry),
    (values) => Float64Array.from(values),
    (values) => [...values],
  );

/** A list of rows. */
export function matrix(entry = real()): Field<Matrix> {
  const from = (rows: number[][], path: string): Matrix => {
    const columns = rows[0]?.length ?? 0;
    for (const [i, row] of rows.entries()) demandLength(row, columns, `${path}[${i}]`);
    return { rows: rows.length, columns, values: Float64Array.from(rows.flat()) };
  };
  const to = ({ rows, columns, values }: Matrix) =>
    Array.from({ length: rows }, (_, i) => [...values.subarray(i * columns, (i + 1) * columns)]);
  return converted(list(list(entry)), from, to);
}

export function demandShape(found: Matrix, rows: number, columns: number, path: string): void {
  demand(found.rows === rows && (found.columns === columns || !rows), path, `have ${rows} rows of ${columns} numbers`);
}
