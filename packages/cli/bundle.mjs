// Builds the command line: a small launcher, the chunks of our code, and one chunk for each third-party package.
// Usage: node bundle.mjs [OUTPUT_FOLDER]
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, join, resolve } from 'node:path';
import { build } from 'esbuild';
import { packChunks } from './chunks.mjs';

const here = import.meta.dirname;
const output = resolve(process.argv[2] ?? join(here, 'dist'));
// Optional accelerators of ssh2, which works without them.
const LEFT_OUT = ['cpu-features', '*.node'];
const LOCK_ADDON = 'fs-native-extensions';

const script = {
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  // The launcher runs chunks as scripts, which have neither import() nor import.meta.
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'chunkUrl' },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  logLevel: 'error',
};

const bundled = {
  absWorkingDir: here,
  bundle: true,
  write: false,
  metafile: true,
  platform: 'node',
  target: 'node20',
  conditions: ['@clusterkit/source'],
  external: LEFT_OUT,
  alias: {
    // The addon's own search for its binary loads a dozen modules on every run.
    'require-addon': './src/launch/addon.cjs',
    'http2-wrapper': './src/launch/no-http2.cjs',
  },
  logLevel: 'error',
};

/** What each third-party chunk is built from, by the path that it is required as. */
const vendors = new Map();

const vendorChunks = {
  name: 'vendor-chunks',
  setup(bundler) {
    // The generated API tables are large, and few runs need them, so each is a chunk too.
    bundler.onResolve({ filter: /^[@\w]|\/generated\/.*\.table\.ts$/ }, ({ path, resolveDir, kind }) => {
      if (kind === 'entry-point' || isBuiltin(path) || path.startsWith('@clusterkit/')) return;
      const chunk = `./${path.replace(/\W+/g, '-').replace(/^-/, '')}.cjs`;
      vendors.set(chunk, { contents: `module.exports = require(${JSON.stringify(path)});`, resolveDir });
      return { path: chunk, external: true };
    });
  },
};

// Importing one of our modules does no work, so an index need not bring in all that it lists.
const pureIndexes = {
  name: 'pure-indexes',
  setup(bundler) {
    bundler.onResolve({ filter: /^@clusterkit\/|\/index\.ts$/ }, async ({ path, resolveDir, kind, pluginData }) => {
      if (pluginData) return;
      const found = await bundler.resolve(path, { resolveDir, kind, pluginData: true });
      return { path: found.path, errors: found.errors, sideEffects: false };
    });
  },
};

const files = new Map();
const hashes = {};
const packageFolders = new Set();

function addChunk(name, text) {
  const url = text.includes('chunkUrl') ? `const chunkUrl=require("node:url").pathToFileURL(__filename).href;` : '';
  // In ASCII, and already a function, a chunk reaches V8 without being decoded or copied.
  const ascii = text.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  files.set(name, `(function(exports,require,module,__filename,__dirname){"use strict";${url}${ascii}})\n`);
  hashes[name] = createHash('sha256').update(files.get(name)).digest('hex').slice(0, 24);
}

/**
 * In Node 20, a literal that starts with a spread gets new hidden classes each time, one for each key that it adds.
 * got builds 30 options of each request so, which leaves 13 kB in the old heap. An empty spread first avoids that.
 */
function withStableOptions(text) {
  const changed = text.replace(/\{(?=\s*\.\.\.internals\.cacheOptions,\s*\.\.\.)/, '{...undefined,');
  if (changed === text) throw new Error("got's createNativeRequestOptions has changed. See if it still needs this.");
  return changed;
}

async function addVendor(name, stdin) {
  const listFormat = {
    define: { ...script.define, 'Intl.ListFormat': 'LazyListFormat' },
    inject: ['src/launch/list-format.ts'],
  };
  // With a package marked free of side effects, esbuild can skip the set-up of modules behind a lazy import.
  const { outputFiles, metafile } = await build({
    ...bundled,
    ...script,
    ...(name === './got.cjs' && listFormat),
    stdin,
    ignoreAnnotations: true,
  });
  addChunk(name, name === './got.cjs' ? withStableOptions(outputFiles[0].text) : outputFiles[0].text);
  for (const input of Object.keys(metafile.inputs)) {
    const [folder] = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input) ?? [];
    if (folder) packageFolders.add(resolve(here, folder));
  }
}

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8').trim());
  // Some packages keep their notice at the end of the README.
  if (texts.length === 0 && existsSync(join(folder, 'README.md')))
    texts.push(...(/^Copyright [^]*/m.exec(readFileSync(join(folder, 'README.md'), 'utf8')) ?? []));
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n');
}

const parts = await build({
  ...bundled,
  entryPoints: ['src/launch/process.ts'],
  format: 'esm',
  splitting: true,
  outdir: 'parts',
  plugins: [vendorChunks, pureIndexes],
});
// Short names take a tenth off a small plan. Other people's code keeps its names, as it may look at them.
for (const [name, text] of await packChunks(parts, { ...script, minifyIdentifiers: true })) addChunk(name, text);
await Promise.all([...vendors].map(([name, stdin]) => addVendor(name, stdin)));
const launcher = await build({
  ...bundled,
  ...script,
  entryPoints: ['src/launch/launcher.ts'],
  banner: { js: '#!/usr/bin/env node' },
  define: { CHUNK_HASHES: JSON.stringify(hashes, Object.keys(hashes).sort()) },
});
// The script and style sheet that `show -html` puts into each page. The script carries a copy of dagre.
const dagre = [...packageFolders].find((folder) => folder.endsWith('dagre'));
const page = await build({
  absWorkingDir: here,
  entryPoints: ['src/browser/plan-page.ts', 'src/browser/plan-page.css'],
  outdir: 'page',
  bundle: true,
  write: false,
  minify: true,
  legalComments: 'none',
  logLevel: 'error',
  banner: { js: `/* ${licenceOf(dagre).replaceAll('\r', '')} */` },
});
for (const { path, text } of page.outputFiles) files.set(basename(path), text);
const licences = Array.from(packageFolders, licenceOf).sort((left, right) => (left < right ? -1 : 1));
files.set('THIRD-PARTY-LICENSES.txt', `${licences.join(`\n\n${'-'.repeat(79)}\n\n`)}\n`);

// Only our own folder is emptied: one that the caller names may hold other things.
if (process.argv[2] === undefined && existsSync(output)) rmSync(output, { recursive: true });
mkdirSync(output, { recursive: true });
for (const [name, text] of files) writeFileSync(join(output, name), text);
writeFileSync(join(output, 'clusterkit.cjs'), launcher.outputFiles[0].text, { mode: 0o755 });

const prebuilds = join(
  [...packageFolders].find((folder) => folder.endsWith(LOCK_ADDON)),
  'prebuilds',
);
for (const platform of readdirSync(prebuilds).filter((name) => /^(linux|darwin|win32)-/.test(name))) {
  cpSync(join(prebuilds, platform, `${LOCK_ADDON}.node`), join(output, `lock-${platform}.node`));
}
