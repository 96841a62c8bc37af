// The fields of the model: the few that most models need, and every other option under "More options".

import type { OptionSpec } from "../../src/workbench.js";
import { button, fixed, grouped, make, rebuiltOn, type View } from "../dom.js";
import type { Culprit } from "../state/blame.js";
import {
  CHECK_OPTIONS,
  DATA,
  type FormState,
  familyNameOf,
  MARKER_OPTIONS,
  markersOf,
  sharedOptions,
  withCluster,
  withMarkerOption,
  withNewMarker,
  withOption,
  withoutMarker,
} from "../state/form-state.js";
import { labelOf } from "../state/option-text.js";
import { form } from "../store.js";
import { datasets } from "../tables.js";
import type { ColumnProfile } from "../work/profile.js";
import {
  clusterMenu,
  familyChoices,
  linkChoices,
  outcomeMenus,
  predictorTicks,
  responseMenu,
  slopeTicks,
} from "./builder.js";
import type { Binding } from "./controls.js";
import { columnChoices, type Field, fieldGrid, optionField } from "./fields.js";
import { fileField } from "./file-field.js";

export const dataColumns = (): ColumnProfile[] => datasets.get(DATA)?.profile.columns ?? [];

/** The event formula may read the table of events too. Its columns come first, as they do in the fit. */
function eventColumns(): ColumnProfile[] {
  const all = ["events", DATA].flatMap((slot) => datasets.get(slot)?.profile.columns ?? []);
  return all.filter(({ name }, place) => all.findIndex((other) => other.name === name) === place);
}

const sharedBinding = (name: string): Binding => ({
  get: () => form.state.options[name] ?? "",
  set: (text, group) => form.update((state) => withOption(state, name, text), group),
});

const markerBinding = (place: number, name: string): Binding => ({
  get: () => form.state.markers[place][name] ?? "",
  set: (text, group) => form.update((state) => withMarkerOption(state, place, name, text), group),
});

/** The fields on show, by option and marker. */
const fields = new Map<string, Field>();
const keyOf = (name: string, marker: number): string =>
  MARKER_OPTIONS.some((spec) => spec.name === name) ? `${name} ${marker}` : name;

export const fieldOf = ({ name, marker }: Culprit): Field | undefined => fields.get(keyOf(name, marker));

function enter(name: string, marker: number, field: Field): Field {
  fields.set(keyOf(name, marker), field);
  return field;
}

function sharedField(spec: OptionSpec): Field {
  if (spec.type === "table") return enter(spec.name, 0, fileField(spec));
  const isMeasured = ({ kind }: ColumnProfile) => kind === "number" || (kind === "date" && spec.name === "time");
  const choices = spec.type === "column" ? () => columnChoices(dataColumns(), isMeasured) : undefined;
  return enter(spec.name, 0, optionField(spec, sharedBinding(spec.name), { choices, isBrief: spec.name === "time" }));
}

function markerField(spec: OptionSpec, place: number, label?: string): Field {
  const { name } = spec;
  const menus: Record<string, Parameters<typeof optionField>[2]> = {
    family: { choices: () => familyChoices(markerBinding(place, "formula"), dataColumns), isBrief: true },
    link: { choices: () => linkChoices(familyNameOf(form.state.markers[place])) },
  };
  return enter(name, place, optionField(spec, markerBinding(place, name), { label, ...menus[name] }));
}

const specOf = (specs: OptionSpec[], name: string) => specs.find((spec) => spec.name === name) as OptionSpec;

/** One marker's fields. `between` stands after its response and family. */
function markerFields(place: number, between: View[]): View[] {
  const formula = markerBinding(place, "formula");
  return [
    responseMenu(formula, dataColumns),
    markerField(specOf(MARKER_OPTIONS, "family"), place),
    ...between,
    predictorTicks("Predictors", formula, dataColumns),
    slopeTicks(formula, () => form.state.options.time, dataColumns),
    markerField(specOf(MARKER_OPTIONS, "formula"), place),
  ];
}

/** The fields are laid out anew, so the keyboard's focus is moved to the last marker's first menu. */
function changeMarkers(change: (state: FormState) => FormState): void {
  form.update(change);
  const family = fieldOf({ name: "family", marker: form.state.markers.length - 1 });
  family?.node.parentElement?.querySelector("select")?.focus();
}

function markerCard(place: number): View {
  const remove = button("Remove", () => changeMarkers((state) => withoutMarker(state, place)));
  remove.ariaLabel = `Remove marker ${place + 1}`;
  const card = make("fieldset", { className: "marker field whole" }, make("legend", {}, `Marker ${place + 1}`), remove);
  return grouped(card, [fieldGrid(markerFields(place, []))]);
}

function eventFields(shared: OptionSpec[]): View[] {
  const event = sharedBinding("event");
  const add = button("Add a marker", () => changeMarkers(withNewMarker));
  return [
    fixed(make("div", { className: "field whole" }, add)),
    ...outcomeMenus(event, eventColumns),
    predictorTicks("Predictors of the event", event, eventColumns),
    sharedField(specOf(shared, "event")),
  ];
}

const more = make("details");

/** "More options" opens when an option in it is set, whether by a fix, an example or undo. */
function moreOptions(): View {
  const { kind } = form.state;
  const places = [...markersOf(form.state).keys()];
  const own = MARKER_OPTIONS.filter(({ name }) => !fieldOf({ name, marker: 0 }));
  const shared = [...sharedOptions(kind), ...CHECK_OPTIONS].filter(({ name }) => !fields.has(name));
  const labelFor = (name: string, place: number) =>
    places.length > 1 ? `${labelOf(name)} of marker ${place + 1}` : undefined;
  const grid = fieldGrid([
    ...own.flatMap((spec) => places.map((place) => markerField(spec, place, labelFor(spec.name, place)))),
    ...shared.map(sharedField),
  ]);
  more.replaceChildren(make("summary", {}, "More options"), grid.node);
  let known = "";
  return {
    node: more,
    show() {
      const { options, files } = form.state;
      const set = [
        ...shared.filter(({ name }) => options[name] || files[name]),
        ...own.filter(({ name }) => markersOf(form.state).some((marker) => marker[name])),
      ].map(({ name }) => name);
      if (set.length > 0 && set.join() !== known) more.open = true;
      known = set.join();
      grid.show();
    },
  };
}

function layOut(): View[] {
  const { kind } = form.state;
  const shared = sharedOptions(kind);
  const places = [...markersOf(form.state).keys()];
  fields.clear();
  const setCluster = (cluster: string) => form.update((state) => withCluster(state, cluster));
  const subjects = [
    clusterMenu(markerBinding(0, "formula"), setCluster, dataColumns),
    sharedField(specOf(shared, "time")),
  ];
  const markers = places.length > 1 ? [...subjects, ...places.map(markerCard)] : markerFields(0, subjects);
  return [fieldGrid([...markers, ...(kind === "joint" ? eventFields(shared) : [])]), moreOptions()];
}

export const modelFields = (node: HTMLElement): View =>
  rebuiltOn(() => [form.state.kind, markersOf(form.state).length], layOut, node);
