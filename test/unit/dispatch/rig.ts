// The real accept, worker and sweeper on dynalite, with the test in charge of the clock, of which message is delivered
// when, and of the moment at which a process dies. The operation is a script: nothing here concerns Kubernetes.
import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { afterAll, beforeAll, vi } from 'vitest';
import { sweep } from '../../../functions/sweeper/sweep.ts';
import { startEmulators } from '../../../local/aws/index.ts';
import { functionEnvironment } from '../../../local/functions/environment.ts';
import { resetAt, withSecret } from '../../../shared/clusters/life.ts';
import { accept } from '../../../shared/dispatch/admission/accept.ts';
import { cancel } from '../../../shared/dispatch/admission/cancel.ts';
import { resume } from '../../../shared/dispatch/admission/pause.ts';
import { redrive } from '../../../shared/dispatch/admission/redrive.ts';
import { logger } from '../../../shared/dispatch/log.ts';
import { wakeOldest } from '../../../shared/dispatch/replaced.ts';
import { openServices } from '../../../shared/dispatch/services.ts';
import { loadStatus } from '../../../shared/dispatch/status-view.ts';
import { runBatch } from '../../../shared/dispatch/worker/create-worker.ts';
import { Outages } from '../../../shared/dispatch/worker/outages.ts';
import { Pauses } from '../../../shared/ledger/pauses.ts';
import { SPECS } from '../../../shared/operations/table.ts';

const LAMBDA_MS = 90_000;
const processes = new AsyncLocalStorage();
const forever = new Promise(() => {});
let clockOffset = 0;
export const emulators = {};

/** Lets the current process die just before or just after one of its calls, or fails a call. */
async function intercept(command, send) {
  const self = processes.getStore();
  if (!self) return send();
  const step = () => {
    if (self.stepsLeft-- === 0) self.die();
    return self.dead ? forever : undefined;
  };
  await step();
  self.calls.push(command.constructor.name.replace('Command', ''));
  self.rig.interfere?.(command);
  const answer = send();
  self.inFlight.push(answer);
  await answer.catch(() => {});
  await step();
  return answer;
}

export function useEmulators() {
  const cleanup = new AsyncDisposableStack();
  beforeAll(async () => {
    Object.assign(emulators, await startEmulators(cleanup));
    const env = functionEnvironment('create', emulators, { callTimeoutMs: 30_000, overdueMs: 60_000, sliceMs: 1 });
    for (const [name, value] of Object.entries({ ...env, POWERTOOLS_METRICS_DISABLED: 'true' }))
      vi.stubEnv(name, value);
    logger.setLogLevel('SILENT');
    // A spy would keep every call's arguments.
    const [realNow, realSend] = [Date.now, DynamoDBClient.prototype.send];
    Date.now = () => realNow() + clockOffset;
    DynamoDBClient.prototype.send = function (command) {
      return intercept(command, () => realSend.call(this, command));
    };
    SQSClient.prototype.send = (command) =>
      intercept(command, async () => processes.getStore().rig.sent(command.input));
  });
  afterAll(() => cleanup.disposeAsync());
}

export function setClock(now) {
  clockOffset += now - Date.now();
}

export const die = () => {
  processes.getStore().die();
  return forever;
};

