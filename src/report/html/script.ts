/**
 * The one script of a report. It names the point nearest to the pointer, raises a `pick` event when that is clicked,
 * and turns the scale switch to a picture that a link leads to. All else works without it. A click's position is
 * rounded to whole pixels and a pointer's is not, so a click takes the point that the pointer last named.
 */
export const SCRIPT = `{
const tip = Object.assign(document.createElement("div"), { className: "tip" });
const parsed = new WeakMap();
const once = (node, read) => parsed.get(node) ?? parsed.set(node, read()).get(node);
const pointsOf = (cloud) => once(cloud, () => {
  const [owners, rows] = [cloud.dataset.owners.split(" "), cloud.dataset.rows?.split(" ")];
  const holder = cloud.closest("[data-names]");
  const names = once(holder, () => JSON.parse(holder.dataset.names));
  const dots = [...cloud.children].flatMap((path) => [...path.getAttribute("d").matchAll(/M(\\S+) ([^h]+)/g)]);
  return dots.map(([, x, y], k) => ({ x: +x, y: +y, group: names[owners[k]][0], id: names[owners[k]][1], row: rows?.[k] }));
});
const point = (event) => {
  const svg = event.target.closest?.("svg");
  let [found, best] = [undefined, 14];
  for (const cloud of svg?.querySelectorAll("[data-owners]") ?? []) {
    const { a, d, e, f } = cloud.getScreenCTM();
    for (const each of pointsOf(cloud)) {
      const [left, top] = [a * each.x + e, d * each.y + f];
      const distance = Math.hypot(left - event.clientX, top - event.clientY);
      if (distance < best) [found, best] = [{ ...each, left, top }, distance];
    }
  }
  tip.remove();
  if (!found) return;
  const label = document.createElement("span");
  label.textContent = found.group + " " + found.id + (found.row ? ", row " + found.row : "");
  label.className = found.left > innerWidth / 2 ? "before" : "after";
  tip.replaceChildren(label);
  Object.assign(tip.style, { left: found.left + "px", top: found.top + "px" });
  (svg.closest("dialog") ?? document.body).append(tip);
  return found;
};
let named;
for (const type of ["pointermove", "pointerdown"]) addEventListener(type, (event) => { named = point(event); });
addEventListener("scroll", () => tip.remove(), true);
addEventListener("click", (event) => {
  if (named && event.target.closest?.("svg")) event.target.dispatchEvent(new CustomEvent("pick", { bubbles: true, detail: named }));
  const choice = document.getElementById(event.target.closest?.("a")?.hash.slice(1))?.closest(".choice");
  if (choice) choice.closest(".switch").querySelectorAll("input")[[...choice.parentNode.children].indexOf(choice)].checked = true;
});
}`;

/** Lets that script run and no other. A test prints the new value when the script changes. */
export const SCRIPT_HASH = "sha256-FBdDBCjAreclaS+3XbOjBVizENwP61c+pS7vss7tjjs=";
