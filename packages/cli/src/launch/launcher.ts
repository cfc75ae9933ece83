// The bin. It loads the other chunks through V8's code cache, which Node 20 does not do by itself.
import { readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { versionText } from '../version.ts';
import { cacheFolder, readCache, writeCache } from './code-cache.ts';
import { lazyModule } from './lazy-module.ts';
import { delayOptimizer } from './optimizer.ts';
import type { runProcess } from './process.ts';

/** Set by bundle.mjs: a hash of each chunk's text, by the path that it is required as. */
declare const CHUNK_HASHES: Readonly<Record<string, string>>;

interface Module {
  exports: unknown;
}

const LAZY = 'lazy:';

const folder = cacheFolder(process.env);
// A cache holds only the functions that had run when it was made, so each command has its own.
const words = process.argv.slice(2).some((word) => /^--?h(elp)?$/.test(word)) ? ['help'] : process.argv.slice(2);
const command = words.find((word) => /^[a-z][a-z-]{1,20}$/.test(word)) ?? 'none';
const loaded = new Map<string, Module>();
const scripts = new Map<string, Script>();
// A chunk without a cache means a new kind of work, which has run more of the other chunks too.
let renewCaches = false;
let loadBuiltIn: (name: string) => unknown;

/** A chunk of our own code is a list of these. See chunks.mjs. */
type Part = (module: Module) => void;

function runChunk(request: string, module: Module): void {
  const filename = join(__dirname, request);
  const cacheName = `${CHUNK_HASHES[request]}-${process.version}-${process.arch}-${command}`;
  const cachedData = folder === undefined ? undefined : readCache(folder, cacheName);
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
  scripts.set(cacheName, script);
  if (cachedData === undefined || script.cachedDataRejected) renewCaches = true;
  script.runInThisContext()(module.exports, load, module, filename, __dirname);
}

function load(request: string): unknown {
  const known = loaded.get(request);
  if (known !== undefined) return known.exports;
  const module: Module = { exports: {} };
  const [chunk = '', index] = request.split('#');
  if (request.startsWith(LAZY)) module.exports = lazyModule(() => load(request.slice(LAZY.length)));
  else if (index !== undefined) (load(chunk) as Part[])[Number(index)]?.(module);
  else if (Object.hasOwn(CHUNK_HASHES, request)) runChunk(request, module);
  else module.exports = loadBuiltIn(request);
  loaded.set(request, module);
  return module.exports;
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
  loadBuiltIn = delayOptimizer(require);
  const core = load('./core.cjs#0') as { runProcess: typeof runProcess };
  const code = await core.runProcess();
  if (folder !== undefined && renewCaches && code !== 1) {
    for (const [name, script] of scripts) writeCache(folder, name, () => script.createCachedData());
  }
  process.exit(code);
}

if (!answeredVersion()) void run();
