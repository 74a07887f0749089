import { sideBySide } from '../engine/side-by-side.ts';
import type { RequestKey } from '../ledger/record.ts';
import { type Schedule, scheduleOf } from '../ledger/requests.ts';
import { logFault } from './log.ts';
import type { Services } from './services.ts';

/**
 * The schedules of the unsettled requests, with those of these brief ones, which from now on have theirs in the index.
 * A brief one that cannot be read or written by `stopAt` is left for the next sweep.
 */
export async function unsettledWith({ requests, listing }: Services, brief: RequestKey[], stopAt: number) {
  const [schedules, faults] = [new Map<string, Schedule>(), [] as unknown[]];
  const add = (schedule: Schedule) => schedules.set(`${schedule.cluster}#${schedule.id}`, schedule);
  await sideBySide(brief, async (key) => {
    try {
      const found = Date.now() < stopAt ? await requests.get(key) : undefined;
      if (!found) return;
      const record = await requests.update(found, (current) =>
        current.isBrief && !current.settled ? { ...current, isBrief: undefined } : undefined,
      );
      if (!record.settled) add(scheduleOf(record));
    } catch (error) {
      logFault('a request could not be indexed', error, { requestId: key.id, cluster: key.cluster });
      faults.push(error);
    }
  });
  for (const schedule of await listing.unsettled()) add(schedule);
  return { unsettled: [...schedules.values()], faults };
}
