import { expect, test } from 'vitest';
import { handleOptions } from '../../../shared/engine/late-writes.ts';
import { PermanentError, TransientError } from '../../../shared/errors/errors.ts';
import { createRig, useEmulators } from './rig.ts';

useEmulators();

const LANE = { orderingKey: 'lane' };

/** The first attempt of `a` leaves a write unanswered, and then does as `then` says. */
async function withLateWrite(isConditional, then = () => {}, interfere = undefined) {
  const times = {};
  const rig = createRig(async (name, context) => {
    times[name] ??= Date.now();
    if (name !== 'a' || times.mayLandUntil) return;
    times.mayLandUntil = Date.now() + 31_000;
    handleOptions({}, context).onUnanswered({ mayLandUntil: times.mayLandUntil, isConditional });
    then();
  });
  rig.interfere = interfere;
  await rig.submit('a', { ...LANE, budget: { intervalMs: 5000 } });
  await rig.submit('b', LANE);
  await rig.deliver();
  return { rig, times };
}
const throwing = (error) => () => {
  throw error;
};

test.each([
  ['has succeeded', false, undefined, () => {}],
  ['has failed', true, throwing(new PermanentError('Forbidden', 'no')), () => {}],
  ['is cancelled', true, throwing(new TransientError('ConnectionLost', 'lost')), (rig) => rig.cancel('a')],
  [
    'is redriven',
    true,
    throwing(new PermanentError('Forbidden', 'no')),
    (rig) => rig.redrive('a', { evenIfSuperseded: true }),
  ],
  ['loses its messages', false, undefined, (rig) => rig.queue.splice(0)],
  [
    'gets a message early',
    false,
    undefined,
    (rig) =>
      rig.queue.push({
        ...rig.queue[0],
        messageId: 'copy',
        visibleAt: 0,
        body: JSON.stringify({ ...JSON.parse(rig.queue[0].body), notBefore: undefined }),
      }),
  ],
])('a request whose write may yet land keeps its lane when it %s', async (_, isConditional, then, next) => {
  const { rig, times } = await withLateWrite(isConditional, then);
  await next(rig);
  await rig.recover();
  expect(times.b).toBeGreaterThan(times.mayLandUntil);
  expect(await rig.services.lanes.tickets(rig.cluster, 'lane')).toEqual([]);
});

test('its end is announced at once all the same', async () => {
  const { rig } = await withLateWrite(false);
  expect(await rig.record('a')).toMatchObject({ status: 'succeeded', settled: true });
});

test('one that has succeeded is not held up by a write that depended on an older version', async () => {
  const { rig, times } = await withLateWrite(true);
  await rig.drain();
  expect(times.b).toBeLessThan(times.mayLandUntil);
});

test('a request that waits under a key of its own does not hold the lane of its object', async () => {
  const order = [];
  const rig = createRig(async (_, { requestId }) => {
    const [id] = requestId.split('@');
    if (id === 'waits' && !order.includes('makes')) throw new TransientError('NotFound', 'not yet');
    order.push(id);
  });
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'same' } };
  await rig.submit('waits', { object, orderingKey: 'waits' });
  await rig.submit('makes', { object });
  await rig.drain();
  expect(order).toEqual(['makes', 'waits']);
});

test('a late write keeps its lane no longer because its dead letter cannot be sent', async () => {
  const { rig, times } = await withLateWrite(true, throwing(new PermanentError('Forbidden', 'no')), ({ input }) => {
    if (input.QueueUrl?.endsWith('-dead')) throw new Error('throttled');
  });
  for (let left = 5; left > 0 && !times.b; left--) await rig.deliver([...rig.queue]);
  expect([times.b > times.mayLandUntil, rig.letters]).toEqual([true, []]);
});

test('a late write keeps its lane when a request in another lane takes over its ID', async () => {
  const { rig, times } = await withLateWrite(false);
  await rig.reset();
  await rig.submit('a', { orderingKey: 'other' });
  await rig.deliver(rig.queue.slice(-1));
  expect(await rig.record('a')).toMatchObject({ run: 2, status: 'succeeded' });
  expect(await rig.services.lanes.head(rig.cluster, 'lane')).toMatchObject({ id: 'a', run: 1 });
  await rig.submit('c', LANE);
  await rig.recover();
  expect(times.c).toBeGreaterThan(times.mayLandUntil);
});

test.each([true, false])('copies of a message are not handed on along the lane (compact: %s)', async (isCompact) => {
  const rig = createRig();
  rig.services.settings.compactLedger = isCompact;
  for (const id of 'abc') await rig.submit(id, LANE);
  const copies = [1, 2, 3].map((messageId) => ({ ...rig.queue[0], messageId }));
  await rig.deliver();
  await rig.deliver(copies);
  expect(rig.queue.map(({ body }) => JSON.parse(body).id)).toEqual(['b']);
});
