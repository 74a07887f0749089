/** When to read the ledger for a caller who waits: first after `firstMs`, and then in pauses that grow from `intervalMs`. */
export interface Pace {
  firstMs: number;
  intervalMs: number;
}

export const STEADY_PACE: Pace = { firstMs: 25, intervalMs: 25 };

/** It is also the most that a quick request can lose by coming after slow ones. */
export const LONGEST_PAUSE_MS = 400;

const REMEMBERED = 8;
const SOONEST_MS = 10;
const INTERVALS_IN_FIRST = 6;

/** How long the last requests took. A read before a request's end is wasted, and one long after keeps its caller waiting. */
export class RecentWaits {
  #waits: number[] = [];

  add(ms: number): void {
    this.#waits = [...this.#waits, ms].slice(-REMEMBERED);
  }

  /** It goes by the median, which one odd clock cannot move, or by the last two if both were quicker. */
  pace(): Pace {
    if (this.#waits.length < 2) return STEADY_PACE;
    const medianMs = this.#waits.toSorted((a, b) => a - b)[this.#waits.length >> 1] ?? 0;
    const usualMs = Math.min(medianMs, Math.max(...this.#waits.slice(-2)));
    const firstMs = Math.min(Math.max(usualMs, SOONEST_MS), LONGEST_PAUSE_MS);
    return { firstMs, intervalMs: Math.ceil(firstMs / INTERVALS_IN_FIRST) };
  }
}
