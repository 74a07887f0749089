// Keeps out of a function's start what it never uses of the AWS SDK.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { Plugin, PluginBuild } from 'esbuild';

const PACKAGES: Record<string, string> = {
  // Lambda puts its role's keys in the environment for an instance's life, so no profile, SSO or metadata service is needed.
  '@aws-sdk/credential-provider-node': `import { fromEnv } from '@aws-sdk/credential-provider-env';
    let keys;
    export const defaultProvider = () => () => (keys ??= fromEnv()());`,
  // DynamoDB's client makes one, which only its endpoint discovery would use.
  '@aws-sdk/endpoint-cache': 'export class EndpointCache {}',
  bowser: 'export default {};',
};

/** Each of these would load a large part of Node: node:fs/promises, or its web streams. */
const FILES: Record<string, string> = {
  // A function has no ~/.aws.
  loadSharedConfigFiles: `export { CONFIG_PREFIX_SEPARATOR } from './constants';
    export const loadSharedConfigFiles = async () => ({ configFile: {}, credentialsFile: {} });`,
  // It sends text and bytes, and never a file's stream.
  calculateBodyLength: 'export const calculateBodyLength = (body) => (body ? Buffer.byteLength(body) : 0);',
  // An answer comes as a stream of node:http.
  'stream-type-check': 'export const isReadableStream = () => false; export const isBlob = () => false;',
};

export const sdkForLambda: Plugin = {
  name: 'sdk-for-lambda',
  setup(build) {
    const packages = new RegExp(`^(${Object.keys(PACKAGES).join('|')})$`);
    build.onResolve({ filter: packages }, ({ path }) => ({ path, namespace: 'for-lambda' }));
    build.onLoad({ filter: /./, namespace: 'for-lambda' }, ({ path }) => ({
      contents: PACKAGES[path],
      resolveDir: dirname(createRequire(import.meta.url).resolve('@aws-sdk/credential-provider-node')),
    }));
    for (const [name, contents] of Object.entries(FILES)) {
      build.onLoad({ filter: new RegExp(`@smithy.core.dist-es.+\\b${name}\\.js$`) }, () => ({ contents }));
    }
  },
};

const INDEXES = 'serde|protocols|checksum|httpAuthSchemes';
const RE_EXPORT = /^export \{([^}]*)\} from "[^"]+";$/gm;
const wordsOf = (text: string) => text.match(/[\w$]+/g) ?? [];

/** Resolves to a copy of the index, whose suffix numbers the lines that re-export a name which `importer` mentions. */
async function indexFor(build: PluginBuild, path: string, importer: string) {
  const found = await build.resolve(path, {
    kind: 'import-statement',
    resolveDir: dirname(importer),
    pluginData: true,
  });
  const source = readFileSync(importer, 'utf8');
  if (!found.path || /(export|import) \*/.test(source)) return undefined;
  const mentioned = new Set(wordsOf(source));
  const lines = [...readFileSync(found.path, 'utf8').matchAll(RE_EXPORT)];
  const wanted = lines.flatMap(([, names = ''], index) => (wordsOf(names).some((n) => mentioned.has(n)) ? index : []));
  return { path: found.path, suffix: `?lines=${wanted}`, sideEffects: false };
}

/**
 * esbuild puts a file in the first chunk if any chain of imports leads there, and the indexes of the SDK's core lead
 * everywhere. So XML, checksums and streams, which only S3 needs, would be parsed at every start. This gives each
 * importer an index of only what it names. Were a name left out that it needs, the build would fail.
 */
export const narrowIndexes: Plugin = {
  name: 'narrow-indexes',
  setup(build) {
    const known = new Map<string, ReturnType<typeof indexFor>>();
    const filter = new RegExp(`^@(smithy|aws-sdk)/core/(${INDEXES})$`);
    build.onResolve({ filter }, ({ path, importer, kind, pluginData: isOwnCall }) => {
      if (isOwnCall || kind !== 'import-statement') return undefined;
      const key = `${path} ${importer}`;
      if (!known.has(key)) known.set(key, indexFor(build, path, importer));
      return known.get(key);
    });
    build.onResolve({ filter: /\?own$/ }, ({ importer }) => ({
      path: importer,
      suffix: '?own',
      sideEffects: false,
    }));
    build.onLoad({ filter: new RegExp(`core.dist-es.submodules.(${INDEXES}).index\\.js$`) }, ({ path, suffix }) => {
      const index = readFileSync(path, 'utf8');
      // What an index declares itself is one module for all its copies.
      if (suffix === '?own') return { contents: index.replace(RE_EXPORT, '') };
      const lines = index.match(RE_EXPORT) ?? [];
      const wanted = suffix ? (suffix.match(/\d+/g) ?? []).map((line) => lines[Number(line)]) : lines;
      return { contents: [...wanted, 'export * from "./index.js?own";'].join('\n') };
    });
  },
};
