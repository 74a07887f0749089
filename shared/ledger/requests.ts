import { crc32 } from 'node:zlib';
import type { Dynamo, Item, Key } from '../aws/dynamo.ts';
import { KubemutateError, TransientError } from '../errors/errors.ts';
import { isFinal, type State } from '../protocol/status.ts';
import { poll } from '../retry/poll.ts';
import { assertReadable, DAY_MS, epochSeconds } from './format.ts';
import { pack, unpack } from './packing.ts';
import { isPausable, type Pointer, pointerTo, type RequestKey, type RequestRecord } from './record.ts';
import { RETENTION_DAYS } from './table.ts';

/** What the sweeper reads of an unsettled request, straight from the index. It has no version, so it may only grow. */
export interface Schedule extends Pointer {
  queuedAt: number;
  dueAt: number;
  /** Only until it starts or ends. Pauses put it off. */
  expiresAt?: number;
  /** It is in a lane, and still no pause holds it. */
  ignoresPause?: true;
  /** A worker took it, and may have ended it since. Only its record can tell. */
  claimed?: true;
  ended?: State;
}

/** One partition takes 1,000 writes a second, and a request that is not brief writes to these three times. */
export const UNSETTLED_SHARDS = 16;

/** A request writes to these once. */
export const SETTLED_SHARDS = 4;

/** A brief request writes to these twice. All of one cluster's are in one, so that its list reads only that. */
export const BRIEF_PARTITIONS = Array.from({ length: 8 }, (_, shard) => `brief#${shard}`);

export const briefPartition = (cluster: string) => `brief#${crc32(cluster) % BRIEF_PARTITIONS.length}`;

/** What the index has of a settled request in place of its schedule, so that a search need not read it. */
export type Summary = Pick<RequestRecord, 'operation' | 'submittedBy'>;

export const settledPartition = (state: State, shard: number) => `${state}#${shard}`;

export const requestPartition = ({ cluster, id }: RequestKey) => `request#${cluster}#${id}`;

/** The reverse of `requestPartition`. Neither name can hold a `#`. */
export function keyInPartition(partition: Item[string]): RequestKey {
  const [, cluster = '', id = ''] = String(partition).split('#');
  return { cluster, id };
}

const requestItemKey = (key: RequestKey): Key => ({ pk: requestPartition(key), sk: 'request' });

/** The three states before the end share a partition, so that moving between them writes no index. */
export const listingPartition = (cluster: string, state: State) => `${cluster}#${isFinal(state) ? state : 'open'}`;

export const acceptedKeyOf = ({ acceptedAt, id }: RequestRecord) => `${new Date(acceptedAt).toISOString()}#${id}`;

export function expiryOf(record: RequestRecord): number | undefined {
  return record.status === 'queued' ? record.queuedAt + record.expireAfterMs : undefined;
}

export function scheduleOf(record: RequestRecord): Schedule {
  return {
    ...{ ...pointerTo(record), queuedAt: record.queuedAt, dueAt: record.dueAt, expiresAt: expiryOf(record) },
    ignoresPause: record.lane && !isPausable(record) ? true : undefined,
    claimed: record.claim && true,
    ended: isFinal(record.status) ? record.status : undefined,
  };
}

function indexedAcrossClusters(record: RequestRecord): Item {
  const { queuedAt, finishedAt = queuedAt } = record;
  const hash = crc32(requestPartition(record));
  if (record.settled) {
    return {
      ttl: epochSeconds(finishedAt + RETENTION_DAYS * DAY_MS),
      unsettledPk: settledPartition(record.status, hash % SETTLED_SHARDS),
      schedule: JSON.stringify({ operation: record.operation, submittedBy: record.submittedBy } satisfies Summary),
    };
  }
  if (record.isBrief) return { unsettledPk: briefPartition(record.cluster) };
  return { unsettledPk: `${hash % UNSETTLED_SHARDS}`, schedule: JSON.stringify(scheduleOf(record)) };
}

function stored(record: RequestRecord): Item {
  const text = JSON.stringify(record);
  if (record.isCompact) return { formatVersion: 3, record: pack(text) };
  // A release that reads only format 1 would overlook pages of results, and would not impersonate.
  return { formatVersion: record.resultPages || record.impersonated ? 2 : 1, record: text };
}

function fromItem({ formatVersion, record }: Item): RequestRecord {
  assertReadable('request', formatVersion);
  return JSON.parse(record instanceof Uint8Array ? unpack(record) : String(record));
}

/** `before` is the state that it replaces. */
export function toItem(record: RequestRecord, before?: RequestRecord): Key & Item {
  // A worker settles what it has ended within moments, so the index is spared a write for the state in between.
  const indexed = before?.claim && isFinal(record.status) && !record.settled ? before : record;
  return {
    ...requestItemKey(record),
    ...stored(record),
    revision: record.revision,
    listingPk: record.isBrief && !isFinal(record.status) ? undefined : listingPartition(record.cluster, record.status),
    acceptedKey: acceptedKeyOf(record),
    ...indexedAcrossClusters(indexed),
  };
}

/** Returns the next state, or undefined to leave it. It may see its own earlier write, and must then leave it. */
export type Transition = (current: RequestRecord) => RequestRecord | undefined;

export class Requests {
  readonly #dynamo: Dynamo;

  constructor(dynamo: Dynamo) {
    this.#dynamo = dynamo;
  }

  async get(key: RequestKey): Promise<RequestRecord | undefined> {
    const item = await this.#dynamo.get(requestItemKey(key));
    // DynamoDB goes on returning an expired item for days.
    if (!item || Number(item.ttl) < epochSeconds(Date.now())) return undefined;
    return fromItem(item);
  }

  /** Returns what the ledger holds under that ID: this record, or an earlier one. */
  async create(record: RequestRecord): Promise<RequestRecord> {
    const condition = 'attribute_not_exists(#pk) OR #ttl < :now';
    const created = await this.#dynamo.put(toItem(record), { condition, values: { now: epochSeconds(Date.now()) } });
    return created ? record : this.reread(record);
  }

  /** Applies `transition` to the latest state, starting from `known`. Judge the outcome by the state returned. */
  update(known: RequestRecord, transition: Transition, patienceSeconds = 3): Promise<RequestRecord> {
    let stale = false;
    const attempt = async () => {
      const current = stale ? await this.reread(known) : known;
      stale = true;
      const next = transition(current);
      if (!next) return current;
      const record = { ...next, revision: current.revision + 1 };
      const unmoved = { condition: '#revision = :revision', values: { revision: current.revision } };
      if (await this.#dynamo.put(toItem(record, current), unmoved)) return record;
      throw new KubemutateError('now', 'LedgerConflict', `request ${known.id} keeps being changed by others`);
    };
    return poll(attempt, { budget: { timeoutSeconds: patienceSeconds, intervalMs: 100 } });
  }

  async reread(key: RequestKey): Promise<RequestRecord> {
    const record = await this.get(key);
    if (!record) throw new TransientError('LedgerConflict', `request ${key.id} has just left the ledger`);
    return record;
  }
}
