import { randomUUID } from 'node:crypto';
import { type ClusterRecord, isReplaced, REMEMBER_MS } from '../clusters/life.ts';
import { sideBySide } from '../engine/side-by-side.ts';
import { PermanentError } from '../errors/errors.ts';
import { toLastError } from '../errors/last-error.ts';
import { hasLiveClaim, type RequestKey, type RequestRecord } from '../ledger/record.ts';
import { isFinal } from '../protocol/status.ts';
import { ended } from './lifecycle.ts';
import { logFault, skipIfNewer } from './log.ts';
import type { Services } from './services.ts';

/** Whoever notices a new cluster wakes this many of the old one's requests. The sweeper wakes the rest. */
const WOKEN_AT_ONCE = 200;

export function whyReplaced({ cluster, id }: RequestKey, { since }: ClusterRecord): string {
  const when = new Date(since).toISOString();
  return `cluster ${cluster} was made again or reset at ${when}, and request ${id} was for the one before`;
}

/** Fails a run that no worker is on. It returns the request only if this call ended it, and so must settle it. */
export async function failReplaced({ requests, settings }: Services, found: RequestRecord, cluster: ClusterRecord) {
  const force = found.mustFinish ? '; its force may have deleted an object there, and has not created it again' : '';
  const lastError = toLastError(new PermanentError('ClusterReplaced', whyReplaced(found, cluster) + force));
  const endedBy = randomUUID();
  const record = await requests.update(found, (current) =>
    current.run !== found.run || isFinal(current.status) || hasLiveClaim(current)
      ? undefined
      : { ...ended(current, { status: 'failed', failure: 'permanent', lastError }, settings.overdueMs), endedBy },
  );
  return record.endedBy === endedBy ? record : undefined;
}

/** Sends a worker to each of these that was for an earlier cluster, so that no pause of theirs holds a lane or an ID. */
export function wakeReplaced({ requests, queues }: Services, keys: RequestKey[], cluster: ClusterRecord) {
  // A worker that still remembers the old cluster would drop the message.
  const notBefore = Date.now() + REMEMBER_MS;
  return sideBySide(keys, async (key) => {
    const record = await requests.get(key).catch(skipIfNewer(key));
    if (record && !isFinal(record.status) && isReplaced(record, cluster)) await queues.enqueue(record, { notBefore });
  });
}

export async function wakeOldest(services: Services, name: string, cluster: ClusterRecord): Promise<void> {
  try {
    const { listing } = services;
    const keys = await Promise.all([listing.oldestOpen(name, WOKEN_AT_ONCE), listing.brief(Date.now() + 1, name)]);
    await wakeReplaced(services, keys.flat().slice(0, WOKEN_AT_ONCE), cluster);
  } catch (error) {
    logFault("a replaced cluster's requests are left to the sweeper", error, { cluster: name });
  }
}
