import { Duration } from 'aws-cdk-lib';
import { type PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { ENV } from '../shared/dispatch/environment.ts';
import { bundleOf, stagedBundle } from './code.ts';
import type { KubemutateProps } from './props.ts';
import { acknowledge, allow, DEFAULT_REMOVAL, type Resources } from './resources.ts';
import { BATCH_SIZE, type FunctionName, memoryMbOf, TIMEOUT_SECONDS } from './sizing.ts';

export interface HandlerOptions extends Omit<lambda.FunctionOptions, 'role' | 'timeout'> {
  readonly bundle: FunctionName;
  readonly kind: keyof typeof TIMEOUT_SECONDS;
  readonly role: Role;
  /** The text of a module to put beside the bundle. */
  readonly mutators?: string;
  /** A queue that feeds it. */
  readonly source?: { readonly queue: IQueue; readonly maxConcurrency?: number };
}

export function createLogGroup(scope: Construct, id: string, props: KubemutateProps): LogGroup {
  const { logRetention = RetentionDays.ONE_MONTH, removalPolicy = DEFAULT_REMOVAL } = props;
  return new LogGroup(scope, id, { retention: logRetention, removalPolicy });
}

export function createRole(scope: Construct, statements: PolicyStatement[], roleName?: string): Role {
  const role = new Role(scope, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com'), roleName });
  for (const statement of statements) role.addToPolicy(statement);
  acknowledge(
    role,
    'IAM5',
    'Objects and registrations are named at run time, under fixed prefixes. Answering a task token and ' +
      'attaching to a VPC take no resource, nor does listing secrets. A secret is offered by its tag. No action is a wildcard.',
  );
  return role;
}

function environmentOf(shared: Resources, { compactLedger }: KubemutateProps): Record<string, string> {
  return {
    [ENV.table]: shared.table.tableName,
    [ENV.bucket]: shared.bucket.bucketName,
    [ENV.queueUrlPrefix]: shared.queues.urlPrefix,
    [ENV.secretPrefix]: shared.secretPrefix,
    [ENV.operations]: shared.operations.join(','),
    [ENV.eventBus]: shared.eventBus.eventBusArn,
    [ENV.service]: shared.name,
    ...(compactLedger !== undefined && { [ENV.compactLedger]: String(compactLedger) }),
  };
}

/** Makes `Function` and `Logs` in `scope`. */
export function createHandler(scope: Construct, shared: Resources, props: KubemutateProps, options: HandlerOptions) {
  const { bundle, kind, mutators, source, memorySize = memoryMbOf(bundle), ...rest } = options;
  const logGroup = createLogGroup(scope, 'Logs', props);
  options.role.addToPolicy(allow(['logs:CreateLogStream', 'logs:PutLogEvents'], [logGroup.logGroupArn]));
  const handler = new lambda.Function(scope, 'Function', {
    ...rest,
    description: `kubemutate ${scope.node.id}`,
    code: lambda.Code.fromAsset(stagedBundle(scope, bundleOf(bundle), mutators)),
    handler: 'index.handler',
    runtime: lambda.Runtime.NODEJS_24_X,
    architecture: lambda.Architecture.ARM_64,
    memorySize,
    timeout: Duration.seconds(TIMEOUT_SECONDS[kind]),
    logGroup,
    environment: { ...environmentOf(shared, props), ...options.environment },
    // Workers send each other messages to wait and to start a lane's next request, which Lambda would take for a loop.
    recursiveLoop: source && lambda.RecursiveLoop.ALLOW,
  });
  acknowledge(handler, 'L1', 'The runtime is the one that the prebuilt bundles are tested on.');
  if (source) {
    handler.addEventSourceMapping('Source', {
      eventSourceArn: source.queue.queueArn,
      batchSize: BATCH_SIZE,
      reportBatchItemFailures: true,
      maxConcurrency: source.maxConcurrency,
    });
  }
  return handler;
}
