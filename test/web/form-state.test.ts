import { describe, expect, it } from "vitest";
import { fitJoint, fitMixed, readTable } from "../../src/index.js";
import { READ_OPTIONS } from "../../src/options/reading.js";
import { culpritOf, inPageWords } from "../../web/state/blame.js";
import {
  EMPTY_FORM,
  haveSameFiles,
  readOptionsOf,
  requestOf,
  withData,
  withFile,
  withModelOf,
  withoutMarker,
  withRequest,
} from "../../web/state/form-state.js";
import { History } from "../../web/state/history.js";
import { optionValuesOf } from "../../web/state/option-text.js";
import { commandOf, scriptOf } from "../../web/views/code.js";
import { profileOf } from "../../web/work/profile.js";

const file = (name, reading = {}) => ({ source: { file: new File([], name) }, reading });
const JOINT = {
  kind: "joint",
  options: {
    formula: ["log(bili) ~ day + (1 | id)", "ascites ~ day + (1 | id)"],
    family: ["gaussian", "binomial"],
    event: "Surv(futime, status == 2) ~ age",
    time: "day",
    knots: [500, 1500.5],
    association: ["value", "slope"],
    reference: { sex: "m" },
    contrasts: "sum",
  },
};
const joint = withRequest({ ...EMPTY_FORM, files: { data: file("visits.csv"), events: file("ends.xlsx") } }, JOINT);

describe("the form's state", () => {
  it("gives back the model that it was given", () => expect(requestOf(joint)).toEqual(JOINT));

  it("keeps a family with its marker when another marker goes", () => {
    expect(requestOf(withoutMarker(joint, 0)).options).toMatchObject({
      formula: "ascites ~ day + (1 | id)",
      family: "binomial",
    });
  });

  it("gives a marker its family's usual link when only another marker names one", () => {
    const markers = joint.markers.with(1, { ...joint.markers[1], link: "probit" });
    expect(requestOf({ ...joint, markers }).options.link).toEqual(["identity", "probit"]);
  });

  it("keeps the event and the second marker through a mixed model and its fix", () => {
    const mixed = requestOf({ ...joint, kind: "mixed" });
    expect(Object.keys(mixed.options).sort()).toEqual(["contrasts", "family", "formula", "reference", "time"]);
    expect(requestOf({ ...withRequest(joint, mixed), kind: "joint" })).toEqual(JOINT);
  });

  it("drops attached files with their data, and keeps a model whose response the new data have", () => {
    const next = withData(joint, file("other.csv"), ["bili", "day", "id"]);
    expect(Object.keys(next.files)).toEqual(["data"]);
    expect(requestOf(next)).toEqual(JOINT);
    expect(requestOf(withData(joint, file("sleep.csv"), ["Reaction"])).options).toEqual({});
  });

  it("goes back to an earlier fit's files and model", () => {
    const later = withData(joint, file("sleep.csv"), ["Reaction"]);
    expect(haveSameFiles(later, joint, ["data", "events"])).toBe(false);
    expect(haveSameFiles(withModelOf(later, joint), joint, ["data", "events"])).toBe(true);
    expect(requestOf(withModelOf(later, joint))).toEqual(JOINT);
  });

  it("reads an attached table as the data are read, but for its sheet, and says so in the code", () => {
    const state = withFile(
      withFile(joint, "data", file("book.xlsx", { sheet: "visits", missing: "-9" })),
      "events",
      file("book.xlsx", { sheet: "ends" }),
    );
    expect(readOptionsOf(state, "events", { sheet: "ends" })).toEqual({ missing: ["-9"], sheet: "ends" });
    expect(commandOf(state)).toMatch(/^npx mixlens joint book\.xlsx .* --events book\.xlsx .* --events-sheet ends /);
    expect(scriptOf(state)).toContain(
      'const events = await readTable("book.xlsx", {"missing":["-9"],"sheet":"ends"});',
    );
  });
});

it.each([
  ["-999,0", ["-999,0"]],
  ["-999, 0", ["-999", "0"]],
  ["-999,-99", ["-999", "-99"]],
  ["-999,0\nn.a.; 9,9", ["-999,0", "n.a.", "9,9"]],
])("reads %j under Missing as %j", (missing, codes) => {
  expect(optionValuesOf(READ_OPTIONS, { missing })).toEqual({ missing: codes });
});

it("undoes a run of keystrokes at once, and redoes it", () => {
  const history = new History("");
  for (const letter of "abc") history.update((text) => text + letter, "box");
  history.update((text) => `${text}!`);
  const seen = ["undo", "undo", "undo", "redo", "redo"].map((step) => {
    history[step]();
    return history.state;
  });
  expect(seen).toEqual(["abc", "", "", "abc", "abc!"]);
});

describe("an error", async () => {
  const data = await readTable("data/pbcseq.csv");
  const [first] = JOINT.options.formula;
  const base = { formula: first, event: JOINT.options.event, time: "day" };

  it.each([
    ["family", 0, "mixed", { formula: "bili ~ day + (1 | id)", family: "poisson" }],
    ["family", 0, "mixed", { formula: "sex ~ day + (1 | id)" }],
    ["link", 0, "mixed", { formula: first, link: "probit" }],
    ["nodes", 0, "mixed", { formula: first, nodes: 0 }],
    ["variance", 0, "mixed", { formula: first, variance: "~ dya" }],
    ["time", 0, "joint", { ...base, time: "sex" }],
    ["event", 0, "joint", { ...base, event: "Surv(futime, status) ~ age" }],
    ["event", 0, "joint", { ...base, event: "Surv(age, status == 2) ~ 1" }],
    ["formula", 1, "joint", { ...base, formula: [first, "albumn ~ day + (1 | id)"] }],
    ["family", 1, "joint", { ...base, formula: [first, "albumin ~ day + (1 | id)"], family: ["gaussian", "beta"] }],
  ])("marks %s of marker %i", async (name, marker, kind, options) => {
    const message = await (kind === "mixed" ? fitMixed : fitJoint)(data, options).catch((error) => error.message);
    expect(culpritOf(message, withRequest(EMPTY_FORM, { kind, options })), message).toMatchObject({ name, marker });
  });

  it("names a field in place of a flag", () => {
    expect(inPageWords("Choose one with --sheet. Set --date-order to dmy.")).toBe(
      "Choose one with “Sheet”. Set “Date order” to dmy.",
    );
  });
});

it("says what each column suits, and which names are repeated", async () => {
  const rows = ["1,a,0,0.5,1,1", "1,b,3,0.25,1,2", "2,a,1,0.75,2,3"];
  const { columns, notes } = profileOf(await readTable(new Blob([["id,arm,count,share,x,x", ...rows].join("\n")])));
  const [id, arm, count, share] = columns;
  expect([id.canGroup, share.canGroup]).toEqual([true, false]);
  expect(["binomial", "poisson", "gaussian"].map((name) => arm.families.includes(name))).toEqual([true, false, false]);
  expect(["poisson", "gamma", "beta"].map((name) => count.families.includes(name))).toEqual([true, false, false]);
  expect(["poisson", "gamma", "beta"].map((name) => share.families.includes(name))).toEqual([false, true, true]);
  expect(notes.join()).toContain('Duplicate column name "x"');
});
