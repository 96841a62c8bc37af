import type {
  JointOptions,
  MixedOptions,
  ModelKind,
  Panel,
  Progress,
  ReadOptions,
  Table,
} from "../../src/workbench.js";
import {
  buildDesign,
  buildJointDesign,
  checkOptions,
  type PreviewChoice,
  previewPanel,
  readTable,
} from "../../src/workbench.js";
import { type Profile, profileOf } from "./profile.js";

/** A model as the form states it. `events` is a file, not yet read. */
export interface Request {
  kind: ModelKind;
  options: Record<string, unknown>;
}

/** Past this, coding the rows at each keystroke would keep the worker busy, so the fit reports what is wrong. */
const CHECKED_ROWS = 200_000;

/** Holds the data, in a worker. */
export class Reader {
  #table!: Table;
  #readOptions: ReadOptions = {};

  async read(file: Blob, options: ReadOptions, onProgress: (progress: Progress) => void): Promise<Profile> {
    this.#table = await readTable(file, { ...options, onProgress: (progress) => void onProgress(progress) });
    this.#readOptions = options;
    return profileOf(this.#table);
  }

  preview(choice: PreviewChoice): Panel | undefined {
    return previewPanel(this.#table, choice);
  }

  /** The data, with the table of events if there is one. */
  async tables(events?: Blob): Promise<{ table: Table; events?: Table }> {
    return {
      table: this.#table,
      events: events && (await readTable(events, { ...this.#readOptions, sheet: undefined })),
    };
  }

  /** Throws what a fit would, if it is the options or the data that are at fault. */
  async check({ kind, options }: Request): Promise<void> {
    checkOptions(kind, options);
    if (this.#table.rowCount > CHECKED_ROWS) return;
    const { events: file, ...plain } = options;
    const { table, events } = await this.tables(file as Blob | undefined);
    if (kind === "mixed") buildDesign(table, plain as unknown as MixedOptions);
    else buildJointDesign(table, plain as unknown as JointOptions, { events });
  }
}
