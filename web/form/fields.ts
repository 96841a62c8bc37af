import type { OptionSpec } from "../../src/workbench.js";
import { make } from "../dom.js";

/** The controls of one option. A value of `undefined` leaves the option to its default. */
export interface Field {
  spec: OptionSpec;
  node: HTMLElement;
  /** Takes the focus, and the mark of an error. */
  control: HTMLElement;
  error: HTMLElement;
  get(): unknown;
  set(value: unknown): void;
}

type Controls = Pick<Field, "control" | "get" | "set">;

let made = 0;

/** A control under its label. A group of them goes under a legend. */
export function labelled(label: string, control: HTMLElement, isWhole = false): HTMLElement {
  const className = isWhole ? "field whole" : "field";
  if (control instanceof HTMLDivElement) return make("fieldset", { className }, make("legend", {}, label), control);
  control.id = `control-${++made}`;
  return make("div", { className }, make("label", { htmlFor: control.id }, label), control);
}

export const menu = (choices: readonly string[], blank?: string): HTMLSelectElement =>
  make(
    "select",
    {},
    blank !== undefined && new Option(blank, ""),
    ...choices.map((choice) => new Option(choice, choice)),
  );

export function ticks(choices: readonly string[]): { node: HTMLDivElement; boxes: HTMLInputElement[] } {
  const boxes = choices.map((value) => make("input", { type: "checkbox", value }));
  return { boxes, node: make("div", { className: "ticks" }, ...boxes.map((box) => make("label", {}, box, box.value))) };
}

const listOf = (value: unknown): string[] => (value === undefined ? [] : [value].flat().map(String));
const oneOrAll = <Item>(items: Item[]): Item | Item[] | undefined => (items.length > 1 ? items : items[0]);

function choiceControls(choices: readonly string[], blank: string): Controls {
  const control = menu(choices, blank);
  return {
    control,
    get: () => control.value || undefined,
    set(value) {
      control.value = listOf(value)[0] ?? "";
    },
  };
}

function tickControls({ choices = [], default: usual }: OptionSpec): Controls {
  const { node, boxes } = ticks(choices);
  return {
    control: node,
    get() {
      const chosen = boxes.filter(({ checked }) => checked).map(({ value }) => value);
      return chosen.join() === usual ? undefined : chosen.length === 1 ? chosen[0] : chosen;
    },
    set(value) {
      for (const box of boxes) box.checked = listOf(value ?? usual).includes(box.value);
    },
  };
}

/** A menu for each marker. `markers` counts them, and is asked again at each use. */
function markerControls({ name, choices = [], default: usual }: OptionSpec, markers: () => number): Controls {
  const control = make("div");
  const menus = (): HTMLSelectElement[] => {
    while (control.children.length > markers()) control.lastChild?.remove();
    while (control.children.length < markers()) {
      const ariaLabel = `${name} of marker ${control.children.length + 1}`;
      control.append(Object.assign(menu(choices, usual ? undefined : "usual"), { ariaLabel }));
    }
    return [...control.querySelectorAll("select")];
  };
  return {
    control,
    get() {
      const values = menus().map(({ value }) => value);
      return values.every((value) => value === (usual ?? "")) ? undefined : oneOrAll(values);
    },
    set(value) {
      for (const [k, each] of menus().entries())
        each.value = listOf(value)[Array.isArray(value) ? k : 0] ?? usual ?? "";
    },
  };
}

function parseText({ type, list }: OptionSpec, text: string): unknown {
  // What is not a number stays text, so that the message about it can quote it.
  const item = (word: string) => (type === "text" || Number.isNaN(Number(word)) ? word : Number(word));
  const split = (separator: RegExp) =>
    text
      .split(separator)
      .map((word) => word.trim())
      .filter(Boolean);
  if (type === "pairs")
    return Object.fromEntries(
      split(/\n/)
        .map((line) => line.split(/\s*=\s*(.*)/s, 2))
        .map(([column, level = ""]) => [column, level]),
    );
  if (list === "also") return oneOrAll(split(/\n/));
  return list === "only" ? split(/[,\n]/).map(item) : item(text);
}

function textControls(spec: OptionSpec): Controls {
  const isLong = spec.required || spec.type === "pairs";
  const properties = {
    placeholder: spec.default ?? (spec.type === "pairs" ? spec.placeholder : ""),
    spellcheck: false,
    autocapitalize: "off",
  };
  const control = isLong
    ? make("textarea", { ...properties, rows: 2 })
    : make("input", { ...properties, type: "text" });
  return {
    control,
    get: () => (control.value.trim() ? parseText(spec, control.value.trim()) : undefined),
    set(value) {
      const lines = spec.type === "pairs" ? Object.entries(value ?? {}).map((pair) => pair.join("=")) : listOf(value);
      control.value = lines.join(isLong ? "\n" : ", ");
    },
  };
}

function fileControls(): Controls {
  const control = make("input", { type: "file" });
  return {
    control,
    get: () => control.files?.[0],
    set(value) {
      const chosen = new DataTransfer();
      if (value instanceof File) chosen.items.add(value);
      control.files = chosen.files;
    },
  };
}

function controlsOf(spec: OptionSpec, columns: string[], markers: () => number): Controls {
  if (spec.type === "table") return fileControls();
  if (spec.type === "column") return choiceControls(columns, spec.required ? "choose" : "none");
  if (spec.type !== "choice") return textControls(spec);
  if (spec.list) return ["family", "link"].includes(spec.name) ? markerControls(spec, markers) : tickControls(spec);
  const controls = choiceControls(
    spec.choices?.filter((choice) => choice !== spec.default) ?? [],
    spec.default ?? "usual",
  );
  return { ...controls, set: (value) => controls.set(value === spec.default ? undefined : value) };
}

/** `varianceLink` is "Variance link". */
const labelOf = (name: string): string =>
  name[0].toUpperCase() + name.slice(1).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

export function fieldOf(spec: OptionSpec, columns: string[] = [], markers = () => 1): Field {
  const controls = controlsOf(spec, columns, markers);
  const isWhole = !["choice", "column", "integer"].includes(spec.type) || spec.name === "association";
  const node = labelled(labelOf(spec.name), controls.control, isWhole);
  const lines = spec.type === "text" && spec.list === "also" ? ", one on each line" : "";
  const help = make("p", { className: "help", id: `help-${++made}` }, spec.help + lines);
  const error = make("div", { className: "error", id: `error-${made}`, role: "alert" });
  controls.control.setAttribute("aria-describedby", `${error.id} ${help.id}`);
  node.append(error, help);
  controls.set(undefined);
  return { spec, node, error, ...controls };
}

/** The options that are not left to their defaults. */
export const valuesOf = (fields: Field[]): Record<string, unknown> =>
  Object.fromEntries(fields.map((field) => [field.spec.name, field.get()]).filter(([, value]) => value !== undefined));
