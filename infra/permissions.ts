import { Effect, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { OFFER_TAGS } from '../shared/clusters/labels.ts';
import { BLOB_PREFIX, EKS_PARTITIONS, LANE_PARTITIONS, ROLLOUT_PARTITIONS, TABLE } from '../shared/ledger/table.ts';
import { actionsOf, allow, arnIn, keyUse, type Resources, registrationsArn } from './resources.ts';

const items = ({ table }: Resources, ...names: string[]) => allow(actionsOf('dynamodb', names), [table.tableArn]);

function objects({ bucket }: Resources, action: string, folders: (keyof typeof BLOB_PREFIX)[]) {
  const arns = folders.map((folder) => bucket.arnForObjects(`${BLOB_PREFIX[folder]}*`));
  return allow([`s3:${action}`], arns);
}

const index = ({ table }: Resources, name: keyof typeof TABLE.indexes) =>
  allow(['dynamodb:Query'], [`${table.tableArn}/index/${TABLE.indexes[name].name}`]);

const arnsOf = (queues: IQueue[]) => queues.map(({ queueArn }) => queueArn);
const send = (queues: IQueue[]) => allow(['sqs:SendMessage'], arnsOf(queues));
/** What Lambda's poller does with a function's role. */
const poll = (queues: IQueue[]) =>
  allow(['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'], arnsOf(queues));
/** These actions take no resource: the token is what authorizes them. */
const answerTasks = () => allow(['states:SendTaskSuccess', 'states:SendTaskFailure'], ['*']);

const operationQueues = ({ queues }: Resources) => [...queues.operations.values()];

/** Whoever changes the ledger may have to wake a request of any operation. */
const dispatching = (shared: Resources) => [
  items(shared, 'GetItem', 'PutItem', 'Query'),
  send(operationQueues(shared)),
];

/** Only workers may cache an EKS cluster's address, because they send their token to whatever address is cached. */
const noEksDescriptions = ({ table }: Resources) =>
  new PolicyStatement({
    effect: Effect.DENY,
    actions: ['dynamodb:PutItem', 'dynamodb:UpdateItem'],
    resources: [table.tableArn],
    conditions: { 'ForAnyValue:StringLike': { 'dynamodb:LeadingKeys': [`${EKS_PARTITIONS}*`] } },
  });

const itemsUnder = ({ table }: Resources, action: string, ...partitions: string[]) =>
  new PolicyStatement({
    actions: [`dynamodb:${action}`],
    resources: [table.tableArn],
    conditions: { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': partitions.map((prefix) => `${prefix}*`) } },
  });

/** Tells whether a cluster is registered and since when, and finds the requests to wake if it was made again. */
const findingClusters = (shared: Resources) => [
  // It gives nothing of the credentials.
  allow(['secretsmanager:DescribeSecret'], [registrationsArn(shared)]),
  index(shared, 'listing'),
  index(shared, 'unsettled'),
];

/** Without it S3 calls an expired object forbidden, not missing, and that would pass for an outage. */
const tellingMissing = ({ bucket }: Resources) => allow(['s3:ListBucket'], [bucket.bucketArn]);

const accepting = (shared: Resources) => [
  ...dispatching(shared),
  items(shared, 'UpdateItem'),
  noEksDescriptions(shared),
  // Among the results go a large payload's masked copy and the names of its objects, and the objects that a redrive skips.
  objects(shared, 'PutObject', ['payloads', 'results']),
  objects(shared, 'GetObject', ['results']),
  tellingMissing(shared),
  ...findingClusters(shared),
  answerTasks(),
  ...keyUse(shared, ['dynamodb', 'sqs', 's3']),
];

export const apiPermissions = (shared: Resources): PolicyStatement[] => [
  ...accepting(shared),
  // This action takes no resource, and shows no values.
  allow(['secretsmanager:ListSecrets'], ['*']),
  send([shared.queues.rollouts]),
];

export const rolloutsPermissions = (shared: Resources): PolicyStatement[] => [
  ...accepting(shared),
  itemsUnder(shared, 'DeleteItem', ROLLOUT_PARTITIONS),
  poll([shared.queues.rollouts]),
  send([shared.queues.rollouts]),
  allow(['events:PutEvents'], [shared.eventBus.eventBusArn]),
];

export const providerPermissions = (shared: Resources, { polls }: { polls: boolean }): PolicyStatement[] => [
  ...accepting(shared),
  send([shared.queues.provider]),
  ...(polls ? [poll([shared.queues.provider])] : []),
];

export const intakePermissions = (shared: Resources, queue: IQueue): PolicyStatement[] => [
  ...accepting(shared),
  poll([queue]),
  objects(shared, 'PutObject', ['rejected']),
  send([shared.queues.intakeDeadLetters]),
];

export const sweeperPermissions = (shared: Resources): PolicyStatement[] => [
  ...dispatching(shared),
  noEksDescriptions(shared),
  index(shared, 'unsettled'),
  items(shared, 'Scan'),
  itemsUnder(shared, 'UpdateItem', ROLLOUT_PARTITIONS, LANE_PARTITIONS),
  send([shared.queues.rollouts, shared.queues.provider]),
  ...keyUse(shared, ['dynamodb', 'sqs']),
];

/** For `secretValues`. An ARN may name another region or account, whose own policies then have a say too. */
function offeredSecrets({ env }: Resources): PolicyStatement[] {
  const resources = [arnIn({ ...env, region: '*', account: '*' }, 'secretsmanager', 'secret:*')];
  const conditions = { Null: { [`aws:ResourceTag/${OFFER_TAGS.clusters}`]: 'false' } };
  return [
    // It has no condition, since a missing secret has no tags and would be denied. It shows no value.
    allow(['secretsmanager:DescribeSecret'], resources),
    new PolicyStatement({ actions: ['secretsmanager:GetSecretValue'], resources, conditions }),
  ];
}

export const workerPermissions = (shared: Resources): PolicyStatement[] => [
  ...dispatching(shared),
  items(shared, 'UpdateItem', 'DeleteItem'),
  poll(operationQueues(shared)),
  send([shared.queues.rollouts, shared.queues.provider]),
  send(Object.values(shared.queues.deadLetterQueues).filter((queue) => queue !== shared.queues.intakeDeadLetters)),
  objects(shared, 'GetObject', ['payloads', 'results', 'checkpoints']),
  objects(shared, 'PutObject', ['results', 'checkpoints']),
  tellingMissing(shared),
  ...findingClusters(shared),
  allow(['secretsmanager:GetSecretValue'], [registrationsArn(shared)]),
  ...offeredSecrets(shared),
  allow(['events:PutEvents'], [shared.eventBus.eventBusArn]),
  answerTasks(),
  ...keyUse(shared, ['dynamodb', 'sqs', 's3', 'secretsmanager']),
];

/** What Lambda needs to attach a function to a VPC. It accepts no narrower resource. */
export const networkPermissions = (): PolicyStatement =>
  allow(
    [
      'ec2:CreateNetworkInterface',
      'ec2:DescribeNetworkInterfaces',
      'ec2:DescribeSubnets',
      'ec2:DeleteNetworkInterface',
      'ec2:AssignPrivateIpAddresses',
      'ec2:UnassignPrivateIpAddresses',
    ],
    ['*'],
  );
