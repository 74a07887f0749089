// Each sample is what a version really stored. It is never made again: a new version adds a sample of its own.
import { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { expect, onTestFinished, test } from 'vitest';
import { Dynamo } from '../../../shared/aws/dynamo.ts';
import { assertReadable, digest, FORMATS } from '../../../shared/ledger/format.ts';
import { createRig, emulators, setClock, useEmulators } from './rig.ts';
import compact from './stored-compact.generated.json' with { type: 'json' };
import stored from './stored-v1.generated.json' with { type: 'json' };

useEmulators();

test('requests that version 1 left in every state are read, finished and redriven', async () => {
  setClock(stored.storedAt);
  const runs = [];
  const rig = createRig(
    async (name, { checkpoint }) => void runs.push([name, checkpoint.note('pinned')]),
    stored.cluster,
  );
  const dynamo = new DynamoDBClient({});
  for (const Item of stored.items) await dynamo.send(new PutItemCommand({ TableName: 'kubemutate', Item }));
  for (const MessageBody of stored.messages) rig.sent({ QueueUrl: 'create', MessageBody, DelaySeconds: 10 });

  const { formatVersion: _, request: __, ...status } = stored.deadLetters[0];
  expect(await rig.status('failed')).toMatchObject(status);
  expect((await rig.submit('failed')).value.replayed).toBe(true);

  await rig.redrive('failed');
  await rig.drain();
  expect(runs.toSorted()).toEqual([
    ['behind', undefined],
    ['dependant', undefined],
    ['failed', 'uid-1'],
    ['retrying', 'uid-1'],
  ]);
  expect(emulators.notifications.taskAnswers.map(({ taskToken }) => taskToken).sort()).toEqual([
    'first-token',
    'second-token',
  ]);
  expect(await rig.services.listing.unsettled()).toEqual([]);
});

test('compact requests and the holders of their lanes are read, finished and judged', async () => {
  setClock(compact.storedAt);
  const runs = [];
  const rig = createRig(async (name) => void runs.push(name), compact.cluster);
  const dynamo = new DynamoDBClient({});
  const items = JSON.parse(JSON.stringify(compact.items), (key, value) =>
    key === 'B' ? Buffer.from(value, 'base64') : value,
  );
  for (const Item of items) await dynamo.send(new PutItemCommand({ TableName: 'kubemutate', Item }));

  expect(await rig.status('succeeded')).toMatchObject({ status: 'succeeded', results: [{ action: 'updated' }] });
  await expect(rig.redrive('failed')).rejects.toMatchObject({ members: { supersededBy: 'succeeded' } });
  for (const MessageBody of compact.messages) rig.sent({ QueueUrl: 'create', MessageBody });
  await rig.drain();
  expect(runs).toEqual(['holder', 'behind']);
});

test('a kind reads every version up to its own, whatever the versions of the other kinds', () => {
  const { lane } = FORMATS;
  onTestFinished(() => void Object.assign(FORMATS, { lane }));
  FORMATS.lane = 3;
  for (const version of [1, 2, 3]) expect(() => assertReadable('lane', version)).not.toThrow();
  expect(() => assertReadable('lane', 4)).toThrow('a stored lane has format 4; this release reads 3');
  expect(() => assertReadable('payload', 3)).toThrow('a stored payload has format 3');
});

const LANE = { orderingKey: 'lane' };
const NEWER = { reason: 'UnknownFormat', message: expect.stringContaining('has format 99') };
const lanePartition = ({ cluster }) => `lane#${cluster}#${digest('lane')}`;

/** Marks the first item under that key as a newer release's, and returns a check that it is still as it was. */
async function makeNewer(pk, prefix) {
  const dynamo = new Dynamo('kubemutate');
  const item = { ...(await dynamo.range(pk, prefix))[0], formatVersion: 99 };
  await dynamo.put(item);
  return async () => expect(await dynamo.get({ pk, sk: item.sk })).toEqual(item);
}

test('a newer request is left alone, and stops neither a list nor the sweeper', async () => {
  const rig = createRig();
  for (const id of ['a', 'newer', 'z']) await rig.submit(id, id === 'z' ? {} : LANE);
  await rig.submit('behind', { ...LANE, expireAfterSeconds: 1 });
  const expectUntouched = await makeNewer(`request#${rig.cluster}#newer`, 'request');
  await makeNewer(lanePartition(rig), 'ticket#0000000000000002');
  await expect(rig.status('newer')).rejects.toMatchObject(NEWER);
  const { records } = await rig.services.search.page({ cluster: rig.cluster }, { limit: 10 });
  expect(records.map(({ id }) => id).sort()).toEqual(['a', 'behind', 'z']);

  rig.queue = [];
  rig.advance(61_000);
  await rig.sweep();
  await rig.drain();
  const ended = await Promise.all(['a', 'z', 'behind'].map(rig.record));
  expect(ended).toMatchObject(['succeeded', 'succeeded', 'failed'].map((status) => ({ status, settled: true })));
  expect((await rig.sweep()).value.faults).toMatchObject([NEWER]);
  await expectUntouched();
});

test("a lane's counter of a newer format is not written to", async () => {
  const rig = createRig();
  await rig.submit('a', LANE);
  const expectUntouched = await makeNewer(lanePartition(rig), 'counter');
  await expect(rig.submit('b', LANE)).rejects.toMatchObject(NEWER);
  await rig.drain();
  await expectUntouched();
});

test('a newer follower is left alone, and the others are told', async () => {
  const rig = createRig();
  await rig.submit('a');
  for (const id of ['b', 'c']) await rig.submit(id, { after: ['a'] });
  await rig.deliver(rig.queue.slice(1));
  const expectUntouched = await makeNewer(`request#${rig.cluster}#a`, 'follower#request#b');
  expect((await rig.deliver()).value).toMatchObject([{ error: NEWER }]);
  expect(rig.queue.map(({ body }) => JSON.parse(body).id)).toEqual(['c', 'a']);
  await expectUntouched();
});

test('only a payload with secretValues has version 2, which holds the references as they were sent', async () => {
  const rig = createRig();
  const object = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' } };
  const secretValues = [{ secret: 'db', key: 'password', from: 'prod/db' }];
  const payloadOf = async (id, fields) => rig.services.blobs.loadPayload((await rig.submit(id, fields)).value.record);
  expect(await payloadOf('plain', { object })).toMatchObject({ formatVersion: 1 });
  expect(await payloadOf('referring', { object, secretValues })).toEqual({
    formatVersion: 2,
    request: { secretValues },
    objects: [object],
    fromManifest: false,
  });
});
