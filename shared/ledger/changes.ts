import { hash } from 'node:crypto';
import type { Dynamo, Item } from '../aws/dynamo.ts';
import type { FieldPath } from '../objects/field-paths.ts';
import { assertReadable, digest, epochSeconds, FORMATS, NOT_NEWER } from './format.ts';
import { COUNTER_LIFE_MS, counterKey, type Holder, holderIn, KEEP_FORMAT, lanePartition, pointerIn } from './lanes.ts';

/** A request's change to some fields of an object. Unless it is `done`, its record says whether it came to that. */
export interface Change {
  id: string;
  acceptedAt: number;
  firstTicket?: number;
  fields: FieldPath[];
  done?: true;
  /** The object's place in the request. Default 0. */
  index?: number;
}

export interface Success {
  id: string;
  ticket: number;
}

const ROW = 'change#';
/** Begins the counter's attributes that each hold the latest change to one set of fields. */
const MARK = 'mark';
/** Each write of a counter is billed for all of it. */
const MARKS_LENGTH = 2048;
const SUCCESS = '#successId = :id, #successTicket = :ticket, #knownTicket = :ticket';
const DIGEST_LENGTH = 8;
const OBJECTS_A_ROW = 4000;

const logPartition = (cluster: string) => `changes#${cluster}`;
const rowsFrom = (acceptedAt: number) => `${ROW}${new Date(acceptedAt).toISOString()}`;
const shortDigest = (object: string) => digest(object).slice(0, DIGEST_LENGTH);
const markNames = (counter: Item) => Object.keys(counter).filter((name) => name.startsWith(MARK));
const marksOf = (counter: Item): Change[] => markNames(counter).map((name) => JSON.parse(String(counter[name])));

function changesOf(row: Item): Change[] {
  assertReadable('change', row.formatVersion);
  return JSON.parse(String(row.changes));
}

/** The first release records only a lane's last success, and leaves `knownTicket` behind it. */
function successesOf(counter: Item = {}): { last?: Success; unexplained?: Success } {
  const { successId, successTicket, knownTicket, unexplainedId, unexplainedTicket } = counter;
  const success = (id: Item[string], ticket: Item[string]) =>
    id ? { id: `${id}`, ticket: Number(ticket) } : undefined;
  const last = success(successId, successTicket);
  return { last, unexplained: successTicket === knownTicket ? success(unexplainedId, unexplainedTicket) : last };
}

/** The part of a counter's update that records a success, and with it the change to the lane's own object. */
export function successClause(success: Success, change?: Change) {
  const mark = change && `, #${MARK}${hash('sha256', JSON.stringify(change.fields)).slice(0, 12)} = :mark`;
  return { sets: SUCCESS + (mark ?? ''), values: { ...success, mark: change && JSON.stringify(change) } };
}

const hasRoom = (counter: Item) => JSON.stringify(marksOf(counter)).length <= MARKS_LENGTH;

/** Whether `successClause` alone will do for a newer success. */
export const takesSuccess = (counter: Item) => counter.successTicket === counter.knownTicket && hasRoom(counter);

export function changeByHolder({ id, acceptedAt, lane, fields = [] }: Holder): Change {
  return { id, acceptedAt, firstTicket: lane.ticket, fields };
}

/**
 * Which requests have written which objects. An object is named as its own lane is, and shares that lane's partition,
 * so the usual request's change is recorded in the write that records its success. Bundles go in their cluster's log.
 */
export class Changes {
  readonly #dynamo: Dynamo;

  constructor(dynamo: Dynamo) {
    this.#dynamo = dynamo;
  }

  /** Safe to repeat. The objects are in the order of the request. */
  async add(cluster: string, objects: string[], change: Change): Promise<void> {
    const [only, second] = objects;
    if (only && !second) return this.#putRow(lanePartition(cluster, only), change, 0, [change]);
    for (let index = 0; index < objects.length; index += OBJECTS_A_ROW) {
      const digests = objects.slice(index, index + OBJECTS_A_ROW).map(shortDigest);
      await this.#putRow(logPartition(cluster), change, index, [{ ...change, index }], digests.join(''));
    }
  }

