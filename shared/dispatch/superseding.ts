import { type Result, resultOf } from '../engine/result.ts';
import { sideBySide } from '../engine/side-by-side.ts';
import { classified } from '../errors/errors.ts';
import type { Change, Success } from '../ledger/changes.ts';
import { type Blob, hasLiveClaim, type Payload, type RequestKey, type RequestRecord } from '../ledger/record.ts';
import { hasIndex, touchedObjects } from '../ledger/touched.ts';
import { type FieldPath, overlap, WHOLE_OBJECT } from '../objects/field-paths.ts';
import type { ObjectRef } from '../objects/object.ts';
import { SPECS } from '../operations/table.ts';
import { type Footprint, footprintOf } from '../spec/footprint.ts';
import type { Spec } from '../spec/spec.ts';
import { laneOfObject } from '../spec/subject.ts';
import type { Services } from './services.ts';

/** A later request that stands in a redrive's way. */
export interface Superseder {
  id: string;
  /** It is in an attempt, and has not touched the object as far as is known. */
  isPending?: boolean;
}

/** Tickets order one lane, and may disagree this much with the clocks of the functions that gave them out. */
export const CLOCK_SKEW_MS = 5000;
const NAMED = { objects: 10, requests: 3 };

export const footprintIn = ({ operation }: RequestRecord, payload: Payload) => footprintOf(SPECS[operation], payload);

/** `api` may not read a payload in the bucket, which may hold Secrets. So what it needs of one is stored apart. */
export async function storeFootprint({ blobs }: Services, key: RequestKey, spec: Spec, payload: Payload, stored: Blob) {
  const footprint = 'key' in stored ? footprintOf(spec, payload) : undefined;
  return footprint && blobs.store('results', key, JSON.stringify(footprint));
}

/** Undefined for a read or a dry run, and for a large request of the first release, which stored no footprint. */
export async function loadFootprint({ blobs }: Services, record: RequestRecord): Promise<Footprint | undefined> {
  if (record.footprint) return blobs.load(record.footprint);
  return 'key' in record.payload ? undefined : footprintIn(record, await blobs.loadPayload(record));
}

export function changeBy({ id, acceptedAt, firstTicket }: RequestRecord, fields: FieldPath[]): Change {
  return { id, acceptedAt, firstTicket, fields };
}

/** Whether it is about one object and runs in that object's lane, where a redrive of another request will look. */
export function isInOwnLane({ lane }: RequestRecord, objects: string[]): boolean {
  return objects.length === 1 && objects[0] === lane?.name;
}

/** The fields that a request may write, if its lane is its object's own. */
export function fieldsInOwnLane(record: RequestRecord, footprint?: Footprint): FieldPath[] | undefined {
  return isInOwnLane(record, footprint?.refs?.map(laneOfObject) ?? []) ? footprint?.fields : undefined;
}

/** A request in its object's own lane records its change only when it ends. Until then this works it out from its record. */
async function unlistedChange(services: Services, record: RequestRecord): Promise<Change | undefined> {
  if (record.dryRun || record.touched?.listed || (!record.claim && !touchedObjects(record))) return undefined;
  const unlessGone = (error: unknown) =>
    classified(error).reason === 'PayloadGone' ? undefined : Promise.reject(error);
  const footprint = await loadFootprint(services, record).catch(unlessGone);
  const fields = footprint ? fieldsInOwnLane(record, footprint) : WHOLE_OBJECT;
  return fields && changeBy(record, fields);
}

/** For a request that has ended, before it leaves its lane. A success has been recorded already. */
export async function recordUnfinishedWork(services: Services, record: RequestRecord): Promise<void> {
  const { cluster, lane, status } = record;
  if (!lane || status === 'succeeded') return;
  const change = await unlistedChange(services, record);
  if (change) await services.changes.add(cluster, [lane.name], change);
}

/**
 * A later success that supersedes all of a request: any in a sequence, or one of which the first release recorded
 * nothing else.
 */
export async function supersederInLane(
  { changes, lanes }: Services,
  record: RequestRecord,
  { isInSequence }: Footprint,
) {
  const { cluster, lane, firstTicket = Infinity } = record;
  if (!lane) return undefined;
  // A request that expired before it had a place shares its ticket with the one that came next.
  const isLater = ({ id, ticket }: Success) => ticket >= firstTicket && id !== record.id;
  const { last, unexplained, holder } = await changes.successes(cluster, lane.name);
  const success = isInSequence ? last : unexplained;
  if (success && isLater(success)) return success.id;
  const mayCount = isInSequence && holder?.fields && isLater({ id: holder.id, ticket: holder.lane.ticket });
  return mayCount && (await lanes.outcome(holder)).isUnrecorded ? holder.id : undefined;
}

