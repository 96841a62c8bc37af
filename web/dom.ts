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

export const button = (label: string, onclick: () => unknown, className = ""): HTMLButtonElement =>
  make("button", { type: "button", className, onclick }, label);

/** Shows a message in a box for errors, or empties the box. A formula and its underline keep their columns. */
export function showError(box: HTMLElement, message = ""): void {
  const [sentence, quoted] = message.split("\n  formula: ");
  const underlined = quoted?.replace(/\n {11}/, "\n");
  box.replaceChildren(...(message ? [sentence] : []), ...(underlined ? [make("pre", {}, underlined)] : []));
  const shown = box.querySelector("pre");
  if (shown)
    shown.scrollLeft =
      shown.scrollWidth * ((underlined?.split("\n")[1]?.indexOf("^") ?? 0) / (quoted?.indexOf("\n") ?? 1)) - 120;
}

/** What the user is told of a failure. Any but an `InputError` is the program's fault, or the browser's limit. */
export function messageOf(error: unknown): string {
  const { name, message } = error as Error;
  return name === "InputError" ? message : `This could not be done (${message}).`;
}
