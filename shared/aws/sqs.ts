import { SendMessageCommand, type SendMessageCommandInput, SQSClient } from '@aws-sdk/client-sqs';
import { awsOptions, callAws, tuned } from './sdk.ts';

/** SQS refuses U+FFFE and U+FFFF, which `JSON.stringify` leaves as they are. Some emulators refuse emoji too. */
const REFUSED_CHARACTERS = /[\ud800-\udfff\ufffe\uffff]/g;
const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16)}`;

export type SendJson = (suffix: string, body: object, options?: Partial<SendMessageCommandInput>) => Promise<void>;

/** Sends JSON to the queues whose URLs begin with `urlPrefix`. */
export function sqsSender(urlPrefix: string): SendJson {
  // Otherwise the SDK sends to the queue URL's host, past a VPC endpoint or an emulator.
  const client = tuned(new SQSClient({ ...awsOptions(), useQueueUrlAsEndpoint: false }));
  return async (suffix, body, options) => {
    const MessageBody = JSON.stringify(body).replace(REFUSED_CHARACTERS, escaped);
    const command = new SendMessageCommand({ QueueUrl: urlPrefix + suffix, MessageBody, ...options });
    await callAws('SQS', () => client.send(command));
  };
}
