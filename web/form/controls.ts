// Controls that hold no state of their own. Each shows what its binding gives, and reports edits to it.

import { make, rebuiltOn, type View } from "../dom.js";

export interface Binding {
  get(): string;
  /** `group` joins successive edits into one step of undo. */
  set(text: string, group?: unknown): void;
}

/** An entry of a menu. Entries with the same `group` stand together under that heading. */
export interface Choice {
  value: string;
  label?: string;
  group?: string;
}

let made = 0;
export const newId = (kind: string): string => `${kind}-${++made}`;

/** A control under its label. A group of controls goes under a legend. */
export function labelled(label: string, { node: control, show }: View, isWhole = false): View {
  const className = isWhole ? "field whole" : "field";
  if (control instanceof HTMLDivElement)
    return { node: make("fieldset", { className }, make("legend", {}, label), control), show };
  control.id = newId("control");
  return { node: make("div", { className }, make("label", { htmlFor: control.id }, label), control), show };
}

export function textBox({ get, set }: Binding, placeholder = "", rows = 0): View {
  const properties = { placeholder, spellcheck: false, autocapitalize: "off" };
  const node = rows ? make("textarea", { ...properties, rows }) : make("input", { ...properties, type: "text" });
  node.oninput = () => set(node.value, node);
  return {
    node,
    show() {
      // Writing the same text again would move the caret.
      if (node.value !== get()) node.value = get();
    },
  };
}

function entriesOf(choices: Choice[]): HTMLElement[] {
  const groups = [...new Set(choices.map(({ group }) => group))];
  return groups.flatMap((label): HTMLElement[] => {
    const own = choices.filter(({ group }) => group === label);
    const options = own.map(({ value, label: text = value }) => new Option(text, value));
    return label ? [make("optgroup", { label }, ...options)] : options;
  });
}

/** A value that is not among the choices gets an entry too, so that the menu never hides what will be used. */
export function menu({ get, set }: Binding, choices: () => Choice[], blank?: string): View {
  const node = make("select", { oninput: () => set(node.value) });
  let shown = "";
  return {
    node,
    show() {
      const all = [...(blank === undefined ? [] : [{ value: "", label: blank }]), ...choices()];
      const isListed = all.some(({ value }) => value === get());
      const value = !isListed && get() === blank ? "" : get();
      if (!isListed && value) all.push({ value });
      const key = JSON.stringify(all);
      if (key !== shown) node.replaceChildren(...entriesOf(all));
      shown = key;
      node.value = value;
    },
  };
}

export interface Ticks {
  choices(): Choice[];
  ticked(): string[];
  toggle(value: string, isTicked: boolean): void;
}

export function tickBoxes({ choices, ticked, toggle }: Ticks): View {
  const box = ({ value, label = value }: Choice): View => {
    const input = make("input", { type: "checkbox", value, oninput: () => toggle(value, input.checked) });
    return {
      node: make("label", {}, input, label),
      show: () => Object.assign(input, { checked: now.includes(value) }),
    };
  };
  let now: string[] = [];
  const boxes = rebuiltOn(
    () => [JSON.stringify(choices())],
    () => choices().map(box),
    make("div", { className: "ticks" }),
  );
  return {
    node: boxes.node,
    show() {
      now = ticked();
      boxes.show();
    },
  };
}

/** The view, hidden while `isShown` is false. */
export function shownIf(isShown: () => boolean, { node, show }: View): View {
  return {
    node,
    show() {
      node.hidden = !isShown();
      show();
    },
  };
}

/** A line of text that follows the state. */
export function caption(text: () => string, className = "help"): View {
  const node = make("p", { className });
  return { node, show: () => node.textContent !== text() && node.replaceChildren(text()) };
}

/** A menu that keeps its own value, for a choice that is no part of the form. */
export function plainMenu(choices: readonly string[], value = choices[0]): HTMLSelectElement {
  return Object.assign(make("select", {}, ...entriesOf(choices.map((choice) => ({ value: choice })))), { value });
}