  /**
   * Keeps a lane's newest success, and with it the change to the lane's own object, if any. `ticket` is the request's
   * first, so a redrive does not make it newer.
   */
  async addSuccess(cluster: string, lane: string, success: Success, change?: Change): Promise<void> {
    const key = counterKey(cluster, lane);
    const clause = successClause(success, change);
    const write = (alternatives: string[], sets = '', values: Item = {}) =>
      this.#dynamo.update(key, {
        update: `SET ${KEEP_FORMAT}, ${clause.sets}${sets}`,
        // Each level of parentheses multiplies the time that the local stack's DynamoDB takes to parse a condition.
        condition: alternatives.map((condition) => `${NOT_NEWER} AND ${condition}`).join(' OR '),
        values: { ...clause.values, ...values, formatVersion: FORMATS.lane, one: 1 },
      });

    let counter = await write([
      'attribute_not_exists(#successTicket)',
      '#successTicket <= :ticket AND #successTicket = #knownTicket',
    ]);
    const { last } = counter ? {} : successesOf(await this.#dynamo.get(key));
    if (last && last.ticket < success.ticket) {
      const sets = ', #unexplainedId = :lastId, #unexplainedTicket = :last';
      counter = await write(['#successTicket = :last'], sets, { lastId: last.id, last: last.ticket });
    }
    if (!change) return;
    if (!counter) return this.add(cluster, [lane], change);

    if (hasRoom(counter)) return;
    const marks = marksOf(counter);
    const newest = { ...change, acceptedAt: Math.max(...marks.map(({ acceptedAt }) => acceptedAt)) };
    await this.#putRow(key.pk, newest, 'marks', marks);
    const update = `REMOVE ${markNames(counter).map((name) => `#${name}`)}`;
    await this.#dynamo.update(key, {
      update,
      condition: '#successTicket = :ticket',
      values: { ticket: success.ticket },
    });
  }

  /** A lane's last recorded success, the last of which nothing else was recorded, and its holder. */
  async successes(cluster: string, lane: string) {
    const counter = await this.#dynamo.get(counterKey(cluster, lane));
    if (counter) assertReadable('lane', counter.formatVersion);
    return { ...successesOf(counter), holder: holderIn(counter) };
  }

  /** What the object's own partition has: changes since that time, newest first, and the request at its lane's head. */
  async toObject(cluster: string, object: string, since: number) {
    const values = { pk: lanePartition(cluster, object), from: rowsFrom(since), to: 'ticket$' };
    // A request records its change before it leaves its lane, so the lane's rows must be read first.
    const query = { condition: '#pk = :pk AND #sk BETWEEN :from AND :to', values, newestFirst: true };
    const items = await this.#dynamo.query(query, (item) => item);
    const counter = items.find(({ sk }) => sk === 'counter');
    const row = items.findLast(({ pointer }) => pointer);
    if (counter) assertReadable('lane', counter.formatVersion);
    const holder = holderIn(counter);
    const changes = [...marksOf(counter ?? {}), ...items.filter((item) => item.changes).flatMap(changesOf)];
    if (holder?.fields) changes.push(changeByHolder(holder));
    return {
      changes: changes.sort((a, b) => b.acceptedAt - a.acceptedAt),
      head: pointerIn(row),
      unexplained: successesOf(counter).unexplained,
    };
  }

  /** The changes by bundles and selectors to each of these objects since that time, newest first. */
  async inLog(cluster: string, objects: string[], since: number): Promise<Map<string, Change[]>> {
    const found = new Map(objects.map((object): [string, Change[]] => [object, []]));
    const byDigest = new Map([...found].map(([object, changes]) => [shortDigest(object), changes]));
    const values = { pk: logPartition(cluster), from: rowsFrom(since) };
    await this.#dynamo.query({ condition: '#pk = :pk AND #sk >= :from', values, newestFirst: true }, (row) => {
      const digests = String(row.objects);
      for (const { index = 0, ...change } of changesOf(row)) {
        for (let at = 0; at < digests.length; at += DIGEST_LENGTH) {
          byDigest.get(digests.slice(at, at + DIGEST_LENGTH))?.push({ ...change, index: index + at / DIGEST_LENGTH });
        }
      }
    });
    return found;
  }

  async #putRow(pk: string, { acceptedAt, id }: Change, part: number | string, changes: Change[], objects?: string) {
    const sk = `${rowsFrom(acceptedAt)}#${id}#${part}`;
    const ttl = epochSeconds(Date.now() + COUNTER_LIFE_MS);
    await this.#dynamo.put({ pk, sk, formatVersion: FORMATS.change, changes: JSON.stringify(changes), objects, ttl });
  }
}
