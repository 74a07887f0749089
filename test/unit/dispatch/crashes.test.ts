import { expect, test } from 'vitest';
import { PermanentError, TransientError } from '../../../shared/errors/errors.ts';
import { createRig, die, useEmulators } from './rig.ts';

useEmulators();

const LANE = { orderingKey: 'lane' };

/** Runs `scenario` with a death at the first step, then the second, and so on until it no longer dies. */
async function atEveryStep(scenario) {
  let steps = 0;
  while (await scenario(steps)) steps++;
  expect(steps).toBeGreaterThan(5);
}

test('a request whose acceptor dies at any step runs once when it is sent again', () =>
  atEveryStep(async (steps) => {
    const runs = [];
    const rig = createRig(async (name) => void runs.push(name));
    const { died } = await rig.submit('a', LANE, steps);
    await rig.submit('a', LANE);
    await rig.submit('b', LANE);
    await rig.drain();
    expect(runs).toEqual(['a', 'b']);
    return died;
  }));

test('a request that was stored before its acceptor died is finished by the sweeper, and blocks nothing', () =>
  atEveryStep(async (steps) => {
    const rig = createRig();
    const { died } = await rig.submit('a', LANE, steps);
    await rig.submit('b', LANE);
    await rig.recover();
    expect([(await rig.record('a'))?.status ?? 'succeeded', (await rig.record('b')).status]).toEqual([
      'succeeded',
      'succeeded',
    ]);
    return died;
  }));

test('a worker that dies at any step of a failure loses neither the dead letter nor the successors', () =>
  atEveryStep(async (steps) => {
    const runs = [];
    const rig = createRig(async (name) => {
      runs.push(name);
      if (name === 'a') throw new PermanentError('Forbidden', 'no binding');
    });
    await rig.submit('a', LANE);
    await rig.submit('next', LANE);
    await rig.submit('dependant', { after: ['a'] });
    await rig.deliver(rig.queue.slice(1));
    const { died } = await rig.deliver(undefined, steps);
    // Even its own message is lost.
    if (died) rig.queue = [];
    await rig.recover();

    expect(runs.join()).toMatch(/^(a,)+next$/);
    expect(rig.letters.find(({ id }) => id === 'a').lastError.message).toBe('no binding');
    expect(rig.letters.find(({ id }) => id === 'dependant').failure).toBe('dependency-failed');
    return died;
  }));

test('what a dead worker had ended is listed, and announced even in a pause, which holds all else at no cost', () =>
  atEveryStep(async (steps) => {
    const rig = createRig();
    await rig.submit('a');
    const { died } = await rig.deliver(undefined, steps);
    const { status, finishedAt } = await rig.record('a');
    const { records } = await rig.services.search.page({ states: [status] }, { limit: 100 });
    expect(records.map(({ cluster }) => cluster)).toContain(rig.cluster);

    await rig.pause();
    rig.queue = [];
    rig.advance(122_000);
    // The first sweep indexes a brief request.
    await rig.sweep();
    const { revision } = await rig.record('a');
    await rig.sweep();
    if (!finishedAt) expect([rig.queue, (await rig.record('a')).revision]).toEqual([[], revision]);
    await rig.drain();
    expect((await rig.record('a')).settled).toBe(finishedAt && true);
    await rig.resume();
    await rig.recover();
    expect((await rig.record('a')).status).toBe('succeeded');
    return died;
  }));

test('a worker that dies at any step of a hand-back is made good by redelivery alone', () =>
  atEveryStep(async (steps) => {
    let attempts = 0;
    const rig = createRig(async () => {
      if (attempts++ === 0) throw new TransientError('NotFound', 'not yet');
    });
    await rig.submit('a', { budget: { timeoutSeconds: 3600, intervalMs: 600_000 } });
    const { died } = await rig.deliver(undefined, steps);
    await rig.drain();
    expect(await rig.record('a')).toMatchObject({ status: 'succeeded', settled: true });
    return died;
  }));

test('a request that keeps killing its worker fails as crashed, and its batch-mates succeed', async () => {
  const rig = createRig(async (name) => (name === 'killer' ? die() : undefined));
  const ids = ['a', 'killer', 'b', 'c'];
  for (const id of ids) await rig.submit(id);
  while (rig.queue.length > 0) await rig.deliver([...rig.queue]);

  const statuses = await Promise.all(ids.map(rig.status));
  expect(statuses.map(({ status, failure }) => failure ?? status)).toEqual([
    'succeeded',
    'crashed',
    'succeeded',
    'succeeded',
  ]);
  expect(rig.letters).toMatchObject([{ id: 'killer', attempts: 3, lastError: { reason: 'WorkerCrashed' } }]);
});

test('of several workers that meet a crashed request at once, one sends its dead letter', async () => {
  const rig = createRig(die);
  await rig.submit('killer');
  for (let deaths = 0; deaths < 3; ) if ((await rig.deliver()).died) deaths++;
  const visibleAt = (await rig.record('killer')).claim.leaseUntil + 1;
  const [message] = rig.queue.splice(0);

  await Promise.all(['a', 'b', 'c', 'd'].map((messageId) => rig.deliver([{ ...message, messageId, visibleAt }])));

  expect(rig.letters).toMatchObject([{ id: 'killer', failure: 'crashed' }]);
});

test('a saved note outlives a crash, and only a request note outlives a redrive', async () => {
  const seen = [];
  const rig = createRig(async (_, { checkpoint }) => {
    seen.push([checkpoint.note('brief'), checkpoint.note('lasting')]);
    if (seen.length > 1) throw new PermanentError('Invalid', 'no');
    checkpoint.remember('brief', 1);
    checkpoint.remember('lasting', 2, 'request');
    await checkpoint.save();
    await die();
  });
  await rig.submit('a');
  await rig.drain();
  await rig.redrive('a');
  await rig.drain();
  expect(seen).toEqual([
    [undefined, undefined],
    [1, 2],
    [undefined, 2],
  ]);
});

test('a dead-letter queue that is down holds up no lane, and the event is not sent twice', async () => {
  const rig = createRig(async (name) => {
    if (name === 'a') throw new PermanentError('Invalid', 'no');
  });
  rig.interfere = ({ input }) => {
    if (input.QueueUrl?.endsWith('-dead')) throw new Error('throttled');
  };
  await rig.submit('a', LANE);
  await rig.submit('b', LANE);
  await rig.deliver();
  await rig.deliver();
  expect((await rig.status('b')).status).toBe('succeeded');
  expect((await rig.record('a')).announced).toContain('event');

  rig.interfere = undefined;
  await rig.drain();
  expect(rig.letters.map(({ id }) => id)).toEqual(['a']);
});

test('a worker holds on to its result while the ledger throttles', async () => {
  let [runs, refusals] = [0, 0];
  const rig = createRig(async () => {
    runs++;
    refusals = 3;
  });
  rig.interfere = () => {
    if (refusals-- > 0) throw new Error('throttled');
  };
  await rig.submit('a');
  await rig.deliver();
  expect([runs, (await rig.status('a')).status, rig.queue]).toEqual([1, 'succeeded', []]);
});
