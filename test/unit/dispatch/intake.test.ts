import { expect, test, vi } from 'vitest';
import { inGroupOrder } from '../../../functions/intake/group-order.ts';
import { accept } from '../../../shared/dispatch/admission/accept.ts';
import { authorize } from '../../../shared/dispatch/admission/authorize.ts';
import { batchFailures, lambda } from '../../../shared/dispatch/lambda.ts';
import { logger } from '../../../shared/dispatch/log.ts';

test.each([1, 40_000])('a failure holds back the rest of its group and no other, at %i bytes', async (size) => {
  const message = (messageId) => ({ messageId, body: 'x'.repeat(size), attributes: { MessageGroupId: messageId[0] } });
  const logged = vi.spyOn(logger, 'error').mockReset().mockReturnValue();
  const handled = [];
  const handle = async ({ messageId }) => {
    if (messageId === 'a2') throw new Error('throttled');
    handled.push(messageId);
  };
  const handler = lambda(({ Records }) => inGroupOrder(Records, handle), batchFailures);
  const answer = await handler({ Records: ['a1', 'b1', 'a2', 'b2', 'a3'].map(message) }, {});
  expect(handled.sort()).toEqual(['a1', 'b1', 'b2']);
  expect(logged.mock.calls[0][1]).toMatchObject({ messageId: 'a2', cause: 'throttled' });
  expect(answer).toEqual({ batchItemFailures: [{ itemIdentifier: 'a2' }, { itemIdentifier: 'a3' }] });
});

const limits = { allowedClusters: ['prod.eu', 'dev-*'], allowedOperations: ['patch-node'] };
const settings = { operations: ['patch', 'patch-node'], compactLedger: true, ...limits };
const directory = { recent: async (name) => ({ name, removed: name === 'dev-gone' }) };

test.each(['prod.eu', 'dev-7'])('a limited queue takes its operation on %s', async (cluster) => {
  expect(await authorize(settings, directory, { cluster, operation: 'patch-node' })).toMatchObject({
    operation: 'patch-node',
  });
});

test.each([
  ['prod-eu', 'patch-node', 'NotAllowed', /^cluster: /],
  ['prod.eu2', 'patch-node', 'NotAllowed', /^cluster: /],
  ['xdev-7', 'patch-node', 'NotAllowed', /^cluster: /],
  ['dev-7', 'patch', 'NotAllowed', /^operation: this queue takes patch-node/],
  ['dev-7', 'apply', 'UnknownOperation', /there are patch, patch-node/],
  ['dev-gone', 'patch-node', 'UnknownCluster', /"dev-gone"/],
])('admission refuses %s and %s as %s, before it reads the body', async (cluster, operation, reason, message) => {
  const accepting = accept({ settings }, directory, { cluster, operation, read: expect.unreachable });
  await expect(accepting).rejects.toMatchObject({ reason, message: expect.stringMatching(message) });
});
