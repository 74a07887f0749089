import { Dynamo } from '../aws/dynamo.ts';
import { Backfill } from '../ledger/backfill.ts';
import { Blobs } from '../ledger/blobs.ts';
import { Changes } from '../ledger/changes.ts';
import { clusterRecordsIn } from '../ledger/clusters.ts';
import { eksDescriptionsIn } from '../ledger/eks-descriptions.ts';
import { Followers } from '../ledger/followers.ts';
import { Holders } from '../ledger/holders.ts';
import { Lanes } from '../ledger/lanes.ts';
import { Listing } from '../ledger/listing.ts';
import { Pauses } from '../ledger/pauses.ts';
import { Refusals } from '../ledger/refusals.ts';
import { Requests } from '../ledger/requests.ts';
import { Search } from '../ledger/search.ts';
import { readSettings } from './environment.ts';
import { skipIfNewer } from './log.ts';
import { openQueues } from './queues.ts';

/** What every function works with: its settings, the queues, and the parts of the ledger. */
export type Services = ReturnType<typeof openServices>;

export function openServices(settings = readSettings()) {
  const dynamo = new Dynamo(settings.table);
  const requests = new Requests(dynamo);
  const [lanes, changes] = [new Lanes(dynamo, requests), new Changes(dynamo)];
  return {
    settings,
    dynamo,
    queues: openQueues(settings.queueUrlPrefix),
    requests,
    lanes,
    changes,
    holders: new Holders(dynamo, lanes, changes),
    clusters: clusterRecordsIn(dynamo),
    pauses: new Pauses(dynamo),
    followers: new Followers(dynamo, requests),
    listing: new Listing(dynamo),
    refusals: new Refusals(dynamo),
    backfill: new Backfill(dynamo, requests),
    search: new Search(dynamo, (key) => requests.get(key).catch(skipIfNewer(key))),
    blobs: new Blobs(settings.bucket),
    eksDescriptions: eksDescriptionsIn(dynamo),
  };
}
