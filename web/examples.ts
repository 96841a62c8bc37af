import { EXAMPLES, type ModelKind } from "../src/workbench.js";
import { find, make } from "./dom.js";
import { DATA, EMPTY_FORM, withFile, withRequest } from "./state/form-state.js";
import { openFile } from "./tables.js";

/** The text of each example's file, which the build writes in. */
declare const EXAMPLE_FILES: Record<string, string>;

const NAMES: Record<ModelKind, string> = { mixed: "Toenail trial", joint: "Liver disease" };

export function offerExamples(): void {
  for (const kind of ["mixed", "joint"] as const) {
    const { file, title, credit, options } = EXAMPLES[kind];
    const onclick = () => {
      const chosen = { source: { file: new File([EXAMPLE_FILES[file]], file), title, credit }, reading: {} };
      openFile(DATA, chosen, () => withRequest(withFile(EMPTY_FORM, DATA, chosen), { kind, options }));
    };
    find("#examples").append(
      make("button", { type: "button", onclick }, NAMES[kind], make("span", {}, `${title}. A ${kind} model.`)),
    );
  }
}
