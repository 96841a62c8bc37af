import { releaseProxy, wrap } from "comlink";
import {
  buildDesign,
  buildJointDesign,
  checkOptions,
  type JointOptions,
  type MixedOptions,
  type Panel,
  type PreviewChoice,
  type Progress,
  previewPanel,
  type ReadOptions,
  readTable,
  type Table,
} from "../../src/workbench.js";
import type { ModelRequest } from "../state/form-state.js";
import { type Profile, profileOf } from "./profile.js";
import type { Services } from "./worker.js";

/** A line to the worker that holds each slot's table. */
export type Lines = Record<string, MessagePort>;

/** Past this, coding the rows at each keystroke would keep the worker busy, so the fit reports what is wrong. */
const CHECKED_ROWS = 200_000;

export async function fetchTables(lines: Lines): Promise<Record<string, Table>> {
  const tables: Record<string, Table> = {};
  for (const [slot, line] of Object.entries(lines)) {
    const remote = wrap<Services>(line);
    tables[slot] = await remote.reader.table();
    remote[releaseProxy]();
  }
  return tables;
}

/** Holds one table, in a worker. */
export class Reader {
  #table!: Table;

  async read(file: Blob, options: ReadOptions, onProgress: (progress: Progress) => void): Promise<Profile> {
    this.#table = await readTable(file, { ...options, onProgress: (progress) => void onProgress(progress) });
    return profileOf(this.#table);
  }

  preview(choice: PreviewChoice): Panel | undefined {
    return previewPanel(this.#table, choice);
  }

  table(): Table {
    return this.#table;
  }

  /** Throws what a fit would, if it is the options or the data that are at fault. `lines` lead to the attached tables. */
  async check(lines: Lines, { kind, options }: ModelRequest): Promise<void> {
    const { parameters, ...attached } = await fetchTables(lines);
    checkOptions(kind, { ...options, ...attached });
    // Data too few to fit can still be checked against given parameters.
    if (parameters || this.#table.rowCount > CHECKED_ROWS) return;
    if (kind === "mixed") buildDesign(this.#table, options as unknown as MixedOptions);
    else buildJointDesign(this.#table, options as unknown as JointOptions, attached);
  }
}
