import * as fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { planObjects } from '../../../shared/engine/plan.ts';
import { resultOf } from '../../../shared/engine/result.ts';
import { PermanentError, TransientError } from '../../../shared/errors/errors.ts';
import { DAY_MS } from '../../../shared/ledger/format.ts';
import { UNFINISHED } from '../../../shared/retry/slice.ts';
import { bypassHttp, copyTable } from './direct-dynamo.ts';
import { createRig, useEmulators } from './rig.ts';

bypassHttp();
useEmulators();
beforeAll(copyTable);

const LANE = 'ConfigMap/default/x';
const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'x' } };

/** Every request is about one object, and its ID says how it goes. `runs` has the IDs in the order of their attempts. */
function rigOfOneObject() {
  const runs = [];
  const rig = createRig(async (_, context) => {
    const [id] = context.requestId.split('@');
    runs.push(id);
    if (id.startsWith('fails')) throw new PermanentError('Forbidden', 'no');
    if (id.startsWith('retries')) throw new TransientError('NotFound', 'not yet');
    const steps = planObjects({ objects: [object] }, context);
    if (!(await context.guard.admit(steps, context))) return UNFINISHED;
    context.checkpoint.setResult(0, resultOf(steps[0].ref, id.startsWith('skips') ? 'skipped' : 'updated'));
  });
  const submit = (id, fields, steps) => rig.submit(id, { object, ...fields }, steps);
  const run = (id, fields) => submit(id, fields).then(rig.drain);
  const writesOf = async (work) => {
    rig.calls.length = 0;
    await work();
    return rig.calls.filter((call) => /^(Put|Update|Delete)Item/.test(call)).length;
  };
  const supersederOf = (id) =>
    rig.redrive(id).then(
      () => rig.drain(),
      (error) => error.members?.supersededBy ?? Promise.reject(error),
    );
  return { rig, runs, submit, run, writesOf, supersederOf };
}

test('a success in an idle lane takes five writes, and so does the next once a queue or a failure has passed', async () => {
  const { submit, run, writesOf } = rigOfOneObject();
  const writes = [];
  for (const id of ['a', 'b', 'c']) writes.push(await writesOf(() => run(id)));
  await submit('d');
  await run('behind');
  writes.push(await writesOf(() => run('e')));
  await run('fails');
  for (const id of ['f', 'g']) writes.push(await writesOf(() => run(id)));
  expect(writes).toEqual([5, 5, 5, 5, 8, 5]);
});

test('of requests that find a lane idle at once, one becomes its holder, and the others get rows behind it', async () => {
  const { rig, submit, runs } = rigOfOneObject();
  const ids = [...'abcde'];
  const answers = await Promise.all(ids.map((id) => submit(id)));
  expect(answers.map(({ value }) => value.record.lane.ticket).sort()).toEqual([1, 2, 3, 4, 5]);
  const records = (await Promise.all(ids.map(rig.record))).sort((a, b) => a.lane.ticket - b.lane.ticket);
  expect(records.map(({ lane }) => lane.inCounter)).toEqual([true, undefined, undefined, undefined, undefined]);
  expect(records.map(({ firstTicket }) => firstTicket)).toEqual([1, 2, 3, 4, 5]);
  expect(rig.queue).toHaveLength(1);
  await rig.drain();
  expect(runs).toEqual(records.map(({ id }) => id));
});

test('a request never waits for one that its dead acceptor left without a place, while that waits behind it', async () => {
  for (let steps = 0, died = true; died; steps++) {
    const { rig, submit, runs } = rigOfOneObject();
    ({ died } = await submit('a', {}, steps));
    if (!(await rig.record('a'))) continue;
    await submit('b', { after: ['a'] });
    await rig.recover();
    expect(runs).toEqual(['a', 'b']);
  }
});

test('a message for a request that only hoped for the ticket of another does not start it', async () => {
  const { rig, submit, runs } = rigOfOneObject();
  await submit('a', {}, 3);
  await submit('retries', { budget: { intervalMs: 30_000 } });
  const [a, holder] = await Promise.all(['a', 'retries'].map(rig.record));
  expect(a.lane).toEqual(holder.lane);
  await rig.inProcess(() => rig.services.queues.enqueue(a));
  await rig.deliver([...rig.queue]);
  expect(runs).toEqual(['retries']);
  await rig.recover();
  expect(runs.at(-1)).toBe('a');
});

