// The first property: after a converged fit nothing throws, and no output holds a NaN that is not explained.

/** The paths of the numbers within a value that are not finite. An interval may be open, so only NaN counts there. */
function nonFinite(value, path) {
  if (typeof value === "number") {
    const isInterval = /\.(lower|upper|df)$/.test(path);
    return (isInterval ? Number.isNaN(value) : !Number.isFinite(value)) ? [`${path} is ${value}`] : [];
  }
  if (typeof value === "string") return /\b(NaN|undefined|Infinity)\b/.test(value) ? [`${path} says "${value}"`] : [];
  if (ArrayBuffer.isView(value) || Array.isArray(value)) return [...value].flatMap((each) => nonFinite(each, path));
  if (!value || typeof value !== "object") return [];
  return Object.keys(value).flatMap((key) => nonFinite(value[key], `${path}.${key}`));
}

function expectFinite(value, path) {
  const found = [...new Set(nonFinite(value, path))];
  if (found.length) throw new Error(found.slice(0, 3).join("; "));
}

/** Under separation the docs promise infinite estimates, and a note that says so. */
function checkParameters(model) {
  const statistics = model.statistics();
  expectFinite(statistics, "statistics");
  const isExplained = ({ estimate }) =>
    !Number.isFinite(estimate) && model.fit.unbounded && statistics.notes.length > 0;
  const rows = model.parameters().filter((row) => !isExplained(row));
  for (const row of rows) expectFinite(row, `${row.component} ${row.term}`);
  const bare = rows.find(({ component, se }) => ["fixed", "event", "association"].includes(component) && !(se > 0));
  if (bare && !statistics.notes.length) throw new Error(`${bare.component} ${bare.term} has no standard error`);
}

/** With several markers, a column that only some of them have is NaN in all the rows of the others. */
async function checkObservations(model) {
  const { marker, ...columns } = await model.observations();
  for (const [name, values] of Object.entries(columns)) {
    const parts = marker ? [1, 2].map((m) => values.filter((_, i) => marker[i] === m)) : [values];
    const present = parts.filter((part) => !part.every(Number.isNaN));
    expectFinite(present.length ? present : parts, name);
  }
  expectFinite(await model.randomEffects(), "randomEffects");
  if (model.kind === "joint") expectFinite(await model.subjects(), "subjects");
}

/** A saved model must predict what the fitted one does. */
async function checkPredictions(library, model, { rows, episodes, events }) {
  const saved = await library.loadModel(await model.save({ effects: true }));
  const some = rows.filter((_, i) => i % 20 === 0);
  for (const target of ["conditional", "marginal", "zero"]) {
    const options = { target, ...(model.kind === "joint" && { marker: 1 }) };
    const [own, restored] = [await model.predict(some, options), await saved.predict(some, options)];
    expectFinite(own, target);
    for (const column of ["estimate", "se"]) {
      const at = own[column].findIndex(
        (value, i) => !(Math.abs(value - restored[column][i]) <= 1e-6 * Math.abs(value)),
      );
      if (at >= 0)
        throw new Error(`the ${target} ${column} is ${own[column][at]}, and ${restored[column][at]} once saved`);
    }
  }
  if (model.kind === "mixed") return;
  const ofSubject = (table) => table?.filter(({ g }) => g === rows[0].g);
  const request = {
    from: rows[0].stop / 2,
    window: 1,
    laterVisits: "ignore",
    episodes: ofSubject(episodes),
    events: ofSubject(events),
  };
  expectFinite(await saved.survival(ofSubject(rows), request), "survival");
}

/** A time limit would make the findings depend on the machine. */
export const diagnose = (model, control) => model.diagnose({ ...control, timeLimit: 1e5 });

async function checkReport(model, diagnosis, control) {
  const html = await model.report({ ...control, diagnosis });
  const [broken] = html.replace(/<script.*?<\/script>/gs, "").match(/.{0,60}(NaN|undefined|Infinity).{0,20}/) ?? [];
  if (broken) throw new Error(`the report holds ${broken}`);
}

/** Runs each output as a step of the trial. Returns the diagnosis, if it was made. */
export async function checkOutputs({ library, step, does }, model, drawn) {
  await step("parameters", () => checkParameters(model));
  await step("observations", () => checkObservations(model));
  await step("predict", () => checkPredictions(library, model, drawn));
  if (!does.diagnose) return undefined;
  const diagnosis = await step("diagnose", (control) => diagnose(model, control));
  if (!diagnosis) return undefined;
  await step("findings", () => expectFinite(diagnosis, "diagnosis"));
  if (does.report) await step("report", (control) => checkReport(model, diagnosis, control));
  return diagnosis;
}
