import * as fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { PermanentError, TransientError } from '../../../shared/errors/errors.ts';
import { bypassHttp, copyTable } from './direct-dynamo.ts';
import { createRig, useEmulators } from './rig.ts';

bypassHttp();
useEmulators();
beforeAll(copyTable);

const pick = fc.nat(1000);
const lifespan = fc.oneof({ weight: 3, arbitrary: fc.constant(Infinity) }, fc.nat(16));
const event = (weight, kind, fields = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), pick, lifespan, ...fields }),
});
const events = fc.oneof(
  event(5, 'submit', {
    lane: fc.constantFrom('x', 'y'),
    hasAfter: fc.boolean(),
    isCompact: fc.nat(3).map(Boolean),
    attempts: fc.array(fc.constantFrom('transient', 'permanent'), { maxLength: 2 }),
  }),
  event(6, 'deliver'),
  ...['duplicate', 'drop', 'cancel', 'redrive', 'sweep'].map((kind) => event(1, kind)),
);

/** Each group of events happens at once. */
async function play(groups, endsInPause) {
  const requests = new Map();
  const faults = [];
  const rig = createRig(async (id) => {
    const { attempts, earlier, after } = requests.get(id);
    const { run } = await rig.record(id);
    for (const other of run === 1 ? earlier : []) {
      const record = await rig.record(other);
      if (record.run === 1 && !record.finishedAt) faults.push(`${id} ran before ${other} ended`);
    }
    for (const other of after) {
      if ((await rig.record(other)).status !== 'succeeded') faults.push(`${id} ran without ${other}`);
    }
    const outcome = attempts.shift();
    if (outcome) throw new (outcome === 'transient' ? TransientError : PermanentError)('Scripted', outcome);
  });
  const accepted = () => [...requests].filter(([, request]) => request.accepted).map(([id]) => id);
  const one = (list, index) => (list.length > 0 ? [list[index % list.length]] : []);
  const refusedIsFine = (error) => expect(error.httpStatus).toBe(409);

  const actions = {
    async submit({ lane, hasAfter, isCompact, attempts, pick, lifespan }) {
      rig.services.settings.compactLedger = isCompact;
      const id = `r${requests.size}`;
      const earlier = accepted().filter((other) => requests.get(other).lane === lane);
      const request = { lane, earlier, after: hasAfter ? one(accepted(), pick) : [], attempts: [...attempts] };
      requests.set(id, request);
      request.accepted = !(await rig.submit(id, { orderingKey: lane, after: request.after }, lifespan)).died;
    },
    deliver: ({ pick, lifespan }) => rig.queue.length > 0 && rig.deliver(one(rig.queue, pick), lifespan),
    duplicate: ({ pick }) => rig.queue.push(...one(rig.queue, pick).map((message) => ({ ...message }))),
    drop: ({ pick }) => rig.queue.splice(pick % Math.max(1, rig.queue.length), 1),
    cancel: ({ pick, lifespan }) =>
      Promise.all(one(accepted(), pick).map((id) => rig.cancel(id, lifespan).catch(refusedIsFine))),
    async redrive({ pick, lifespan }) {
      const records = await Promise.all(accepted().map(rig.record));
      const [failed] = one(
        records.filter(({ status, settled }) => settled && status === 'failed'),
        pick,
      );
      if (failed) await rig.redrive(failed.id, {}, lifespan).catch(refusedIsFine);
    },
    sweep: () => rig.sweep(),
  };
  for (const group of groups) {
    // The clock jumps between groups only: within one it would end the lease of a worker that is alive.
    const latest = Math.max(...rig.queue.map(({ visibleAt }) => visibleAt + 1000), Date.now());
    const { advance } = rig;
    advance(latest - Date.now());
    rig.advance = () => {};
    await Promise.all(group.map((event) => actions[event.kind](event)));
    rig.advance = advance;
  }
  if (endsInPause) {
    await rig.pause();
    rig.queue = [];
    rig.advance(16 * 60_000);
    await rig.sweep();
    await rig.drain();
    for (const { id, finishedAt, settled } of await Promise.all(accepted().map(rig.record))) {
      if (finishedAt && !settled) faults.push(`the pause kept the end of ${id} from being announced`);
    }
    await rig.resume();
  }
  await rig.recover();

  expect(faults).toEqual([]);
  for (const id of accepted()) {
    const { status, settled, run, lastError } = await rig.record(id);
    expect(settled).toBe(true);
    const letter = rig.letters.find((found) => found.id === id && (found.redrives ?? 0) === run - 1);
    expect(letter?.lastError).toEqual(status === 'failed' ? lastError : undefined);
  }
}

const schedules = fc.array(fc.array(events, { minLength: 1, maxLength: 3 }), { minLength: 8, maxLength: 16 });
const sometimes = fc.nat(3).map((number) => number === 3);
const SEEDS = Array.from({ length: 10 }, (_, index) => 20_261_225 + index);
const numRuns = Math.ceil(Number(process.env.KUBEMUTATE_CASES ?? 300) / SEEDS.length);

test.for(SEEDS)(
  'in any schedule of crashes, lost and doubled messages, cancels and redrives, all end and keep their order (seed %i)',
  (seed) => fc.assert(fc.asyncProperty(schedules, sometimes, play), { seed, numRuns, endOnFailure: true }),
);
