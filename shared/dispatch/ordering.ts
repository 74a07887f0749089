import type { Cluster } from '../clusters/directory.ts';
import { isReplaced } from '../clusters/life.ts';
import { PermanentError } from '../errors/errors.ts';
import { toLastError } from '../errors/last-error.ts';
import { isSamePlace } from '../ledger/lanes.ts';
import type { PauseState } from '../ledger/pauses.ts';
import { isFormerRun, lateWritesOf, type Pointer, pointerTo, type RequestRecord } from '../ledger/record.ts';
import { CallerError, quoted } from '../protocol/problem.ts';
import { type Failure, isFinal } from '../protocol/status.ts';
import { hasExpired, isHeld } from './clocks.ts';
import { ended } from './lifecycle.ts';
import { logFault, logFields, skipIfNewer } from './log.ts';
import type { Services } from './services.ts';
import { CLOCK_SKEW_MS } from './superseding.ts';

// Whoever joins writes its row and then reads the head; whoever leaves deletes its row and then reads the head.
// Both read consistently, so at least one of the two sees the new head and sends its message. A holder needs neither:
// the write that makes it one proves that nobody is ahead, and its success takes the place of the deletion.

export async function isAtHead({ lanes }: Services, run: Pointer): Promise<boolean> {
  return !run.lane || isSamePlace(run, await lanes.head(run.cluster, run.lane.name));
}

/** Makes sure of a queued request's place. One that hoped to be the holder, and is not, goes to the end of its lane. */
async function takePlace({ lanes, requests }: Services, found: RequestRecord): Promise<RequestRecord> {
  const isQueued = ({ run, status }: RequestRecord) => run === found.run && status === 'queued';
  let record = found;
  if (found.lane?.inCounter) {
    // A read would not do, since its acceptor may yet be on its way. A ticket that is not used is only a gap.
    const { place, holder } = await lanes.takeTicket(found.cluster, found.lane.name);
    if (isSamePlace(found, holder)) return found;
    // If its acceptor died long ago, it is still older than the request that got the ticket which it hoped for.
    const firstTicket = Date.now() - found.acceptedAt > CLOCK_SKEW_MS ? found.lane.ticket - 0.5 : place.ticket;
    const moved = { lane: place, firstTicket, isBrief: undefined };
    record = await requests.update(found, (current) =>
      isQueued(current) && current.lane?.inCounter ? { ...current, ...moved } : undefined,
    );
    if (!isQueued(record)) return found;
  }
  if (record.lane) await lanes.join(record, record.lane);
  return record;
}

/**
 * Puts a queued request in its lane, and sends its message if it can do anything yet. Safe to repeat. Returns it with
 * the lane's head, if it got to know that. `hold` tries to make it the holder.
 */
export async function joinLane(services: Services, found: RequestRecord, hold?: () => Promise<boolean>) {
  const isHolder = await hold?.();
  const record = isHolder ? found : await takePlace(services, found);
  const { cluster, lane, after } = record;
  let head: Pointer | undefined;
  try {
    // Nobody can be ahead of a lane's first ticket.
    const isFirst = !lane || isHolder || (lane.ticket === 1 && !lane.inCounter);
    head = isFirst ? record : await services.lanes.head(cluster, lane.name);
    const isHead = isSamePlace(record, head);
    // A request behind others can still fail with a dependency, so a worker must subscribe it to them now.
    // A dry run passes them in a pause, which only a worker looks for.
    if (isHead || after?.length || record.dryRun) await services.queues.enqueue(record, isHead ? { turn: true } : {});
  } catch (error) {
    // It is stored and has its place, so it is accepted. An error now would make its caller send it twice.
    logFault('the message is left to the sweeper', error, logFields(record));
  }
  return { record, head };
}

/**
 * Gives up the run's place and wakes the next request. While one of its writes may yet land, it sends itself a message
 * for that time instead. The sweeper sends it again if it is lost, as it does for any place whose request is over.
 */
export async function leaveLane({ lanes, holders, queues }: Services, run: Pointer, latest?: RequestRecord) {
  const { cluster, lane } = run;
  const lateWritesUntil = lateWritesOf(run.run, latest);
  if (!lane) return;
  if (lateWritesUntil > Date.now()) return queues.enqueue(run, { notBefore: lateWritesUntil });
  if (!lane.inCounter) await lanes.leave(cluster, lane);
  const ended = latest?.run === run.run ? latest : undefined;
  const head = await holders.headAfter(cluster, lane.name, ended).catch(skipIfNewer(run));
  if (head) await queues.enqueue(head, { turn: true });
}

/** Some bundles had other lanes in the first release. What that left there keeps its order with them. */
export async function placesAhead({ lanes }: Services, cluster: string, formerLanes: string[]) {
  const places = await Promise.all(formerLanes.map((name) => lanes.lastOfFirstNaming(cluster, name)));
  return places.some(Boolean) ? places.filter((place) => place !== undefined) : undefined;
}

