import { createHash, hash } from 'node:crypto';
import { classified, TransientError } from '../errors/errors.ts';
import { dig, type Json, type JsonObject, writeCanonicalJson } from '../json/json.ts';

/** The latest version of each kind of item. Whoever raises one makes its reader convert the older ones. */
export const FORMATS = {
  request: 3,
  payload: 2,
  follower: 1,
  lane: 2,
  change: 1,
  cluster: 1,
  pause: 1,
  refusal: 1,
  content: 1,
  backfill: 1,
  eksDescription: 1,
  message: 1,
  rollout: 1,
  rolloutMessage: 1,
  stackEvent: 1,
  stackMessage: 1,
};

/** A release that reads only format 1 would ignore these fields, and call what it did a success. */
const FIELDS_OF_PAYLOAD_2 = ['secretValues', 'applySet', 'instanceId', 'labelSelector'];

/** In these operations, such a release takes every target for one that has a name. */
const NAMED_IN_PAYLOAD_1 = ['mutate', 'patch'];

/** The oldest format that can say this request, so that an older release still runs all that it can. */
export const payloadFormatOf = (operation: string, request: JsonObject) => {
  if (NAMED_IN_PAYLOAD_1.includes(operation) && dig(request, 'target', 'name') === undefined) return 2;
  return FIELDS_OF_PAYLOAD_2.some((field) => request[field] !== undefined) ? 2 : 1;
};

/** Transient, because during an upgrade or after a rollback a newer release may yet come for it. */
export function assertReadable(kind: keyof typeof FORMATS, version: unknown): void {
  if (typeof version === 'number' && version >= 1 && version <= FORMATS[kind]) return;
  const formats = `has format ${version}; this release reads ${FORMATS[kind]}`;
  throw new TransientError('UnknownFormat', `a stored ${kind} ${formats}, so it is left for a newer release`);
}

export const isNewerFormat = (error: unknown) => classified(error).reason === 'UnknownFormat';

/** A condition that keeps a write off an item of a newer format. It holds where there is no item. */
export const NOT_NEWER = 'NOT #formatVersion > :formatVersion';

export const digest = (text: string): string => hash('sha256', text, 'base64url');

/** The `digest` of a value's canonical JSON, without ever holding that text. */
export function digestOfJson(value: Json): string {
  const sum = createHash('sha256');
  let pending = '';
  writeCanonicalJson(value, (piece) => {
    pending += piece;
    if (pending.length < 2 ** 16) return;
    sum.update(pending);
    pending = '';
  });
  return sum.update(pending).digest('base64url');
}

export const DAY_MS = 86_400_000;

/** A time as DynamoDB's time to live takes it. */
export const epochSeconds = (ms: number): number => Math.floor(ms / 1000);
