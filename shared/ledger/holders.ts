import type { Dynamo } from '../aws/dynamo.ts';
import type { FieldPath } from '../objects/field-paths.ts';
import { type Changes, changeByHolder, successClause, takesSuccess } from './changes.ts';
import { epochSeconds, FORMATS, NOT_NEWER } from './format.ts';
import { COUNTER_LIFE_MS, counterKey, type Holder, isSamePlace, type Lanes, outcomeOf, pointerIn } from './lanes.ts';
import { type LanePlace, type Pointer, pointerTo, type RequestRecord } from './record.ts';

/** A lane that was seen idle. */
export interface Vacancy {
  place: LanePlace;
  /** The last holder, if its success is still to be recorded. */
  unrecorded?: Holder;
}

const successBy = (holder: Holder) =>
  [
    { id: holder.id, ticket: holder.lane.ticket },
    { ...changeByHolder(holder), done: true as const },
  ] as const;

/**
 * Lets a request in an idle lane do with one write there. That write takes the ticket, makes it the holder, and records
 * the success of the holder before, which did not leave: its own record shows that it is over.
 */
export class Holders {
  readonly #dynamo: Dynamo;
  readonly #lanes: Lanes;
  readonly #changes: Changes;

  constructor(dynamo: Dynamo, lanes: Lanes, changes: Changes) {
    this.#dynamo = dynamo;
    this.#lanes = lanes;
    this.#changes = changes;
  }

  async vacancy(cluster: string, name: string): Promise<Vacancy | undefined> {
    const { counter = {}, holder, rows } = await this.#lanes.read(cluster, name, 1);
    const last = Number(counter.ticket ?? 0);
    // Whoever took the last ticket may be about to write its row, unless it is known to have run.
    const hasRun = last === (holder?.lane.ticket ?? counter.successTicket ?? 0);
    if (rows.length > 0 || !hasRun || !takesSuccess(counter)) return undefined;
    const { isOver, isUnrecorded } = holder ? await this.#lanes.outcome(holder) : { isOver: true, isUnrecorded: false };
    if (!isOver) return undefined;
    return {
      place: { name, ticket: last + 1, naming: 2, inCounter: true },
      unrecorded: isUnrecorded ? holder : undefined,
    };
  }

  /** False if a ticket was taken since the vacancy was seen, which may have been by an earlier try of this same call. */
  async hold(record: RequestRecord, { place, unrecorded }: Vacancy, fields?: FieldPath[]): Promise<boolean> {
    const holder: Holder = { ...pointerTo(record), lane: place, acceptedAt: record.acceptedAt, fields };
    const ttl = epochSeconds(Date.now() + COUNTER_LIFE_MS);
    const last = place.ticket - 1 || undefined;
    const values = { formatVersion: FORMATS.lane, ttl, last, next: place.ticket, holder: JSON.stringify(holder) };
    const sets = '#formatVersion = :formatVersion, #ttl = :ttl, #ticket = :next, #holder = :holder';
    const success = unrecorded && successClause(...successBy(unrecorded));
    const counter = await this.#dynamo.update(counterKey(record.cluster, place.name), {
      update: `SET ${success ? `${sets}, ${success.sets}` : sets}`,
      condition: last ? `${NOT_NEWER} AND #ticket = :last` : 'attribute_not_exists(#pk)',
      values: { ...values, ...success?.values },
    });
    return counter !== undefined;
  }

  /**
   * Finds the lane's head for a run that is leaving it; `ended` is that run's record, if the ledger still has it. On the
   * way it takes out a holder that is over, or that is this run.
   */
  async headAfter(cluster: string, lane: string, ended?: RequestRecord): Promise<Pointer | undefined> {
    const { counter, holder, rows } = await this.#lanes.read(cluster, lane, 1);
    if (!holder) return pointerIn(rows[0]);
    const isOwn = isSamePlace(holder, ended);
    const { isOver, isUnrecorded } = isOwn ? outcomeOf(holder, ended) : await this.#lanes.outcome(holder);
    // Nobody has come since, so it stays for whoever does.
    if (isOver && counter?.ticket === holder.lane.ticket) return pointerIn(rows[0]);
    if (isUnrecorded && isOver) await this.#changes.addSuccess(cluster, lane, ...successBy(holder));
    if (isOver || isOwn) {
      const removal = { update: 'REMOVE #holder', condition: `${NOT_NEWER} AND #holder = :holder` };
      const values = { formatVersion: FORMATS.lane, holder: counter?.holder };
      await this.#dynamo.update(counterKey(cluster, lane), { ...removal, values });
    }
    return this.#lanes.head(cluster, lane);
  }
}
