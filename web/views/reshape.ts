// Makes a file with a column for each visit long, by writing its option `wide`.

import { compareNatural } from "../../src/workbench.js";
import { button, make } from "../dom.js";
import { caption, labelled, textBox, tickBoxes } from "../form/controls.js";
import { setReading } from "../form/file-field.js";
import { DATA } from "../state/form-state.js";
import { form } from "../store.js";
import type { ColumnProfile } from "../work/profile.js";

/** What some names begin with, less the start of a visit's number: `score` for score_10 and score_12. */
function stemOf([first = "", ...others]: string[]): string {
  let stem = first;
  while (!others.every((name) => name.startsWith(stem))) stem = stem.slice(0, -1);
  return stem.replace(/[\d\s._-]+$/, "");
}

export function reshaper(columns: ColumnProfile[]): HTMLElement {
  const ticked = new Set<string>();
  let typed: string | undefined;
  // Numbered visits are put in order, so that two measures are matched rightly however their columns were sorted.
  const chosen = () => ([...ticked].every((name) => /\d/.test(name)) ? [...ticked].sort(compareNatural) : [...ticked]);
  const measure = () => typed ?? (stemOf(chosen()) || "value");
  const ticks = tickBoxes({
    choices: () => columns.map(({ name }) => ({ value: name })),
    ticked: chosen,
    toggle(column, isTicked) {
      if (isTicked) ticked.add(column);
      else ticked.delete(column);
      show();
    },
  });
  const rename = (text: string) => {
    typed = text;
    show();
  };
  const fields = [
    labelled("The columns of one measure", ticks, true),
    labelled("Name of the long column", textBox({ get: measure, set: rename })),
    caption(() => (ticked.size > 1 ? `The visits, in order: ${chosen().join(", ")}` : "")),
  ];
  const apply = button("Make it long", () => {
    const reading = form.state.files[DATA]?.reading ?? {};
    const entry = `${measure().trim()}=${chosen().join(",")}`;
    setReading(DATA, { ...reading, wide: [reading.wide, entry].filter(Boolean).join("\n") });
  });
  function show(): void {
    for (const field of fields) field.show();
    apply.disabled = ticked.size < 2 || !measure().trim();
  }
  show();
  return make(
    "details",
    { className: "reshape" },
    make("summary", {}, "A column for each visit? Make the file long"),
    make("div", { className: "fields" }, ...fields.map(({ node }) => node)),
    make("p", { className: "help" }, "Tick the columns in the order of the visits. Repeat this for each measure."),
    apply,
  );
}
