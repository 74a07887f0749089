import { isRegistrationUnavailable } from '../../aws/secrets-manager.ts';
import { isReplaced } from '../../clusters/life.ts';
import type { Checkpoint } from '../../engine/checkpoint.ts';
import { classified } from '../../errors/errors.ts';
import { toLastError } from '../../errors/last-error.ts';
import { hasLiveClaim, lateWritesOf, type RequestRecord } from '../../ledger/record.ts';
import { isFinal } from '../../protocol/status.ts';
import { sleep } from '../../retry/sleep.ts';
import type { SliceOutcome } from '../../retry/slice.ts';
import { unknownAfter } from '../../retry/slice.ts';
import { isHeld } from '../clocks.ts';
import { type Loaded, settle } from '../completion/settle.ts';
import { type AfterSlice, released } from '../lifecycle.ts';
import { logFault, logFields, skipIfNewer } from '../log.ts';
import { beforeFirstAttempt, isAtHead, leaveLane } from '../ordering.ts';
import type { QueuedMessage } from '../queues.ts';
import { failReplaced } from '../replaced.ts';
import { statusOf } from '../status-view.ts';
import { attemptForOneSlice, type Worker } from './attempts.ts';
import { type Invocation, Lease } from './lease.ts';
import { isOutage } from './outages.ts';
import { RedriveGuard } from './redrive-guard.ts';

/** SQS delays by whole seconds, so a message may come this much early. */
const SLEEP_UP_TO_MS = 1000;
const PAUSE_FOR_AWS_MS = 5000;

/** Does what a message calls for short of running the request, and returns the request if that is next. */
export async function triage({ services, directory }: Worker, message: QueuedMessage, redelivered: boolean) {
  const { requests, queues } = services;
  const found = await requests.get(message);
  if (!found || found.run !== message.run || found.settled) {
    // A mere copy wakes nobody, or a backlog of copies would pass from each request of the lane to the next.
    const mayOweWaking = redelivered || message.notBefore !== undefined;
    if (!mayOweWaking && !(await isAtHead(services, message).catch(skipIfNewer(message)))) return undefined;
    const lateWritesUntil = lateWritesOf(message.run, found);
    // A pause that is too short for the queue is slept, or the message would go round and round.
    if (lateWritesUntil - Date.now() <= SLEEP_UP_TO_MS) await sleep(lateWritesUntil - Date.now() + 1);
    await leaveLane(services, message, found);
    return undefined;
  }

  // If Secrets Manager is down, the attempt will find that out too, and retry within the budget.
  const cluster = isFinal(found.status)
    ? undefined
    : await directory
        .recent(found.cluster, found.life)
        .catch((error: unknown) => (isRegistrationUnavailable(error) ? undefined : Promise.reject(error)));
  if (cluster && isReplaced(found, cluster) && !hasLiveClaim(found)) {
    const failed = await failReplaced(services, found, cluster);
    if (failed) await settle(services, failed);
    return undefined;
  }

  const pause = isFinal(found.status) ? { spans: [] } : await services.pauses.of(found.cluster);
  const record = found.status === 'queued' ? await beforeFirstAttempt(services, found, pause, message.turn) : found;
  if (!record || record.run !== message.run || record.settled) return undefined;
  if (isFinal(record.status)) {
    await settle(services, record);
    return undefined;
  }

  const notBefore = record.claim?.leaseUntil ?? record.resumeAt ?? 0;
  const mayBeOnlyMessage = redelivered || message.notBefore === notBefore;
  const wait = notBefore - Date.now();
  // A message that comes early is dropped, unless it may be the request's only one: it was sent for this pause, or
  // its worker died before it could send that one.
  if (wait > SLEEP_UP_TO_MS || (hasLiveClaim(record) && !mayBeOnlyMessage)) {
    if (mayBeOnlyMessage) await queues.enqueue(record, { notBefore });
    return undefined;
  }
  // It has no message from here on, and so costs nothing. The resume sends it one.
  if (isHeld(record, pause)) return undefined;
  await sleep(wait);
  return cluster && !isReplaced(record, cluster) ? { ...record, life: cluster.life } : record;
}

