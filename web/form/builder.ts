// Menus and tick boxes that write a formula. The formula's text is the only record of what they show.

import { FAMILY_NAMES, type FamilyName, LINK_NAMES, linksOf, printName } from "../../src/workbench.js";
import type { View } from "../dom.js";
import {
  type FormulaParts,
  formulaPartsOf,
  setOutcome,
  setPredictor,
  setResponse,
  setSlope,
  UNCHOSEN,
} from "../state/formula-edits.js";
import type { ColumnProfile } from "../work/profile.js";
import { type Binding, type Choice, labelled, menu, shownIf, tickBoxes } from "./controls.js";
import { columnChoices } from "./fields.js";

type Columns = () => ColumnProfile[];

const partsIn = (formula: Binding): Partial<FormulaParts> => formulaPartsOf(formula.get()) ?? {};

/** While the typed formula cannot be read, a control that would rewrite it is disabled. */
function whileReadable(formula: Binding, { node, show }: View): View {
  const control = (node instanceof HTMLFieldSetElement ? node : node.querySelector("select")) as HTMLSelectElement;
  return {
    node,
    show() {
      control.disabled = !formulaPartsOf(formula.get());
      show();
    },
  };
}

export function responseMenu(formula: Binding, columns: Columns): View {
  const binding = {
    get: () => partsIn(formula).response ?? "",
    set: (response: string) => formula.set(setResponse(formula.get(), response)),
  };
  const choices = () => columnChoices(columns(), ({ families }) => families.length > 0, printName);
  return whileReadable(formula, labelled("Response", menu(binding, choices, "choose")));
}

export function clusterMenu(formula: Binding, set: (cluster: string) => void, columns: Columns): View {
  const binding = { get: () => partsIn(formula).cluster ?? "", set };
  const choices = () => columnChoices(columns(), ({ canGroup }) => canGroup, printName);
  return whileReadable(formula, labelled("Cluster or subject", menu(binding, choices, "none")));
}

/** The families that can hold every value of the response, or nothing unless the response is a plain column. */
export function suitedFamilies(formula: string, columns: ColumnProfile[]): string[] | undefined {
  const response = formulaPartsOf(formula)?.response;
  return columns.find(({ name }) => printName(name) === response)?.families;
}

function suitedFirst(all: readonly string[], suited: readonly string[], group: string): Choice[] {
  const others = all.filter((name) => !suited.includes(name));
  return [...suited.map((value) => ({ value })), ...others.map((value) => ({ value, group }))];
}

export const familyChoices = (formula: Binding, columns: Columns): Choice[] =>
  suitedFirst(FAMILY_NAMES, suitedFamilies(formula.get(), columns()) ?? FAMILY_NAMES, "Other families");

export const linkChoices = (family: FamilyName): Choice[] => suitedFirst(LINK_NAMES, linksOf(family), "Other links");

export function predictorTicks(label: string, formula: Binding, columns: Columns): View {
  const ticks = tickBoxes({
    choices: () => columns().map(({ name }) => ({ value: name })),
    ticked: () => partsIn(formula).predictors ?? [],
    toggle: (name, isTicked) => formula.set(setPredictor(formula.get(), name, isTicked)),
  });
  return whileReadable(formula, labelled(label, ticks, true));
}

/** A box for a slope in time, and one for each other slope that the formula has. */
export function slopeTicks(formula: Binding, time: () => string | undefined, columns: Columns): View {
  const slopes = () => partsIn(formula).slopes ?? [];
  const offered = () => columns().filter(({ name }) => name === time() || slopes().includes(name));
  const ticks = tickBoxes({
    choices: () => offered().map(({ name }) => ({ value: name, label: `Each cluster has its own slope in ${name}` })),
    ticked: slopes,
    toggle: (name, isTicked) => formula.set(setSlope(formula.get(), name, isTicked)),
  });
  ticks.node.classList.add("field", "whole");
  return shownIf(() => partsIn(formula).cluster !== undefined && offered().length > 0, ticks);
}

/** `status == 2` for each value of each column that has few, and the column itself for competing risks. */
function statusChoices(columns: ColumnProfile[]): Choice[] {
  return columns.flatMap(({ name, kind, values = [] }) => {
    const text = printName(name);
    const literal = (value: string) => (kind === "text" ? JSON.stringify(value) : value);
    if (values.length < 2 || kind === "date") return [];
    return [text, ...values.map((value) => `${text} == ${literal(value)}`)].map((value) => ({ value }));
  });
}

export function outcomeMenus(event: Binding, columns: Columns): View[] {
  const part = (label: string, name: "stop" | "status", choices: () => Choice[]) => {
    const get = () => {
      const text = partsIn(event).outcome?.at(name === "stop" ? -2 : -1) ?? "";
      return text === UNCHOSEN ? "" : text;
    };
    const set = (text: string) => event.set(setOutcome(event.get(), name, text));
    return whileReadable(event, labelled(label, menu({ get, set }, choices, "choose")));
  };
  return [
    part("End of follow-up", "stop", () => columnChoices(columns(), ({ kind }) => kind === "number", printName)),
    part("The event is", "status", () => statusChoices(columns())),
  ];
}
