/** A panel's id, safe in a link whatever the user's names hold. Different parts give different ids. */
export const panelId = (...parts: (string | number)[]): string =>
  parts.map((part) => String(part).replace(/[^a-z\d]/gi, (letter) => `_${letter.charCodeAt(0)}_`)).join("-");