/** The requests after one, as they are now: it reads the log and each record once. */
export class NewerWork {
  readonly #services: Services;
  readonly #record: RequestRecord;
  readonly #fields: FieldPath[];
  readonly #objects: string[];
  readonly #records = new Map<string, Promise<RequestRecord | undefined>>();
  #log?: Promise<Map<string, Change[]>>;

  constructor(services: Services, record: RequestRecord, { fields }: Footprint, objects: string[]) {
    this.#services = services;
    this.#record = record;
    this.#fields = fields;
    this.#objects = objects;
  }

  /** By object, for those that have one. */
  async all(): Promise<Map<string, Superseder>> {
    const objects = [...new Set(this.#objects)];
    const found = new Map<string, Superseder | undefined>(objects.map((object) => [object, undefined]));
    await sideBySide(objects, async (object) => void found.set(object, await this.on(object)));
    return new Map([...found].flatMap(([object, newer]) => (newer ? [[object, newer]] : [])));
  }

  async on(object: string): Promise<Superseder | undefined> {
    const { cluster, acceptedAt } = this.#record;
    const since = acceptedAt - CLOCK_SKEW_MS;
    this.#log ??= this.#services.changes.inLog(cluster, this.#objects, since);
    const [log, own] = await Promise.all([this.#log, this.#services.changes.toObject(cluster, object, since)]);
    const head = own.head && (await this.#read(own.head.id));
    // Here and below, the ID may have been taken over by a request that has nothing to do with this object.
    const isLaterHead = head?.lane?.name === object && this.#isLater(head, object);
    const running = isLaterHead ? await unlistedChange(this.#services, head) : undefined;

    let pending: Superseder | undefined;
    for (const change of [...(running ? [running] : []), ...own.changes, ...(log.get(object) ?? [])]) {
      const newer = await this.#judge(change, object);
      if (newer && !newer.isPending) return newer;
      pending ??= newer;
    }
    const unexplained = own.unexplained && (await this.#read(own.unexplained.id));
    const isThatSuccess = unexplained?.lane?.name === object && unexplained.firstTicket === own.unexplained?.ticket;
    return isThatSuccess && this.#isLater(unexplained, object) ? { id: unexplained.id } : pending;
  }

  async #judge(change: Change, object: string): Promise<Superseder | undefined> {
    const { id, acceptedAt, fields, done, index = 0 } = change;
    if (id === this.#record.id || !overlap(this.#fields, fields)) return undefined;
    if (done) return this.#isLater(change, object) ? { id } : undefined;
    const other = await this.#read(id);
    // Its record has expired or its ID was taken over, so nothing can show that it did not write.
    if (other?.acceptedAt !== acceptedAt) return this.#isLater(change) ? { id } : undefined;
    if (!this.#isLater(other, other.lane?.name)) return undefined;
    const isAtWork = hasLiveClaim(other);
    if ((other.claim && !isAtWork) || hasIndex(touchedObjects(other), index)) return { id };
    return isAtWork ? { id, isPending: true } : undefined;
  }

  #isLater({ id, acceptedAt, firstTicket }: Omit<Change, 'fields'>, lane?: string): boolean {
    const ours = this.#record;
    const isOfOurLane = lane === ours.lane?.name && firstTicket && ours.firstTicket;
    if (isOfOurLane && firstTicket !== ours.firstTicket) return firstTicket > Number(ours.firstTicket);
    return acceptedAt === ours.acceptedAt ? id > ours.id : acceptedAt > ours.acceptedAt;
  }

  #read(id: string): Promise<RequestRecord | undefined> {
    const reading = this.#records.get(id) ?? this.#services.requests.get({ cluster: this.#record.cluster, id });
    this.#records.set(id, reading);
    return reading;
  }
}

export const someObjects = (objects: Iterable<string>) =>
  [...objects].slice(0, NAMED.objects).map((name) => name.slice(0, 600));

export function describeNewerWork(found: Map<string, Superseder>): string {
  const ids = [...new Set([...found.values()].map(({ id }) => id))];
  const some = (names: string[], count: number) =>
    names.join(', ') + (count > names.length ? ` and ${count - names.length} more` : '');
  const who = `${ids.length === 1 ? 'request' : 'requests'} ${some(ids.slice(0, NAMED.requests), ids.length)}`;
  return `the later ${who} wrote or confirmed ${some(someObjects(found.keys()), found.size)}`;
}

export const describeLaneSuccess = ({ lane, subject }: RequestRecord, id: string) =>
  `the later request ${id} of the lane ${lane?.name} has succeeded, which supersedes this one for ${subject}`;

export function skippedResult(ref: ObjectRef, { id }: Superseder): Result {
  return { ...resultOf(ref, 'skipped'), warnings: [`superseded by the later request ${id}`] };
}
