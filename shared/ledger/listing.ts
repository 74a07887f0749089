import type { Dynamo, Item } from '../aws/dynamo.ts';
import type { RequestKey } from './record.ts';
import {
  BRIEF_PARTITIONS,
  briefPartition,
  keyInPartition,
  listingPartition,
  type Schedule,
  UNSETTLED_SHARDS,
} from './requests.ts';
import { TABLE } from './table.ts';

const keyOf = ({ pk }: Item) => keyInPartition(pk);

/** Finds the requests that need seeing to. The indexes lag behind the table, so they only ever say where to look. */
export class Listing {
  readonly #dynamo: Dynamo;

  constructor(dynamo: Dynamo) {
    this.#dynamo = dynamo;
  }

  /** The brief requests of one cluster or of all that were accepted before this time, and are not settled. */
  async brief(before: number, cluster?: string): Promise<RequestKey[]> {
    const { name: index } = TABLE.indexes.unsettled;
    const condition = '#unsettledPk = :partition AND #acceptedKey < :before';
    const read = (partition: string) =>
      this.#dynamo.query({ index, condition, values: { partition, before: new Date(before).toISOString() } }, keyOf);
    const keys = (await Promise.all((cluster ? [briefPartition(cluster)] : BRIEF_PARTITIONS).map(read))).flat();
    return keys.filter((key) => key.cluster === (cluster ?? key.cluster));
  }

  /** A cluster's unfinished requests that are not brief, oldest first. */
  oldestOpen(cluster: string, limit: number): Promise<RequestKey[]> {
    const { name: index } = TABLE.indexes.listing;
    const query = {
      index,
      condition: '#listingPk = :partition',
      values: { partition: listingPartition(cluster, 'queued') },
    };
    return this.#dynamo.query({ ...query, limit }, keyOf);
  }

  /** All but the brief. */
  async unsettled(): Promise<Schedule[]> {
    const { name: index } = TABLE.indexes.unsettled;
    const scheduleIn = (item: Item): Schedule => JSON.parse(String(item.schedule));
    const readShard = (_: unknown, shard: number) =>
      this.#dynamo.query({ index, condition: '#unsettledPk = :shard', values: { shard: `${shard}` } }, scheduleIn);
    const shards = await Promise.all(Array.from({ length: UNSETTLED_SHARDS }, readShard));
    return shards.flat();
  }
}
