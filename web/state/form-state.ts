// Everything that the user has entered lives in one `FormState`. The controls only show it, and ask for changes to it.

import {
  DIAGNOSE_OPTIONS,
  type FamilyName,
  inputOptions,
  linksOf,
  MODEL_OPTIONS,
  type ModelKind,
  type OptionSpec,
  READ_OPTIONS,
  type ReadOptions,
} from "../../src/workbench.js";
import { formulaPartsOf, setCluster } from "./formula-edits.js";
import { type Options, optionValuesOf, parseOption, type Texts, textOf } from "./option-text.js";

/** A file of the user's, or an example. */
export interface Source {
  file: File;
  title?: string;
  credit?: string;
}

export interface ChosenFile {
  source: Source;
  /** The options of `readTable`. */
  reading: Texts;
}

export interface FormState {
  /** By slot: `data`, the name of an option that takes a table, or `newData` and the like for predictions. */
  files: Readonly<Record<string, ChosenFile | undefined>>;
  kind: ModelKind;
  /** The formula, family and link of each marker. A mixed model shows the first, and the others wait. */
  markers: readonly Texts[];
  /** The other options of both kinds of model, so that switching between them loses nothing. */
  options: Texts;
  /** The options of each analysis of a fitted model. */
  analyses: Readonly<Record<string, Texts | undefined>>;
}

/** A model as the library takes it, without its tables. */
export interface ModelRequest {
  kind: ModelKind;
  options: Options;
}

export const DATA = "data";
export const EMPTY_FORM: FormState = { files: {}, kind: "mixed", markers: [{}], options: {}, analyses: {} };

/** The options that a mixed model takes once and a joint model takes for each marker, as a mixed model takes them. */
export const MARKER_OPTIONS: OptionSpec[] = MODEL_OPTIONS.mixed.filter(
  ({ name, list }) => !list && MODEL_OPTIONS.joint.some((spec) => spec.name === name && spec.list),
);

/** The options of the checks that follow each fit. */
export const CHECK_OPTIONS: OptionSpec[] = DIAGNOSE_OPTIONS.filter(({ name }) => name === "timeLimit").map((spec) => ({
  ...spec,
  help: "the most seconds that the checks may take",
}));

export const sharedOptions = (kind: ModelKind): OptionSpec[] =>
  inputOptions(kind).filter(({ name }) => !MARKER_OPTIONS.some((spec) => spec.name === name));

/** The slots of the files that a kind of model reads. */
export const modelSlots = (kind: ModelKind): string[] => [
  DATA,
  ...inputOptions(kind)
    .filter(({ type }) => type === "table")
    .map(({ name }) => name),
];

export const markersOf = ({ kind, markers }: FormState): readonly Texts[] =>
  kind === "mixed" ? markers.slice(0, 1) : markers;

export const familyNameOf = ({ family }: Texts): FamilyName => (family || "gaussian") as FamilyName;

/** One option for all markers. A list has no gaps, so a marker that leaves the option alone gets its default. */
function markerValue(spec: OptionSpec, markers: readonly Texts[]): unknown {
  const values = markers.map((marker) => parseOption(spec, marker[spec.name]));
  if (values.length === 1 || values.every((value) => value === undefined)) return values[0];
  const usual = (marker: Texts) => (spec.name === "link" ? linksOf(familyNameOf(marker))[0] : (spec.default ?? ""));
  return values.map((value, place) => value ?? usual(markers[place]));
}

export function requestOf(state: FormState): ModelRequest {
  const own = MARKER_OPTIONS.map((spec) => [spec.name, markerValue(spec, markersOf(state))]);
  const given = Object.fromEntries(own.filter(([, value]) => value !== undefined));
  return { kind: state.kind, options: { ...given, ...optionValuesOf(sharedOptions(state.kind), state.options) } };
}

