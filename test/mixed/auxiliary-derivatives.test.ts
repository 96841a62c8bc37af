import { describe, expect, test } from "vitest";
import { integratedLikelihood } from "../../src/fit/mixed.js";
import { generalizedStart } from "../../src/fit/start.js";
import { mixedQuadrature, planQuadrature } from "../../src/likelihood/clustered/mixed.js";
import { buildDesign } from "../../src/model/coding/build.js";
import { standardize } from "../../src/model/standardized.js";
import { toTable } from "../../src/table/convert.js";
import { clustered } from "../support/clustered.js";
import { differences } from "./several/support.js";

describe.each([
  { variance: "~ t + (1 |p| id)" },
  { variance: "~ (1 | id)", weights: "w" },
  { variance: "~ (1 |p| id)", formula: "y ~ t + x + (t |p| id)" },
  { family: "student", dispersion: "~ (1 |p| id)" },
  { family: "negbin", dispersion: "~ x + (1 |p| id)" },
  { family: "gamma", dispersion: "~ (0 + x |p| id)" },
  { family: "beta", dispersion: "~ (1 | id)" },
  { family: "poisson", zero: "~ x + (1 |p| id)" },
  { family: "negbin", zeroModel: "hurdle", zero: "~ x + (1 |p| id)", dispersion: "~ (1 |p| id)" },
])("%j", (choices) => {
  const options = { formula: "y ~ t + x + (1 |p| id)", ...choices };
  const standard = standardize(buildDesign(toTable(clustered(options, { clusters: 8, visits: 4 })), options));

  /** The value and its derivatives at a point that is no maximum. */
  async function measure(likelihood) {
    const point = (await generalizedStart(standard)).map((value, i) => value + 0.1 * Math.sin(i + 1));
    const gradient = new Float64Array(point.length);
    await likelihood.refine({ point, gradient, value: await likelihood.evaluate(point, gradient) });
    const position = { point, gradient, value: await likelihood.evaluate(point, gradient) };
    return { ...position, information: await likelihood.information(position) };
  }

  /** The largest differences of two gradients and of two informations, in units that the information sets. */
  function gapsTo({ gradient, information }, otherGradient, otherInformation) {
    const { length } = gradient;
    const scale = (i) => Math.max(1, Math.sqrt(Math.abs(information[i * length + i])));
    return [
      gradient.map((slope, i) => Math.abs(slope - otherGradient[i]) / scale(i)),
      information.map(
        (entry, at) => Math.abs(entry - otherInformation[at]) / (scale(at % length) * scale(Math.floor(at / length))),
      ),
    ].map((gaps) => Math.max(...gaps));
  }

  test("the derivatives on a fine grid are its differences, and those on the default nodes are close to them", async () => {
    const fine = mixedQuadrature(standard, planQuadrature(standard, standard.layout.factors[0].effects > 2 ? 21 : 41));
    const exact = await measure(fine);
    const differenced = await differences(fine, exact.point);
    const [slopeGap, informationGap] = gapsTo(exact, differenced.slopes, differenced.information);
    const refined = await measure(await integratedLikelihood(standard));
    const [slopeError, informationError] = gapsTo(exact, refined.gradient, refined.information);
    expect(slopeGap).toBeLessThan(1e-4);
    expect(informationGap).toBeLessThan(1e-3);
    // These would move an estimate by 0.005 standard errors, and a standard error by half a percent.
    expect(slopeError).toBeLessThan(0.005);
    expect(informationError).toBeLessThan(0.01);
  });
});
