import { REMEMBER_MS } from '../../clusters/life.ts';
import { sideBySide } from '../../engine/side-by-side.ts';
import { ALL_CLUSTERS, type Pause } from '../../ledger/pauses.ts';
import type { RequestKey } from '../../ledger/record.ts';
import type { Schedule } from '../../ledger/requests.ts';
import { sleep } from '../../retry/sleep.ts';
import { logger, skipIfNewer } from '../log.ts';
import type { Services } from '../services.ts';
import { unsettledWith } from '../unsettled.ts';

/** How far the index may be behind a request that a worker has just left asleep. The sweeper finds any other. */
const INDEX_LAG_MS = 500;
/** An SQS call takes some 10 ms, so this many times `sideBySide` wakes thousands of lanes in a second or two. */
const SENDERS = 3;

/** `name` is a cluster's, or `ALL_CLUSTERS`. It returns once no function remembers that there was no pause. */
export async function pause({ pauses }: Services, name: string, asked: Omit<Pause, 'at'>): Promise<void> {
  const { paused } = await pauses.begin(name, { ...asked, at: Date.now() });
  logger.info('writes paused', { cluster: name, askedBy: asked.by });
  await sleep((paused?.at ?? 0) + REMEMBER_MS - Date.now());
}

const ticketOf = ({ lane }: Schedule) => lane?.ticket ?? 0;

/** Wakes the first request of each lane, which in turn wakes the next. A repeat finishes what a crash left undone. */
export async function resume(services: Services, name: string, askedBy: string | undefined, stopAt: number) {
  const { past } = await services.pauses.end(name);
  const [, endedAt] = past.at(-1) ?? [];
  if (endedAt === undefined) return;
  logger.info('writes resumed', { cluster: name, askedBy });
  await sleep(endedAt + INDEX_LAG_MS - Date.now());

  const brief = await services.listing.brief(Date.now(), name === ALL_CLUSTERS ? undefined : name);
  const read = (key: RequestKey) => services.requests.get(key).catch(skipIfNewer(key));
  const { unsettled, faults } = await unsettledWith(services, brief, read, stopAt);
  const waiting = unsettled.filter(({ cluster, lane }) => lane && (name === ALL_CLUSTERS || cluster === name));
  const lanes = Map.groupBy(waiting, ({ cluster, lane }) => `${cluster}#${lane?.name}`);
  const heads = [...lanes.values()].map((lane) => lane.reduce((a, b) => (ticketOf(b) < ticketOf(a) ? b : a)));
  const wake = async (head: Schedule) => {
    if (Date.now() < stopAt) await services.queues.enqueue(head);
  };
  const shares = Map.groupBy(heads, (_, index) => index % SENDERS);
  await Promise.all([...shares.values()].map((share) => sideBySide(share, wake)));
  if (faults.length > 0) throw faults[0];
}
