import { InputError } from "../errors.js";
import type { Input } from "./coding.js";
import { listLevels, sortTexts } from "./level-names.js";
import { referenceOf } from "./levels.js";
import type { Sample } from "./recipe.js";

/** Stands for a reference level that neither the data nor the names tell. No cell holds it: an empty one is missing. */
const UNKNOWN = "";

/** The level of each input in a column's name, such as `sexm:year`, if the name is one of this product's. */
function readName(name: string, inputs: Input[]): string[] | undefined {
  const suffixes: string[] = [];
  let rest = name;
  for (const [k, input] of inputs.entries()) {
    if (!rest.startsWith(input.label)) return undefined;
    const end = k + 1 < inputs.length ? rest.indexOf(`:${inputs[k + 1].label}`, input.label.length) : rest.length;
    if (end < 0) return undefined;
    const suffix = rest.slice(input.label.length, end);
    if (input.levels ? suffix === "" : !(input.basis ? /^\d*$/ : /^$/).test(suffix)) return undefined;
    suffixes.push(suffix);
    rest = rest.slice(end + 1);
  }
  return suffixes;
}

function sortsFirst(level: string, others: string[]): boolean {
  const numeric = [level, ...others].every((text) => !Number.isNaN(Number(text)));
  return numeric ? others.every((other) => Number(level) < Number(other)) : sortTexts([level, ...others])[0] === level;
}

function mergeLevels(input: Input, named: string[], sample: Sample): string[] {
  const present = input.levels as string[];
  const unnamed = present.filter((level) => !named.includes(level));
  if (unnamed.length === 0) return [UNKNOWN, ...named];
  const [first] = unnamed;
  const isCertain = first === referenceOf(input, sample) || named.every((level) => present.includes(level));
  if (!isCertain && !sortsFirst(first, named)) {
    throw new InputError(
      `The parameters have ${input.label} at ${listLevels(named)}, and the data hold ${JSON.stringify(first)}. ` +
        "Add its parameter, or say that it is the reference level with the option reference.",
    );
  }
  const rest = named.every((level) => present.includes(level)) ? present : [...named, ...unnamed];
  return [first, ...rest.filter((level) => level !== first)];
}

/**
 * Completes the factors' levels from the column names of a model fitted elsewhere, for data that hold only some of
 * them. The reference is the level that the terms with contrasts do not mention.
 */
export function completeLevels(
  inputs: Input[],
  products: number[][],
  contrasts: boolean[][],
  names: string[],
  sample: Sample,
): Input[] {
  const specificity = (t: number) => products[t].reduce((total, place) => total + inputs[place].label.length + 1, 0);
  const candidates = [...products.keys()].sort((a, b) => specificity(b) - specificity(a));
  const mentions = inputs.map(() => ({ contrasted: new Set<string>(), complete: new Set<string>() }));
  for (const name of names) {
    for (const t of candidates) {
      const suffixes = readName(
        name,
        products[t].map((place) => inputs[place]),
      );
      if (!suffixes) continue;
      for (const [k, suffix] of suffixes.entries())
        mentions[products[t][k]][contrasts[t][k] ? "contrasted" : "complete"].add(suffix);
      break;
    }
  }
  return inputs.map((input, place) => {
    // Numbered contrasts do not name their levels, and labels have come with the formula.
    if (!input.levels || input.contrasts || input.labels) return input;
    const { contrasted, complete } = mentions[place];
    if (complete.size === 0)
      return contrasted.size === 0 ? input : { ...input, levels: mergeLevels(input, [...contrasted], sample) };
    const references = [...complete].filter((level) => !contrasted.has(level));
    return { ...input, levels: [...new Set([...references, ...contrasted, ...input.levels])] };
  });
}
