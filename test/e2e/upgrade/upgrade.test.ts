import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { afterAll, describe, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { TABLE } from '../../../shared/ledger/table.ts';
import { given, live } from '../../support/cluster.ts';
import { apiError } from '../../support/fault-proxy.ts';
import { bundle, node, secret } from '../../support/objects.ts';
import { sourcesOf } from '../../support/sources.ts';
import { register } from '../permissions/register.ts';
import { RELEASES } from './releases.ts';
import { STATES } from './states.ts';
import { COMPACT, TODAY } from './versions.ts';
import { type Scene, startWorld, until } from './world.ts';

// Most of the time goes in waiting for a lease or a Lambda to run out, so all the tests wait together.
vi.setConfig({ maxConcurrency: 100 });

/** CloudFormation adds at most one index to a deployed table in an update, and changes none. */
const RELEASED_INDEXES = {
  unsettled: { name: 'unsettled', partitionKey: 'unsettledPk', sortKey: 'acceptedKey', projects: ['schedule'] },
  listing: { name: 'listing', partitionKey: 'listingPk', sortKey: 'acceptedKey', projects: [] },
};

const world = await startWorld();
afterAll(() => world.stop());

describe.concurrent.each(Object.keys(RELEASES))('with release %s', (release) => {
  describe.each([
    [release, TODAY],
    [TODAY, release],
  ])('from %s to %s', (first, then) => {
    it.for(Object.keys(STATES))('finishes %s', async (state) => STATES[state](await world.scene([first], [then])));
  });

  it.for(Object.keys(STATES).filter((state) => /^a lane|`after`|dead-lettered|redrive that/.test(state)))(
    'with compact requests beside it, finishes %s',
    async (state) => STATES[state](await world.scene([release], [COMPACT])),
  );

  it('leaves a compact request to a worker that can read it', async () => {
    const scene = await world.scene([COMPACT]);
    await given(scene.widget('journal'));
    await scene.traffic.pause();
    for (const name of 'ab') await scene.submit(name, 'patch', scene.append(name));
    scene.traffic.versions = [release];
    scene.traffic.resume();
    await until(() =>
      scene.stack.logs.some((line) => line.includes(scene.idOf('a')) && line.includes('UnknownFormat')),
    );
    expect(await scene.log()).toEqual([]);
    await scene.handOver();
    await scene.succeeds('b', 'updated');
    expect(await scene.log()).toEqual(['a', 'b']);
  });

  it('knows of its fix to one object of a bundle, and has its worker skip that', async () => {
    const scene = await world.scene([release], [TODAY]);
    const mend = scene.block({ writesOnly: true, reply: apiError(403, 'Forbidden') });
    await scene.submit('a', 'create-or-update', { manifest: bundle(scene.widget('x'), scene.widget('y')) });
    await scene.ended('a');
    mend();
    await scene.submit('b', 'create-or-update', { object: scene.widget('x', { log: ['fix'] }) });
    await scene.succeeds('b', 'created');
    await scene.handOver();
    expect((await scene.post('a', 'redrive')).body).toMatchObject({ supersededBy: scene.idOf('b'), remaining: 1 });
    await scene.traffic.pause();
    expect((await scene.post('a', 'redrive', { skipSuperseded: true })).code).toBe(202);
    scene.traffic.versions = [release];
    scene.traffic.resume();
    await scene.succeeds('a', 'skipped', 'created');
    expect(await scene.log('x')).toEqual(['fix']);
  });

  it('leaves a request with secretValues to a worker that knows them', async () => {
    const scene = await world.scene([TODAY], [release]);
    const { namespace } = scene;
    await sourcesOf(scene.stack).offer(namespace, 'value', { clusters: 'local' });
    await scene.traffic.pause();
    const secretValues = [{ secret: 'db', key: 'password', from: namespace }];
    await scene.submit('a', 'apply', { object: secret('db', undefined, {}), namespace, secretValues });
    scene.traffic.versions = [release];
    scene.traffic.resume();
    await scene.reaches('a', { status: 'retrying', lastError: { reason: 'UnknownFormat' } });
    expect(scene.writes()).toEqual([]);
    scene.traffic.versions = [TODAY];
    await scene.succeeds('a', 'created');
    expect((await live('Secret', 'db', namespace)).data).toEqual({ password: btoa('value') });
  });

  it('lists across clusters what the release has settled, in a table with the same indexes', async () => {
    expect(TABLE.indexes).toEqual(RELEASED_INDEXES);
    const scene = await world.scene([release], [TODAY]);
    await scene.submit('a', 'patch', scene.append('a', 'absent'));
    await until(async () => (await scene.itemsOf(scene.idOf('a'))).some(({ sk, ttl }) => sk.S === 'request' && ttl));
    await scene.handOver();
    // Today's sweeper has been silent, as it is before an upgrade and during a rollback.
    const silent = { formatVersion: { N: '1' }, revision: { N: '9000' }, record: { S: '{"seenAt":0,"passes":[]}' } };
    const path = `${scene.stack.api}/v1/requests?status=failed&id=${scene.idOf('a')}`;
    const { items } = await until(async () => {
      // A pass that was under way writes its own progress over this.
      await scene.putItem({ pk: { S: 'backfill#settled' }, sk: { S: 'backfill' }, ...silent });
      const page = await (await fetch(path)).json();
      return page.items?.length > 0 && page;
    });
    expect(items).toMatchObject([{ failure: 'permanent', history: [{ reason: 'NotFound', count: 1 }] }]);
  });

  it('holds what the release accepted, and the release, which knows no pause, runs it after a rollback', async () => {
    const scene = await world.scene([release], [TODAY]);
    const cluster = scene.namespace;
    await register(scene.stack, cluster, { kubeconfig: await readFile(scene.stack.proxy.kubeconfigPath, 'utf8') });
    await given(scene.widget('journal'));
    await scene.traffic.pause();
    for (const name of 'ab') await scene.stack.submit('patch', scene.requestOf(name, scene.append(name)), cluster);
    await scene.handOver(async () => expect((await scene.stack.http('POST', `${cluster}/pause`)).code).toBe(200));
    const dryRun = { ...scene.append('c'), dryRun: true, orderingKey: 'other' };
    await scene.stack.run('patch', scene.requestOf('c', dryRun), cluster);
    expect(await scene.stack.status(scene.idOf('a'), cluster)).toMatchObject({ blockedBy: { reason: 'paused' } });
    expect(await scene.log()).toEqual([]);

    scene.traffic.versions = [release];
    expect(await scene.stack.ended(scene.idOf('b'), cluster)).toMatchObject({ status: 'succeeded' });
    expect(await scene.log()).toEqual(['a', 'b']);
  });

  it.for(['patch', 'mutate', 'patch-node'])(
    'leaves a %s without a name to a worker that can read it',
    async (operation) => {
      const scene = await world.scene([TODAY]);
      const { namespace } = scene;
      await given(scene.widget('journal'), { ...node(namespace), spec: { providerID: `aws:///a/i-${namespace}` } });
      const append = scene.append('a');
      const target = { ...append.target, name: undefined, all: true };
      const request = {
        patch: { ...append, target },
        mutate: { target, mutations: [{ op: 'set', path: '/spec/log', value: ['a'] }] },
        'patch-node': { instanceId: `i-${namespace}`, unschedulable: true },
      }[operation];
      await scene.traffic.pause();
      await scene.submit('a', operation, { ...request, ifMissing: 'skip' });
      scene.traffic.versions = [release];
      scene.traffic.resume();
      await scene.reaches('a', { status: 'retrying', lastError: { reason: 'UnknownFormat' }, results: [] });
      await scene.handOver();
      await scene.succeeds('a', 'updated');
    },
  );

  it('runs each request once and in order, though both versions accept them and get every message', async () => {
    const scene = await world.scene([release, TODAY]);
    const entries = [...'abcdefg'];
    const fill = async (lane: string) => {
      await given(scene.widget(lane));
      for (const entry of entries) await scene.submit(`${lane}-${entry}`, 'patch', scene.append(entry, lane));
      for (const entry of entries) await scene.succeeds(`${lane}-${entry}`, 'updated');
      expect(await scene.log(lane)).toEqual(entries);
    };
    scene.inject({ writesOnly: true, loseAnswer: true, times: 3 });
    await Promise.all(['one', 'two', 'three'].map(fill));
  });
});

it.concurrent('a bundle whose lane has a new name runs after the one that the first release left in the old', async () => {
  const scene = await world.scene([Object.keys(RELEASES)[0]], [TODAY]);
  const widgets = (v) => ['x', 'y'].map((name) => ({ ...scene.widget(name, { v }), metadata: { name } }));
  const isOld = ({ body }) => body.includes('"v":"old"');
  const mend = scene.block({ path: scene.kind.slice('Widget.'.length), when: isOld });
  await scene.submit('a', 'create-or-update', { manifest: bundle(...widgets('old')) });
  await scene.reaches('a', { status: 'retrying' });
  await scene.handOver(() => {});
  await scene.submit('b', 'create-or-update', { manifest: bundle(...widgets('new')) });
  const { attempts } = await scene.status('a');
  await until(async () => (await scene.status('a')).attempts > attempts + 1);
  expect([await scene.status('a'), await scene.status('b')]).toMatchObject([
    { lane: 'cluster' },
    { lane: 'Namespace/default', status: 'queued' },
  ]);
  mend();
  await scene.succeeds('a', 'created', 'created');
  await scene.succeeds('b', 'updated', 'updated');
});

describe.concurrent("in a cluster that impersonates callers, nothing runs with the workers' own rights", () => {
  const [release] = Object.keys(RELEASES);

  async function impersonating(first: string, then: string, registrationOf: (kubeconfig: object) => object) {
    const scene = await world.scene([first], [then]);
    const { stack, namespace: cluster } = scene;
    await register(stack, cluster, registrationOf(parse(readFileSync(stack.proxy.kubeconfigPath, 'utf8'))));
    const submit = (name: string) =>
      stack.submit('create', scene.requestOf(name, { object: scene.widget(name) }), cluster);
    await scene.traffic.pause();
    const id = await submit('a');
    await scene.handOver();
    return { scene, submit, id, ended: await stack.ended(id, cluster) };
  }
  const wrapped = (kubeconfig: object) => ({ formatVersion: 2, kubeconfig, impersonateCallers: true });

  it.for([
    [release, TODAY, 'CallerUnknown'],
    [TODAY, release, 'InvalidRegistration'],
  ])('a request from %s to %s fails with %s', async ([first, then, reason]) => {
    const { scene, ended } = await impersonating(first, then, wrapped);
    expect([ended, scene.writes()]).toMatchObject([{ failure: 'permanent', lastError: { reason } }, []]);
  });

  it('the first release, which overlooks the field in a bare kubeconfig, leaves the request alone', async () => {
    const { scene, submit } = await impersonating(TODAY, TODAY, (bare) => ({ ...bare, impersonateCallers: true }));
    // This makes the API forget what it knew of the cluster before a worker had read the registration.
    await scene.stack.http('GET', scene.namespace);
    await scene.traffic.pause();
    const id = await submit('b');
    scene.traffic.versions = [release];
    scene.traffic.resume();
    await until(() => scene.stack.logs.some((line) => line.includes(id) && line.includes('UnknownFormat')));
    scene.traffic.versions = [TODAY];
    expect([await scene.stack.ended(id, scene.namespace), scene.writes()]).toMatchObject([
      { lastError: { code: 403 } },
      [],
    ]);
  });
});

describe.concurrent('an item of a newer format is left alone, with a clear error', () => {
  // Each test has a format of its own, by which it knows its errors in the log.
  const errorsAbout = ({ stack }: Scene, format: number) =>
    stack.logs.filter((line) => line.includes('UnknownFormat') && new RegExp(`format ${format}\\b`).test(line));
  const itemOf = async (scene: Scene, name: string, sortKey: RegExp) =>
    (await scene.itemsOf(scene.idOf(name))).find(({ sk }) => sortKey.test(sk.S));

  /** Two requests of a lane, which no worker has seen. */
  async function accepted(): Promise<Scene> {
    const scene = await world.scene([TODAY]);
    await given(scene.widget('journal'));
    await scene.traffic.pause();
    for (const name of 'ab') await scene.submit(name, 'patch', scene.append(name));
    return scene;
  }

  async function expectBothToRun(scene: Scene) {
    for (const name of 'ab') await scene.succeeds(name, 'updated');
    expect(await scene.log()).toEqual(['a', 'b']);
  }

  it('a request', async () => {
    const scene = await accepted();
    const original = await itemOf(scene, 'a', /^request$/);
    // The revision moves too, or a sweeper that has just read the request could write it back.
    const newer = { ...original, formatVersion: { N: '901' }, revision: { N: '1000' } };
    await scene.putItem(newer);
    scene.traffic.resume();
    await until(() => errorsAbout(scene, 901).some((line) => line.includes('kubemutate-patch')));
    for (const answer of [await scene.status('a'), (await scene.post('a', 'cancel')).body]) {
      expect(answer).toMatchObject({ status: 503, reason: 'UnknownFormat' });
    }
    expect([await itemOf(scene, 'a', /^request$/), await scene.log()]).toEqual([newer, []]);

    await scene.putItem(original);
    await expectBothToRun(scene);
  });

  it("a lane's row", async () => {
    const scene = await accepted();
    const original = await itemOf(scene, 'b', /^ticket#/);
    const newer = { ...original, formatVersion: { N: '902' } };
    await scene.putItem(newer);
    scene.traffic.resume();
    await until(() => errorsAbout(scene, 902).some((line) => line.includes('kubemutate-patch')));
    expect(await itemOf(scene, 'b', /^ticket#/)).toEqual(newer);
    expect(await scene.status('b')).toMatchObject({ status: 'queued' });

    await scene.putItem(original);
    await expectBothToRun(scene);
  });

  it('a payload', async () => {
    const scene = await accepted();
    const stored = async () => JSON.parse((await itemOf(scene, 'a', /^request$/)).record.S);
    const store = async (payload: object) => {
      const item = await itemOf(scene, 'a', /^request$/);
      const revision = Number(item.revision.N) + 100;
      const record = JSON.stringify({ ...JSON.parse(item.record.S), revision, payload });
      await scene.putItem({ ...item, revision: { N: `${revision}` }, record: { S: record } });
    };
    const { payload } = await stored();
    const newer = { text: JSON.stringify({ ...JSON.parse(payload.text), formatVersion: 903 }) };
    await store(newer);
    scene.traffic.resume();
    const lastError = { reason: 'UnknownFormat', message: expect.stringMatching(/format 903\b/) };
    await scene.reaches('a', { status: 'retrying', lastError });

    await scene.handOver(async () => {
      expect([(await stored()).payload, await scene.log()]).toEqual([newer, []]);
      await store(payload);
    });
    await expectBothToRun(scene);
  });

  it('a queued message', async () => {
    const scene = await accepted();
    const isItsMessage = (body: string) => body.includes('MessageBody') && body.includes(scene.idOf('a'));
    const { QueueUrl, MessageBody } = JSON.parse(scene.outlets.sent.find(isItsMessage));
    const newer = JSON.stringify({ ...JSON.parse(MessageBody), v: 904 });
    await scene.stack.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: newer }));
    scene.traffic.resume();
    // It is still on its queue if it is delivered again.
    await until(() => errorsAbout(scene, 904).length > 1);
    await expectBothToRun(scene);
  });
});