test.each([
  ['fails', 'b', 'fails', 'b'],
  ['a', 'fails', 'fails', undefined],
])('%s, whose acceptor died, stays older than %s, which took its ticket', async (first, second, failed, superseder) => {
  const { rig, submit, run, supersederOf } = rigOfOneObject();
  await submit(first, {}, 3);
  rig.advance(20_000);
  await run(second);
  await rig.recover();
  expect(await supersederOf(failed)).toBe(superseder);
});

test("a holder's success still supersedes when its own record has expired", async () => {
  const { rig, run, supersederOf } = rigOfOneObject();
  await run('fails', { orderingKey: 'elsewhere' });
  rig.advance(1000);
  await run('a');
  rig.advance(20 * DAY_MS);
  await rig.redrive('fails', { evenIfSuperseded: true });
  await rig.drain();
  rig.advance(20 * DAY_MS);
  expect([await rig.record('a'), await supersederOf('fails')]).toEqual([undefined, 'a']);
  await run('skips');
  expect(await supersederOf('fails')).toBe('a');
});

test('a redrive is refused for just the same newer work, whichever requests were holders', async () => {
  const request = fc.record({
    outcome: fc.constantFrom('writes', 'skips', 'fails', 'cancelled'),
    isCompact: fc.nat(3).map(Boolean),
    isDrained: fc.boolean(),
    fields: fc.constantFrom({}, {}, { orderingKey: LANE }, { dryRun: true }),
  });
  const property = fc.asyncProperty(fc.array(request, { minLength: 2, maxLength: 6 }), async (drawn) => {
    const { rig, submit, supersederOf } = rigOfOneObject();
    const requests = drawn.map((one, at) => ({ ...one, id: `${one.fields.dryRun ? 'fails' : one.outcome}-${at}` }));
    for (const { id, outcome, isCompact, isDrained, fields } of requests) {
      rig.services.settings.compactLedger = isCompact;
      await submit(id, fields);
      if (outcome === 'cancelled') await rig.cancel(id);
      if (isDrained) await rig.drain();
    }
    await rig.drain();
    for (const [at, { id, outcome, fields }] of requests.entries()) {
      if (outcome !== 'fails' || fields.dryRun) continue;
      const counts = fields.orderingKey ? ['writes', 'skips'] : ['writes'];
      const newer = requests.slice(at + 1).filter((later) => !later.fields.dryRun && counts.includes(later.outcome));
      expect(await supersederOf(id)).toBeOneOf(newer.length > 0 ? newer.map((later) => later.id) : [undefined]);
    }
  });
  await fc.assert(property, { seed: 20_261_231, numRuns: Number(process.env.KUBEMUTATE_CASES ?? 80) });
});

test('a brief request is listed, and once it is overdue the sweeper indexes it as any other', async () => {
  const { rig, submit } = rigOfOneObject();
  const { search, listing } = rig.services;
  const listed = async () => {
    const filters = [{ cluster: rig.cluster }, { cluster: rig.cluster, states: ['queued'] }, { states: ['queued'] }];
    const pages = await Promise.all(filters.map((filter) => search.page(filter, { limit: 100 })));
    return pages.map(({ records }) => records.filter(({ cluster }) => cluster === rig.cluster).length);
  };
  await submit('a');
  rig.queue = [];
  await rig.sweep();
  expect([await listed(), await listing.unsettled(), rig.queue]).toEqual([[1, 1, 1], [], []]);
  rig.advance(61_000);
  await rig.sweep();
  expect([await listed(), await listing.brief(Date.now()), rig.queue.length]).toEqual([[1, 1, 1], [], 1]);
  expect(await listing.oldestOpen(rig.cluster, 10)).toEqual([{ cluster: rig.cluster, id: 'a' }]);
});

test('requests are stored compactly only after the sweeper has run for a day, and not after a rollback', async () => {
  const isCompactNow = async () => {
    const rig = createRig();
    rig.services.settings.compactLedger = undefined;
    return (await rig.submit('a')).value.record.isCompact ?? false;
  };
  const { services, advance } = createRig();
  const sweepFor = async (ms) => {
    for (const end = Date.now() + ms; Date.now() < end; ) {
      advance(170_000);
      await services.backfill.advance(0);
    }
    return isCompactNow();
  };
  expect([await isCompactNow(), await sweepFor(0.99 * DAY_MS), await sweepFor(0.02 * DAY_MS)]).toEqual([
    false,
    false,
    true,
  ]);
  advance(600_000);
  expect([await isCompactNow(), await sweepFor(1)]).toEqual([false, false]);
});
