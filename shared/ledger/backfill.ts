import type { Dynamo, Key } from '../aws/dynamo.ts';
import { sideBySide } from '../engine/side-by-side.ts';
import { Renewable } from '../retry/renewable.ts';
import { type Documents, documentsIn } from './documents.ts';
import { DAY_MS, isNewerFormat } from './format.ts';
import { keyInPartition, type Requests } from './requests.ts';

interface Progress {
  /** The last sweep of a release that backfills. */
  seenAt: number;
  /** Since when this release has swept without a silence. */
  since?: number;
  /** When each pass over the table that is still to come may begin. */
  passes: number[];
  /** How far the first of those has got. */
  after?: Key;
}

const NOTE_EVERY_MS = 50_000;
/** A longer silence may have been a rollback. */
const SILENCE_MS = 3 * 60_000;
/** By then a deployment is over, and no function of the first release settles anything. */
const DEPLOYMENT_MS = 60 * 60_000;
/** For so long, whoever has upgraded can go back to a release that reads no compact request. */
const GOING_BACK_MS = DAY_MS;
const NOT_INDEXED = 'attribute_exists(#listingPk) AND attribute_not_exists(#unsettledPk)';

/**
 * The first release takes a settled request out of the index across clusters. This puts those back: once when this
 * release takes over, and once more when both have stopped running side by side. So it also knows when that was.
 */
export class Backfill {
  readonly #dynamo: Dynamo;
  readonly #requests: Requests;
  readonly #progress: Documents<Progress>;
  readonly #isUpgradeOver = new Renewable(async () => {
    const { seenAt = 0, since = Infinity } = (await this.#progress.get('settled')) ?? {};
    const value = Date.now() - seenAt <= SILENCE_MS && Date.now() - since >= GOING_BACK_MS;
    // Going back replaces every instance, so a yes holds for good.
    return { value, renewAt: value ? Infinity : Date.now() + NOTE_EVERY_MS };
  });

  constructor(dynamo: Dynamo, requests: Requests) {
    this.#dynamo = dynamo;
    this.#requests = requests;
    this.#progress = documentsIn(dynamo, 'backfill', (name) => ({ pk: `backfill#${name}`, sk: 'backfill' }));
  }

  /** No is always safe, so it is the answer while the ledger gives none. */
  isUpgradeOver(): Promise<boolean> {
    return this.#isUpgradeOver.get().catch(() => false);
  }

  /** Does what is due, and leaves for the next call what it has not done by `stopAt`. */
  async advance(stopAt: number): Promise<void> {
    const now = Date.now();
    let progress = await this.#progress.update('settled', (current) => {
      const silentMs = now - (current?.seenAt ?? 0);
      if (!current || silentMs > SILENCE_MS) return { seenAt: now, since: now, passes: [now, now + DEPLOYMENT_MS] };
      return silentMs > NOTE_EVERY_MS ? { since: now, ...current, seenAt: now } : undefined;
    });
    while (progress && (progress.passes[0] ?? Infinity) <= now && Date.now() < stopAt) {
      const { passes, after } = progress;
      const { keys, next } = await this.#dynamo.scan(NOT_INDEXED, after);
      await sideBySide(keys, (key) => this.#rewrite(key));
      const moved = { ...progress, passes: next ? passes : passes.slice(1), after: next };
      progress = await this.#progress.update('settled', () => moved);
    }
  }

  async #rewrite({ pk }: Key): Promise<void> {
    const unlessNewer = (error: unknown) => (isNewerFormat(error) ? undefined : Promise.reject(error));
    const record = await this.#requests.get(keyInPartition(pk)).catch(unlessNewer);
    if (record) await this.#requests.update(record, (current) => current);
  }
}
