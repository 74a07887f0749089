import { RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { DefinitionBody, QueryLanguage, StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { expect, it } from 'vitest';
import { Kubemutate, RequestTask, RolloutTask } from '../../infra/index.ts';
import { completionPattern, rolloutPattern } from '../../infra/interface.ts';
import { ENV } from '../../shared/dispatch/environment.ts';
import { allows, permissionsOf } from './support/iam.ts';
import { deployed, deployment, synthesize } from './support/template.ts';

const LONGEST = 'n'.repeat(36);
const OREGON = { account: '000000000000', region: 'us-west-2' };
const ROLE = 'arn:aws:iam::444455556666:role/reach';
const BUS = 'arn:aws:events:us-east-1:000000000000:event-bus/shared';

const { app, stack, kubemutate } = deployment({ name: LONGEST, operations: ['server-side-apply'] });
const oregon = new Stack(app, 'Oregon', { env: OREGON });
kubemutate.addIntakeQueue('q'.repeat(24), { clusters: ['*'] });
kubemutate.addEksCluster('west', { clusterStack: oregon });
kubemutate.addEksCluster('theirs', { roleArn: ROLE, region: 'eu-north-1', externalId: 'ours' });

const second = new Stack(app, 'Second');
const { intakeQueue: queue } = new Kubemutate(second, 'Kubemutate', {
  operations: ['patch'],
  secretPrefix: 'second/',
  warmWriteUnits: { table: 12_000, index: 5000 },
  compactLedger: false,
  eventBus: EventBus.fromEventBusArn(second, 'Bus', BUS),
  api: { cloudWatchRole: false },
  removalPolicy: RemovalPolicy.DESTROY,
});
const patch = {
  metadata: { labels: { old: null } },
  spec: { selector: {}, args: [], items: [null, [1], { on: false }] },
};
const task = new RequestTask(second, 'Patch', {
  queue,
  queryLanguage: QueryLanguage.JSONATA,
  request: { cluster: '{% $states.input.cluster %}', operation: 'patch', patch },
});
const rollout = { steps: [{ operation: 'patch', patch }], waves: '{% $states.input.waves %}' };
const rollOut = new RolloutTask(second, 'RollOut', {
  kubemutate: Kubemutate.fromAttributes(second, 'Imported', { name: 'km', restApiId: 'api', stageName: 'prod' }),
  queryLanguage: QueryLanguage.JSONATA,
  rollout,
});
new StateMachine(second, 'Workflow', { definitionBody: DefinitionBody.fromChainable(task.next(rollOut)) });

const [first, other] = [synthesize(stack), synthesize(second)];
const worker = permissionsOf(first, first.handler('server-side-apply').Role);
const secret = (name) =>
  JSON.parse(first.one('SecretsManager::Secret', ({ Name }) => Name.endsWith(name)).SecretString);

it("the longest names fit AWS's limits, in the region with the longest name too", () => {
  for (const { name } of first.all('SQS::Queue')) expect(name.length).toBeLessThanOrEqual(80);
  expect(first.role('KubemutateWorkers').name.replace('us-east-1', 'ap-southeast-7').length).toBeLessThanOrEqual(64);
});

it('leaves the format of the ledger to the functions, unless it is given', () => {
  const settingIn = (made) => made.handler('api').Environment.Variables.KUBEMUTATE_COMPACT_LEDGER;
  expect([first, other].map(settingIn)).toEqual([undefined, 'false']);
});

it("an EKS cluster in another region gets its entry there, once the workers' role exists", () => {
  const entry = deployed(Template.fromStack(oregon).toJSON(), OREGON).one('EKS::AccessEntry');
  expect(entry.PrincipalArn).toBe(first.role('KubemutateWorkers').arn);
  expect(oregon.dependencies).toEqual([stack]);
  expect(secret('west').eks).toEqual({ name: 'west', region: 'us-west-2' });
  expect(allows(worker, 'eks:DescribeCluster', 'arn:aws:eks:us-west-2:000000000000:cluster/west')).toBe(true);
});

it('an EKS cluster behind an existing role gets a registration and no entry', () => {
  expect(secret('theirs')).toEqual({
    formatVersion: 1,
    eks: { name: 'theirs', region: 'eu-north-1', roleArn: ROLE, externalId: 'ours' },
  });
  expect(allows(worker, 'sts:AssumeRole', ROLE)).toBe(true);
  expect(first.all('EKS::AccessEntry')).toEqual([]);
});

it("a second deployment can have its own clusters, use a given bus and leave the account's settings alone", () => {
  const { Environment, Role } = other.handler('patch');
  expect(Environment.Variables).toMatchObject({ [ENV.secretPrefix]: 'second/', [ENV.eventBus]: BUS });
  const unconditional = permissionsOf(other, Role).filter(({ condition }) => !condition);
  expect(unconditional.filter(({ action }) => /^(secretsmanager:Get|events:)/.test(action))).toEqual([
    {
      action: 'secretsmanager:GetSecretValue',
      resource: 'arn:aws:secretsmanager:us-east-1:000000000000:secret:second/*',
    },
    { action: 'events:PutEvents', resource: BUS },
  ]);
  expect(['ApiGateway::Account', 'Events::EventBus'].flatMap(other.all)).toEqual([]);
  expect(other.one('DynamoDB::Table').deletionPolicy).toBe('Delete');
});

it('a bucket is emptied only where it goes with its stack', () => {
  const emptiers = (of) => Object.keys(Template.fromStack(of).findResources('Custom::S3AutoDeleteObjects'));
  expect(emptiers(second)).toHaveLength(1);
  expect(emptiers(stack)).toEqual([]);
});

it('a JSONata task sends its request unaltered', () => {
  const { Arguments } = JSON.parse(other.one('StepFunctions::StateMachine').DefinitionString).States.Patch;
  expect(Arguments.MessageGroupId).toBe('{% $uuid() %}');
  expect(Arguments.MessageBody).toEqual({
    cluster: '{% $states.input.cluster %}',
    operation: 'patch',
    patch,
    taskToken: '{% $states.context.Task.Token %}',
  });
});

it('a JSONata task sends its rollout unaltered, to an imported deployment too', () => {
  const { Arguments } = JSON.parse(other.one('StepFunctions::StateMachine').DefinitionString).States.RollOut;
  expect(Arguments).toMatchObject({ ApiEndpoint: 'api.execute-api.us-east-1.amazonaws.com', Stage: 'prod' });
  expect(Arguments.RequestBody).toEqual({ ...rollout, taskToken: '{% $states.context.Task.Token %}' });
});

it('a filter of rollouts may be empty, but not its lists', () => {
  expect(rolloutPattern({ series: ['ingress'] }).detail).toEqual({ series: ['ingress'] });
  expect(rolloutPattern({}).detail).toBeUndefined();
  expect(() => rolloutPattern({ statuses: [] })).toThrow('statuses must name at least one');
});

it('a completion filter takes wildcards, and may be empty', () => {
  expect(completionPattern({ clusters: ['a', 'b-*'] }, ['get']).detail?.cluster).toEqual(['a', { wildcard: 'b-*' }]);
  expect(completionPattern({}, ['get']).detail).toBeUndefined();
  expect(() => completionPattern({ outcomes: [] }, ['get'])).toThrow('outcomes must name at least one');
});

it('warms the ledger and each index as far as it is told to', () => {
  const [{ Properties }] = Object.values(Template.fromStack(second).findResources('AWS::DynamoDB::Table'));
  const units = [Properties, ...Properties.GlobalSecondaryIndexes].map((it) => it.WarmThroughput.WriteUnitsPerSecond);
  expect(units).toEqual([12_000, 5000, 5000]);
});
