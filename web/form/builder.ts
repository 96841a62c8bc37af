import { make } from "../dom.js";
import type { ColumnProfile } from "../work/profile.js";
import { columnPiece, type Draft, ONE, readDraft, readsColumn, setPredictor, writeDraft } from "./draft.js";
import { type Field, labelled, menu, ticks } from "./fields.js";

/** Menus and tick boxes that write a formula. The formula's text is the truth, and `show` makes them agree with it. */
export interface Builder {
  nodes: HTMLElement[];
  show(): void;
}

/** Reads and rewrites a field's first formula. One that does not parse is replaced by the last that did. */
function editor(field: Field) {
  let last = readDraft() as Draft;
  const lines = () => [field.get() ?? ""].flat() as string[];
  const read = (): Draft => {
    last = readDraft(lines()[0]) ?? last;
    return last;
  };
  const bind = (control: HTMLElement, change: (draft: Draft) => void) => {
    control.oninput = () => {
      const draft = read();
      change(draft);
      field.set([writeDraft(draft), ...lines().slice(1)]);
    };
  };
  const predictors = (label: string, names: string[]) => {
    const { node, boxes } = ticks(names);
    for (const box of boxes) bind(box, (draft) => setPredictor(draft, box.value, box.checked));
    const show = (draft: Draft) => {
      for (const box of boxes) box.checked = readsColumn(draft, box.value);
    };
    return { node: labelled(label, node, true), show };
  };
  return { read, bind, predictors };
}

export function formulaBuilder(formula: Field, time: Field, columns: ColumnProfile[]): Builder {
  const names = columns.map(({ name }) => name);
  const { read, bind, predictors } = editor(formula);
  const [response, cluster] = [menu(names, "choose"), menu(names, "choose")];
  const slopes = ticks(["Each cluster has its own slope in time"]);
  const [slope] = slopes.boxes;
  const fixed = predictors("Predictors", names);
  const timeColumn = () => time.get() as string | undefined;
  bind(response, (draft) => {
    draft.response = response.value ? columnPiece(response.value) : undefined;
    setPredictor(draft, response.value, false);
  });
  bind(cluster, ({ bars }) => {
    const { effects = ONE, operator = "|" } = bars.shift() ?? {};
    if (cluster.value) bars.unshift({ effects, operator, group: columnPiece(cluster.value) });
  });
  bind(slope, (draft) => {
    const name = timeColumn() as string;
    draft.bars[0].effects = slope.checked ? columnPiece(name) : ONE;
    if (slope.checked) setPredictor(draft, name, true);
  });
  return {
    nodes: [
      labelled("Response", response),
      labelled("Cluster or subject", cluster),
      fixed.node,
      make("div", { className: "field whole" }, slopes.node),
    ],
    show() {
      const draft = read();
      const [bar] = draft.bars;
      response.value = draft.response?.columns[0] ?? "";
      cluster.value = bar?.group.columns[0] ?? "";
      slope.disabled = !bar || timeColumn() === undefined;
      slope.checked = bar?.effects.columns.includes(timeColumn() as string) ?? false;
      fixed.show(draft);
    },
  };
}

/** `status == 2` for each value of each column that has few, and the column itself for competing risks. */
function statusChoices(columns: ColumnProfile[]): string[] {
  return columns.flatMap(({ name, kind, values = [] }) => {
    const { text } = columnPiece(name);
    const literal = (value: string) => (kind === "text" ? JSON.stringify(value) : value);
    return values.length < 2 || kind === "date" ? [] : [text, ...values.map((value) => `${text} == ${literal(value)}`)];
  });
}

export function eventBuilder(event: Field, columns: ColumnProfile[]): Builder {
  const names = columns.map(({ name }) => name);
  const { read, bind, predictors } = editor(event);
  const times = columns
    .filter(({ kind }) => kind === "number" || kind === "date")
    .map(({ name }) => columnPiece(name).text);
  const [stop, status] = [menu(times, "choose"), menu(statusChoices(columns), "choose")];
  const covariates = predictors("Predictors of the event", names);
  const writeOutcome = (draft: Draft) => {
    const parts = draft.outcome.map(({ text }) => text);
    const ends = [stop.value || parts.at(-2), status.value || parts.at(-1)];
    if (ends.every(Boolean))
      draft.response = { text: `Surv(${[...parts.slice(0, -2), ...ends].join(", ")})`, columns: [] };
  };
  bind(stop, writeOutcome);
  bind(status, writeOutcome);
  return {
    nodes: [labelled("End of follow-up", stop), labelled("The event is", status), covariates.node],
    show() {
      const draft = read();
      covariates.show(draft);
      if (draft.outcome.length < 2) return;
      [stop.value, status.value] = draft.outcome.slice(-2).map(({ text }) => text);
    },
  };
}
