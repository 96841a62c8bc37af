import {
  childrenOf,
  type Expression,
  InputError,
  isBar,
  isCall,
  parseFormula,
  print,
  printName,
  summands,
  withoutParentheses,
} from "../../src/workbench.js";

/** A piece of a formula, with the columns that it names. */
interface Piece {
  text: string;
  columns: string[];
}

/** A formula in the pieces that choosing columns changes. Whatever else was typed is kept as it is. */
export interface Draft {
  response?: Piece;
  /** The arguments of `Surv()`, in an event formula. */
  outcome: Piece[];
  terms: Piece[];
  bars: { effects: Piece; operator: string; group: Piece }[];
}

const columnsIn = (node: Expression): string[] =>
  node.kind === "name" ? [node.name] : childrenOf(node).flatMap(columnsIn);
const pieceOf = (node: Expression): Piece => ({ text: print(node), columns: columnsIn(node) });

export const ONE: Piece = { text: "1", columns: [] };
export const columnPiece = (name: string): Piece => ({ text: printName(name), columns: [name] });

/** Nothing for text that is no formula yet. */
export function readDraft(text = ""): Draft | undefined {
  const draft: Draft = { outcome: [], terms: [], bars: [] };
  if (!text.trim()) return draft;
  try {
    const { response, right } = parseFormula(text);
    draft.response = response && pieceOf(response);
    if (response && isCall(response, "Surv")) draft.outcome = childrenOf(response).map(pieceOf);
    for (const node of summands(right)) {
      const inner = withoutParentheses(node);
      if (isBar(inner)) {
        draft.bars.push({ effects: pieceOf(inner.left), operator: inner.operator, group: pieceOf(inner.right) });
      } else if (print(node) !== ONE.text) draft.terms.push(pieceOf(node));
    }
    return draft;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

export function writeDraft({ response, terms, bars }: Draft): string {
  const random = bars.map(({ effects, operator, group }) => `(${effects.text} ${operator} ${group.text})`);
  const right = [...terms.map(({ text }) => text), ...random];
  return `${response?.text ?? ""} ~ ${right.join(" + ") || ONE.text}`.trim();
}

export const readsColumn = ({ terms }: Draft, name: string): boolean =>
  terms.some(({ columns }) => columns.includes(name));

/** Adds a column as a term, or takes out the terms that read it. Columns that it was crossed with stay. */
export function setPredictor(draft: Draft, name: string, isUsed: boolean): void {
  const others = draft.terms.flatMap(({ columns }) => columns.filter((column) => column !== name));
  if (!isUsed) draft.terms = draft.terms.filter(({ columns }) => !columns.includes(name));
  for (const column of isUsed ? [name] : others) if (!readsColumn(draft, column)) draft.terms.push(columnPiece(column));
}
