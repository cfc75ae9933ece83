// Times our HCL parser beside @cdktf/hcl2json and hcl2-parser.
// Usage: node bench/parsers.mjs [FOLDER]    Reads the .tf files under FOLDER, or generates 1,000 files.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

/** A peer stops after this long, and is compared with us on the files that it finished. */
const TIME_CAP_MS = 20_000;
const TARGET = 10;

/** Each loader returns a function that says whether a text parsed. */
const loaders = {
  async parse(bundle) {
    const { Diagnostics, parse } = await import(bundle);
    return (text) => {
      const diagnostics = new Diagnostics();
      parse({ name: 'main.tf', text }, diagnostics);
      return diagnostics.errorCount === 0;
    };
  },
  async toJson(bundle) {
    const { Diagnostics, toJson } = await import(bundle);
    return (text) => {
      const diagnostics = new Diagnostics();
      toJson({ name: 'main.tf', text }, diagnostics);
      return diagnostics.errorCount === 0;
    };
  },
  async '@cdktf/hcl2json'() {
    const { parse } = await import('@cdktf/hcl2json');
    return (text) =>
      parse('main.tf', text).then(
        () => true,
        () => false,
      );
  },
  async 'hcl2-parser'() {
    const { default: peer } = await import('hcl2-parser');
    return (text) => peer.parseToObject(text)[0] !== null;
  },
};

function generatedFile(seed) {
  const group = (n) => `# Servers of pool ${n}.
variable "pool_${n}" {
  description = "The servers of pool ${n}, by name"
  type        = map(object({ size = optional(number, ${n}), zones = list(string) }))
  default     = {}
}

resource "example_server" "pool_${n}" {
  for_each = { for name, server in var.pool_${n} : name => server if server.size > 0 }
  name     = "\${var.prefix}-\${each.key}"
  zone     = length(each.value.zones) > 0 ? each.value.zones[0] : null
  labels   = merge(local.labels, { pool = "${n}" })
  script   = <<-EOT
    %{ for peer in example_server.seed[*].address ~}
    join \${peer}
    %{ endfor ~}
  EOT

  lifecycle {
    ignore_changes = [labels]
  }
}
`;
  return Array.from({ length: 1 + (seed % 8) }, (_, n) => group(seed * 8 + n)).join('\n');
}

function readFiles(folder) {
  if (!folder) return Array.from({ length: 1000 }, (_, seed) => generatedFile(seed));
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name.endsWith('.tf'))
    .map((entry) => join(entry.parentPath, entry.name))
    .sort()
    .map((path) => readFileSync(path, 'utf8'));
}

/** Runs in a fresh process, so every parser starts cold. Loading, with a first empty parse, is timed apart. */
async function measure(name, bundle, limit, folder) {
  const texts = readFiles(folder).slice(0, Number(limit));
  const loading = performance.now();
  const parses = await loaders[name](bundle);
  await parses('');
  const start = performance.now();
  const result = { files: 0, bytes: 0, refused: 0, loadMs: start - loading, ms: 0 };
  for (const text of texts) {
    if (!(await parses(text))) result.refused++;
    result.files++;
    result.bytes += Buffer.byteLength(text);
    result.ms = performance.now() - start;
    if (result.ms > TIME_CAP_MS) break;
  }
  process.stdout.write(JSON.stringify(result), () => process.exit(0));
}

async function compare(folder = '') {
  if (readFiles(folder).length === 0) throw new Error(`There are no .tf files under ${folder}.`);
  const { build } = await import('esbuild');
  const scratch = mkdtempSync(join(tmpdir(), 'clusterkit-parsers-'));
  try {
    const outfile = join(scratch, 'hcl.mjs');
    const contents = "export { Diagnostics, parse, toJson } from '@clusterkit/hcl';";
    const stdin = { contents, resolveDir: import.meta.dirname };
    await build({ stdin, outfile, bundle: true, format: 'esm', conditions: ['@clusterkit/source'] });
    const run = (name, limit) => {
      const args = [fileURLToPath(import.meta.url), '--measure', name, pathToFileURL(outfile).href, limit, folder];
      return JSON.parse(execFileSync(process.execPath, args.map(String), { encoding: 'utf8' }));
    };
    const rows = ['@cdktf/hcl2json', 'hcl2-parser'].flatMap((peer) => {
      const theirs = run(peer, Infinity);
      const row = (parser, { files, bytes, refused, loadMs, ms }) => ({
        parser,
        files,
        MB: Number((bytes / 1e6).toFixed(2)),
        refused,
        'load ms': Math.round(loadMs),
        'parse ms': Math.round(ms),
        'times faster': Number((theirs.ms / ms).toFixed(1)),
      });
      return [row(peer, theirs), ...['parse', 'toJson'].map((ours) => row(`  our ${ours}`, run(ours, theirs.files)))];
    });
    console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}. Target: ${TARGET} times faster.`);
    console.table(rows);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

const [first, ...rest] = process.argv.slice(2);
await (first === '--measure' ? measure(...rest) : compare(first));
