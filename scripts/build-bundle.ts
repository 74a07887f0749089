import { basename, dirname, join } from 'node:path';
import { type BuildOptions, type BuildResult, context, type Plugin } from 'esbuild';
import { messageOf } from '../shared/errors/errors.ts';
import { builtInsByName, oneEagerChunk, withoutJisTables } from './build-plugins.ts';
import { narrowIndexes, sdkForLambda } from './build-sdk.ts';

/** A path under dist/functions, and its contents. Every name but the entry's holds a hash of the contents. */
export type BundleFile = [path: string, contents: Uint8Array];

const ENTRY = 'index.mjs';

/** Bundled CommonJS packages call `require` for Node's own modules. */
const REQUIRE = 'const require=process.getBuiltinModule;';

export const BUNDLE_OPTIONS = {
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target: 'node24',
  // The AWS SDK's CommonJS build cannot be tree-shaken.
  mainFields: ['module', 'main'],
  banner: { js: REQUIRE },
  logLevel: 'silent',
  // This catches a name that a new release of the AWS SDK wants from a module that a plugin has replaced.
  logOverride: { 'import-is-undefined': 'error' },
} satisfies BuildOptions;

const OPTIONS = {
  ...BUNDLE_OPTIONS,
  // The AWS SDK makes an error for each call. No log shows a stack, which would say little of a minified bundle.
  banner: { js: `${REQUIRE}Error.stackTraceLimit=0;` },
  entryPoints: { index: 'eager' },
  outdir: 'bundle',
  outExtension: { '.js': '.mjs' },
  write: false,
  metafile: true,
} satisfies BuildOptions;

/** The entry comes last, so that whoever finds it written finds its chunks too. */
function filesOf(name: string, { outputFiles, metafile }: BuildResult<typeof OPTIONS>): BundleFile[] {
  if (!metafile.outputs[`bundle/${ENTRY}`]?.exports.includes('handler')) throw new Error('It exports no `handler`.');
  return outputFiles
    .toSorted((a, b) => Number(basename(a.path) === ENTRY) - Number(basename(b.path) === ENTRY))
    .map(({ path, contents }) => [join(name, basename(path)), contents]);
}

/** Bundles each handler with all that it imports. They take turns in one context, which parses the AWS SDK once. */
export async function bundleHandlers(handlers: string[], root: string): Promise<BundleFile[]> {
  let current = '';
  const currentHandler: Plugin = {
    name: 'current-handler',
    setup: (build) => build.onResolve({ filter: /^eager$/ }, () => ({ path: join(root, current) })),
  };
  const plugins = [currentHandler, sdkForLambda, narrowIndexes, withoutJisTables, builtInsByName, oneEagerChunk];
  const builder = await context({ ...OPTIONS, absWorkingDir: root, plugins });
  const files: BundleFile[] = [];
  try {
    for (current of handlers) files.push(...filesOf(basename(dirname(current)), await builder.rebuild()));
    return files;
  } catch (error) {
    throw new Error(`${current} does not build. ${messageOf(error)}`);
  } finally {
    await builder.dispose();
  }
}
