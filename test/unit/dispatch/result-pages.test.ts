import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Dynamo } from '../../../shared/aws/dynamo.ts';
import { loadStatus } from '../../../shared/dispatch/status-view.ts';
import { PermanentError } from '../../../shared/errors/errors.ts';
import { canonicalJson } from '../../../shared/json/json.ts';
import { LIMITS } from '../../../shared/json/limits.ts';
import { digest, digestOfJson } from '../../../shared/ledger/format.ts';
import { openResults, readResults } from '../../../shared/ledger/results.ts';
import { UNFINISHED } from '../../../shared/retry/slice.ts';
import { createRig, useEmulators } from './rig.ts';

useEmulators();

const resultAt = (n, action = 'updated') => ({ name: `${n}`, action, object: { text: 'x'.repeat(100_000) } });
const range = (from, to) => Array.from({ length: to - from }, (_, n) => from + n);
const numbersOf = (results) => results.map(({ name }) => Number(name));
const formatOf = async ({ cluster }) =>
  (await new Dynamo('kubemutate').get({ pk: `request#${cluster}#a`, sk: 'request' })).formatVersion;

async function ran(script) {
  const rig = createRig((_, { checkpoint }) => script(checkpoint));
  rig.services.settings.compactLedger = false;
  await rig.submit('a');
  await rig.drain();
  return rig;
}

test('results of up to 4 MiB stay in format 1', async () => {
  const rig = await ran(async (checkpoint) => checkpoint.setResults(range(0, 40).map((n) => resultAt(n))));
  expect([await formatOf(rig), (await rig.status('a')).results.length]).toEqual([1, 40]);
});

test('appended results leave memory, and any offset loads only the pages that it needs', async () => {
  let mostHeld = 0;
  const rig = await ran(async (checkpoint) => {
    const from = checkpoint.note('from') ?? 0;
    await checkpoint.appendResults(range(from, from + 30).map((n) => resultAt(n, 'read')));
    mostHeld = Math.max(mostHeld, checkpoint.results.length);
    checkpoint.remember('from', from + 30);
    return from < 120 ? UNFINISHED : undefined;
  });
  expect([await formatOf(rig), mostHeld]).toEqual([2, 60]);
  const record = await rig.record('a');
  const load = vi.spyOn(rig.services.blobs, 'load');
  for (const offset of [0, 1, 10, 11, 59, 60, 61, 140, 149, 150, 999]) {
    load.mockClear();
    const { results, truncated } = await loadStatus(rig.services, record, { offset, bytes: 500_000 });
    expect(numbersOf(results)).toEqual(range(offset, offset + results.length));
    expect(truncated ? results.length >= 5 : offset + results.length >= 150).toBe(true);
    expect(load.mock.calls.length).toBeLessThanOrEqual(4);
  }
});

test('paged results open again by position, and a dead letter has the failure from the last page', async () => {
  const rig = await ran(async (checkpoint) => {
    if (!checkpoint.result(1)) {
      for (const n of range(1, 60)) checkpoint.setResult(n, resultAt(n));
      return UNFINISHED;
    }
    checkpoint.setResult(0, resultAt(0));
    checkpoint.setResult(60, { name: '60', action: 'failed', error: { message: 'the cause' } });
    throw new PermanentError('Invalid', 'the cause');
  });
  const [{ results, resultCount }] = rig.letters;
  expect([numbersOf(results), resultCount, results[60].error.message]).toEqual([range(0, 61), 61, 'the cause']);
});

test('objects past the limit are left out with a warning, over slices too', async () => {
  const { detailBytes } = LIMITS;
  onTestFinished(() => void Object.assign(LIMITS, { detailBytes }));
  Object.assign(LIMITS, { detailBytes: 250_000 });
  const rig = await ran(async (checkpoint) => {
    const n = checkpoint.results.length;
    for (const _again of [1, 2]) checkpoint.setResult(n, resultAt(n));
    return n < 2 ? UNFINISHED : undefined;
  });
  const { status, results } = await rig.status('a');
  expect([status, ...results.map(({ object }) => Boolean(object))]).toEqual(['succeeded', true, true, false]);
  expect(results[2].warnings).toEqual([expect.stringContaining('its object is left out')]);
});

// This is the layout of format 2, with pages far smaller than real ones. It is never to be changed.
const FORMAT_2 = {
  resultPages: {
    count: 3,
    index: {
      text: String.raw`{"shelved":[{"blob":{"text":"[{\"name\":\"0\",\"action\":\"read\"}]"},"count":1,"bytes":29}],"pages":[{"blob":{"text":"[null,{\"name\":\"1\",\"action\":\"updated\",\"diff\":\"+a\"}]"},"count":1,"bytes":44},{"blob":{"text":"[{\"name\":\"2\",\"action\":\"created\"}]"},"count":1,"bytes":32}],"outlines":{"text":"[[1,{\"name\":\"1\",\"action\":\"updated\"}],[2,{\"name\":\"2\",\"action\":\"created\"}]]"}}`,
    },
  },
};

test('the sample of format 2 opens', async () => {
  const { blobs } = createRig().services;
  const diffsOf = async (bytes) => (await readResults(blobs, FORMAT_2, 0, bytes)).results.map(({ diff }) => diff);
  expect(await diffsOf(1000)).toEqual([undefined, '+a', undefined]);
  expect(await diffsOf(1)).toEqual([undefined, undefined, undefined]);
  expect((await openResults(blobs, FORMAT_2)).results).toMatchObject([null, { name: '1' }, { name: '2' }]);
});

test('the content hash is that of the canonical text, however long', async () => {
  await fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
      const long = [value, '😀'.repeat(40_000), value];
      expect(digestOfJson(long)).toBe(digest(canonicalJson(long)));
    }),
    { seed: 1 },
  );
});
