import { QUOTE_LEAD } from "../src/workbench.js";
import { inPageWords } from "./state/blame.js";

type Child = Node | string | false | undefined;
type Properties<Tag extends keyof HTMLElementTagNameMap> = Partial<Omit<HTMLElementTagNameMap[Tag], "style">>;

/** An element with these properties. Strings among the children become text, never markup. */
export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<Tag> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/** An element of index.html. */
export const find = <Kind extends HTMLElement = HTMLElement>(selector: string): Kind =>
  document.querySelector(selector) as Kind;

/** A part of the page that can be brought up to date with the form's state. */
export interface View {
  node: HTMLElement;
  show(): void;
}

/** Views side by side in one element. */
export function grouped(node: HTMLElement, views: View[]): View {
  node.append(...views.map((view) => view.node));
  return {
    node,
    show() {
      for (const view of views) view.show();
    },
  };
}

/** A view that is built anew whenever `key` changes, and is otherwise only brought up to date. */
export function rebuiltOn(key: () => unknown[], build: () => View[], node: HTMLElement = make("div")): View {
  let built: { key: unknown[]; view: View } | undefined;
  return {
    node,
    show() {
      const now = key();
      if (built?.key.length !== now.length || built.key.some((part, k) => part !== now[k])) {
        node.replaceChildren();
        built = { key: now, view: grouped(node, build()) };
      }
      built.view.show();
    },
  };
}

export const fixed = (node: HTMLElement): View => ({ node, show() {} });

export const button = (label: string, onclick: () => unknown, className = ""): HTMLButtonElement =>
  make("button", { type: "button", className, onclick }, label);

/** How much of a long formula is shown before the fault, in pixels. */
const LEAD_IN = 120;

/** Shows a message in a box for errors, or empties the box. A formula and its underline keep their columns. */
export function showError(box: HTMLElement, message = ""): void {
  const [sentence, quoted] = message.split(`\n${QUOTE_LEAD}`);
  box.replaceChildren(...(message ? [sentence] : []));
  if (!quoted) return;
  const [formula, indented] = quoted.split("\n");
  const underline = indented.slice(QUOTE_LEAD.length);
  const shown = box.appendChild(make("pre", {}, `${formula}\n${underline}`));
  shown.scrollLeft = (shown.scrollWidth * underline.indexOf("^")) / formula.length - LEAD_IN;
}

/** What the user is told of a failure. Any but an `InputError` is the program's fault, or the browser's limit. */
export function messageOf(error: unknown): string {
  const { name, message } = error as Error;
  if (name === "NotReadableError" || name === "NotFoundError")
    return "The file has changed or moved since it was chosen. Choose it again.";
  return name === "InputError" ? inPageWords(message) : `This could not be done (${message}).`;
}
