import { isKubemutateError, messageOf, PermanentError, TransientError } from '../errors/errors.ts';

/**
 * Options for any AWS client. The SDK reads the region, credentials and endpoints from the standard environment
 * variables, but by default it waits minutes for an answer, which is longer than a function lives.
 */
export function awsOptions({ requestTimeoutMs = 10_000 }: { requestTimeoutMs?: number } = {}) {
  return {
    // Otherwise the chain of middleware is sorted and built anew for each call.
    cacheMiddleware: true,
    requestHandler: { connectionTimeout: 3000, requestTimeout: requestTimeoutMs, throwOnRequestTimeout: true },
  };
}

interface Client {
  config: { signer(scheme?: never): Promise<unknown> };
  middlewareStack: { remove(name: string): boolean };
}

/** For a client that every request uses. Otherwise the SDK makes a signer and a User-Agent anew for each call. */
export function tuned<T extends Client>(client: T): T {
  const { signer: makeSigner } = client.config;
  let signer: Promise<unknown> | undefined;
  client.config.signer = (scheme) => (signer ??= makeSigner(scheme));
  client.middlewareStack.remove('getUserAgentMiddleware');
  return client;
}

/** Runs a call to AWS. What the SDK gave up on is still no fault of the request, so it is transient. */
export async function callAws<T>(service: string, call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    if (isKubemutateError(error)) throw error;
    throw new TransientError('AwsUnavailable', `${service}: ${nameOf(error)}: ${messageOf(error)}`, { cause: error });
  }
}

export function nameOf(error: unknown): string {
  return error instanceof Error ? error.name : 'Error';
}

export function describeAwsError(error: unknown): string {
  const { name, code } = error as NodeJS.ErrnoException;
  // A signature error quotes the signed request, session token included, on the lines after the first.
  const [message] = messageOf(error).split('\n');
  // The SDK's parser quotes the body that it could not read, which may be a secret.
  if (name === 'SyntaxError') return 'the answer could not be parsed';
  return [name === 'Error' ? undefined : name, message || code].filter(Boolean).join(': ');
}

/** For a call to EKS or STS. */
export function eksFailure(what: string, error: unknown): Error {
  if (isKubemutateError(error)) return error;
  const { name } = error as Error;
  const message = `${what}: ${describeAwsError(error)}`;
  if (name === 'ResourceNotFoundException') return new PermanentError('UnknownCluster', message);
  if (/^AccessDenied/.test(name)) return new PermanentError('AccessDenied', message);
  return new TransientError('RegistrationUnavailable', message);
}

export interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}
