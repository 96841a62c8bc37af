// The Models tab: the models of this visit, to return to and to compare.

import { counted, inputOptions, READ_OPTIONS } from "../../src/workbench.js";
import { button, make, messageOf, rebuiltOn, showError, type View } from "../dom.js";
import { compareHeld, type HeldModel, models, removeModel, shownModel } from "../fits.js";
import { DATA, modelSlots } from "../state/form-state.js";
import { textOf } from "../state/option-text.js";
import { blocksNode } from "./dialogs.js";

/** A model's formulas and its other options, with how its files were read. */
export function describeModel({ summary: { kind, options }, fitted }: HeldModel): HTMLElement {
  const files = fitted?.state.files ?? {};
  const attached = modelSlots(kind)
    .slice(1)
    .map((slot) => [slot, files[slot]?.source.file.name]);
  const values = { ...options, ...Object.fromEntries(attached), ...files[DATA]?.reading };
  const given = [...inputOptions(kind), ...READ_OPTIONS].flatMap((spec) => {
    const text = textOf(spec, values[spec.name]);
    return text ? { name: spec.name, text } : [];
  });
  const isFormula = ({ name }: { name: string }) => name === "formula" || name === "event";
  const others = given
    .filter((each) => !isFormula(each))
    .map(({ name, text }) => `${name} ${text.replaceAll("\n", ", ")}`);
  return make(
    "p",
    { className: "described" },
    ...given.filter(isFormula).map(({ text }) => make("code", {}, text)),
    make("span", { className: "aside" }, others.join(" · ")),
  );
}

function outcomeOf({ summary: { rows, aic, method, converged }, fitted, source }: HeldModel): string {
  const findings = fitted ? counted(fitted.report.flags.length, "finding") : "a saved model";
  const outcome = converged ? [`AIC ${aic.toFixed(1)} by ${method}`, findings] : ["did not converge"];
  return [source.file.name, counted(rows, "row"), ...outcome].join(" · ");
}

export function modelsView(node: HTMLElement, returnTo: (model: HeldModel) => void): View {
  const ticked = new WeakSet<HeldModel>();
  const entry = (model: HeldModel): View => {
    const name = `model ${model.number}`;
    const box = make("input", {
      type: "checkbox",
      ariaLabel: `Compare ${name}`,
      checked: ticked.has(model),
      disabled: !model.fitted,
      oninput: () => (box.checked ? ticked.add(model) : ticked.delete(model)),
    });
    const item = make(
      "li",
      {},
      make("label", {}, box, make("b", {}, String(model.number))),
      make("div", {}, describeModel(model), make("p", { className: "aside" }, outcomeOf(model))),
      make(
        "div",
        { className: "actions" },
        Object.assign(
          button("Open", () => returnTo(model)),
          { ariaLabel: `Open ${name}` },
        ),
        Object.assign(
          button("Remove", () => removeModel(model)),
          { ariaLabel: `Remove ${name}` },
        ),
      ),
    );
    return { node: item, show: () => item.classList.toggle("current", model === shownModel()) };
  };
  const error = make("div", { className: "error", role: "alert" });
  const answer = make("div", { className: "compared" });
  const compare = async () => {
    const chosen = models.filter((model) => ticked.has(model));
    answer.replaceChildren();
    showError(error, chosen.length < 2 ? "Tick two or more models to compare." : "");
    if (chosen.length < 2) return;
    try {
      const section = await compareHeld(chosen);
      if (section) answer.replaceChildren(blocksNode(section.blocks));
    } catch (failure) {
      showError(error, messageOf(failure));
    }
  };
  const list = rebuiltOn(
    () => [...models],
    () => models.map(entry),
    make("ul", { className: "models" }),
  );
  const about = "Opening a model brings back its data, its form and its report. Closing this tab discards them all.";
  node.append(
    make("h1", {}, "The models of this visit"),
    make("p", { className: "aside" }, about),
    list.node,
    button("Compare the ticked models", compare, "primary"),
    error,
    answer,
  );
  return { node, show: list.show };
}
