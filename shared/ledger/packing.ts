import { deflateRawSync, inflateRawSync } from 'node:zlib';

/**
 * What most requests have in common, with the commonest last. It is part of format 3, so it must never change.
 * DynamoDB bills each write by the kilobyte, and with this a small request's item stays within one.
 */
const DICTIONARY = Buffer.from(
  [
    '"replyTo":{"queue":"rollouts","body":{"v":1,"after":[{"id":"notes":{"blob":{"text":"resumeAt":"failure":"permanent",',
    '"history":[{"reason":"NotFound","code":404,"message":"count":1,"firstAt":"lastAt":"lastError":{"reason":"at":"retrying"',
    String.raw`\"target\":{\"apiVersion\":\"apps/v1\",\"kind\":\"Deployment\",\"mutations\":[{\"op\":\"set\",\"path\":\"/spec/`,
    String.raw`\"patch\":{\"spec\":{\"template\":{\"annotations\":{\"labels\":{\"app.kubernetes.io/name\":\"kube-system\",`,
    String.raw`\"unschedulable\":\"addTaints\":[{\"key\":\"effect\":\"NoSchedule\"Node\"unchanged\"updated\"queued"running"`,
    '"operation":"create-or-update"patch-node"mutate"server-side-apply","subject":"ConfigMap/default/',
    '","submittedBy":"arn:aws:sts:::assumed-role/arn:aws:iam:::role/","acceptedAt":1","contentHash":"',
    String.raw`","payload":{"text":"{\"formatVersion\":1,\"request\":{},\"objects\":[{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",`,
    String.raw`\"metadata\":{\"name\":\"namespace\":\"default\"},\"data\":{\"value\"}}],\"fromManifest\":false}"},`,
    '"budget":{"timeoutSeconds":60,"intervalMs":500,"maxIntervalMs":5000,"retryAnyError":false},',
    '"expireAfterMs":86400000,"firstTicket":1,"life":1,"caller":"arn:aws:iam::","isCompact":true,"run":1,',
    '"lane":{"name":"ConfigMap/","ticket":1,"naming":2,"inCounter":true},"isBrief":true,"revision":1,"runNonce":"',
    '","status":"succeeded","queuedAt":1,"dueAt":1,"touched":{"objects":"AQ==","attempts":1},"startedAt":1,',
    '"claim":{"owner":"","leaseUntil":1,"alone":false},',
    String.raw`"results":{"text":"[{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"namespace\":\"\",\"name\":\"\",`,
    String.raw`\"action\":\"created\",\"uid\":\"\",\"resourceVersion\":\"\"}]"},`,
    '"progress":{"startedAt":1,"attempts":1,"pauses":0},"finishedAt":1,"settled":true}{"cluster":"","id":"',
  ].join(''),
);

/** With zlib's own sizes, most of the time goes in clearing memory that so short a text does not use. */
const OPTIONS = { dictionary: DICTIONARY, windowBits: 13, memLevel: 4, chunkSize: 2048 };

export const pack = (text: string): Uint8Array => deflateRawSync(text, OPTIONS);

export const unpack = (bytes: Uint8Array): string => inflateRawSync(bytes, OPTIONS).toString();