/** `script(name, context)` is an attempt of the request for the ConfigMap of that name. */
export function createRig(script = async () => {}, cluster = `c-${randomUUID()}`) {
  const services = openServices();
  // What a process remembers dies with it, or others would wait for a read of its that never ends.
  const pausesOf = (self = {}) => (self.pauses ??= new Pauses(services.dynamo));
  Object.defineProperty(services, 'pauses', { get: () => pausesOf(processes.getStore()) });
  const everyones = services.listing.unsettled.bind(services.listing);
  services.listing.unsettled = async () => (await everyones()).filter((entry) => entry.cluster === cluster);
  const allBrief = services.listing.brief.bind(services.listing);
  services.listing.brief = (before) => allBrief(before, cluster);
  const unsettled = async () => [...(await services.listing.unsettled()), ...(await allBrief(Date.now() + 1, cluster))];
  const operation = { spec: SPECS.create, run: (input, context) => script(input.objects[0].metadata.name, context) };
  const secret = { arn: cluster, createdAt: 0 };
  const known = { name: cluster, ...withSecret(secret)(undefined) };
  const find = async () => ({ ...known });
  const directory = { recent: find, latest: find };
  const worker = { services, operation, directory, clusters: { find, clientFor: () => ({}) }, outages: new Outages() };
  const record = (id) => services.requests.get({ cluster, id });

  const rig = {
    cluster,
    services,
    record,
    queue: [],
    letters: [],
    calls: [],
    interfere: undefined,
    advance: (ms) => {
      clockOffset += Math.max(0, Math.ceil(ms));
    },
    status: async (id) => loadStatus(services, await record(id)),
    sent({ QueueUrl, MessageBody: body, DelaySeconds = 0 }) {
      if (DelaySeconds > 900) throw new Error('SQS refuses a delay above 900 s');
      if (QueueUrl.endsWith('-dead')) rig.letters.push(JSON.parse(body));
      else rig.queue.push({ messageId: randomUUID(), body, receives: 0, visibleAt: Date.now() + DelaySeconds * 1000 });
    },

    /** Resolves to `{value}`, or to `{died: true}` once the calls that it had sent have landed. */
    inProcess(work, stepsLeft = Infinity) {
      const death = Promise.withResolvers();
      const self = { rig, stepsLeft, calls: rig.calls, inFlight: [], dead: false };
      self.die = () => {
        self.dead = true;
        void Promise.allSettled(self.inFlight).then(() => death.resolve({ died: true }));
      };
      return Promise.race([processes.run(self, work).then((value) => ({ value })), death.promise]);
    },
    submit(id, fields = {}, steps = Infinity, sender = {}) {
      const body = { object: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: id } }, ...fields };
      const asked = { cluster, operation: 'create', read: () => ({ body }), fallbackId: id, ...sender };
      return rig.inProcess(() => accept(services, directory, asked), steps);
    },
    cancel: (id, steps) => rig.inProcess(async () => cancel(services, await record(id)), steps),
    redrive: (id, options = {}, steps) =>
      rig.inProcess(async () => redrive(services, known, await record(id), options), steps),
    reset: () =>
      rig.inProcess(async () => {
        await services.clusters.update(cluster, withSecret(secret));
        Object.assign(known, await services.clusters.update(cluster, resetAt(Date.now())));
        await wakeOldest(services, cluster, known);
      }),
    // Both wait by the real clock, for other processes and for the index, which the rig has no need of.
    pause: () =>
      rig.inProcess(async () => {
        await services.pauses.begin(cluster, { at: Date.now() });
      }),
    resume: (steps) =>
      rig.inProcess(async () => {
        await services.pauses.end(cluster);
        rig.advance(500);
        await resume(services, cluster, undefined, Infinity);
      }, steps),
    sweep: () => rig.inProcess(() => sweep(services, Infinity)),

    /** One invocation. What it fails or dies with comes back later, as on SQS. */
    async deliver(messages = rig.queue.slice(0, 1), steps = Infinity) {
      rig.queue = rig.queue.filter((message) => !messages.includes(message));
      // Past the fraction of a second that the worker would really sleep.
      const dueAt = ({ visibleAt, body }) => Math.min(JSON.parse(body).notBefore ?? visibleAt, visibleAt + 1000);
      rig.advance(Math.max(...messages.map((message) => Math.max(message.visibleAt, dueAt(message)))) - Date.now());
      const records = messages.map((it) => ({ ...it, attributes: { ApproximateReceiveCount: `${++it.receives}` } }));
      const invocation = { endsAt: Date.now() + LAMBDA_MS, signal: new AbortController().signal };
      const outcome = await rig.inProcess(() => runBatch(worker, records, invocation), steps);
      const failed = outcome.value?.map(({ messageId }) => messageId);
      const back = messages.filter(({ messageId }) => !failed || failed.includes(messageId));
      rig.queue.push(...back.map((message) => ({ ...message, visibleAt: invocation.endsAt })));
      return outcome;
    },
    /** Delivers, earliest first, until the queue is empty. */
    async drain() {
      for (let left = 1000; rig.queue.length > 0; left--) {
        if (left === 0) throw new Error('messages keep coming');
        await rig.deliver([rig.queue.reduce((a, b) => (b.visibleAt < a.visibleAt ? b : a))]);
      }
    },
    /** Drains and sweeps until nothing is unsettled. */
    async recover() {
      for (let round = 0; round < 20; round++) {
        await rig.drain();
        if ((await unsettled()).length === 0) return;
        rig.advance(16 * 60_000);
        await rig.sweep();
      }
      throw new Error(`never settled: ${JSON.stringify(await unsettled())}`);
    },
  };
  return rig;
}
