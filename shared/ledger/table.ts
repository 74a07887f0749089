/** The ledger's DynamoDB table, for whoever creates it. Every key is a string. */
export const TABLE = {
  partitionKey: 'pk',
  sortKey: 'sk',
  timeToLive: 'ttl',
  indexes: {
    /**
     * Requests across clusters. The sweeper reads the partitions `0` to `15`, which hold those that are not settled,
     * and `brief#0` to `brief#7`. Settled ones are in partitions such as `failed#2`. Any other kind of item may take
     * partitions of its own, so it needs no new index, of which a deployed table can gain only one in each update.
     */
    unsettled: { name: 'unsettled', partitionKey: 'unsettledPk', sortKey: 'acceptedKey', projects: ['schedule'] },
    /** A cluster's requests by state, in order of acceptance. */
    listing: { name: 'listing', partitionKey: 'listingPk', sortKey: 'acceptedKey', projects: [] },
  },
} as const;

/** Begins the keys of the items that say where an EKS cluster is. Tokens are sent there, so only workers may write them. */
export const EKS_PARTITIONS = 'eks#';

/** Begins the keys of a lane's items. */
export const LANE_PARTITIONS = 'lane#';

/** Begins the keys of a rollout's items. */
export const ROLLOUT_PARTITIONS = 'rollout#';

/** Begins the keys of the items about CloudFormation's events and resources. */
export const STACK_PARTITIONS = 'stack#';

/** How long a status is kept after the request ends. */
export const RETENTION_DAYS = 30;

/** Where things lie in the bucket. */
export const BLOB_PREFIX = {
  payloads: 'payloads/',
  results: 'results/',
  /** Notes of operations in progress, which may hold a whole Secret read from a cluster. */
  checkpoints: 'checkpoints/',
  /** Bodies of unusable intake messages. No function can read them. */
  rejected: 'rejected/',
} as const;
