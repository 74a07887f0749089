import { sideBySide } from '../engine/side-by-side.ts';
import type { RequestKey, RequestRecord } from '../ledger/record.ts';
import { type Schedule, scheduleOf } from '../ledger/requests.ts';
import { logFault } from './log.ts';
import type { Services } from './services.ts';

/**
 * The schedules of the unsettled requests. The index has none for a brief one, so those of `brief` are worked out from
 * the records that `read` gives in half the time until `stopAt`.
 */
export async function unsettledWith(
  { listing }: Services,
  brief: RequestKey[],
  read: (key: RequestKey) => Promise<RequestRecord | undefined>,
  stopAt: number,
) {
  const readUntil = (Date.now() + stopAt) / 2;
  const schedules = new Map<string, Schedule>();
  const faults: unknown[] = [];
  const add = (schedule: Schedule) => schedules.set(`${schedule.cluster}#${schedule.id}`, schedule);
  await sideBySide(brief, async (key) => {
    try {
      const record = Date.now() < readUntil ? await read(key) : undefined;
      if (record && !record.settled) add(scheduleOf(record));
    } catch (error) {
      logFault('a brief request could not be read', error, { requestId: key.id, cluster: key.cluster });
      faults.push(error);
    }
  });
  for (const schedule of await listing.unsettled()) add(schedule);
  return { unsettled: [...schedules.values()], faults };
}
