import { isOperationName, OPERATION_NAMES } from '../operations/table.ts';

/** The environment variables through which the construct and the local stack configure a function. */
export const ENV = {
  table: 'KUBEMUTATE_TABLE',
  bucket: 'KUBEMUTATE_BUCKET',
  /** A queue's URL is this and its suffix: 25 whole URLs would not fit in Lambda's 4 KB. */
  queueUrlPrefix: 'KUBEMUTATE_QUEUE_URL_PREFIX',
  /** A cluster's registration is the secret named by this and the cluster's name. */
  secretPrefix: 'KUBEMUTATE_SECRET_PREFIX',
  /** The deployed operations, with commas between. Default: all. */
  operations: 'KUBEMUTATE_OPERATIONS',
  /** Where completion events go. Default: nowhere. */
  eventBus: 'KUBEMUTATE_EVENT_BUS',
  /** The value of the `service` dimension of every metric. */
  service: 'KUBEMUTATE_SERVICE',
  /** For an intake function or a provider: what it may ask for, with commas between. `*` in a name is a wildcard. */
  allowedClusters: 'KUBEMUTATE_ALLOWED_CLUSTERS',
  allowedOperations: 'KUBEMUTATE_ALLOWED_OPERATIONS',
  /** Where `manifestFrom` may point, each as `BUCKET/PREFIX`, with commas between. Default: nowhere. */
  manifestSources: 'KUBEMUTATE_MANIFEST_SOURCES',
  /** The absolute path of the module with custom mutations. */
  mutators: 'KUBEMUTATE_MUTATORS',
  /** Set by the local stack alone: a kubeconfig may run `exec` commands and refer to files. */
  trustKubeconfig: 'KUBEMUTATE_TRUST_KUBECONFIG',
  /** Set by the local stack alone: a provider answers on loopback, and not to CloudFormation. */
  answerOnLoopback: 'KUBEMUTATE_ANSWER_ON_LOOPBACK',
  /** Whether new requests are stored compactly. Default: once this release has run for a day. */
  compactLedger: 'KUBEMUTATE_COMPACT_LEDGER',
  sliceMs: 'KUBEMUTATE_SLICE_MS',
  callTimeoutMs: 'KUBEMUTATE_CALL_TIMEOUT_MS',
  /** How long past its time a request may be before the sweeper sends its message again. */
  overdueMs: 'KUBEMUTATE_OVERDUE_MS',
} as const;

export const DEFAULT_SECRET_PREFIX = 'kubemutate/clusters/';

export type Settings = ReturnType<typeof readSettings>;

export function readSettings(env = process.env) {
  const required = (name: string) => {
    const value = env[name];
    if (!value) throw new Error(`the environment variable ${name} is not set`);
    return value;
  };
  const milliseconds = (name: string, fallback: number) => {
    const value = Number(env[name] ?? fallback);
    if (!(value > 0)) throw new Error(`the environment variable ${name} must be a positive number`);
    return value;
  };
  const list = (name: string) => env[name]?.split(',');
  return {
    table: required(ENV.table),
    bucket: required(ENV.bucket),
    queueUrlPrefix: required(ENV.queueUrlPrefix),
    secretPrefix: env[ENV.secretPrefix] ?? DEFAULT_SECRET_PREFIX,
    operations: list(ENV.operations)?.filter(isOperationName) ?? OPERATION_NAMES,
    eventBus: env[ENV.eventBus] || undefined,
    service: env[ENV.service] || 'kubemutate',
    allowedClusters: list(ENV.allowedClusters),
    allowedOperations: list(ENV.allowedOperations),
    manifestSources: list(ENV.manifestSources)?.filter(Boolean) ?? [],
    mutators: env[ENV.mutators] || undefined,
    trustKubeconfig: ['1', 'true'].includes(env[ENV.trustKubeconfig] ?? ''),
    answerOnLoopback: env[ENV.answerOnLoopback] === 'true',
    compactLedger: env[ENV.compactLedger] ? env[ENV.compactLedger] === 'true' : undefined,
    sliceMs: milliseconds(ENV.sliceMs, 5000),
    callTimeoutMs: milliseconds(ENV.callTimeoutMs, 30_000),
    overdueMs: milliseconds(ENV.overdueMs, 60_000),
  };
}
