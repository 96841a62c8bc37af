import { drawReport, type Report, reportFile } from "../../src/workbench.js";
import { button, fixed, make, messageOf, type View } from "../dom.js";
import { type ApplyFix, type Fitted, type HeldModel, models } from "../fits.js";
import { caption, plainMenu, shownIf } from "../form/controls.js";
import { requestOf } from "../state/form-state.js";
import { toast } from "../status.js";
import { form } from "../store.js";
import { blocksNode, outputName, showCode, showSave, showSubject, showTables } from "./dialogs.js";
import { download, offerPlots } from "./downloads.js";

interface Actions {
  applyFix: ApplyFix;
  returnTo(model: HeldModel): void;
}

/** What clicking a point does, for the keyboard, and for a cluster that no picture shows. */
function subjectFinder(model: HeldModel, groups: string[]): HTMLElement {
  const group = Object.assign(plainMenu(groups), { ariaLabel: "Grouping factor", hidden: groups.length < 2 });
  group.style.width = "auto";
  const id = make("input", {
    type: "text",
    required: true,
    ariaLabel: "Id to look at",
    placeholder: group.hidden ? `Find ${group.value}` : "Find id",
  });
  const onsubmit = (event: Event) => {
    event.preventDefault();
    showSubject(model, group.value, id.value.trim());
  };
  return make("form", { onsubmit, hidden: groups.length === 0 }, group, id, make("button", { type: "submit" }, "Show"));
}

async function saveRows(model: HeldModel): Promise<void> {
  toast("Computing the rows…");
  try {
    download(outputName(model, "rows.csv"), await model.thread.fitter.rows());
    toast("");
  } catch (error) {
    toast(messageOf(error));
  }
}

/** The report with all that the page has added: the comparison with the model before, and the analyses. */
function fullReport({ answers }: HeldModel, { report, comparison }: Fitted): Report {
  const [estimates, ...others] = report.sections;
  const analyses = [...answers.values()].map(({ section }) => section);
  return { ...report, sections: [...(comparison ? [comparison.section] : []), estimates, ...analyses, ...others] };
}

export function toolsView(model: HeldModel): View[] {
  const { fitted, summary } = model;
  if (!fitted) return [];
  const saveReport = () =>
    download(outputName(model, "report.html"), reportFile(fullReport(model, fitted), document), "text/html");
  const always = [button("Download report", saveReport), button("Code", () => showCode(model, fitted))];
  if (!summary.converged) return always.map(fixed);
  const others = [
    button("Download rows", () => saveRows(model)),
    button("Download tables", () => showTables(model)),
    button("Save model", () => showSave(model)),
  ];
  return [subjectFinder(model, fitted.groups), ...always.toSpliced(1, 0, ...others)].map(fixed);
}

function comparisonCard({ comparison }: Fitted, { returnTo }: Actions): View[] {
  if (!comparison) return [];
  const { before, section } = comparison;
  const back = fixed(button("Go back to the model before", () => returnTo(before)));
  const { node, show } = shownIf(() => models.includes(before), back);
  const card = make("div", {}, make("h2", {}, section.title), blocksNode(section.blocks), node);
  return [{ node: make("section", { className: "comparison", ariaLabel: "Comparison" }, card), show }];
}

/** Says so when the form no longer shows the model that is being read. */
export function staleNote({ number, fitted }: HeldModel): View {
  const isStale = () =>
    fitted !== undefined && JSON.stringify(requestOf(form.state)) !== JSON.stringify(fitted.request);
  return caption(
    () => (isStale() ? `This is model ${number}. The form has changed since it was fitted.` : ""),
    "stale",
  );
}

/** The report, with a button on each fix and each plot. */
export function reportView(model: HeldModel, actions: Actions): View[] {
  const { fitted, summary } = model;
  if (!fitted) return [];
  const report = make("div", { innerHTML: drawReport(fitted.report, document).text });
  for (const flag of report.querySelectorAll<HTMLElement>("[data-finding]")) {
    const fix = fitted.fixes[Number(flag.dataset.finding)];
    if (!fix || !flag.querySelector(".command")) continue;
    const apply = () => actions.applyFix(fix, model);
    flag
      .querySelector(".actions")
      ?.prepend(button("Apply the fix and compare", apply, flag.matches(".minor") ? "" : "primary"));
  }
  const { simpler } = fitted;
  const simplify = simpler && button("Fit the simpler model and compare", () => actions.applyFix(simpler, model));
  if (simplify) report.querySelector(".notes")?.after(simplify);
  offerPlots(report);
  report.addEventListener("pick", (event) => {
    const { group, id } = (event as CustomEvent).detail;
    showSubject(model, group, id);
  });
  const hint = summary.converged && fitted.groups.length > 0 && "Click a point in any plot to see that cluster’s rows.";
  return [
    fixed(make("p", { className: "aside hint" }, hint)),
    staleNote(model),
    ...comparisonCard(fitted, actions),
    fixed(report),
  ];
}
