import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startControlPlane } from '../local/control-plane/index.ts';
import type { FunctionName } from '../local/functions/index.ts';
import type { Timing } from '../local/functions/timing.ts';
import { type Stack, startStack } from '../local/stack.ts';
import { ENV } from '../shared/dispatch/environment.ts';
import { TransientError } from '../shared/errors/errors.ts';
import { poll } from '../shared/retry/poll.ts';
import { type Call, type Fault, startFaultProxy } from '../test/support/fault-proxy.ts';
import { plainTextOf } from '../test/support/sources.ts';
import { watchStalls, withCalls } from './calls.ts';
import { formsOf } from './check/secrets.ts';
import type { Evidence, Output } from './evidence.ts';
import { awsFaults } from './faults/aws.ts';
import { type Interceptor, proxiedBy } from './faults/aws-proxy.ts';
import { injectClusterFaults } from './faults/cluster.ts';
import type { Dice } from './faults/dice.ts';
import { killer } from './faults/kill.ts';
import { watchHistory } from './history.ts';
import { clusterOf } from './workload/cluster.ts';
import { REFERENCED_PREFIX } from './workload/marks.ts';

/** How a test turns a safeguard off, to show that the checker notices. */
export interface Sabotage {
  /** Stands between the faults and the emulators. Where it gives no answer, the call goes on as it is. */
  intercept?: Interceptor;
  /** Lies of the API server. They come before the usual faults. */
  lies?: Fault[];
}

/** A lease is the worker's timeout and the call timeout together. Both are short, and both are enforced. */
const TIMING = {
  workerTimeoutMs: 9000,
  callTimeoutMs: 4000,
  sliceMs: 1500,
  overdueMs: 3000,
  sweepEveryMs: 1500,
  // After a kill the function goes on in one process, so the next kill takes as many requests along.
  isolationMs: 0,
} satisfies Partial<Timing>;

/** Beyond this, more requests only make each call slower, until every function runs out of time. */
const BUSY_AT_CALLS = 12;

const REFERENCED_FORMS = formsOf(REFERENCED_PREFIX);

async function addClusters(kubeconfigPath: string, names: string[]): Promise<void> {
  const kubeconfig = JSON.parse(await readFile(kubeconfigPath, 'utf8'));
  kubeconfig.contexts.push(...names.map((name) => ({ ...kubeconfig.contexts[0], name })));
  await writeFile(kubeconfigPath, JSON.stringify(kubeconfig));
}

interface WorldOptions {
  dice: Dice;
  lanes: string[];
  scenarios: { clusters?: string[]; controllers?: boolean; nodes?: number }[];
  sabotage?: Sabotage;
  signal: AbortSignal;
}

export type World = Awaited<ReturnType<typeof startWorld>>;

/** Starts a control plane and a local stack, with faults on every path between them. All stops with `cleanup`. */
export async function startWorld(
  { dice, lanes, scenarios, sabotage = {}, signal }: WorldOptions,
  cleanup: AsyncDisposableStack,
) {
  const dir = await mkdtemp(join(tmpdir(), 'kubemutate-chaos-'));
  cleanup.defer(() => rm(dir, { recursive: true, force: true }));
  const nodes = Math.max(0, ...scenarios.map((scenario) => scenario.nodes ?? 0)) || undefined;
  const controllers = scenarios.some((scenario) => scenario.controllers || scenario.nodes);
  const controlPlane = await startControlPlane({ dir, controllers, nodes, signal });
  cleanup.defer(controlPlane.stop);
  const cluster = clusterOf(controlPlane);
  const history = await watchHistory(controlPlane.etcd);
  cleanup.defer(history.close);
  await cluster.prepare(lanes);

  const kill = killer(dice, (name) => stack.functionPids(name));
  const proxy = await startFaultProxy(controlPlane.kubeconfigPath);
  cleanup.defer(proxy.close);
  await addClusters(proxy.kubeconfigPath, [...new Set(scenarios.flatMap(({ clusters = [] }) => clusters))]);
  for (const lie of sabotage.lies ?? []) proxy.inject({ times: Infinity, ...lie });
  injectClusterFaults(proxy, cluster, dice, kill);
  const faults = awsFaults(dice, kill);
  /** For a scenario: runs when AWS has acted on a function's call, before the function hears of it. */
  const afterCallOf = new Map<FunctionName, () => void>();
  let callsInFlight = 0;
  const spoil: Interceptor = (call, forward) =>
    faults(call, async () => {
      callsInFlight++;
      const text = plainTextOf(call.body);
      const at = REFERENCED_FORMS.map((form) => text.indexOf(form)).find((index) => index >= 0);
      // Payloads rightly hold the other planted secrets, so only what shows a value by reference is kept as evidence.
      if (at !== undefined) outputs.push({ channel: 'call to AWS', text: text.slice(Math.max(0, at - 200), at + 200) });
      try {
        return (await sabotage.intercept?.(call, forward)) ?? (await forward());
      } finally {
        callsInFlight--;
        afterCallOf.get(call.caller)?.();
      }
    });
  const keepsUp = async () => {
    if (callsInFlight > BUSY_AT_CALLS) throw new TransientError('Busy', 'The emulators never caught up.');
  };
  const untilKeepingUp = () =>
    poll(keepsUp, { budget: { timeoutSeconds: 600, intervalMs: 20, maxIntervalMs: 100 }, signal });

  const outputs: Output[] = [];
  const deaths: Evidence['deaths'] = [];
  const proxied = proxiedBy(spoil, cleanup);
  const stack: Stack = await startStack({
    ...{ stateDir: join(dir, 'stack'), kubeconfig: proxy.kubeconfigPath, timing: TIMING, signal },
    // Lanes then mix both formats, as they do when a deployment changes from one to the other.
    environmentFor: (name, environment) =>
      proxied(name, { ...environment, [ENV.compactLedger]: String(name !== 'intake') }),
    log(text, name) {
      outputs.push({ channel: 'log', text });
      // The stack says so once for each invocation that the process took along.
      const isNew = () => Date.now() - (deaths.findLast((death) => death.name === name)?.at ?? 0) > 1000;
      if (text.includes('invocation failed: its process') && isNew()) deaths.push({ name, at: Date.now() });
    },
  });
  cleanup.defer(stack.stop);
  const earliestSending = watchStalls(cleanup);
  const isOverdue = ({ receivedAt, answeredAt = 0 }: Call) =>
    answeredAt - earliestSending(receivedAt) > TIMING.callTimeoutMs;
  const versions = async () => withCalls(await history.versions(), proxy.calls(), isOverdue);
  return { controlPlane, cluster, history, versions, stack, outputs, deaths, untilKeepingUp, proxy, kill, afterCallOf };
}
