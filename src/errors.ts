/** A fault in the user's data, formula or options. The message names the column, row or subject, and the way out. */
export class InputError extends Error {
  override readonly name = "InputError";
}
