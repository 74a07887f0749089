import { Metrics } from '@aws-lambda-powertools/metrics';
import type { Payload, RequestRecord } from '../../ledger/record.ts';
import { SPECS } from '../../operations/table.ts';
import type { Caller } from '../../protocol/caller.ts';
import { METRICS } from '../../protocol/signals.ts';
import type { RequestStatus } from '../../protocol/status.ts';
import { settled } from '../lifecycle.ts';
import { logFields, logger } from '../log.ts';
import { leaveLane } from '../ordering.ts';
import type { Services } from '../services.ts';
import { briefStatus, loadStatus, unlessGone } from '../status-view.ts';
import { recordUnfinishedWork } from '../superseding.ts';
import { shownTo } from '../withholding.ts';
import { deadLetterOf } from './dead-letter.ts';
import { answerTaskToken, publishEvent } from './notify.ts';

/** What the worker that ended a request still has in memory. */
export interface Loaded {
  status?: RequestStatus;
  payload?: Payload;
}

let metrics: Metrics | undefined;

function stepsOf(services: Services, record: RequestRecord, loaded: Loaded): Record<string, () => Promise<unknown>> {
  const { settings, followers, queues, blobs } = services;
  const { taskToken, replyTo } = record;
  // A large payload or result may be what killed its workers, so a crashed request is settled without them.
  const crashed = record.failure === 'crashed';
  let loading = loaded.status && Promise.resolve(loaded.status);
  const status = () => {
    loading ??= crashed ? briefStatus(services, record, record.caller) : loadStatus(services, record);
    return loading;
  };
  const statusFor = async (reader?: Caller) => shownTo(services, reader, record, await status());

  return {
    async lane() {
      await recordUnfinishedWork(services, record);
      await leaveLane(services, record, record);
    },
    async deadLetter() {
      if (record.status !== 'failed' || record.dryRun || !SPECS[record.operation].deadLettered) return;
      const load = () => blobs.loadPayload(record).catch(unlessGone(undefined));
      const payload = loaded.payload ?? (crashed && 'key' in record.payload ? undefined : await load());
      await queues.deadLetter(deadLetterOf(record, await status(), payload));
    },
    event: async () => settings.eventBus && publishEvent(settings.eventBus, await statusFor(undefined)),
    taskToken: async () => taskToken && answerTaskToken(taskToken, await status()),
    reply: async () => replyTo && queues.send(replyTo.queue, replyTo.body),
    followers: () =>
      followers.drain(record, async (follower) =>
        'waiter' in follower
          ? queues.enqueue(follower.waiter)
          : answerTaskToken(follower.taskToken, await statusFor(follower.caller)),
      ),
  };
}

/**
 * Does all that follows from a final status, and only then marks the request settled. Whoever meets it unsettled does
 * it again. The steps are independent, so a broken event bus holds up no lane.
 */
export async function settle(services: Services, record: RequestRecord, loaded: Loaded = {}): Promise<void> {
  // A request whose write may yet land only puts off leaving its lane, so that step may not count as done.
  const announced = (record.announced ?? []).filter((name) => name !== 'lane' || !record.lateWritesUntil);
  const steps = Object.entries(stepsOf(services, record, loaded)).filter(([name]) => !announced.includes(name));
  const outcomes = await Promise.allSettled(steps.map(([name, step]) => step().then(() => announced.push(name))));
  const failed = outcomes.find((outcome) => outcome.status === 'rejected');

  await services.requests.update(record, (current) => {
    if (current.settled || current.run !== record.run) return undefined;
    return failed ? { ...current, announced } : settled(current);
  });
  if (failed) throw failed.reason;

  const { operation, status, failure, progress, lastError, queuedAt, finishedAt = queuedAt } = record;
  const outcome = { status, failure, attempts: progress?.attempts, reason: lastError?.reason, code: lastError?.code };
  logger.info('request finished', { ...logFields(record), subject: record.subject, ...outcome });
  // The requests of a batch differ in their dimensions, and `logMetrics` publishes one set for each invocation.
  metrics ??= new Metrics({ namespace: METRICS.namespace, serviceName: services.settings.service });
  metrics.addDimension('operation', operation).addDimension('outcome', status);
  metrics.addMetric(METRICS.requests, 'Count', 1).addMetric(METRICS.duration, 'Milliseconds', finishedAt - queuedAt);
  metrics.publishStoredMetrics();
}
