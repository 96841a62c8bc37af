import { expect, test } from "vitest";
import { compareNatural, inVisitOrder } from "../../src/table/order.js";

test.each([
  [["Week 8", "Week 16", "Week 24"]],
  [["V1", "V2", "V10"]],
  [["Visit-1", "Visit-2", "visit 3"]],
  [["Day -7", "Day -1", "Day 0", "Day 1.5", "Day 10"]],
  [["Screening", "Baseline", "Day 10", "Week 2", "1 month", "Week 26", "Year 1", "End of study", "Follow-up"]],
  [["pre", "mid", "post"]],
  [["Cycle 1 Day 8", "Cycle 1 Day 15", "Cycle 2 Day 1"]],
  [["-2", "0.5", "8", "16"]],
])("%j", (visits) => {
  expect(visits.toReversed().sort(compareNatural)).toEqual(visits);
  expect(visits.toSorted().sort(compareNatural)).toEqual(visits);
});

test("a declared order comes before the natural one", () => {
  const column = { kind: "text", name: "visit", codes: Int32Array.of(0), levels: ["V10", "V2", "V1"] };
  expect(inVisitOrder(column, ["V10", "V1"])).toEqual(["V1", "V10"]);
  expect(inVisitOrder({ ...column, declared: true }, ["V1", "V10"])).toEqual(["V10", "V1"]);
});
