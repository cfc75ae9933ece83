// The bin. It loads the other chunks through V8's code cache, which Node 20 does not do by itself.
import { readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { versionText } from '../version.ts';
import { cacheFolder, readCache, writeCache } from './code-cache.ts';
import type { runProcess } from './process.ts';

/** Set by bundle.mjs: a hash of each chunk's text, by the path that it is required as. */
declare const CHUNK_HASHES: Readonly<Record<string, string>>;

const folder = cacheFolder(process.env);
// A cache holds only the functions that had run when it was made, so each command has its own.
const words = process.argv.slice(2).some((word) => /^--?h(elp)?$/.test(word)) ? ['help'] : process.argv.slice(2);
const command = words.find((word) => /^[a-z][a-z-]{1,20}$/.test(word)) ?? 'none';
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
    const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
    if (cachedData === undefined || script.cachedDataRejected) uncached.set(cacheName, script);
    script.runInThisContext()(chunk.exports, load, chunk, filename, __dirname);
  }
  return chunk.exports;
}

/** Scripts and shell prompts ask for the version often, and it needs no chunk. */
function answeredVersion(): boolean {
  const { argv, env } = process;
  if (argv.length !== 3 || argv[2] !== 'version' || env.TF_CLI_ARGS || env.TF_CLI_ARGS_version) return false;
  try {
    return writeSync(1, versionText()) > 0;
  } catch {
    // The full command knows what each failure means.
    return false;
  }
}

async function run(): Promise<void> {
  const core = load('./core.cjs') as { runProcess: typeof runProcess };
  const code = await core.runProcess();
  if (folder !== undefined && code !== 1) {
    for (const [name, script] of uncached) writeCache(folder, name, () => script.createCachedData());
  }
  process.exit(code);
}

if (!answeredVersion()) void run();