/** Shows a model in the form. What only the other kind of model has stays as it was. */
export function withRequest(state: FormState, { kind, options }: ModelRequest): FormState {
  const textsOf = (specs: OptionSpec[], pick: (value: unknown) => unknown) =>
    Object.fromEntries(specs.map((spec) => [spec.name, textOf(spec, pick(options[spec.name]))]));
  const markers = [options.formula]
    .flat()
    .map((_, place) => textsOf(MARKER_OPTIONS, (value) => (Array.isArray(value) ? value[place] : value)));
  return {
    ...state,
    kind,
    markers: kind === "mixed" ? [...markers, ...state.markers.slice(1)] : markers,
    options: { ...state.options, ...textsOf(sharedOptions(kind), (value) => value) },
  };
}

export const withOption = (state: FormState, name: string, text: string): FormState => ({
  ...state,
  options: { ...state.options, [name]: text },
});

export const withMarkerOption = (state: FormState, place: number, name: string, text: string): FormState => ({
  ...state,
  markers: state.markers.with(place, { ...state.markers[place], [name]: text }),
});

/** All markers are measured on the same subjects, so they change their grouping factor together. */
export const withCluster = (state: FormState, cluster: string): FormState => ({
  ...state,
  markers: state.markers.map(({ formula = "", ...rest }) => ({
    ...rest,
    formula: formulaPartsOf(formula) ? setCluster(formula, cluster) : formula,
  })),
});

export function withNewMarker(state: FormState): FormState {
  const cluster = formulaPartsOf(state.markers[0].formula ?? "")?.cluster ?? "";
  return { ...state, markers: [...state.markers, { formula: setCluster("", cluster) }] };
}

export const withoutMarker = (state: FormState, place: number): FormState => ({
  ...state,
  markers: state.markers.toSpliced(place, 1),
});

export const withFile = (state: FormState, slot: string, file?: ChosenFile): FormState => ({
  ...state,
  files: { ...state.files, [slot]: file },
});

/**
 * Other data. The attached tables described the earlier subjects, so they go. The model stays if the new data have
 * its response.
 */
export function withData(state: FormState, file: ChosenFile, columns: string[]): FormState {
  const response = formulaPartsOf(state.markers[0].formula ?? "")?.responseColumns ?? [];
  const isKept = response.length === 0 || response.some((name) => columns.includes(name));
  return { ...(isKept ? state : EMPTY_FORM), files: { [DATA]: file } };
}

/** These say where a table lies in its file and how it is laid out. The others say how all the files were written. */
const ABOUT_ONE_FILE = ["sheet", "wide"];

/** The options of reading that a slot has controls for. As in the command, an attached table shares the data's. */
export const readSpecsOf = (slot: string): OptionSpec[] =>
  READ_OPTIONS.filter(({ name }) => modelSlots("joint").indexOf(slot) < 1 || name === "sheet");

export function readOptionsOf({ files }: FormState, slot: string, reading: Texts): ReadOptions {
  const own = readSpecsOf(slot);
  const shared = READ_OPTIONS.filter((spec) => !own.includes(spec) && !ABOUT_ONE_FILE.includes(spec.name));
  return { ...optionValuesOf(shared, files[DATA]?.reading), ...optionValuesOf(own, reading) };
}

/** Whether two states read the same tables into these slots. */
export const haveSameFiles = (a: FormState, b: FormState, slots: string[]): boolean =>
  slots.every((slot) => {
    const [first, second] = [a, b].map((state) => {
      const file = state.files[slot];
      return { source: file?.source, options: file && JSON.stringify(readOptionsOf(state, slot, file.reading)) };
    });
    return first.source === second.source && first.options === second.options;
  });

/** Goes back to an earlier fit: its files and its model. */
export function withModelOf(state: FormState, earlier: FormState): FormState {
  const files = Object.fromEntries(modelSlots(earlier.kind).map((slot) => [slot, earlier.files[slot]]));
  const others = state.files[DATA]?.source === earlier.files[DATA]?.source ? state.files : {};
  return withRequest({ ...state, files: { ...others, ...files } }, requestOf(earlier));
}
