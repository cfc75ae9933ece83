// The bin. It loads the other chunks through V8's code cache, which Node 20 does not do by itself.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { cacheFolder, readCache, writeCache } from './code-cache.ts';
import type { runProcess } from './process.ts';

/** Set by bundle.mjs: a hash of each chunk's text, by the path that it is required as. */
declare const CHUNK_HASHES: Readonly<Record<string, string>>;

const folder = cacheFolder(process.env);
// A cache holds only the functions that had run when it was made, so each command has its own.
const command = process.argv.slice(2).find((word) => /^[a-z-]{2,20}$/.test(word) && !word.startsWith('-')) ?? 'none';
const loaded = new Map<string, { exports: unknown }>();
const uncached = new Map<string, Script>();

function load(request: string): unknown {
  const hash = CHUNK_HASHES[request];
  if (hash === undefined) return require(request);
  let chunk = loaded.get(request);
  if (chunk === undefined) {
    loaded.set(request, (chunk = { exports: {} }));
    const filename = join(__dirname, request);
    const cacheName = `${hash}-${process.version}-${process.arch}-${command}`;
    const cachedData = folder === undefined ? undefined : readCache(folder, cacheName);
    const source = `(function(exports,require,module,__filename,__dirname){${readFileSync(filename, 'utf8')}\n})`;
    const script = new Script(source, { filename, cachedData });
    if (cachedData === undefined || script.cachedDataRejected) uncached.set(cacheName, script);
    script.runInThisContext()(chunk.exports, load, chunk, filename, __dirname);
  }
  return chunk.exports;
}

const core = load('./core.cjs') as { runProcess: typeof runProcess };

void core.runProcess().then((code) => {
  if (folder !== undefined && code !== 1) {
    for (const [name, script] of uncached) writeCache(folder, name, () => script.createCachedData());
  }
  process.exit(code);
});
