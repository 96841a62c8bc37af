import type { ModelKind } from "../../src/workbench.js";
import { MODEL_OPTIONS, QUOTE_LEAD } from "../../src/workbench.js";
import { find, make, messageOf, showError } from "../dom.js";
import type { ColumnProfile } from "../work/profile.js";
import type { Request } from "../work/reader.js";
import { type Builder, eventBuilder, formulaBuilder } from "./builder.js";
import { type Field, fieldOf, valuesOf } from "./fields.js";

const CHECK_AFTER_MS = 350;

const grid = (...nodes: HTMLElement[]) => make("div", { className: "fields" }, ...nodes);

/** The form for a model of one table. It has a field for each option of the kind that is chosen. */
export class ModelForm {
  #kind: ModelKind = "mixed";
  #fields: Field[] = [];
  #builders: Builder[] = [];
  #more = make("details");
  #timer: number | undefined;
  /** Counts the edits, so that the answer to an earlier one is not shown. */
  #edition = 0;

  constructor(
    private readonly columns: ColumnProfile[],
    private readonly check: (request: Request) => Promise<void>,
    first: Request,
  ) {
    this.set(first);
    find("#model").oninput = ({ target }) => {
      const { name, value } = target as HTMLInputElement;
      if (name === "kind") this.set({ ...this.get(), kind: value as ModelKind });
      else this.#edited();
    };
  }

  get(): Request {
    return { kind: this.#kind, options: valuesOf(this.#fields) };
  }

  set({ kind, options }: Request): void {
    this.#kind = kind;
    find<HTMLInputElement>(`[name=kind][value=${kind}]`).checked = true;
    this.#layOut();
    for (const field of this.#fields) {
      const value = options[field.spec.name];
      field.set(Array.isArray(value) && !field.spec.list ? value[0] : value);
      if (field.get() !== undefined && this.#more.contains(field.node)) this.#more.open = true;
    }
    this.#edited();
  }

  /** Shows an error under the field that it is about, and gives that field's control. */
  blame(error: unknown): HTMLElement {
    const message = messageOf(error);
    const quoted = new RegExp(`\n${QUOTE_LEAD}…?(.*?)…?\n`).exec(message)?.[1];
    const holds = (field: Field) =>
      [field.get()]
        .flat()
        .some((text) => typeof text === "string" && text.replace(/\s/g, " ").includes(quoted as string));
    const named = /^(?:Option )?(\w+)/.exec(message)?.[1];
    const culprit =
      this.#fields.find((field) => (quoted ? holds(field) : field.spec.name === named)) ?? this.#fields[0];
    this.#clear();
    if (this.#more.contains(culprit.node)) this.#more.open = true;
    culprit.control.ariaInvalid = "true";
    showError(culprit.error, message);
    return culprit.control;
  }

  #clear(): void {
    this.#edition++;
    clearTimeout(this.#timer);
    for (const { control, error } of this.#fields) {
      control.ariaInvalid = null;
      showError(error);
    }
  }

  #edited(): void {
    for (const builder of this.#builders) builder.show();
    this.#clear();
    const [request, edition] = [this.get(), this.#edition];
    if (this.#fields.some(({ spec }) => spec.required && request.options[spec.name] === undefined)) return;
    const check = () => this.check(request).catch((error) => edition === this.#edition && this.blame(error));
    this.#timer = window.setTimeout(check, CHECK_AFTER_MS);
  }

  #layOut(): void {
    const names = this.columns.map(({ name }) => name);
    let formula: Field | undefined;
    const markers = () => [formula?.get()].flat().length;
    this.#fields = MODEL_OPTIONS[this.#kind].map((spec) => fieldOf(spec, names, markers));
    const field = (name: string) => this.#fields.find(({ spec }) => spec.name === name) as Field;
    formula = field("formula");
    const marker = formulaBuilder(formula, field("time"), this.columns);
    const event = this.#kind === "joint" ? eventBuilder(field("event"), this.columns) : undefined;
    this.#builders = event ? [marker, event] : [marker];
    const [response, cluster, ...terms] = marker.nodes;
    const main = grid(response, field("family").node, cluster, field("time").node, ...terms, formula.node);
    if (event) main.append(...event.nodes, field("event").node);
    for (const name of ["family", "time"])
      field(name).node.querySelector<HTMLElement>(".help")?.setAttribute("hidden", "");
    const rest = this.#fields.filter(({ node }) => !main.contains(node)).map(({ node }) => node);
    this.#more = make("details", {}, make("summary", {}, "More options"), grid(...rest));
    find("#model-fields").replaceChildren(main, this.#more);
  }
}
