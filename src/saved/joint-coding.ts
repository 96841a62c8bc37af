import { limits } from "../limits.js";
import type { JointCoding } from "../model/joint/design.js";
import { featureColumns } from "../model/joint/links.js";
import { effectNames } from "../model/joint/parameters.js";
import { eventCoding, hazardsOf } from "../model/joint/processes.js";
import { sum } from "../numeric/summary.js";
import {
  checked,
  converted,
  demand,
  demandAscending,
  demandDistinct,
  demandLength,
  either,
  type Field,
  finite,
  list,
  optional,
  record,
  text,
  whole,
} from "./field.js";
import { input, modelMatrix } from "./model-matrix.js";
import { associationName, baselineName, jointOptions } from "./options.js";
import { responseCoding } from "./response.js";

const MOST_KNOTS = 1000;
/** Of the hazards' coefficients, over all causes, strata and random effects. */
const MOST_COEFFICIENTS = 20_000_000;

const factor = () => checked(input(), ({ levels }, path) => demand(levels, path, "have levels"));

const baseline = () =>
  checked(
    record({ kind: baselineName(), knots: list(finite(), 0, MOST_KNOTS), horizon: finite() }),
    ({ knots, horizon }, path) => demandAscending([0, ...knots, horizon], `0, ${path}.knots and ${path}.horizon`),
  );

const covariates = (): Field<JointCoding["covariates"]> =>
  converted(
    record({ matrix: modelMatrix(), used: list(whole()) }),
    ({ matrix, used }, path) => {
      demand(
        used.every((column) => column < matrix.names.length),
        `${path}.used`,
        "be places among the columns",
      );
      demandAscending(used, `${path}.used`);
      return { coding: matrix, columns: used, names: used.map((column) => matrix.names[column]) };
    },
    ({ coding, columns }) => ({ matrix: coding, used: columns }),
  );

function checkParts(coding: JointCoding, path: string): void {
  const { markers, time, associations, outcome, causes, strata, recurrent } = coding;
  const subject = JSON.stringify(markers[0].groups[0].columns);
  for (const [m, marker] of markers.entries()) {
    const at = `${path}.markers[${m}]`;
    const { groups, time: own } = marker;
    demand(
      groups.length === 1 && JSON.stringify(groups[0].columns) === subject,
      `${at}.groups`,
      "be the subject alone",
    );
    demand(own?.recipe.kind === "column" && own.recipe.name === time, `${at}.time`, "be the time column");
  }
  const effects = effectNames(coding).length;
  demand(effects <= limits.randomEffects, `${path}.markers`, `have at most ${limits.randomEffects} random effects`);
  for (const [a, { marker, lag = 0 }] of associations.entries()) {
    demand(
      marker < markers.length && lag >= 0,
      `${path}.associations[${a}]`,
      "have one of the markers, and no negative lag",
    );
  }
  demandDistinct(
    associations.map(({ kind, marker, lag = 0 }) => `${kind} ${marker} ${lag}`),
    `${path}.associations`,
  );
  demand(causes.length > 0 || recurrent, `${path}.causes`, "have at least one entry");
  demandDistinct(causes, `${path}.causes`);
  demandDistinct(strata.labels, `${path}.strata.labels`);
  demandLength(outcome.status.levels ?? [], 1 + Math.max(1, causes.length), `${path}.outcome.status.levels`);
  const features = hazardsOf(coding).map(
    ({ process }) => eventCoding(coding, process).strata.labels.length * featureColumns(coding, process).width,
  );
  const coefficients = sum(features) * (1 + effects);
  demand(coefficients <= MOST_COEFFICIENTS, path, `give the hazards at most ${MOST_COEFFICIENTS} coefficients`);
}

const eventFields = () => ({
  baseline: baseline(),
  outcome: record({ entry: optional(input()), stop: input(), status: factor(), censored: text() }),
  covariates: covariates(),
  strata: record({ inputs: list(factor()), labels: list(text(), 1) }),
});

/** A bare name, which is all that format version 1 has, stands for that association with every marker. */
const association = () =>
  either(
    (value) => typeof value === "string",
    associationName(),
    record({ kind: associationName(), marker: whole(), lag: optional(finite()), modifiers: optional(modelMatrix()) }),
  );

/** How subjects are coded. */
export const jointCoding = (): Field<JointCoding> =>
  converted(
    record({
      options: jointOptions(),
      markers: list(responseCoding(), 1, limits.randomEffects),
      time: text(),
      associations: list(association(), 1),
      ...eventFields(),
      causes: list(text()),
      recurrent: optional(record(eventFields())),
      subset: optional(input()),
    }),
    (stored, path): JointCoding => {
      const associations = stored.associations
        .flatMap((entry) =>
          typeof entry === "string" ? stored.markers.map((_, marker) => ({ kind: entry, marker })) : entry,
        )
        .sort((a, b) => a.marker - b.marker);
      const coding = { ...stored, associations };
      checkParts(coding, path);
      return coding;
    },
    (coding) => coding,
  );
