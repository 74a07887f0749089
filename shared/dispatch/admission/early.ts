import type { LastError } from '../../errors/last-error.ts';
import type { RequestRecord } from '../../ledger/record.ts';
import { type OperationName, SPECS } from '../../operations/table.ts';
import { ended, settled } from '../lifecycle.ts';
import type { Services } from '../services.ts';
import { draft } from './accept.ts';
import { readManifestFrom, referringRequest } from './manifest-from.ts';
import type { NewRequest } from './new-request.ts';

/**
 * Stores a message whose cluster is not registered as a request that has failed, so that it can be redriven once the
 * cluster is. It throws if the message is unsound, and returns nothing if its ID is not to be had.
 */
export async function keepEarly(services: Services, asked: NewRequest, operation: OperationName, lastError: LastError) {
  const { requests, settings } = services;
  const read = asked.read();
  const reference = referringRequest(SPECS[operation], read.body)?.manifestFrom;
  const file = reference && (await readManifestFrom(settings, reference));
  const { key, request, firstRun, isDeliveredAgain } = draft(services, asked, operation, { ...read, file });
  // The next registration of this name frees every ID, so any request that owes nothing gives up its own.
  const former = await requests.get(key);
  if (former && isDeliveredAgain(former)) return former.isEarly && former;
  if (former && !former.settled) return undefined;

  // A redrive ties each ID to a run.
  const after = request.after?.map((id) => ({ id, run: 0 }));
  const { fresh } = await firstRun({ after }, former);
  // It never joined its lane, and intake sends its letter and answers its token, so there is nothing to settle.
  const failed = ended(fresh, { status: 'failed', failure: 'invalid', lastError }, settings.overdueMs);
  const early: RequestRecord = { ...settled(failed), isEarly: true };
  const record = await (former
    ? requests.update(former, (current) => (current.run === former.run ? early : undefined))
    : requests.create(early));
  return record.runNonce === early.runNonce ? record : undefined;
}
