/** The oldest steps are forgotten past this many. */
const MOST_STEPS = 200;

/** A value that is replaced and never changed in place, with undo and redo. */
export class History<State> {
  #past: State[] = [];
  #future: State[] = [];
  #lastGroup: unknown;
  readonly #listeners: (() => void)[] = [];

  constructor(private present: State) {}

  get state(): State {
    return this.present;
  }

  get canUndo(): boolean {
    return this.#past.length > 0;
  }

  get canRedo(): boolean {
    return this.#future.length > 0;
  }

  /** Successive changes of one `group`, such as the keystrokes in one box, are undone together. */
  update(change: (state: State) => State, group?: unknown): void {
    const next = change(this.present);
    if (next === this.present) return;
    if (group === undefined || group !== this.#lastGroup) this.#past = [...this.#past, this.present].slice(-MOST_STEPS);
    this.#future = [];
    this.#moveTo(next, group);
  }

  undo(): void {
    this.#step(this.#past, this.#future);
  }

  redo(): void {
    this.#step(this.#future, this.#past);
  }

  subscribe(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Tells the listeners that something which they show beside the state has changed. */
  notify(): void {
    for (const listener of this.#listeners) listener();
  }

  #step(from: State[], to: State[]): void {
    if (from.length === 0) return;
    to.push(this.present);
    this.#moveTo(from.pop() as State);
  }

  #moveTo(state: State, group?: unknown): void {
    this.present = state;
    this.#lastGroup = group;
    this.notify();
  }
}
