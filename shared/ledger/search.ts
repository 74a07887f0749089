import type { Dynamo, Item } from '../aws/dynamo.ts';
import { InvalidInputError } from '../errors/errors.ts';
import { isFinal, STATES, type State } from '../protocol/status.ts';
import { dismissalOf, type RequestKey, type RequestRecord } from './record.ts';
import {
  acceptedKeyOf,
  BRIEF_PARTITIONS,
  briefPartition,
  keyInPartition,
  listingPartition,
  type Schedule,
  SETTLED_SHARDS,
  type Summary,
  settledPartition,
  UNSETTLED_SHARDS,
} from './requests.ts';
import { TABLE } from './table.ts';

export interface RequestFilter {
  cluster?: string;
  states?: readonly State[];
  operation?: string;
  /** A prefix. */
  submittedBy?: string;
  id?: string;
  /** Accepted at or after this time. */
  since?: number;
  /** Accepted before this time. */
  until?: number;
  dismissed?: boolean;
}

/** A request as an index knows it. */
interface Entry extends RequestKey, Partial<Summary>, Pick<Schedule, 'expiresAt' | 'ended'> {
  acceptedKey: string;
  /** Orders requests across clusters, and is what a cursor holds. */
  position: string;
}

type Page = { records: RequestRecord[]; cursor?: string };

const POSITION = /^\d{4}-[\d:T.-]{18}Z#[\w.:-]{1,128}( \S{1,200})?$/;
/** Sorts after every key, which all begin with a digit. */
const NEWEST = '~';
/** How far one call looks for rare requests before it returns a short page with a cursor. */
const MOST = { rounds: 8, entriesAQuery: 1000, requestsRead: 1000 };

const upTo = (length: number) => Array.from({ length }, (_, index) => index);
const descending = (a: string, b: string) => (a < b ? 1 : -1);
const iso = (time?: number) => (time === undefined ? undefined : new Date(time).toISOString());

function positionIn(cursor: string): string {
  const position = Buffer.from(cursor, 'base64url').toString();
  if (!POSITION.test(position)) throw new InvalidInputError('cursor: must be one that an earlier page gave');
  return position;
}

function entryOf({ pk, acceptedKey, schedule = '{}' }: Item): Entry {
  const key = keyInPartition(pk);
  return { ...JSON.parse(`${schedule}`), ...key, acceptedKey, position: `${acceptedKey} ${key.cluster}` };
}

type Stage = [index: keyof typeof TABLE.indexes, partitions: string[]];

/** The partitions that may hold these states, in the order in which a request passes through them. */
function stagesFor({ cluster, states = STATES }: RequestFilter): Stage[] {
  const final = states.filter(isFinal);
  if (cluster !== undefined) {
    const ended: Stage = ['listing', final.map((state) => listingPartition(cluster, state))];
    if (final.length === states.length) return [ended];
    return [['unsettled', [briefPartition(cluster)]], ['listing', [listingPartition(cluster, 'queued')]], ended];
  }
  // A request that has ended stays among the unsettled for as long as its end cannot be announced.
  const settled = final.flatMap((state) => upTo(SETTLED_SHARDS).map((shard) => settledPartition(state, shard)));
  return [BRIEF_PARTITIONS, upTo(UNSETTLED_SHARDS).map(String), settled].map((partitions) => ['unsettled', partitions]);
}

function fits(record: RequestRecord, filter: RequestFilter) {
  const { states = STATES, operation, submittedBy = '', since, until, dismissed } = filter;
  if (dismissed !== undefined && dismissed !== Boolean(dismissalOf(record))) return false;
  const isInTime = record.acceptedAt >= (since ?? -Infinity) && record.acceptedAt < (until ?? Infinity);
  const isOfCaller = (record.submittedBy ?? '').startsWith(submittedBy);
  return (
    isInTime && isOfCaller && states.includes(record.status) && (operation ?? record.operation) === record.operation
  );
}

