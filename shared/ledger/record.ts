import type { PastError } from '../errors/history.ts';
import type { LastError } from '../errors/last-error.ts';
import type { JsonObject } from '../json/json.ts';
import type { KubeObject } from '../objects/object.ts';
import type { OperationName } from '../operations/table.ts';
import type { Caller } from '../protocol/caller.ts';
import { type Failure, isFinal, type State } from '../protocol/status.ts';
import type { Budget } from '../retry/budget.ts';
import type { Progress } from '../retry/slice.ts';
import type { Touched } from './touched.ts';

/** JSON text: as it is, gzipped in base64, or gzipped in the bucket. */
export type Blob = { text: string } | { gzip: string } | { key: string; length: number };

export interface RequestKey {
  cluster: string;
  id: string;
}

export interface LanePlace {
  name: string;
  ticket: number;
  /** The rule by which lanes were named when it took this place. The first release, whose rule differs, sets none. */
  naming?: 2;
  /** It is the counter's holder and has no row, or it hopes to be: that write comes after the request is stored. */
  inCounter?: true;
}

/** One run of a request: all that a message, a lane's row or a waiter needs to say. */
export interface Pointer extends RequestKey {
  operation: OperationName;
  /** 1, and one more for each redrive and each request that takes over the ID. */
  run: number;
  lane?: LanePlace;
}

/** What was asked for. Manifests are stored as the objects that they held. */
export interface Payload {
  formatVersion: number;
  request: JsonObject;
  objects: KubeObject[];
  /** Whether the objects came as text. */
  fromManifest: boolean;
}

export interface Claim {
  owner: string;
  /** By then the owner is dead, and so is any call that it made. */
  leaseUntil: number;
  /** Nothing else ran in the owner, so a crash is this request's doing. */
  alone: boolean;
}

/** What stays the same in every run. Times are in milliseconds since the epoch. */
export interface Submission extends RequestKey {
  operation: OperationName;
  subject: string;
  submittedBy?: string;
  /** Whom its calls impersonate, in a cluster that asks for that. The first release stored none. */
  caller?: Caller;
  /** Its cluster was known to impersonate callers when it was accepted, so no release that cannot may read it. */
  impersonated?: true;
  /** It is stored in format 3, which is cheaper to write. Only such a request can be a holder, or brief. */
  isCompact?: true;
  acceptedAt: number;
  contentHash: string;
  /** Of the request as it was sent, if it had `manifestFrom`. It tells a repeat whose file is not read. */
  referenceHash?: string;
  payload: Blob;
  /** Its `Footprint`, if the payload is in the bucket or it prunes a set. It follows the request's version. */
  footprint?: Blob;
  budget: Budget;
  expireAfterMs: number;
  dryRun?: true;
  /** Its place in the lane when it was first accepted, which decides what is newer work. */
  firstTicket?: number;
  /** The life of its cluster in which it was accepted or, once it has started, in which it runs. */
  life?: number;
  /** A message to send whenever a run of it ends, to the queue with this suffix. */
  replyTo?: { queue: string; body: JsonObject };
  /** The last run of the request that had this ID before. Its own runs count on from there, so no pointer fits both. */
  tookOver?: { run: number; succeeded: boolean; lateWritesUntil?: number };
}

/** Only `dispatch/lifecycle.ts` changes its status, claim or ending. */
export interface RequestRecord extends Submission, Pointer {
  /** Every write is conditional on it. */
  revision: number;
  /** Lets whoever began this run recognise its own write. */
  runNonce: string;
  queuedAt: number;
  /** The runs of other requests that must succeed first. */
  after?: { id: string; run: number }[];
  /** Places that the first release gave out in lanes where it would have put this request. They go first. */
  behind?: LanePlace[];
  /** Until then a write of this or an earlier run may land, so it keeps its lane even after it has ended. */
  lateWritesUntil?: number;
  evenIfSuperseded?: boolean;
  skipSuperseded?: boolean;
  touched?: Touched;
  /** It came by the intake queue before its cluster was registered, and failed at once. It belongs to no life. */
  isEarly?: true;
  /** It may well end within seconds, so the indexes have only its key. It stops being so once it has to wait. */
  isBrief?: true;
  taskToken?: string;
  /** It has rows of waiters or task tokens. */
  followed?: true;

  status: State;
  startedAt?: number;
  claim?: Claim;
  /** How often in a row it died with a worker to itself. */
  crashes?: number;
  cancelRequested?: true;
  /** Its `startedAt` is moved on by the time that the cluster was paused, up to `pausesCountedTo`. */
  progress?: Progress & { pausesCountedTo?: number };
  resumeAt?: number;
  /** When the sweeper should suspect that its message was lost. */
  dueAt: number;
  results?: Blob;
  /** In place of `results`, when they are large. */
  resultPages?: { index: Blob; count: number };
  notes?: { blob: Blob; run: number };
  mustFinish?: boolean;

  finishedAt?: number;
  /** The worker that gave it up as crashed. */
  endedBy?: string;
  failure?: Failure;
  lastError?: LastError;
  /** The errors of attempts, in all its runs. */
  history?: PastError[];
  /** The steps of settling that are done. It is stored only when another step has failed. */
  announced?: string[];
  settled?: true;
  /** It names its run, since the first release may carry it into the next. */
  dismissed?: { run: number; by?: string; at: number };
}

export function pointerTo({ cluster, id, operation, run, lane }: Pointer): Pointer {
  return { cluster, id, operation, run, lane };
}

/** How often it was redriven. */
export const redrivesOf = ({ run, tookOver }: RequestRecord) => run - (tookOver?.run ?? 0) - 1;

export const dismissalOf = ({ dismissed, run }: RequestRecord) => (dismissed?.run === run ? dismissed : undefined);

/** Whether this run belongs to a request that had the ID before `record` did. */
export const isFormerRun = (run: number, record: RequestRecord) => run <= (record.tookOver?.run ?? 0);

/** Until when a write of this run may land. `record` is what the ledger now has under its ID. */
export function lateWritesOf(run: number, record?: RequestRecord): number {
  return (record && isFormerRun(run, record) ? record.tookOver : record)?.lateWritesUntil ?? 0;
}

export function hasLiveClaim(record: RequestRecord, now = Date.now()): boolean {
  return record.claim !== undefined && record.claim.leaseUntil > now;
}

/** Whether a pause holds it. A request in no lane is a read. */
export function isPausable({ lane, dryRun, status, mustFinish, cancelRequested }: RequestRecord): boolean {
  return lane !== undefined && !(dryRun || isFinal(status) || mustFinish || cancelRequested);
}
