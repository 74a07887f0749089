import { hasExpired, isHeld, isHeldOnSchedule, isPastExpiry } from '../../shared/dispatch/clocks.ts';
import { logFault, logFields, logger } from '../../shared/dispatch/log.ts';
import { expire, joinLane } from '../../shared/dispatch/ordering.ts';
import { wakeReplaced } from '../../shared/dispatch/replaced.ts';
import type { Services } from '../../shared/dispatch/services.ts';
import { unsettledWith } from '../../shared/dispatch/unsettled.ts';
import { sideBySide } from '../../shared/engine/side-by-side.ts';
import { DAY_MS } from '../../shared/ledger/format.ts';
import { type PauseState, pausedMs } from '../../shared/ledger/pauses.ts';
import type { Pointer, RequestKey } from '../../shared/ledger/record.ts';
import type { Schedule } from '../../shared/ledger/requests.ts';

const AT_ONCE = 16;
const LONGEST_PAUSE_MS = 15 * 60_000;
/** A payload and a lane's counter last 90 days, so a forgotten pause must raise the alarm well before that. */
const LONGEST_HOLD_MS = 30 * DAY_MS;

const laneKey = ({ cluster, lane }: Pointer) => `${cluster}#${lane?.name}`;

/** Tells which queued requests are only waiting behind others. That costs one query for a lane, and no write. */
function laneInspector({ lanes, queues }: Services, unsettled: Schedule[]) {
  const open = new Set(unsettled.map((entry) => `${laneKey(entry)}#${entry.lane?.ticket}`));
  const waitingByLane = new Map<string, Promise<Set<number>>>();

  async function ticketsBehindHead(entry: Schedule, lane: string): Promise<Set<number>> {
    const [first, ...behind] = await lanes.tickets(entry.cluster, lane);
    // A late duplicate can leave a row for a request that is over. Its worker will clear it.
    const head = first && !open.has(`${laneKey(entry)}#${first}`) && (await lanes.head(entry.cluster, lane));
    if (head) await queues.enqueue(head);
    return new Set(behind);
  }

  return async (entry: Schedule): Promise<boolean> => {
    if (!entry.lane || entry.expiresAt === undefined) return false;
    const waiting = waitingByLane.get(laneKey(entry)) ?? ticketsBehindHead(entry, entry.lane.name);
    waitingByLane.set(laneKey(entry), waiting);
    return (await waiting).has(entry.lane.ticket);
  };
}

/** For a brief request that has not ended in time. From now on a sweep need not read it. */
async function indexInFull({ requests }: Services, key: RequestKey) {
  const found = await requests.get(key);
  return (
    found &&
    requests.update(found, (current) =>
      current.isBrief && !current.settled ? { ...current, isBrief: undefined } : undefined,
    )
  );
}

/** Returns whether it sent a message. */
async function resend(services: Services, entry: Schedule, pauseState: PauseState): Promise<boolean> {
  const { requests, queues, settings } = services;
  const record = await requests.get(entry);
  if (!record || record.settled) return false;
  if (hasExpired(record, pauseState)) {
    await queues.enqueue(await expire(services, record));
    return true;
  }
  const now = Date.now();
  if (record.dueAt > now || isHeld(record, pauseState)) return false;

  if (record.status === 'queued') await joinLane(services, record);
  else await queues.enqueue(record);
  // The pauses grow, or a queue that is merely slow or paused would fill with duplicates.
  const idleSince = record.finishedAt ?? record.resumeAt ?? record.claim?.leaseUntil ?? record.queuedAt;
  const pause = Math.max(settings.overdueMs, Math.min((now - idleSince) / 4, LONGEST_PAUSE_MS));
  await requests.update(record, (current) =>
    current.revision === record.revision ? { ...current, dueAt: Math.round(now + pause) } : undefined,
  );
  logger.info('an overdue request was queued again', { ...logFields(record), status: record.status });
  return true;
}

/** Wakes the requests that were for an earlier cluster of their name. That costs one read for a cluster. */
async function sweepReplaced(services: Services, name: string, entries: Schedule[]): Promise<void> {
  const cluster = await services.clusters.get(name);
  if (cluster)
    await wakeReplaced(
      services,
      entries.filter(({ queuedAt }) => queuedAt < cluster.since),
      cluster,
    );
}

/** Leaves out a cluster whose pauses cannot be read: without them, its requests might be expired too soon. */
async function withPauses({ pauses }: Services, unsettled: Schedule[], faults: unknown[]) {
  const found: { entry: Schedule; pause: PauseState }[] = [];
  await sideBySide([...Map.groupBy(unsettled, ({ cluster }) => cluster)], async ([cluster, entries]) => {
    try {
      const pause = await pauses.of(cluster);
      for (const entry of entries) found.push({ entry, pause });
    } catch (error) {
      logFault('a cluster could not be swept', error, { cluster });
      faults.push(error);
    }
  });
  return found;
}

/** Sends the message again for each request that is overdue or whose cluster is replaced, and expires those that never started. */
export async function sweep(services: Services, stopAt: number) {
  const lingering = await services.listing.brief(Date.now() - services.settings.overdueMs);
  const { unsettled, faults } = await unsettledWith(services, lingering, (key) => indexInFull(services, key), stopAt);
  const now = Date.now();
  const isBehindOthers = laneInspector(services, unsettled);
  const known = await withPauses(services, unsettled, faults);
  const due = known
    .map((one) => ({ ...one, isExpired: isPastExpiry(one.entry.queuedAt, one.entry.expiresAt, one.pause) }))
    .filter(({ entry, pause, isExpired }) => isExpired || (entry.dueAt <= now && !isHeldOnSchedule(entry, pause)))
    .sort((a, b) => a.entry.dueAt - b.entry.dueAt);

  let swept = 0;
  const next = due.values();
  const drain = async () => {
    for (const { entry, pause, isExpired } of next) {
      if (Date.now() > stopAt) return;
      try {
        const passesOthers = isExpired || (pause.paused && entry.ignoresPause);
        if ((passesOthers || !(await isBehindOthers(entry))) && (await resend(services, entry, pause))) swept++;
      } catch (error) {
        logFault('a request could not be swept', error, logFields(entry));
        faults.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, drain));
  await sideBySide([...Map.groupBy(unsettled, ({ cluster }) => cluster)], async ([cluster, entries]) => {
    if (Date.now() > stopAt) return;
    await sweepReplaced(services, cluster, entries).catch((error: unknown) => {
      logFault('a cluster could not be swept', error, { cluster });
      faults.push(error);
    });
  });

  // A paused cluster's requests are not stuck, and after the resume they are only as old as they were before.
  const ages = known.map(({ entry: { queuedAt }, pause }) => {
    if (!pause.paused) return now - queuedAt - pausedMs(pause, queuedAt, now);
    return now - queuedAt > LONGEST_HOLD_MS ? now - queuedAt : 0;
  });
  return { oldestMs: ages.reduce((oldest, age) => Math.max(oldest, age), 0), swept, faults, unsettled };
}