/** False where the index shows that the request need not be read. It has little to say of some. */
function mayFit(entry: Entry, { states = STATES, ...filter }: RequestFilter): boolean {
  if (filter.cluster !== undefined && entry.cluster !== filter.cluster) return false;
  if (filter.id !== undefined && entry.id !== filter.id) return false;
  if (filter.operation && entry.operation && entry.operation !== filter.operation) return false;
  if (entry.submittedBy?.startsWith(filter.submittedBy ?? '') === false) return false;
  const state = entry.ended ?? (entry.expiresAt === undefined ? undefined : 'queued');
  return state === undefined || states.includes(state);
}

/** Lists requests, newest first, of one cluster or of all. */
export class Search {
  readonly #dynamo: Dynamo;
  readonly #read: (key: RequestKey) => Promise<RequestRecord | undefined>;

  constructor(dynamo: Dynamo, read: (key: RequestKey) => Promise<RequestRecord | undefined>) {
    this.#dynamo = dynamo;
    this.#read = read;
  }

  async page(filter: RequestFilter, { limit, cursor }: { limit: number; cursor?: string }): Promise<Page> {
    const { cluster, id } = filter;
    const records: RequestRecord[] = [];
    let before = cursor === undefined ? (iso(filter.until) ?? NEWEST) : positionIn(cursor);
    if (cluster !== undefined && id !== undefined) {
      const record = await this.#read({ cluster, id });
      return { records: record && fits(record, filter) ? [record] : [] };
    }

    const unfinished = () => ({ records, cursor: Buffer.from(before).toString('base64url') });
    // Two more than is needed: a query also gives the cursor's own entry, and its last is left for the next round.
    let size = (cluster === undefined ? Math.ceil(limit / SETTLED_SHARDS) : limit) + 2;
    let reads = 0;
    for (let round = 0; round < MOST.rounds; round++, size = Math.min(size * 4, MOST.entriesAQuery)) {
      const { entries, isAll } = await this.#entriesBefore(before, filter, size);
      const candidates = entries.filter((entry) => mayFit(entry, filter));
      while (candidates.length > 0) {
        if (records.length === limit || reads >= MOST.requestsRead) return unfinished();
        const some = candidates.splice(0, limit);
        reads += some.length;
        for (const [index, record] of (await Promise.all(some.map(this.#read))).entries()) {
          if (records.length === limit) return unfinished();
          const { position = before, acceptedKey } = some[index] ?? {};
          // Another request may have taken over the ID, and it has an entry of its own.
          if (record && fits(record, filter) && acceptedKey === acceptedKeyOf(record)) records.push(record);
          before = position;
        }
      }
      if (isAll) return { records };
      before = entries.at(-1)?.position ?? before;
      if (records.length === limit) break;
    }
    return unfinished();
  }

  /** Every entry from `before` back to some point, in order. */
  async #entriesBefore(before: string, filter: RequestFilter, limit: number) {
    const [from, [to = before]] = [iso(filter.since) ?? '0', before.split(' ')];
    if (from > to) return { entries: [], isAll: true };
    const pages: Entry[][] = [];
    // In this order, a request that moves on meanwhile is seen twice, and is missed only if an index lags.
    for (const [name, partitions] of stagesFor(filter)) {
      const { name: index, partitionKey } = TABLE.indexes[name];
      const condition = `#${partitionKey} = :partition AND #acceptedKey BETWEEN :from AND :to`;
      const read = (partition: string) =>
        this.#dynamo.query({ index, condition, values: { partition, from, to }, newestFirst: true, limit }, entryOf);
      pages.push(...(await Promise.all(partitions.map(read))));
    }

    // A full page may have more behind it, even with its last key, which requests to several clusters can share.
    const [horizon = ''] = pages.flatMap((page) => page[limit - 1]?.acceptedKey ?? []).sort(descending);
    const certain = pages.flat().filter(({ acceptedKey, position }) => acceptedKey > horizon && position < before);
    const distinct = new Map(certain.map((entry) => [entry.position, entry]));
    return { entries: [...distinct.values()].sort((a, b) => descending(a.position, b.position)), isAll: !horizon };
  }
}
