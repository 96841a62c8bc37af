import type { ByteReader } from "./bytes.js";

/** A variable as the dictionary describes it. Its texts stay bytes, because the encoding is only declared after them. */
export interface SpssVariable {
  shortName: Uint8Array;
  label?: Uint8Array;
  /** The bytes of a text, or 0 for a number. */
  width: number;
  /** The first of its 8-byte slots in a case. */
  slot: number;
  format: number;
  missing: Uint8Array[];
  /** Whether the first two missing values are the ends of a range. */
  hasMissingRange: boolean;
  valueLabels: [value: Uint8Array, label: Uint8Array][];
}

export interface SpssDictionary {
  variables: SpssVariable[];
  /** The slots in a case. */
  slots: number;
  /** The extension records, by subtype. */
  extensions: Map<number, ByteReader>;
}

const [VARIABLE, VALUE_LABELS, LABELLED_VARIABLES, DOCUMENTS, EXTENSION, END] = [2, 3, 4, 6, 7, 999];

function readVariable(file: ByteReader, slot: number): SpssVariable {
  const [width, hasLabel, missingCount, format] = file.list(5, () => file.int32());
  if (width < -1 || width > 255 || Math.abs(missingCount) > 3) throw new Error(`variable ${slot + 1} is malformed`);
  const shortName = file.take(8);
  const label = hasLabel ? file.take(file.int32()) : undefined;
  file.skip(-(label?.length ?? 0) & 3);
  const missing = file.list(Math.abs(missingCount), () => file.take(8));
  return {
    shortName,
    label,
    width,
    slot,
    format: (format >> 16) & 255,
    missing,
    hasMissingRange: missingCount < 0,
    valueLabels: [],
  };
}

/** A list of labels, and the variables that share it. */
function readValueLabels(file: ByteReader, bySlot: SpssVariable[]): void {
  const labels = file.list(file.int32(), (): [Uint8Array, Uint8Array] => {
    const [value, label] = [file.take(8), file.take(file.unsigned(1))];
    file.skip(-(label.length + 1) & 7);
    return [value, label];
  });
  if (file.int32() !== LABELLED_VARIABLES) throw new Error("value labels name no variables");
  for (const slot of file.list(file.int32(), () => file.int32() - 1)) {
    if (!bySlot[slot]) throw new Error("value labels name a variable that is not there");
    bySlot[slot].valueLabels = labels;
  }
}

/** Reads the records between a file's header and its cases. */
export function readDictionary(file: ByteReader): SpssDictionary {
  const bySlot: SpssVariable[] = [];
  const extensions = new Map<number, ByteReader>();
  for (let record = file.int32(); record !== END; record = file.int32()) {
    if (record === VARIABLE) bySlot.push(readVariable(file, bySlot.length));
    else if (record === VALUE_LABELS) readValueLabels(file, bySlot);
    else if (record === DOCUMENTS) file.skip(80 * file.int32());
    else if (record === EXTENSION) extensions.set(file.int32(), file.part(file.int32() * file.int32()));
    else throw new Error(`it has a record of the unknown type ${record}`);
  }
  file.skip(4);
  // A text longer than 8 bytes goes on in further slots, whose records have the width −1.
  const variables = bySlot.filter(({ width }) => width >= 0);
  const fills = ({ slot, width }: SpssVariable, at: number) =>
    slot + Math.max(1, Math.ceil(width / 8)) === (variables[at + 1]?.slot ?? bySlot.length);
  if (variables[0]?.slot !== 0 || !variables.every(fills)) throw new Error("its variables do not fill a case");
  return { variables, slots: bySlot.length, extensions };
}
