import { drawReport, reportFile } from "../../src/workbench.js";
import { button, find, make, messageOf } from "../dom.js";
import { menu } from "../form/fields.js";
import type { Result } from "../session.js";
import { toast } from "../status.js";
import type { Request } from "../work/reader.js";
import { blocksNode, outputName, showCode, showSave, showSubject } from "./dialogs.js";
import { download, offerPlots } from "./downloads.js";

/** Fits another model. `isFix` asks for it to be set beside the present one. */
type Refit = (request: Request, isFix: boolean) => void;

/** What clicking a point does, for the keyboard, and for a cluster that no picture shows. */
function subjectFinder(result: Result): HTMLElement {
  const group = Object.assign(menu(result.groups), { ariaLabel: "Grouping factor", hidden: result.groups.length < 2 });
  group.style.width = "auto";
  const id = make("input", {
    type: "text",
    required: true,
    ariaLabel: "Id to look at",
    placeholder: group.hidden ? `Find ${group.value}` : "Find id",
  });
  const onsubmit = (event: Event) => {
    event.preventDefault();
    showSubject(result, group.value, id.value.trim());
  };
  return make("form", { onsubmit }, group, id, make("button", { type: "submit" }, "Show"));
}

async function saveRows(result: Result): Promise<void> {
  toast("Computing the rows…");
  try {
    download(outputName(result, "rows.csv"), await result.thread.fitter.rows());
    toast("");
  } catch (error) {
    toast(messageOf(error));
  }
}

function toolsOf(result: Result): HTMLElement[] {
  const saveReport = () =>
    download(outputName(result, "report.html"), reportFile(result.report, document), "text/html");
  const always = [button("Download report", saveReport), button("Code", () => showCode(result))];
  if (!result.converged) return always;
  const fitted = [button("Download rows", () => saveRows(result)), button("Save model", () => showSave(result))];
  return [subjectFinder(result), ...always.toSpliced(1, 0, ...fitted)];
}

function comparisonOf({ comparison }: Result, refit: Refit): HTMLElement[] {
  if (!comparison) return [];
  const back = button("Go back to the model before", () => refit(comparison.earlier, false));
  const card = make("div", {}, make("h2", {}, "Before and after the fix"), blocksNode(comparison.blocks), back);
  return [make("section", { className: "comparison", ariaLabel: "Comparison" }, card)];
}

/** The report, with a button on each fix and each plot. */
export function showResult(result: Result, refit: Refit): void {
  const { kind, options } = result.request;
  const report = make("div", { innerHTML: drawReport(result.report, document).text });
  for (const flag of report.querySelectorAll<HTMLElement>("[data-finding]")) {
    const fix = result.fixes[Number(flag.dataset.finding)];
    if (!fix || !flag.querySelector(".command")) continue;
    const apply = () => refit({ kind, options: { ...fix, events: options.events } }, true);
    flag
      .querySelector(".actions")
      ?.prepend(button("Apply the fix and compare", apply, flag.matches(".minor") ? "" : "primary"));
  }
  offerPlots(report);
  report.addEventListener("pick", (event) => {
    const { group, id } = (event as CustomEvent).detail;
    showSubject(result, group, id);
  });
  find("#report-view").replaceChildren(
    make("p", { className: "aside hint" }, result.converged && "Click a point in any plot to see that cluster’s rows."),
    ...comparisonOf(result, refit),
    report,
  );
  find("#tools").replaceChildren(...toolsOf(result));
}
