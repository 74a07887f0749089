import { randomBytes, randomUUID } from 'node:crypto';
import { afterAll, describe, expect, it } from 'vitest';
import { configMap, deployment } from '../../../bench/generated.ts';
import { freshNamespace, given, uniqueName, until } from '../../support/cluster.ts';
import { startTestStack } from '../../support/stack.ts';
import { writeUnitsOf } from './write-units.ts';

const namespace = await freshNamespace();
const timing = { sweepEveryMs: 3_600_000, sliceMs: 60_000, workerTimeoutMs: 120_000 };
const ledgerWrites = [];
const stack = await startTestStack({
  timing,
  onAwsCall: (action, body) => /^dynamodb:(Put|Update|Delete)/.test(action) && ledgerWrites.push(JSON.parse(body)),
});

afterAll(stack.stop);

const tally = (names) => Object.fromEntries([...Map.groupBy(names, String)].map(([name, all]) => [name, all.length]));
const hasLogged = (message, id) => until(() => stack.logs.some((line) => line.includes(message) && line.includes(id)));

/** The calls of one request, which is followed by its log so that looking adds none. */
async function callsOf(operation, request, send = (body) => stack.submit(operation, body)) {
  const { id = uniqueName('request') } = request;
  const earlier = stack.awsCalls.length;
  stack.proxy.reset();
  await send({ id, ...request });
  for (const message of ['request accepted', 'request finished']) await hasLogged(message, id);
  // A registration and its cluster's record are read again by the clock, and not for a request.
  const aws = stack.awsCalls
    .slice(earlier)
    .filter(({ action, isOfCluster }) => !action.startsWith('secretsmanager:') && !isOfCluster);
  const byCaller = (isWorker) =>
    tally(aws.filter(({ caller }) => (caller === operation) === isWorker).map(({ action }) => action));
  return {
    status: (await stack.completionEvent(id)).status,
    accepting: byCaller(false),
    working: byCaller(true),
    // Discovery and OpenAPI are kept for minutes.
    kubernetes: stack.proxy.calls().flatMap(({ method, path }) => (/\/(namespaces|nodes)\//.test(path) ? method : [])),
  };
}

let made = 0;
const newConfigMap = () => configMap(namespace, ++made, 'one');
const changed = (object) => ({ ...object, data: { value: 'two' } });
const targetOf = ({ apiVersion, kind, metadata: { name } }) => ({ apiVersion, kind, namespace, name });

describe('calls to AWS', () => {
  const ACCEPTING = { 'dynamodb:Query': 1, 'dynamodb:PutItem': 1, 'dynamodb:UpdateItem': 1, 'sqs:SendMessage': 1 };
  const WORKING = { 'dynamodb:GetItem': 1, 'dynamodb:PutItem': 3, 'dynamodb:Query': 1, 'events:PutEvents': 1 };
  const expectCalls = ({ accepting, working }, expected) => expect([accepting, working]).toEqual(expected);

  it('a small write makes 10, and one more in a lane that has been used before', async () => {
    const object = newConfigMap();
    expectCalls(await callsOf('apply', { object }), [ACCEPTING, WORKING]);
    expectCalls(await callsOf('apply', { object: changed(object) }), [
      { ...ACCEPTING, 'dynamodb:GetItem': 1 },
      WORKING,
    ]);
  });

  it('its writes cost 9 units, in a new lane and in a used one', async () => {
    const object = newConfigMap();
    for (const request of [{ object }, { object: changed(object) }]) {
      ledgerWrites.length = 0;
      await callsOf('apply', { ...request, id: randomUUID() });
      expect(writeUnitsOf(ledgerWrites)).toEqual({ request: 4, lane: 1, unsettled: 3, listing: 1 });
    }
  });

  it('the intake queue adds none', async () => {
    const enqueue = (body) => stack.enqueue({ operation: 'apply', ...body });
    expectCalls(await callsOf('apply', { object: newConfigMap() }, enqueue), [ACCEPTING, WORKING]);
  });

  it('a bundle of 40 objects adds one row to the log, and records its own success', async () => {
    const object = { apiVersion: 'v1', kind: 'List', items: Array.from({ length: 40 }, newConfigMap) };
    const calls = await callsOf('apply', { object, orderingKey: uniqueName() });
    // With an orderingKey it also looks for a cancel, before its success supersedes the lane's older requests.
    expectCalls(calls, [
      ACCEPTING,
      { ...WORKING, 'dynamodb:PutItem': 4, 'dynamodb:UpdateItem': 1, 'dynamodb:GetItem': 2 },
    ]);
    expect(tally(calls.kubernetes)).toEqual({ GET: 40, POST: 40 });
  });

  it('a large payload adds two writes to S3, one of them its masked copy, and one read', async () => {
    const object = { ...newConfigMap(), data: { value: randomBytes(30_000).toString('hex') } };
    expectCalls(await callsOf('apply', { object }), [
      { ...ACCEPTING, 's3:PutObject': 2 },
      { ...WORKING, 's3:GetObject': 1 },
    ]);
  });

  it('a read has no lane to pay for', async () => {
    const [object] = await given(newConfigMap());
    expectCalls(await callsOf('get', { target: targetOf(object) }), [
      { 'dynamodb:PutItem': 1, 'sqs:SendMessage': 1 },
      { 'dynamodb:GetItem': 1, 'dynamodb:PutItem': 3, 'events:PutEvents': 1 },
    ]);
  });
});

describe('calls to Kubernetes', () => {
  async function methodsOf(operation, request) {
    const { status, kubernetes } = await callsOf(operation, request);
    expect(status).toBe('succeeded');
    return kubernetes.join(' ');
  }

  const RELEASES = {
    ConfigMap: (object = newConfigMap()) => [object, changed(object)],
    Deployment: (name = uniqueName()) => [deployment(name, 1), deployment(name, 2)],
  };

  it.each([
    ['apply', 'ConfigMap', ['GET POST', 'GET PATCH', 'GET']],
    ['apply', 'Deployment', ['GET POST', 'GET PATCH', 'GET']],
    ['server-side-apply', 'ConfigMap', ['GET PATCH', 'GET PATCH', 'GET']],
    ['server-side-apply', 'Deployment', ['GET PATCH', 'GET PATCH', 'GET']],
    ['create-or-update', 'ConfigMap', ['GET POST', 'GET PUT', 'GET']],
  ])('%s creates, changes and repeats a %s with %j', async (operation, kind, expected) => {
    const [first, second] = RELEASES[kind]();
    const methods = [];
    for (const object of [first, second, second]) methods.push(await methodsOf(operation, { object, namespace }));
    expect(methods).toEqual(expected);
  });

  it.each([
    ['mutate', { mutations: [{ op: 'set', path: '/data/value', value: 'two' }] }, 'GET PUT'],
    ['patch', { patch: { data: { value: 'two' } } }, 'GET PATCH'],
    ['delete', {}, 'GET DELETE'],
    ['get', {}, 'GET'],
  ])('%s of one object makes no call beyond its own', async (operation, request, methods) => {
    const [object] = await given(newConfigMap());
    expect(await methodsOf(operation, { target: targetOf(object), ...request })).toBe(methods);
  });
});