function afterSlice(
  outcome: SliceOutcome<unknown>,
  worker: Worker,
  lease: Lease,
  cutShort: boolean,
  checkpoint: Checkpoint,
): AfterSlice {
  if (outcome.state === 'done') return { status: 'succeeded' };
  const { startedAt, lastError } = outcome.progress;
  if (outcome.state === 'failed') {
    return { status: 'failed', failure: outcome.failure, lastError: lastError ?? toLastError(outcome.error) };
  }
  const { cluster, budget } = lease.record;
  const now = Date.now();
  const deadline = startedAt + budget.timeoutSeconds * 1000;
  // Attempts that always outlast the Lambda would otherwise never meet the end of their budget.
  if (cutShort && lastError && now > deadline) {
    if (!worker.operation.isInDoubt?.(checkpoint)) return { status: 'failed', failure: 'budget-expired', lastError };
    return { status: 'failed', failure: 'outcome-unknown', lastError: toLastError(unknownAfter(lastError)) };
  }
  const outageEnd = lastError && isOutage(lastError) ? now + worker.outages.pauseMs(cluster) : 0;
  const earliest = now < deadline ? Math.min(outageEnd, deadline) : outageEnd;
  return { resumeAt: Math.round(Math.max(outcome.resumeAt, earliest)) };
}

async function runAndRelease(worker: Worker, lease: Lease, invocation: Invocation): Promise<Loaded> {
  const release = (next: AfterSlice, fields: Partial<RequestRecord>) =>
    lease.write((current) => released({ ...current, ...fields }, next, worker.services.settings.overdueMs));

  const open = async () => ({ ...(await lease.open()), pause: await worker.services.pauses.of(lease.record.cluster) });
  const opened = await open().catch(classified);
  if (opened instanceof Error) {
    // No attempt was made, so none is counted: trouble with S3 is not the request's.
    logFault('a request could not be opened', opened, logFields(lease.record));
    const lastError = toLastError(opened);
    const failed = { status: 'failed', failure: 'permanent', lastError } as const;
    await release(opened.retry === 'never' ? failed : { resumeAt: Date.now() + PAUSE_FOR_AWS_MS }, { lastError });
    return {};
  }

  const { payload, checkpoint } = opened;
  const guard = RedriveGuard.of(worker.services, lease, opened);
  const outcome = await attemptForOneSlice(worker, lease, { ...opened, guard }, invocation);
  if (guard?.verdict) {
    // It has not begun, so neither has its budget, and it has nothing to finish.
    await release(guard.verdict, { ...(await lease.store(checkpoint)), mustFinish: undefined });
    return { payload };
  }
  const { progress } = outcome;
  const next = afterSlice(outcome, worker, lease, invocation.signal.aborted && !checkpoint.mustFinish, checkpoint);
  if (outcome.state === 'done') await guard?.recordSuccess();
  const wasHeld = lease.held;
  await release(next, {
    ...(await lease.store(checkpoint, outcome.state === 'done')),
    progress,
    lastError: progress.lastError,
  });
  if (!wasHeld) return {};
  return lease.record.resultPages ? { payload } : { payload, status: statusOf(lease.record, checkpoint.results) };
}

/** Claims a request, runs it for one slice, and then ends it or hands it back to its queue. */
export async function work(worker: Worker, record: RequestRecord, invocation: Invocation, alone: boolean) {
  const { services } = worker;
  const lease = new Lease(services, record, invocation);
  if (!(await lease.take(alone))) return;

  const loaded = lease.held ? await runAndRelease(worker, lease, invocation) : {};
  const latest = lease.record;
  if (latest.run !== record.run || latest.settled) return;
  if (isFinal(latest.status)) await settle(services, latest, loaded);
  else if (!latest.claim) await services.queues.enqueue(latest, { notBefore: latest.resumeAt });
}
