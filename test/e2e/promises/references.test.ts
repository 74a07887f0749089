import { randomBytes } from 'node:crypto';
import { TagResourceCommand } from '@aws-sdk/client-secrets-manager';
import { afterAll, expect, it } from 'vitest';
import { formsOf } from '../../../chaos/check/secrets.ts';
import { type AwsAnswer, type Interceptor, proxiedBy } from '../../../chaos/faults/aws-proxy.ts';
import { BUCKET, MANIFEST_BUCKET } from '../../../local/aws/sqs-and-s3.ts';
import { ENV } from '../../../shared/dispatch/environment.ts';
import { edit, freshNamespace, given, live, uniqueName, until } from '../../support/cluster.ts';
import { apiError } from '../../support/fault-proxy.ts';
import { bundle, configMap, secret } from '../../support/objects.ts';
import { plainTextOf, sourcesOf } from '../../support/sources.ts';
import { FAST } from '../../support/stack.ts';
import { stackWithCli } from '../cli/support.ts';

/** All that the functions send to DynamoDB, S3, SQS, EventBridge and Step Functions. */
const sent: string[] = [];
/** A manifest whose text is one of these is answered with that in its place. */
const S3_SAYS: Record<string, AwsAnswer> = {
  denied: { code: 403, headers: {}, body: '<Error><Code>AccessDenied</Code></Error>' },
  slow: { code: 503, headers: {}, body: '<Error><Code>SlowDown</Code></Error>' },
  // Its body never comes, so reading it would fail.
  large: { code: 200, headers: { 'content-length': 2 ** 30 }, body: 'a' },
};
const intercept: Interceptor = async ({ body, service }, forward) => {
  sent.push(plainTextOf(body));
  const answer = await forward();
  return (service === 'S3' && S3_SAYS[String(answer.body)]) || answer;
};
const cleanup = new AsyncDisposableStack();
afterAll(() => cleanup.disposeAsync());
const proxied = proxiedBy(intercept, cleanup);
const { stack, kubemutate } = await stackWithCli({
  timing: { sliceMs: 300 },
  environmentFor: (name, environment) =>
    proxied(name, { ...environment, [ENV.manifestSources]: `${MANIFEST_BUCKET}/ok/,${BUCKET}/` }),
});
const namespace = await freshNamespace();
const { secrets, offer, rotate, upload } = sourcesOf(stack);

it.concurrent('keeps a planted value out of the ledger, the bucket, the queues, events, logs and statuses', async () => {
  const [name, planted] = [uniqueName(), `planted-${uniqueName()}`];
  const path = `/namespaces/${namespace}/secrets/${name}`;
  await offer(name, `${planted}-1`, { clusters: 'local' });
  const padding = randomBytes(20_000).toString('hex');
  const statuses: object[] = [];
  const request = (fields = {}, object = {}) => ({
    object: { ...secret(name, undefined, { padding }), ...object },
    ...{ namespace, budget: FAST, returnObject: true, taskToken: uniqueName(), ...fields },
    secretValues: [{ secret: name, key: 'password', from: name }],
  });
  const ends = async (id, expected) => {
    statuses.push(await stack.ended(await id));
    expect(statuses.at(-1)).toMatchObject(
      typeof expected === 'string' ? { results: [{ action: expected }] } : expected,
    );
  };
  const next = () => rotate(name, `${planted}-${statuses.length}`);
  const pinned = async () => ({
    preconditions: { resourceVersion: (await live('Secret', name, namespace)).metadata.resourceVersion },
  });

  await ends(stack.submit('apply', request({ dryRun: true })), 'created');
  await ends(stack.submit('apply', request()), 'created');
  // With a precondition, each of these saves what it is about to send.
  for (const operation of ['apply', 'server-side-apply', 'create-or-update']) {
    await next();
    stack.proxy.inject({ path, writesOnly: true, loseAnswer: true });
    await ends(stack.submit(operation, request(await pinned())), 'updated');
  }

  await next();
  const quoting = ({ body }) =>
    apiError(403, 'Forbidden', `no: ${JSON.parse(body).data.password}, ${atob(JSON.parse(body).data.password)}`);
  stack.proxy.inject({ path, writesOnly: true, reply: quoting });
  const id = await stack.submit('create-or-update', request({}, { immutable: true }));
  await ends(id, { lastError: { message: expect.stringContaining('no: ***, ***') } });
  await stack.deadLetter('create-or-update', (letter) => letter.id === id);
  await rotate(name, `${planted}-redriven`);
  await stack.http('POST', `local/requests/${id}/redrive`);
  await ends(id, 'updated');
  expect(atob((await live('Secret', name, namespace)).data.password)).toBe(`${planted}-redriven`);

  // The finalizer makes force keep the old Secret from one slice to the next.
  await next();
  await edit('Secret', name, namespace, { metadata: { finalizers: ['example.com/hold'] } });
  const forced = await stack.submit('apply', request({ force: true }, { immutable: true }));
  await until(async () => (await stack.status(forced)).lastError?.reason === 'Terminating');
  await edit('Secret', name, namespace, { metadata: { finalizers: null } });
  await ends(forced, 'replaced');
  await stack.completionEvent(forced);

  const { data, metadata } = await live('Secret', name, namespace);
  expect(atob(data.password)).toContain(planted);
  // The search does see into payloads and checkpoints.
  expect(sent.filter((text) => text.includes('must-finish') && text.includes(btoa(padding)))).not.toEqual([]);
  const everything = [...sent, ...stack.logs, JSON.stringify([statuses, metadata])];
  expect(everything.filter((text) => formsOf(planted).some((form) => text.includes(form)))).toEqual([]);
});

