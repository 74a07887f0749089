import { randomUUID } from 'node:crypto';
import { PermanentError } from '../errors/errors.ts';
import { historyOf } from '../errors/history.ts';
import { type LastError, toLastError } from '../errors/last-error.ts';
import { type Claim, hasLiveClaim, type RequestRecord, type Submission } from '../ledger/record.ts';
import { ALL, touchedObjects, withTouched } from '../ledger/touched.ts';
import { type Failure, isFinal, type State } from '../protocol/status.ts';
import type { Progress } from '../retry/slice.ts';

/** The states that may follow each state. docs/architecture.md draws them. */
export const NEXT_STATES: Record<State, State[]> = {
  queued: ['running', 'failed', 'cancelled'],
  running: ['running', 'retrying', 'succeeded', 'failed', 'cancelled'],
  retrying: ['running', 'retrying', 'succeeded', 'failed', 'cancelled'],
  succeeded: [],
  failed: ['queued'],
  cancelled: [],
};

/** A request's first crash may have been caused by another in its batch, so only crashes while alone are counted. */
const CRASHES_ALONE = 2;
/** Giving up in the middle of a forced replacement leaves the object deleted. */
const CRASHES_ALONE_WHILE_REPLACING = 10;

export type Ending =
  { status: 'succeeded' | 'cancelled' } | { status: 'failed'; failure: Failure; lastError: LastError };

/** What follows a slice: the request ends, or goes on later. */
export type AfterSlice = Ending | { resumeAt: number };

function assertAllowed({ id, status }: RequestRecord, next: State | 'settled'): void {
  if (next === 'settled' ? isFinal(status) : NEXT_STATES[status].includes(next)) return;
  throw new PermanentError('ChangeNotAllowed', `request ${id} cannot go from ${status} to ${next}`);
}

function changed(record: RequestRecord, status: State, fields: Partial<RequestRecord>): RequestRecord {
  assertAllowed(record, status);
  return { ...record, status, ...fields };
}

const activeState = ({ lastError }: RequestRecord) => (lastError ? 'retrying' : 'running');

type RunFields = Pick<
  RequestRecord,
  | 'run'
  | 'lane'
  | 'after'
  | 'behind'
  | 'lateWritesUntil'
  | 'taskToken'
  | 'evenIfSuperseded'
  | 'skipSuperseded'
  | 'results'
  | 'notes'
  | 'followed'
  | 'isBrief'
>;

/** A run that has yet to start. Of `submission` it keeps only what a submission has, even if given a whole record. */
export function queued(submission: Submission, fields: RunFields, overdueMs: number): RequestRecord {
  const { cluster, id, operation, subject, submittedBy, acceptedAt, contentHash, payload } = submission;
  const { budget, expireAfterMs, dryRun, firstTicket, footprint, life, replyTo, tookOver } = submission;
  const { caller, impersonated, referenceHash, isCompact } = submission;
  const queuedAt = fields.run === (tookOver?.run ?? 0) + 1 ? acceptedAt : Date.now();
  return {
    ...{ cluster, id, operation, subject, submittedBy, acceptedAt, contentHash, payload },
    ...{ budget, expireAfterMs, dryRun, firstTicket, footprint, life, replyTo, tookOver },
    ...{ caller, impersonated, referenceHash, isCompact },
    ...fields,
    revision: 0,
    runNonce: randomUUID(),
    status: 'queued',
    queuedAt,
    dueAt: queuedAt + overdueMs,
  };
}

export function redriven(failed: RequestRecord, fields: Partial<RunFields>, overdueMs: number): RequestRecord {
  assertAllowed(failed, 'queued');
  const { run, notes, followed, lateWritesUntil } = failed;
  const next = queued(failed, { run: run + 1, notes, followed, lateWritesUntil, ...fields }, overdueMs);
  return withTouched({ ...next, history: historyOf(failed) }, touchedObjects(failed), failed.touched?.listed);
}

/** An earlier claim that is still there was never released, so its worker died. That counts as an attempt. */
export function claimed(found: RequestRecord, claim: Claim, overdueMs: number): RequestRecord {
  const { progress = { startedAt: Date.now(), attempts: 0, pauses: 0 }, startedAt = Date.now() } = found;
  const counted = found.claim ? { ...found, progress: { ...progress, attempts: progress.attempts + 1 } } : found;
  const record = withTouched(counted, found.claim ? ALL : touchedObjects(found));
  const crashes = (record.crashes ?? 0) + (record.claim?.alone ? 1 : 0);
  if (crashes < (record.mustFinish ? CRASHES_ALONE_WHILE_REPLACING : CRASHES_ALONE)) {
    const fields = { startedAt, claim, crashes: crashes || undefined, resumeAt: undefined, dueAt: claim.leaseUntil };
    return changed(record, activeState(record), fields);
  }
  const before = record.lastError ? `; before that: ${record.lastError.message}` : '';
  const message = `its worker died or ran out of time or memory ${crashes} times with nothing else to do${before}`;
  const lastError = toLastError(new PermanentError('WorkerCrashed', `${record.subject}: ${message}`));
  return { ...ended(record, { status: 'failed', failure: 'crashed', lastError }, overdueMs), endedBy: claim.owner };
}

/** Shows callers the latest error, while the worker keeps its claim. */
export function retrying(record: RequestRecord, progress: Progress): RequestRecord {
  return changed(record, 'retrying', { progress, lastError: progress.lastError, isBrief: undefined });
}

export function released(record: RequestRecord, next: AfterSlice, overdueMs: number): RequestRecord {
  if ('status' in next) return ended(record, next, overdueMs);
  if (record.cancelRequested && !record.mustFinish) return ended(record, { status: 'cancelled' }, overdueMs);
  const fields = { claim: undefined, crashes: undefined, resumeAt: next.resumeAt, dueAt: next.resumeAt + overdueMs };
  return changed(record, activeState(record), { ...fields, isBrief: undefined });
}

/** Ends it at once if nothing is in flight, or else asks its worker to. */
export function cancelled(record: RequestRecord, overdueMs: number): RequestRecord {
  if (hasLiveClaim(record) || record.mustFinish) return changed(record, record.status, { cancelRequested: true });
  return ended(record.claim ? withTouched(record, ALL) : record, { status: 'cancelled' }, overdueMs);
}

/** A cancel that was accepted decides the status, whatever the last attempt did; the results say what that was. */
export function ended(record: RequestRecord, ending: Ending, overdueMs: number): RequestRecord {
  const now = Date.now();
  const status = record.cancelRequested ? 'cancelled' : ending.status;
  const lastError = ending.status === 'failed' ? ending.lastError : record.lastError;
  return changed(record, status, {
    failure: ending.status === 'failed' && status === 'failed' ? ending.failure : undefined,
    lastError: ending.status === 'succeeded' ? undefined : lastError,
    finishedAt: now,
    dueAt: now + overdueMs,
    claim: undefined,
    resumeAt: undefined,
    cancelRequested: undefined,
    // Only a failed request can run again, and notes may hold a Secret.
    notes: status === 'failed' ? record.notes : undefined,
  });
}

export function settled(record: RequestRecord): RequestRecord {
  assertAllowed(record, 'settled');
  return { ...record, settled: true, announced: undefined, taskToken: undefined };
}
