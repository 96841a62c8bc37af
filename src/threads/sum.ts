import { differenceInformation } from "../numeric/information.js";
import { addUp } from "../numeric/matrix.js";
import type { Objective, Position } from "../numeric/objective.js";
import { sum } from "../numeric/summary.js";
import type { Team } from "./pool.js";

/** The log-likelihood of some clusters, with plain data on how it was integrated. */
export interface Summand<Summary> extends Objective {
  summary(): Summary;
  /** Says that the information will probably be asked for at the next point, so that one pass can give both. */
  expectInformation?(): void;
}

/** A summand as the member of a team. */
export class SumMember<Summary> {
  private last!: Pick<Position, "point" | "gradient">;

  constructor(readonly summand: Summand<Summary>) {}

  async evaluate(point: Float64Array, expectsInformation: boolean) {
    const { summand } = this;
    if (expectsInformation) summand.expectInformation?.();
    this.last = { point, gradient: new Float64Array(point.length) };
    return { value: await summand.evaluate(point, this.last.gradient), gradient: this.last.gradient };
  }

  approximateInformation() {
    return this.summand.approximateInformation?.();
  }

  information(position: Position) {
    return this.summand.information?.({ ...position, ...this.last });
  }

  async refine(position: Position) {
    return { changed: await this.summand.refine?.(position), noise: this.summand.noise ?? 0 };
  }

  summary() {
    return this.summand.summary();
  }
}

/** The log-likelihood of all clusters, whether they are on one thread or several. */
export class Sum<Summary> implements Objective {
  noise: number;
  readonly newton?: boolean;
  readonly refineWithin?: number;
  private expectsInformation = false;

  constructor(private readonly team: Team<SumMember<Summary>>) {
    const { noise = 0, newton, refineWithin } = team.first.summand;
    [this.noise, this.newton, this.refineWithin] = [noise, newton, refineWithin];
  }

  expectInformation(): void {
    this.expectsInformation = true;
  }

  async evaluate(point: Float64Array, gradient: Float64Array): Promise<number> {
    const replies = await this.team.ask("evaluate", point, this.expectsInformation);
    this.expectsInformation = false;
    gradient.set(addUp(replies.map((reply) => reply.gradient)));
    return sum(replies.map(({ value }) => value));
  }

  async approximateInformation(): Promise<Float64Array | undefined> {
    return addUpIfAll(await this.team.ask("approximateInformation"));
  }

  async information(position: Position): Promise<Float64Array> {
    return (
      addUpIfAll(await this.team.ask("information", position)) ??
      differenceInformation(this.evaluate.bind(this), position)
    );
  }

  async refine(position: Position): Promise<boolean> {
    const replies = await this.team.ask("refine", position);
    this.noise = Math.max(...replies.map(({ noise }) => noise));
    return replies.some(({ changed }) => changed);
  }

  summaries(): Promise<Summary[]> {
    return this.team.ask("summary");
  }
}

export const addUpIfAll = (terms: (Float64Array | undefined)[]): Float64Array | undefined =>
  terms.every((term) => term !== undefined) ? addUp(terms) : undefined;
