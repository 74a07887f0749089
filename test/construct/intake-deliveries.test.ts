// The intake function against its queue's redrive policy: SQS would dead-letter a message with its Secrets in view.
import { SFNClient } from '@aws-sdk/client-sfn';
import { afterEach, expect, it, vi } from 'vitest';
import { inGroupOrder } from '../../functions/intake/group-order.ts';
import { receive } from '../../functions/intake/receive.ts';
import { logger } from '../../shared/dispatch/log.ts';
import { INTAKE_DELIVERIES } from '../../shared/protocol/queues.ts';
import { deployment, synthesize } from './support/template.ts';

logger.setLogLevel('SILENT');
afterEach(() => vi.restoreAllMocks());

const template = synthesize(deployment({ name: 'km', operations: ['create'] }).stack);
const { maxReceiveCount } = template.one('SQS::Queue', ({ name }) => name === 'km-intake.fifo').RedrivePolicy;

const object = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData: { password: 'hunter2' } };
const request = (id, fields) => ({ id, cluster: 'prod', operation: 'create', object, ...fields });
const down = () => Promise.reject(new Error('Secrets Manager is down'));

/** Delivers one group again and again, as SQS does. `unacknowledged` is what SQS would then move. */
async function deliver(requests, { recent = down, from = 1 } = {}) {
  const [letters, kept] = [[], []];
  const services = {
    settings: { compactLedger: true, operations: ['create'] },
    blobs: { keepRejected: async (_, body) => `s3://bucket/${kept.push(body)}` },
    refusals: { put: async () => {} },
    queues: { intakeDeadLetter: async (letter) => letters.push(letter) },
  };
  let waiting = requests.map((body) => ({
    messageId: body.id,
    eventSourceARN: 'km-intake.fifo',
    body: JSON.stringify(body),
  }));
  for (let count = from; count <= maxReceiveCount && waiting.length > 0; count++) {
    const attributes = { MessageGroupId: 'group', ApproximateReceiveCount: `${count}` };
    const batch = waiting.map((message) => ({ ...message, attributes }));
    const failed = await inGroupOrder(batch, (message) => receive(services, { recent }, message));
    waiting = waiting.filter(({ messageId }) => failed.some((it) => it.messageId === messageId));
  }
  return { letters, kept, unacknowledged: waiting };
}

it('a group that cannot be accepted is tried for hours, and then gets dead letters that show no Secret', async () => {
  const { letters, kept, unacknowledged } = await deliver([request('a'), request('b')]);
  expect(unacknowledged).toEqual([]);
  const message = expect.stringMatching(/^not accepted in 90 deliveries .*Secrets Manager is down/);
  expect(letters).toMatchObject(['a', 'b'].map((id) => ({ id, lastError: { reason: 'NotAccepted', message } })));
  expect(JSON.stringify(letters)).not.toContain('hunter2');
  expect(kept.map((body) => JSON.parse(body))).toEqual([request('a'), request('b')]);
});

it('a message whose deliveries never came to an end is dead-lettered untried', async () => {
  const recent = vi.fn();
  const { letters, unacknowledged } = await deliver([request('a')], { recent, from: INTAKE_DELIVERIES.givenUp });
  expect(recent).not.toHaveBeenCalled();
  expect(letters).toMatchObject([{ id: 'a', lastError: { reason: 'NotAccepted' } }]);
  expect(unacknowledged).toEqual([]);
});

it('a task token that cannot be answered is tried again, but does not leave its message to SQS', async () => {
  const send = vi.spyOn(SFNClient.prototype, 'send').mockRejectedValue(new Error('KMS refuses'));
  const { unacknowledged } = await deliver([request('a', { operation: 'unknown', taskToken: 'token' })]);
  expect(send).toHaveBeenCalledTimes(INTAKE_DELIVERIES.lastChance);
  expect(unacknowledged).toEqual([]);
});
