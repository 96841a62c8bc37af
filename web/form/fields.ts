// A field for any option, made from its entry in a table of options. A new option needs no code here.

import { counted, type OptionSpec } from "../../src/workbench.js";
import { grouped, make, type View } from "../dom.js";
import { entriesOf, labelOf } from "../state/option-text.js";
import type { ColumnProfile } from "../work/profile.js";
import { type Binding, type Choice, caption, labelled, menu, newId, textBox, tickBoxes } from "./controls.js";

export interface Field extends View {
  /** Takes the focus, and the mark of an error. */
  control: HTMLElement;
}

interface FieldOptions {
  label?: string;
  /** The entries of its menu or its tick boxes, if not those of the option. */
  choices?: () => Choice[];
  /** Whether the label says enough. */
  isBrief?: boolean;
}

/** The columns that suit a purpose, and then the others. */
export function columnChoices(
  columns: ColumnProfile[],
  suits: (column: ColumnProfile) => boolean = () => true,
  spell = (name: string) => name,
): Choice[] {
  const entry = ({ name }: ColumnProfile, group?: string) => ({ value: spell(name), label: name, group });
  return [
    ...columns.filter(suits).map((column) => entry(column)),
    ...columns.filter((column) => !suits(column)).map((column) => entry(column, "Other columns")),
  ];
}

function listTicks(spec: OptionSpec, { get, set }: Binding, choices: () => Choice[]): View {
  const ticked = () => entriesOf(spec, get() || (spec.default ?? ""));
  const unlisted = () => ticked().filter((value) => !choices().some((choice) => choice.value === value));
  return tickBoxes({
    choices: () => [...choices(), ...unlisted().map((value) => ({ value }))],
    ticked,
    toggle: (value, isTicked) =>
      set((isTicked ? [...ticked(), value] : ticked().filter((own) => own !== value)).join("\n")),
  });
}

function controlOf(spec: OptionSpec, binding: Binding, given?: () => Choice[]): View {
  const { type, list, required, default: usual } = spec;
  if (given || type === "choice") {
    const choices = given ?? (() => spec.choices?.map((value) => ({ value })) ?? []);
    if (list) return listTicks(spec, binding, choices);
    const usualLabel = given?.().find(({ value }) => value === usual)?.label ?? usual;
    const blank = usualLabel ?? (required ? "choose" : type === "column" ? "none" : "usual");
    return menu(binding, () => choices().filter(({ value }) => value !== usual), blank);
  }
  const hasLines = type === "pairs" || (type === "text" && list !== undefined);
  const rows = spec.placeholder === "formula" ? 2 : +hasLines;
  return textBox(binding, usual ?? (type === "pairs" ? spec.placeholder : ""), rows);
}

/** How a list was split into entries, where a comma leaves room for doubt. */
function echoOf(spec: OptionSpec, text: string): string {
  if (!spec.list || !/\d,\d/.test(text)) return "";
  const entries = entriesOf(spec, text);
  return `Read as ${counted(entries.length, "item")}: ${entries.map((entry) => `“${entry}”`).join(" ")}`;
}

export function optionField(spec: OptionSpec, binding: Binding, { label, choices, isBrief }: FieldOptions = {}): Field {
  const control = controlOf(spec, binding, choices);
  const isWhole = control.node.matches("div, textarea") || (spec.type === "text" && !spec.numeric);
  const field = labelled(label ?? labelOf(spec.name), control, isWhole);
  const lines = spec.list && control.node.matches("textarea") ? "; one on each line" : "";
  const help = make("p", { className: "help", id: newId("help"), hidden: isBrief }, spec.help + lines);
  control.node.setAttribute("aria-describedby", help.id);
  // Such a list takes the usual words by a tick, and their longer forms by typing.
  const words = spec.type === "text" && spec.list && spec.choices?.map((value) => ({ value }));
  const shortcuts = words ? listTicks(spec, binding, () => words) : undefined;
  if (shortcuts) control.node.before(shortcuts.node);
  field.node.append(help);
  const echo = grouped(field.node, [caption(() => (choices ? "" : echoOf(spec, binding.get())), "help echo")]);
  return {
    node: field.node,
    control: control.node,
    show() {
      field.show();
      shortcuts?.show();
      echo.show();
    },
  };
}

export const fieldGrid = (views: View[]): View => grouped(make("div", { className: "fields" }), views);
