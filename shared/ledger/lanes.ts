import type { Dynamo, Item } from '../aws/dynamo.ts';
import type { FieldPath } from '../objects/field-paths.ts';
import { assertReadable, DAY_MS, digest, epochSeconds, FORMATS, isNewerFormat, NOT_NEWER } from './format.ts';
import { type LanePlace, lateWritesOf, type Pointer, pointerTo, type RequestRecord } from './record.ts';
import type { Requests } from './requests.ts';
import { LANE_PARTITIONS } from './table.ts';
import { hasIndex, touchedObjects } from './touched.ts';

/** A request that found its lane idle. It is written into the counter, and so needs no row. */
export interface Holder extends Pointer {
  lane: LanePlace;
  acceptedAt: number;
  /** Those that it may write, if the lane is its object's own. */
  fields?: FieldPath[];
}

/** What a holder's record says of it. */
export interface Outcome {
  /** The next request may start. */
  isOver: boolean;
  /** It has succeeded, or may have, and the counter has yet to record that. */
  isUnrecorded?: boolean;
}

/** Longer than a request can wait, run and then be redriven: a counter that began again would break the order. */
export const COUNTER_LIFE_MS = 90 * DAY_MS;
/** Only a counter that has had a holder is of format 2. The write must give `:one`. */
export const KEEP_FORMAT = '#formatVersion = if_not_exists(#formatVersion, :one)';
const ROW = 'ticket#';

export const lanePartition = (cluster: string, lane: string) => `${LANE_PARTITIONS}${cluster}#${digest(lane)}`;
export const counterKey = (cluster: string, lane: string) => ({ pk: lanePartition(cluster, lane), sk: 'counter' });
const rowKey = (cluster: string, { name, ticket }: LanePlace) => ({
  pk: lanePartition(cluster, name),
  sk: `${ROW}${String(ticket).padStart(16, '0')}`,
});
const ticketOf = ({ sk }: Item) => Number(String(sk).slice(ROW.length));

export function pointerIn(row?: Item): Pointer | undefined {
  if (row) assertReadable('lane', row.formatVersion);
  return row && JSON.parse(String(row.pointer));
}

export const holderIn = (counter?: Item): Holder | undefined =>
  counter?.holder === undefined ? undefined : JSON.parse(String(counter.holder));

/** The ID counts too, since a request that has yet to become the holder only hopes for its ticket. */
export const isSamePlace = (a: Pointer, b?: Pointer) =>
  a.id === b?.id && a.lane?.name === b.lane?.name && a.lane?.ticket === b.lane?.ticket;

/** `record` is what the ledger has under the holder's ID. */
export function outcomeOf(holder: Holder, record?: RequestRecord): Outcome {
  const mayLand = lateWritesOf(holder.run, record) > Date.now();
  // Its record has expired or its ID was taken over, so nothing can show that it did not write.
  if (record?.acceptedAt !== holder.acceptedAt) return { isOver: !mayLand, isUnrecorded: Boolean(holder.fields) };
  if (!isSamePlace(holder, record)) return { isOver: !mayLand };
  if (record.status !== 'succeeded') return { isOver: Boolean(record.settled) && !mayLand };
  const isUnrecorded = holder.fields && !record.touched?.listed && hasIndex(touchedObjects(record), 0);
  return { isOver: !mayLand, isUnrecorded };
}

/**
 * A lane is a counter, and a place for each unfinished request: a row, or that of the counter's holder. The lowest
 * ticket is its head; gaps mean nothing.
 */
export class Lanes {
  readonly #dynamo: Dynamo;
  readonly #requests: Requests;

  constructor(dynamo: Dynamo, requests: Requests) {
    this.#dynamo = dynamo;
    this.#requests = requests;
  }

  /** After this write, no request that hopes for an earlier ticket can become the holder. */
  async takeTicket(cluster: string, name: string): Promise<{ place: LanePlace; holder?: Holder }> {
    const counter = await this.#dynamo.update(counterKey(cluster, name), {
      update: `SET ${KEEP_FORMAT}, #ttl = :ttl ADD #ticket :one`,
      condition: NOT_NEWER,
      values: { formatVersion: FORMATS.lane, ttl: epochSeconds(Date.now() + COUNTER_LIFE_MS), one: 1 },
    });
    if (!counter) assertReadable('lane', (await this.#dynamo.get(counterKey(cluster, name)))?.formatVersion);
    return { place: { name, ticket: Number(counter?.ticket), naming: 2 }, holder: holderIn(counter) };
  }

  async join(pointer: Pointer, place: LanePlace): Promise<void> {
    const row = { ...rowKey(pointer.cluster, place), formatVersion: 1, pointer: JSON.stringify(pointerTo(pointer)) };
    await this.#dynamo.put(row);
  }

  /** Whether it was still there. */
  leave(cluster: string, place: LanePlace): Promise<boolean> {
    return this.#dynamo.delete(rowKey(cluster, place));
  }

  /** The counter, its holder, and the rows in order: all of them, or at least the first `limit`. */
  async read(cluster: string, lane: string, limit?: number) {
    const condition = '#pk = :pk AND #sk BETWEEN :counter AND :end';
    const values = { pk: lanePartition(cluster, lane), counter: 'counter', end: 'ticket$' };
    const rows = await this.#dynamo.query({ condition, values, limit: limit && limit + 1 }, (item) => item);
    const counter = rows[0]?.sk === 'counter' ? rows.shift() : undefined;
    if (counter) assertReadable('lane', counter.formatVersion);
    return { counter, holder: holderIn(counter), rows };
  }

  async outcome(holder: Holder): Promise<Outcome> {
    const unlessNewer = (error: unknown) => (isNewerFormat(error) ? { isOver: false } : Promise.reject(error));
    return this.#requests.get(holder).then((record) => outcomeOf(holder, record), unlessNewer);
  }

  async head(cluster: string, lane: string): Promise<Pointer | undefined> {
    const { holder, rows } = await this.read(cluster, lane, 1);
    const [row] = rows;
    const isFirst = holder && (!row || holder.lane.ticket < ticketOf(row));
    if (isFirst && !(await this.outcome(holder)).isOver) return pointerTo(holder);
    return pointerIn(row);
  }

  /** The last place in the lane that was given out by the first release's rule of naming. */
  async lastOfFirstNaming(cluster: string, lane: string): Promise<LanePlace | undefined> {
    const rows = await this.#dynamo.range(lanePartition(cluster, lane), ROW);
    const pointers: Pointer[] = rows
      .filter((row) => row.formatVersion === 1)
      .map((row) => JSON.parse(String(row.pointer)));
    return pointers.findLast((pointer) => !pointer.lane?.naming)?.lane;
  }

  /** In order. They are taken from the keys, so a row of a newer format counts too. */
  async tickets(cluster: string, lane: string): Promise<number[]> {
    const { holder, rows } = await this.read(cluster, lane);
    const held = holder && !(await this.outcome(holder)).isOver ? [holder.lane.ticket] : [];
    return [...held, ...rows.map(ticketOf)].sort((a, b) => a - b);
  }
}
