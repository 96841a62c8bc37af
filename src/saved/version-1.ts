// Turns a file of format version 1 into today's. What is damaged passes through, for the reader to name.
import { limits } from "../limits.js";
import { crossProduct, matrixOf } from "../numeric/matrix.js";
import { isRecord } from "../table/table.js";

type Json = Record<string, unknown>;

/** The families that had a dispersion in version 1, which stored a number for it whatever the family. */
const WITH_DISPERSION: unknown[] = ["negbin", "gamma", "beta"];

const change = (json: unknown, convert: (own: Json) => Json): unknown =>
  isRecord(json) ? { ...json, ...convert(json) } : json;

const changeEach = (json: unknown, convert: (own: Json, place: number) => Json): unknown =>
  Array.isArray(json) ? json.map((entry, place) => change(entry, (own) => convert(own, place))) : json;

/** All random terms acted on the mean, and no correlation told visits or arms apart. */
const responseCoding = ({ groups, serial }: Json): Json => ({
  serial: change(serial, () => ({ visits: [], arms: [] })),
  groups: changeEach(groups, ({ parts }) => ({ terms: changeEach(parts, () => ({ predictor: "fixed" })) })),
});

/** The log dispersion and the serial correlation were single numbers, and there were no other blocks. */
function responseParameters({ logDispersion, serial }: Json, coding: unknown): Json {
  const options = isRecord(coding) && isRecord(coding.options) ? coding.options : {};
  return {
    dispersion: WITH_DISPERSION.includes(options.family) ? [logDispersion] : [],
    correlation: options.correlation === undefined ? [] : [serial],
    shape: [],
    mixture: [],
  };
}

/** Degrees of freedom were Satterthwaite's, and the directions were a root of the model's own covariance. */
function dfBasis({ covarianceSlopes: slopes, directions }: Json): Json | undefined {
  if (slopes === undefined) return undefined;
  const rows = (Array.isArray(directions) ? directions : []).map((row) => (Array.isArray(row?.fixed) ? row.fixed : []));
  const size = Math.min(rows[0]?.length ?? 0, limits.matrixColumns);
  const covariance = crossProduct(
    matrixOf(
      rows.map((row) => row.slice(0, size).map(Number)),
      size,
    ),
  );
  return { method: "satterthwaite", covariance: [...covariance], slopes };
}

export function fromVersion1(contents: Json): Json {
  const { kind, coding, estimates, directions } = contents;
  const markers = isRecord(coding) && Array.isArray(coding.markers) ? coding.markers : [];
  const parameters = (own: Json): Json =>
    kind === "joint"
      ? { markers: changeEach(own.markers, (marker, m) => responseParameters(marker, markers[m])) }
      : responseParameters(own, coding);
  return {
    ...contents,
    coding: change(
      coding,
      kind === "joint" ? () => ({ markers: changeEach(markers, responseCoding) }) : responseCoding,
    ),
    dfBasis: dfBasis(contents),
    estimates: change(estimates, parameters),
    directions: changeEach(directions, parameters),
  };
}
