// Builds the command line: a small launcher, one chunk with all of our code, and one for each third-party package.
// Usage: node bundle.mjs [OUTPUT_FOLDER]
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';

const here = import.meta.dirname;
const output = resolve(process.argv[2] ?? join(here, 'dist'));
// Optional accelerators of ssh2, which works without them.
const LEFT_OUT = ['cpu-features', '*.node'];
const LOCK_ADDON = 'fs-native-extensions';

const common = {
  absWorkingDir: here,
  bundle: true,
  write: false,
  metafile: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  conditions: ['@clusterkit/source'],
  external: LEFT_OUT,
  // The launcher runs chunks as scripts, which have neither import() nor import.meta.
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'chunkUrl' },
  // With a package marked free of side effects, esbuild can skip the set-up of modules behind a lazy import.
  ignoreAnnotations: true,
  alias: {
    // The addon's own search for its binary loads a dozen modules on every run.
    'require-addon': './src/launch/addon.cjs',
    'http2-wrapper': './src/launch/no-http2.cjs',
  },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  logLevel: 'error',
};

/** What each third-party chunk is built from, by the path that it is required as. */
const vendors = new Map();

// The module in between gives a chunk's default export the same meaning whether its package is CommonJS or not.
const vendorChunks = {
  name: 'vendor-chunks',
  setup(bundler) {
    bundler.onResolve({ filter: /.*/, namespace: 'vendor' }, ({ path }) => ({ path, external: true }));
    // The generated API tables are large, and few runs need them, so each is a chunk too.
    bundler.onResolve({ filter: /^[@\w]|\/generated\/.*\.table\.ts$/ }, ({ path, resolveDir, kind }) => {
      if (kind === 'entry-point' || isBuiltin(path) || path.startsWith('@clusterkit/')) return;
      const chunk = `./${path.replace(/\W+/g, '-').replace(/^-/, '')}.cjs`;
      vendors.set(chunk, { contents: `module.exports = require(${JSON.stringify(path)});`, resolveDir });
      return { path: chunk, namespace: 'vendor' };
    });
    bundler.onLoad({ filter: /.*/, namespace: 'vendor' }, ({ path }) => ({
      contents: `export * from '${path}'; export { default } from '${path}';`,
    }));
  },
};

const files = new Map();
const hashes = {};
const packageFolders = new Set();

async function addChunk(name, options) {
  const { outputFiles, metafile } = await build({ ...common, ...options });
  const [{ text }] = outputFiles;
  const url = text.includes('chunkUrl') ? `const chunkUrl=require("node:url").pathToFileURL(__filename).href;` : '';
  // In ASCII, and already a function, a chunk reaches V8 without being decoded or copied.
  const ascii = text.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  files.set(name, `(function(exports,require,module,__filename,__dirname){"use strict";${url}${ascii}})\n`);
  hashes[name] = createHash('sha256').update(files.get(name)).digest('hex').slice(0, 24);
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
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n');
}

await addChunk('./core.cjs', { entryPoints: ['src/launch/process.ts'], plugins: [vendorChunks] });
await Promise.all([...vendors].map(([name, stdin]) => addChunk(name, { stdin })));
const launcher = await build({
  ...common,
  entryPoints: ['src/launch/launcher.ts'],
  banner: { js: '#!/usr/bin/env node' },
  define: { CHUNK_HASHES: JSON.stringify(hashes, Object.keys(hashes).sort()) },
});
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