it.concurrent('offers a secret by label, and takes both references on the command line', async () => {
  const name = uniqueName();
  await offer(name, '{"a#b": "value"}', { clusters: 'env=dev ring=1' });
  await upload(`ok/${name}`, bundle(secret(name, undefined, {})));
  const line = `apply -n ${namespace} -f s3://${MANIFEST_BUCKET}/ok/${name} --secret-value ${name}/key=${name}#a#b`;
  expect(await kubemutate(line)).toMatchObject({ code: 1, stderr: expect.stringContaining('nor one of its labels') });
  const Tags = [{ Key: 'kubemutate:label:ring', Value: '1' }];
  await secrets.send(new TagResourceCommand({ SecretId: `${stack.secretPrefix}local`, Tags }));
  await until(async () => (await kubemutate(line)).code === 0);
  expect((await live('Secret', name, namespace)).data).toEqual({ key: btoa('value') });
  for (const [wrong, why] of [
    [`${line} -f other.yaml`, 'the only --filename'],
    [`${line} --secret-value a=b`, 'SECRET/KEY=SOURCE'],
  ]) {
    expect(await kubemutate(wrong)).toMatchObject({ code: 2, stderr: expect.stringContaining(`${why}`) });
  }
});

it.concurrent("refuses what it was not given or S3 refuses, and takes S3's trouble for no refusal", async () => {
  const manifest = bundle(configMap('a'));
  for (const [manifestFrom, status, reason] of [
    [await upload('okay', manifest), 400, 'ManifestNotAllowed'],
    [{ bucket: BUCKET, key: 'payloads/a' }, 400, 'ManifestNotAllowed'],
    [{ ...(await upload('ok/versioned', manifest)), versionId: 'v1' }, 400, 'ManifestNotFound'],
    [await upload('ok/denied', 'denied'), 400, 'ManifestDenied'],
    [await upload('ok/large', 'large'), 413, 'TooLarge'],
    [await upload('ok/slow', 'slow'), 503, 'AwsUnavailable'],
  ]) {
    expect((await stack.http('POST', 'local/operations/apply', { manifestFrom })).body).toMatchObject({
      status,
      reason,
    });
  }
  await given(configMap('gone', namespace));
  const manifestFrom = await upload('ok/gone', bundle(configMap('gone', namespace)));
  expect((await stack.run('delete', { manifestFrom })).results).toMatchObject([{ action: 'deleted' }]);
  await stack.enqueue({ id: 'lost', operation: 'apply', manifestFrom: { ...manifestFrom, key: 'ok/absent' } });
  expect(await stack.deadLetter('intake', ({ id }) => id === 'lost')).toMatchObject({
    lastError: { reason: 'ManifestNotFound' },
  });
});
