import type { ModelKind } from "../src/workbench.js";
import { EXAMPLES } from "../src/workbench.js";
import { find, make } from "./dom.js";
import type { Source } from "./session.js";
import type { Request } from "./work/reader.js";

/** The text of each example's file, which the build writes in. */
declare const EXAMPLE_FILES: Record<string, string>;

const NAMES: Record<ModelKind, string> = { mixed: "Toenail trial", joint: "Liver disease" };

export function offerExamples(choose: (source: Source, request: Request) => void): void {
  for (const kind of ["mixed", "joint"] as const) {
    const { file, title, credit, options } = EXAMPLES[kind];
    const onclick = () => choose({ file: new File([EXAMPLE_FILES[file]], file), title, credit }, { kind, options });
    find("#examples").append(
      make("button", { type: "button", onclick }, NAMES[kind], make("span", {}, `${title}. A ${kind} model.`)),
    );
  }
}
