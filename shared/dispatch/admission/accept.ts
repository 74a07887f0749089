// Whoever accepts requests sends their messages, so it loads the client at its start.
import '../../aws/sqs.ts';
import type { Cluster, ClusterDirectory } from '../../clusters/directory.ts';
import { impersonates } from '../../clusters/impersonation.ts';
import { DAY_MS, digestOfJson } from '../../ledger/format.ts';
import { isFormerRun, type Pointer, type RequestRecord } from '../../ledger/record.ts';
import { type OperationName, SPECS } from '../../operations/table.ts';
import { prepare } from '../../spec/prepare.ts';
import { storeContent } from '../content.ts';
import { cancelled, queued } from '../lifecycle.ts';
import { logFields, logger } from '../log.ts';
import { joinLane, pinDependencies, placesAhead } from '../ordering.ts';
import type { Services } from '../services.ts';
import { fieldsInOwnLane, footprintIn, storeFootprint } from '../superseding.ts';
import { authorize, registered } from './authorize.ts';
import { answerDuplicate, givesUpId } from './duplicates.ts';
import { fetchOrRepeat } from './fetch-or-repeat.ts';
import { keyOf, type NewRequest, payloadOf } from './new-request.ts';
import { onceSettled } from './once-settled.ts';

type Accepted = { record: RequestRecord; replayed: boolean; head?: Pointer };

type Read = ReturnType<NewRequest['read']> & { file?: Uint8Array; referenceHash?: string };

/** What a request's first run takes from its cluster. */
type Placing = Pick<RequestRecord, 'after' | 'life' | 'impersonated' | 'isCompact'>;

export const placeIn = (cluster: Cluster): Placing => ({
  life: cluster.life,
  impersonated: impersonates(cluster) || undefined,
});

function takeoverOf({ run, status, lateWritesUntil = 0, tookOver }: RequestRecord): RequestRecord['tookOver'] {
  const until = Math.max(lateWritesUntil, tookOver?.lateWritesUntil ?? 0);
  return { run, succeeded: status === 'succeeded', lateWritesUntil: until || undefined };
}

/** Checks a request. Nothing is stored before `firstRun` is called. */
export function draft(services: Services, asked: NewRequest, operation: OperationName, read: Read) {
  const { lanes, holders, blobs, settings } = services;
  const { submittedBy, caller } = asked;
  const { body, idempotencyKey, file, referenceHash } = read;
  const prepared = prepare(SPECS[operation], body, file);
  const { request, subject, budget } = prepared;
  const key = keyOf(asked, request, idempotencyKey);
  const payload = payloadOf(operation, prepared);
  const contentHash = digestOfJson([operation, payload.request, payload.objects]);

  /** `hold` comes with a record that hopes to be its lane's holder. */
  async function firstRun({ after, life, impersonated, isCompact }: Placing, former?: RequestRecord) {
    const behind = await placesAhead(services, key.cluster, prepared.formerLanes);
    const blob = await blobs.store('payloads', key, JSON.stringify(payload));
    const footprint = await storeFootprint(services, key, SPECS[operation], payload, blob);
    await storeContent(services, SPECS[operation], payload, blob);
    const mayStartNow = isCompact && !after && !behind && !asked.isWithdrawn;
    const name = prepared.lane;
    const vacancy = mayStartNow && name !== undefined ? await holders.vacancy(key.cluster, name) : undefined;
    const lane = name === undefined ? undefined : (vacancy ?? (await lanes.takeTicket(key.cluster, name))).place;
    const submission = {
      ...{ ...key, operation, subject, submittedBy, contentHash, budget },
      acceptedAt: Date.now(),
      referenceHash,
      payload: blob,
      footprint,
      expireAfterMs: request.expireAfterSeconds === undefined ? DAY_MS : request.expireAfterSeconds * 1000,
      dryRun: request.dryRun || undefined,
      firstTicket: lane?.ticket,
      life,
      caller,
      replyTo: asked.replyTo,
      impersonated,
      isCompact,
      tookOver: former && takeoverOf(former),
    };
    const run = (former?.run ?? 0) + 1;
    const fields = { run, lane, after, behind, taskToken: request.taskToken, lateWritesUntil: former?.lateWritesUntil };
    // The sweeper knows nothing of a brief request, not even its expiry, until it is overdue.
    const isBrief = mayStartNow && (vacancy || !lane) && submission.expireAfterMs > settings.overdueMs;
    const record = queued(submission, { ...fields, isBrief: isBrief || undefined }, settings.overdueMs);
    const hold =
      vacancy && (() => holders.hold(record, vacancy, fieldsInOwnLane(record, footprintIn(record, payload))));
    return { fresh: asked.isWithdrawn ? cancelled(record, settings.overdueMs) : record, hold };
  }

  const isDeliveredAgain = (earlier: RequestRecord) =>
    earlier.contentHash === contentHash && (asked.redeliveredFrom ?? Infinity) <= earlier.acceptedAt;
  return { key, request, contentHash, firstRun, isDeliveredAgain };
}

/** Stores a request and starts it on its way, or finds that it came before. Once this returns, it cannot be lost. */
export async function accept(services: Services, directory: ClusterDirectory, asked: NewRequest) {
  const { requests, backfill, settings } = services;
  const { submittedBy, caller } = asked;
  const mayCompact = settings.compactLedger ?? backfill.isUpgradeOver();
  const { operation, cluster: remembered } = await authorize(settings, directory, asked);
  const read = asked.read();
  const { repeated, ...referred } = await fetchOrRepeat(services, directory, asked, SPECS[operation], read);
  if (repeated) return { record: repeated, replayed: true };
  const drafted = draft(services, asked, operation, { ...read, ...referred });
  const { key, request, contentHash, firstRun, isDeliveredAgain } = drafted;

  /** Goes round again only when another request has got the ID meanwhile. */
  async function admit(earlier?: RequestRecord): Promise<Accepted> {
    // Whether an earlier request still counts, as a duplicate or a dependency, must not rest on a remembered answer.
    const cluster =
      earlier || request.after?.length ? registered(key.cluster, await directory.latest(key.cluster)) : remembered;
    if (earlier && !earlier.isEarly && (isDeliveredAgain(earlier) || !givesUpId(earlier, cluster, request))) {
      const record = await answerDuplicate(services, earlier, contentHash, { taskToken: request.taskToken, caller });
      return isFormerRun(earlier.run, record) ? admit(record) : { record, replayed: true };
    }
    const former = earlier && (await onceSettled(services, earlier));
    if (former?.run !== earlier?.run) return admit(former);

    const after = await pinDependencies(services, cluster, request.after);
    const isCompact = (await mayCompact) || undefined;
    const { fresh, hold } = await firstRun({ after, isCompact, ...placeIn(cluster) }, former);
    const record = await (former
      ? requests.update(former, (current) => (current.run === former.run ? fresh : undefined))
      : requests.create(fresh));
    if (record.runNonce !== fresh.runNonce) return admit(record);
    const joined = await joinLane(services, record, hold);
    logger.info('request accepted', { ...logFields(record), subject: record.subject, submittedBy });
    return { ...joined, replayed: false };
  }

  // A duplicate is otherwise found by the write failing, but its dependencies may have been forgotten by now.
  return admit(request.after?.length ? await requests.get(key) : undefined);
}
