import { devNull } from 'node:os';
import { DEFAULT_SECRET_PREFIX, ENV } from '../../shared/dispatch/environment.ts';
import { isOperationName } from '../../shared/operations/table.ts';
import { PUBLIC_CREDENTIALS, REGION } from '../aws/account.ts';
import { TABLE_NAME } from '../aws/dynamodb.ts';
import type { Emulators } from '../aws/index.ts';
import { BUCKET, MANIFEST_BUCKET } from '../aws/sqs-and-s3.ts';
import type { Environment } from './process.ts';
import type { Timing } from './timing.ts';

/** What would point a function at the user's AWS account, or make it act unlike a deployed one. */
const WITHHELD = /^(AWS_|KUBEMUTATE_|KUBECONFIG$|NODE_USE_ENV_PROXY$|POWERTOOLS_(?!LOG_LEVEL$))/;

export function functionEnvironment(name: string, aws: Emulators, timing: Timing, mutators?: string): Environment {
  const isWorker = isOperationName(name);
  const credentials = isWorker ? aws.secrets.credentials : PUBLIC_CREDENTIALS;
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([variable]) => !WITHHELD.test(variable))),
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_LAMBDA_FUNCTION_NAME: `kubemutate-${name}`,
    AWS_LAMBDA_INITIALIZATION_TYPE: 'on-demand',
    // A call to any other service, such as EKS, is refused here and never leaves the machine.
    AWS_ENDPOINT_URL: aws.notifications.url,
    AWS_ENDPOINT_URL_SQS: aws.sqsAndS3.url,
    AWS_ENDPOINT_URL_S3: aws.sqsAndS3.url,
    AWS_ENDPOINT_URL_DYNAMODB: aws.dynamoDb.url,
    AWS_ENDPOINT_URL_SECRETS_MANAGER: aws.secrets.url,
    AWS_ENDPOINT_URL_EVENTBRIDGE: aws.notifications.url,
    AWS_ENDPOINT_URL_SFN: aws.notifications.url,
    [ENV.table]: TABLE_NAME,
    [ENV.bucket]: BUCKET,
    [ENV.manifestSources]: `${MANIFEST_BUCKET}/`,
    [ENV.queueUrlPrefix]: aws.sqsAndS3.queueUrlPrefix,
    [ENV.secretPrefix]: DEFAULT_SECRET_PREFIX,
    [ENV.eventBus]: 'kubemutate',
    [ENV.service]: 'kubemutate',
    // The ledger is new, so no older release can meet it.
    [ENV.compactLedger]: 'true',
    [ENV.callTimeoutMs]: String(timing.callTimeoutMs),
    [ENV.overdueMs]: String(timing.overdueMs),
    [ENV.sliceMs]: timing.sliceMs?.toString(),
    ...(name === 'provider' && { [ENV.answerOnLoopback]: 'true' }),
    ...(isWorker && { [ENV.trustKubeconfig]: 'true', [ENV.mutators]: mutators }),
  };
}
