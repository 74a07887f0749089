import { EventBridgeClient, PutEventsCommand, type PutEventsRequestEntry } from '@aws-sdk/client-eventbridge';
import { awsOptions, callAws, tuned } from './sdk.ts';

const client = tuned(new EventBridgeClient(awsOptions()));

export function putEvent(entry: PutEventsRequestEntry): Promise<void> {
  return callAws('EventBridge', async () => {
    const { FailedEntryCount, Entries } = await client.send(new PutEventsCommand({ Entries: [entry] }));
    if (FailedEntryCount) throw new Error(`the event was refused: ${Entries?.[0]?.ErrorCode}`);
  });
}
