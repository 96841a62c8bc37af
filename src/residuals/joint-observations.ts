import { type JointFit, jointParametersOf } from "../fit/joint/result.js";
import { jointEffects, markerEffects } from "./joint-effects.js";
import { leaveOneOutResiduals, sequentialJointResiduals } from "./joint-rows.js";
import { lazyColumns } from "./lazy-columns.js";
import { type Observations, observe } from "./observations.js";

/** Marker by marker. A column that only some markers have is NaN for the others. */
export interface JointObservations extends Observations {
  /** With several markers: the 1-based position in the formula array. */
  marker?: Int32Array;
}

type Makers = Parameters<typeof lazyColumns<Observations>>[0];

/** A maker for each column that any of the `parts` has, none of which is read. The part with the most sets their order. */
function makersFor(parts: Observations[], make: (name: keyof Observations) => unknown): Makers {
  const names = parts.map((part) => Object.keys(part)).sort((a, b) => b.length - a.length);
  return Object.fromEntries(names.flat().map((name) => [name, () => make(name as keyof Observations)])) as Makers;
}

/** Each marker's columns. `std_loo` and `std_sequential` do not depend on the options `effects` and `information`. */
export function markerObservations(fit: JointFit): Observations[] {
  const { design } = fit;
  const parameters = jointParametersOf(fit);
  return design.markers.map((marker, m) =>
    observe(marker, parameters.markers[m], markerEffects(design, jointEffects(fit), m), {
      leftOut: () => leaveOneOutResiduals(design, parameters, m),
      sequential: () => sequentialJointResiduals(design, parameters, m),
    }),
  );
}

export function jointObservations(fit: JointFit): JointObservations {
  const parts = markerObservations(fit);
  if (parts.length === 1) return parts[0];
  const lengths = fit.design.markers.map(({ rows }) => rows.length);
  const stack = <Values extends Int32Array | Float64Array>(
    make: new (length: number) => Values,
    part: (m: number) => ArrayLike<number>,
  ) => {
    const stacked = new make(lengths.reduce((total, length) => total + length));
    for (let m = 0, at = 0; m < parts.length; at += lengths[m++]) stacked.set(part(m), at);
    return stacked;
  };
  return lazyColumns<JointObservations>({
    ...makersFor(parts, (name) =>
      stack(Float64Array, (m) => parts[m][name] ?? new Float64Array(lengths[m]).fill(Number.NaN)),
    ),
    row: () => stack(Int32Array, (m) => parts[m].row),
    marker: () => stack(Int32Array, (m) => new Int32Array(lengths[m]).fill(m + 1)),
  });
}
