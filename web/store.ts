import { EMPTY_FORM, type FormState } from "./state/form-state.js";
import { History } from "./state/history.js";

/** The one home of all that the user has entered. */
export const form = new History<FormState>(EMPTY_FORM);

// Undo covers menus, tick boxes and files as well as typing, so it takes the place of the browser's own.
addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || event.altKey || (key !== "z" && key !== "y")) return;
  if ((event.target as Element).closest?.("dialog, #tools, .refusal, .reshape")) return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) form.redo();
  else form.undo();
});
