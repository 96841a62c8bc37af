// What is wrong with the model is shown above the Fit button, which is always in view, and its field is marked.

import { listed, MODEL_OPTIONS } from "../../src/workbench.js";
import { button, find, messageOf, showError } from "../dom.js";
import { type Culprit, culpritOf } from "../state/blame.js";
import { DATA, type FormState, markersOf, modelSlots, requestOf } from "../state/form-state.js";
import { formulaPartsOf, UNCHOSEN } from "../state/formula-edits.js";
import { labelOf } from "../state/option-text.js";
import { form } from "../store.js";
import { areCurrent, datasets, linesTo } from "../tables.js";
import { suitedFamilies } from "./builder.js";
import { dataColumns, fieldOf } from "./model-form.js";

const CHECK_AFTER_MS = 350;

let timer: number | undefined;
/** What the error on show, or the check under way, is about. */
let subject: unknown[] = [];

/** The first thing that the user has yet to choose. */
export function firstUnchosen(state: FormState): (Culprit & { message: string }) | undefined {
  const marker = markersOf(state).findIndex(
    ({ formula = "" }) => formulaPartsOf(formula) && !formulaPartsOf(formula)?.response,
  );
  if (marker >= 0) return { name: "formula", marker, message: "Choose a response, or type the formula." };
  const event = formulaPartsOf(state.options.event ?? "");
  const needsEvent = state.kind === "joint" && (state.options.event?.trim() || !state.options.recurrent);
  if (needsEvent && event && (!event.response || event.outcome.includes(UNCHOSEN)))
    return { name: "event", marker: 0, message: "Choose the end of follow-up and the event, or type the formula." };
  const { options } = requestOf(state);
  const lacking = MODEL_OPTIONS[state.kind].find(({ name, required }) => required && options[name] === undefined);
  return lacking && { name: lacking.name, marker: 0, message: `Choose ${lacking.help}.` };
}

function clear(): void {
  showError(find("#model-error"));
  for (const control of document.querySelectorAll("#model [aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}

function withAdvice(message: string, culprit?: Culprit): string {
  if (culprit?.name !== "family") return message;
  const suited = suitedFamilies(form.state.markers[culprit.marker].formula ?? "", dataColumns());
  return suited?.length ? `${message} Families that suit this response: ${listed(suited, suited.length)}.` : message;
}

/** Shows a message, and gives the control that it is about. */
export function showFault(message: string, culprit = culpritOf(message, form.state)): HTMLElement | undefined {
  clearTimeout(timer);
  clear();
  const box = find("#model-error");
  showError(box, withAdvice(message, culprit));
  const control = culprit && fieldOf(culprit)?.control;
  if (culprit && control) {
    control.setAttribute("aria-invalid", "true");
    control.setAttribute("aria-errormessage", box.id);
    const details = control.closest("details");
    if (details) details.open = true;
    box.prepend(button(labelOf(culprit.name), () => control.focus(), "link"));
  }
  // The box has grown upwards, and must not cover the field that is being typed in.
  find("aside").style.setProperty("--launch", `${find(".launch").offsetHeight}px`);
  if (document.activeElement?.closest(".field")) document.activeElement.scrollIntoView({ block: "nearest" });
  return control;
}

/** Checks the model a moment after each change to it or to its tables. */
export function checkSoon(): void {
  const { state } = form;
  const slots = modelSlots(state.kind);
  const request = requestOf(state);
  const now = [
    JSON.stringify([request, state.markers.length]),
    ...slots.flatMap((slot) => [state.files[slot], datasets.get(slot)]),
  ];
  if (now.length === subject.length && now.every((part, k) => part === subject[k])) return;
  subject = now;
  clearTimeout(timer);
  clear();
  if (firstUnchosen(state)) return;
  timer = window.setTimeout(async () => {
    if (!areCurrent(slots)) return;
    try {
      await datasets.get(DATA)?.thread.reader.check(await linesTo(slots.slice(1)), request);
    } catch (error) {
      if (subject === now) showFault(messageOf(error));
    }
  }, CHECK_AFTER_MS);
}
