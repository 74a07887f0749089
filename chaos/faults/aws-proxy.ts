import { once } from 'node:events';
import { Agent, type IncomingHttpHeaders, type OutgoingHttpHeaders, request } from 'node:http';
import type { Readable } from 'node:stream';
import type { FunctionName, FunctionsOptions } from '../../local/functions/index.ts';
import { listenOnLoopback } from '../../local/loopback.ts';

const SERVICES = ['SQS', 'S3', 'DYNAMODB', 'EVENTBRIDGE', 'SFN'] as const;

export interface AwsCall {
  caller: FunctionName;
  service: (typeof SERVICES)[number];
  /** Such as `PutItem`. Empty for S3. */
  action: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface AwsAnswer {
  code: number;
  headers: OutgoingHttpHeaders;
  body: Buffer | string;
}

/** Passes a call on to its emulator. */
export type Forward = (body?: Buffer | string) => Promise<AwsAnswer>;
/** Resolves to what the function hears, or to undefined to cut its connection. */
export type Interceptor = (call: AwsCall, forward: Forward) => Promise<AwsAnswer | undefined>;

const buffer = async (stream: Readable) => Buffer.concat(await stream.toArray());

/** Gives each function a proxy of its own before each service. They close with `cleanup`. */
export function proxiedBy(
  intercept: Interceptor,
  cleanup: AsyncDisposableStack,
): NonNullable<FunctionsOptions['environmentFor']> {
  const agent = cleanup.adopt(new Agent({ keepAlive: true }), (open) => open.destroy());

  async function listen(caller: FunctionName, service: AwsCall['service'], upstream: string): Promise<string> {
    const { url, close } = await listenOnLoopback(async (incoming, outgoing) => {
      const { method, url: path } = incoming;
      const { expect: _a, 'content-length': _b, 'transfer-encoding': _c, ...headers } = incoming.headers;
      try {
        const body = await buffer(incoming);
        const forward: Forward = async (sent = body) => {
          const onward = request(upstream, { method, path, headers, agent }).on('error', () => {});
          const [answer] = await once(onward.end(sent), 'response');
          return { code: answer.statusCode, headers: answer.headers, body: await buffer(answer) };
        };
        const action = String(headers['x-amz-target'] ?? '').replace(/.*\./, '');
        const answer = await intercept({ caller, service, action, headers, body }, forward);
        if (answer) outgoing.writeHead(answer.code, answer.headers).end(answer.body);
        else outgoing.destroy();
      } catch {
        // The function was killed in the middle of its call, or the stack is stopping.
        outgoing.destroy();
      }
    });
    cleanup.defer(close);
    return url;
  }

  return async (name, environment) => {
    const proxied = { ...environment };
    for (const service of SERVICES) {
      const variable = `AWS_ENDPOINT_URL_${service}`;
      proxied[variable] = await listen(name, service, String(environment[variable]));
    }
    return proxied;
  };
}
