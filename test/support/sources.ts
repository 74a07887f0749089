// What `secretValues` and `manifestFrom` refer to, put where a stack finds it.

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { DeleteObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { StackDescription } from '../../local/stack-file.ts';
import { unpack } from '../../shared/ledger/packing.ts';

export function sourcesOf({ region, credentialsFile, secretsEndpoint, s3Endpoint, manifestBucket }: StackDescription) {
  const aws = { region, credentials: JSON.parse(readFileSync(credentialsFile, 'utf8')) };
  const secrets = new SecretsManagerClient({ ...aws, endpoint: secretsEndpoint });
  const s3 = new S3Client({ ...aws, endpoint: s3Endpoint, forcePathStyle: true });
  const fieldOf = (value: string | Uint8Array) =>
    typeof value === 'string' ? { SecretString: value } : { SecretBinary: value };
  return {
    secrets,
    /** Resolves to its ARN. Each tag's key gets `kubemutate:` in front. */
    async offer(Name: string, value: string | Uint8Array, tags: Record<string, string>): Promise<string> {
      const Tags = Object.entries(tags).map(([key, Value]) => ({ Key: `kubemutate:${key}`, Value }));
      return String((await secrets.send(new CreateSecretCommand({ Name, ...fieldOf(value), Tags }))).ARN);
    },
    rotate: (SecretId: string, value: string) =>
      secrets.send(new PutSecretValueCommand({ SecretId, ...fieldOf(value) })),
    /** Resolves to its `manifestFrom`. */
    async upload(key: string, Body: string | Uint8Array) {
      await s3.send(new PutObjectCommand({ Bucket: manifestBucket, Key: key, Body }));
      return { bucket: manifestBucket, key };
    },
    erase: (Key: string) => s3.send(new DeleteObjectCommand({ Bucket: manifestBucket, Key })),
  };
}

/** The text in the body of a call to AWS, with what the ledger has gzipped in it unzipped. */
export function plainTextOf(body: Buffer): string {
  if (body[0] === 0x1f && body[1] === 0x8b) return gunzipSync(body).toString();
  return body
    .toString()
    .replace(/(?<="record":\{"B":")[\w+/=]+/g, (packed) => unpack(Buffer.from(packed, 'base64')))
    .replace(/(?<=gzip\\*":\\*")H4sI[\w+/=]+/g, (zipped) => gunzipSync(Buffer.from(zipped, 'base64')).toString());
}