async function isBehind({ lanes }: Services, { cluster, behind = [] }: RequestRecord): Promise<boolean> {
  const heads = await Promise.all(behind.map(({ name }) => lanes.head(cluster, name)));
  return behind.some(({ ticket }, at) => (heads[at]?.lane?.ticket ?? Infinity) <= ticket);
}

type Dependency = NonNullable<RequestRecord['after']>[number];

/**
 * Ties each ID to its present run, and leaves out those that have succeeded. So a request waits only for runs older
 * than its own, and no redrive can make two wait for each other.
 */
export async function pinDependencies(services: Services, cluster: Cluster, ids: string[] = []) {
  const pin = async (id: string): Promise<Dependency[]> => {
    const found = await services.requests.get({ cluster: cluster.name, id });
    if (!found || isReplaced(found, cluster)) {
      const when = found ? ' since it was made again or reset' : '';
      throw new CallerError('InvalidRequest', `after: cluster ${cluster.name} has no request ${quoted(id)}${when}`);
    }
    // Were its place still open, it could end up behind the request that is to wait for it.
    if (found.status === 'queued' && found.lane?.inCounter && !(await isAtHead(services, found)))
      await joinLane(services, found);
    return found.status === 'succeeded' ? [] : [{ id, run: found.run }];
  };
  const pinned = (await Promise.all([...new Set(ids)].map(pin))).flat();
  return pinned.length > 0 ? pinned : undefined;
}

function problemWith(dependency: RequestRecord | undefined, { run }: Dependency): string | undefined {
  if (!dependency) return 'is no longer in the ledger';
  if (isFormerRun(run, dependency)) {
    return dependency.tookOver?.succeeded ? undefined : 'did not succeed, and another request has its ID now';
  }
  if (dependency.status === 'succeeded') return undefined;
  if (dependency.run !== run) return 'failed, and was redriven since';
  if (dependency.status === 'cancelled') return 'was cancelled';
  if (dependency.status !== 'failed') return undefined;
  return `failed (${dependency.failure}): ${dependency.lastError?.message}`;
}

/** Says which dependencies are still open, and asks each of those to wake this request when it ends. */
async function checkDependencies({ requests, followers }: Services, record: RequestRecord) {
  const check = async (pinned: Dependency) => {
    const found = await requests.get({ cluster: record.cluster, id: pinned.id });
    const latest = found?.run === pinned.run ? await followers.add(found, { waiter: pointerTo(record) }) : found;
    const open = latest && !isFinal(latest.status) && !isFormerRun(pinned.run, latest);
    return { id: pinned.id, open, problem: problemWith(latest, pinned) };
  };
  const dependencies = await Promise.all((record.after ?? []).map(check));
  const failed = dependencies.find(({ problem }) => problem);
  return {
    open: dependencies.filter(({ open }) => open).map(({ id }) => id),
    error: failed && new PermanentError('DependencyFailed', `request ${failed.id} ${failed.problem}`),
  };
}

/** Fails a run, unless it has started or ended meanwhile. The caller sees to its settling. */
function failUnstarted(services: Services, record: RequestRecord, failure: Failure, error: Error) {
  const ending = { status: 'failed', failure, lastError: toLastError(error) } as const;
  const isUnstarted = ({ run, status }: RequestRecord) => run === record.run && status === 'queued';
  return services.requests.update(record, (current) =>
    isUnstarted(current) ? ended(current, ending, services.settings.overdueMs) : undefined,
  );
}

async function whatHeldUp({ lanes, requests }: Services, { cluster, id, lane, after = [] }: RequestRecord) {
  const head = lane && (await lanes.head(cluster, lane.name).catch(skipIfNewer({ cluster, id })));
  if (head && head.id !== id) {
    const cause = (await requests.get(head).catch(skipIfNewer(head)))?.lastError?.message;
    return `request ${head.id} was ahead of it in the lane ${lane?.name}${cause ? `, held up by: ${cause}` : ''}`;
  }
  if (after.length > 0) return `it was to run after ${after.map((dependency) => dependency.id).join(', ')}`;
  return 'no worker took it up in time';
}

export async function expire(services: Services, record: RequestRecord): Promise<RequestRecord> {
  const message = `not started within ${record.expireAfterMs / 1000} s: ${await whatHeldUp(services, record)}`;
  return failUnstarted(services, record, 'expired', new PermanentError('Expired', message));
}

/** Returns the request if it may start now, or has just been failed. Otherwise somebody will wake it. */
export async function beforeFirstAttempt(services: Services, record: RequestRecord, pause: PauseState, isHead = false) {
  const { open, error } = await checkDependencies(services, record);
  if (error) return failUnstarted(services, record, 'dependency-failed', error);
  if (hasExpired(record, pause)) return expire(services, record);
  if (open.length > 0 || isHeld(record, pause)) return undefined;
  if (record.dryRun && pause.paused) return record;
  if (!isHead && !(await isAtHead(services, record))) return undefined;
  // Nobody in another lane knows of this request, so it has to look again by itself.
  if (await isBehind(services, record)) {
    await services.queues.enqueue(record, { notBefore: Date.now() + 2000 });
    return undefined;
  }
  return record;
}
