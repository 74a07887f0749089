import type { Duration, RemovalPolicy } from 'aws-cdk-lib';
import type { IAlarmAction } from 'aws-cdk-lib/aws-cloudwatch';
import type { ISecurityGroup, IVpc, IVpcEndpoint, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { OperationName } from '../shared/operations/table.ts';

export interface KubemutateProps {
  /**
   * Begins the names of the queues and of the workers' role, and is the `service` of every metric.
   * Up to 36 letters, digits, "-" and "_". Changing it replaces those resources.
   * @default made from the stack's name and this construct's path
   */
  readonly name?: string;
  /** @default all */
  readonly operations?: readonly OperationName[];
  /** Memory and concurrency, by operation. */
  readonly workers?: { readonly [operation in OperationName]?: WorkerSettings };
  /**
   * The path of a TypeScript or JavaScript module with custom mutations. It may import only types and Node's own modules.
   * @default none
   */
  readonly mutators?: string;
  /**
   * A cluster's registration is the secret named by this and the cluster's name. The workers can read all such secrets.
   * @default 'kubemutate/clusters/'
   */
  readonly secretPrefix?: string;
  /**
   * Where `manifestFrom` may point. Whoever may submit a request can have any manifest there read.
   * @default nowhere
   */
  readonly manifestSources?: readonly ManifestSource[];
  /**
   * Encrypts the ledger, the bucket, the queues and the registrations that the construct makes.
   * @default keys that AWS manages
   */
  readonly encryptionKey?: IKey;
  /**
   * Where the workers run, for clusters with private endpoints. No other function talks to a cluster.
   * @default outside any VPC
   */
  readonly network?: NetworkSettings;
  /**
   * The write units a second that the ledger, and each of its indexes, can take at once. A small request needs 5 and 3,
   * or 12 and 4 without `compactLedger`.
   * AWS charges once for a raise, which cannot be undone.
   * @default DynamoDB's 4,000, which grows with use
   */
  readonly warmWriteUnits?: { readonly table?: number; readonly index?: number };
  /**
   * Whether new requests are stored in the compact format, which halves the ledger's cost. Release 0.1.0 cannot read
   * them, so `false`, set in time, keeps the way back to it open. `true` suits a new deployment.
   * @default from a day after this release was deployed
   */
  readonly compactLedger?: boolean;
  /**
   * The EKS clusters that the workers may reach, so that one can be added without deploying this stack again.
   * @default only those of `addEksCluster`
   */
  readonly eks?: EksSettings;
  readonly api?: ApiSettings;
  readonly alarms?: AlarmSettings;
  /**
   * Gets an event for each final status.
   * @default a new bus
   */
  readonly eventBus?: IEventBus;
  /** @default one month */
  readonly logRetention?: RetentionDays;
  /**
   * Gets the server access logs of the bucket.
   * @default none
   */
  readonly serverAccessLogsBucket?: IBucket;
  /**
   * For the ledger, the bucket and the logs. `DESTROY` empties the bucket first.
   * @default RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE
   */
  readonly removalPolicy?: RemovalPolicy;
}

export interface ManifestSource {
  /** If it has an `encryptionKey`, the functions may decrypt with that. */
  readonly bucket: IBucket;
  /** How the keys begin, such as `releases/`. @default the whole bucket */
  readonly prefix?: string;
}

export interface WorkerSettings {
  /** In MB. @default 1024 for `get` and an operation that takes bundles, else 512 */
  readonly memorySize?: number;
  /** How many batches of up to ten requests run at once, from 2 to 1,000. @default 50 */
  readonly maxConcurrency?: number;
}

export interface NetworkSettings {
  readonly vpc: IVpc;
  /** They must reach the clusters and AWS's APIs. @default the private subnets */
  readonly subnets?: SubnetSelection;
  /** @default one new group that allows all outbound traffic */
  readonly securityGroups?: readonly ISecurityGroup[];
}

/** In each of these, `*` is a wildcard. */
export interface EksSettings {
  /** Names in EKS of clusters in the deployment's account, in any region. */
  readonly clusters?: readonly string[];
  /** Other accounts, in which the workers may assume the roles that `EksClusterAccess` makes. */
  readonly accounts?: readonly string[];
  /** Any further roles that a registration may name. */
  readonly roleArns?: readonly string[];
}

export interface ApiSettings {
  /**
   * The most calls that are answered at once. Lambda reserves this much of the account's concurrency, and gives no more,
   * so callers that wait cannot take the workers' share. The account must have 100 left over.
   * @default no limit
   */
  readonly maxConcurrency?: number;
  /** Makes the API private: only these `execute-api` endpoints reach it. @default a regional API */
  readonly vpcEndpoints?: readonly IVpcEndpoint[];
  /** Requests a second. @default 1000 */
  readonly rateLimit?: number;
  /** @default 1000 */
  readonly burstLimit?: number;
  /** @default 'live' */
  readonly stageName?: string;
  /**
   * Sets the role with which API Gateway writes logs, of which an account has one per region.
   * Turn this off where that role is managed elsewhere.
   * @default true
   */
  readonly cloudWatchRole?: boolean;
}

export interface AlarmSettings {
  /** What every alarm does when it fires. @default nothing */
  readonly actions?: readonly IAlarmAction[];
  /** Set it above the longest budget in use. @default one hour */
  readonly oldestUnfinished?: Duration;
  /** Invocations a second of one worker that count as runaway when they last for 15 minutes. @default 200 */
  readonly runawayRate?: number;
}

/** What a caller may ask for. */
export interface RequestLimits {
  /** Names of clusters, in which `*` is a wildcard. */
  readonly clusters: readonly string[];
  /** @default all that are deployed */
  readonly operations?: readonly OperationName[];
}
