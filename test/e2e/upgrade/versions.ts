import { join } from 'node:path';
import { createHost, type FunctionHost } from '../../../local/functions/host.ts';
import type { FunctionDefinition } from '../../../local/functions/process.ts';
import { ENV } from '../../../shared/dispatch/environment.ts';
import type { Loose } from '../../support/api.ts';

/** As it runs during a deployment, and for a day after. */
export const TODAY = 'today';
/** As it runs from then on. */
export const COMPACT = 'today, compact';

/**
 * A timeout ends every invocation of a process, so on a busy machine one slow test would crash the workers of all others.
 * It also sets the lease, which must end well within the two minutes for which a test waits.
 */
const SHARED_TIMEOUT_MS = 60_000;

/** Decides which version gets the calls and messages of one test. */
export class Traffic {
  /** With several, calls go to each in turn, and every message for a worker goes to all of them at once. */
  versions: string[];
  /** Its workers serve no other test, so they can be killed. */
  hasOwnWorkers = false;
  readonly ownWorkers = new Map<string, FunctionHost>();
  #calls = 0;
  #gate?: PromiseWithResolvers<void>;
  readonly #inFlight = new Set<Promise<unknown>>();

  constructor(versions: string[]) {
    this.versions = versions;
  }

  nextVersion = () => this.versions[this.#calls++ % this.versions.length] as string;

  async deliver<T>(invoke: () => Promise<T>): Promise<T> {
    while (this.#gate) await this.#gate.promise;
    const running = invoke();
    this.#inFlight.add(running);
    return running.finally(() => this.#inFlight.delete(running));
  }

  /** Holds back messages, and resolves once none is being worked on. The API still answers. */
  async pause(): Promise<void> {
    this.#gate ??= Promise.withResolvers();
    await Promise.allSettled(this.#inFlight);
  }

  resume(): void {
    this.#gate?.resolve();
    this.#gate = undefined;
  }

  /** Ends its own workers with SIGKILL, and pauses. */
  async kill(): Promise<void> {
    const workers = [...this.ownWorkers.values()];
    this.ownWorkers.clear();
    await Promise.all([this.pause(), ...workers.map((host) => host.stop())]);
  }
}

/** Runs each function of one stack in several versions, on the same queues and ledger. `releases` has their folders. */
export function severalVersions(releases: Record<string, string>) {
  const byMark = new Map<string, Traffic>();
  const unmarked = new Traffic([TODAY, ...Object.keys(releases)]);
  const trafficOf = (text: string) => [...byMark].find(([mark]) => text.includes(mark))?.[1] ?? unmarked;

  function hostFor(definition: FunctionDefinition): FunctionHost {
    const { name } = definition;
    const shared = new Map<string, FunctionHost>();
    const started: FunctionHost[] = [];

    function hostOf(version: string, hosts = shared): FunctionHost {
      const key = `${version} ${name}`;
      if (!hosts.has(key)) {
        const bundle = version in releases ? join(releases[version], name, 'index.mjs') : definition.bundle;
        const environment = { ...definition.environment, [ENV.compactLedger]: version === COMPACT ? 'true' : '' };
        const timeoutMs = hosts === shared ? SHARED_TIMEOUT_MS : definition.timeoutMs;
        hosts.set(key, createHost({ ...definition, bundle, environment, timeoutMs }, 0));
        started.push(hosts.get(key));
      }
      return hosts.get(key);
    }

    /** Resolves to the messages that failed. */
    function deliver(traffic: Traffic, Records: Loose[]): Promise<Loose[]> {
      const invoke = (version: string) =>
        hostOf(version, traffic.hasOwnWorkers ? traffic.ownWorkers : shared)
          .invoke({ Records })
          .then((answer: Loose) => answer?.batchItemFailures ?? [])
          .catch(() => Records.map(({ messageId }) => ({ itemIdentifier: messageId })));
      return traffic.deliver(async () => {
        const versions = name === 'intake' ? [traffic.nextVersion()] : traffic.versions;
        return (await Promise.all(versions.map(invoke))).flat();
      });
    }

    return {
      async invoke(event: Loose) {
        if (!event.Records)
          return hostOf(
            trafficOf(event.path + JSON.stringify(event.queryStringParameters) + atob(event.body ?? '')).nextVersion(),
          ).invoke(event);
        const batches = [...Map.groupBy(event.Records, ({ body }: Loose) => trafficOf(body))];
        return { batchItemFailures: (await Promise.all(batches.map((batch) => deliver(...batch)))).flat() };
      },
      isIsolating: () => false,
      pids: () => started.flatMap((host) => host.pids()),
      stop: async () => void (await Promise.all(started.map((host) => host.stop()))),
    };
  }

  return {
    hostFor,
    /** Takes all that mentions `mark`. The rest, such as a sweep, goes to every version in turn. */
    route(mark: string, versions: string[]): Traffic {
      const traffic = new Traffic(versions);
      byMark.set(mark, traffic);
      return traffic;
    },
  };
}
