// Times plan, apply and re-plan beside OpenTofu and Terraform, and prints Markdown tables. See README.md.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildSync } from 'esbuild';
import { measure, median, timed, Timeout } from './measure.mjs';
import { shapes } from './shapes.mjs';

const PEERS = ['tofu', 'terraform'];
const TOOLS = ['clusterkit', 'library', ...PEERS];
const PHASES = { plan: ['plan'], apply: ['apply', '-auto-approve'], 're-plan': ['plan', '-detailed-exitcode'] };
const START_UP_RUNS = 21;

const root = join(import.meta.dirname, '..');
const scratch = mkdtempSync(join(tmpdir(), 'clusterkit-bench-'));
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(TF_|TOFU_|NODE_EXTRA_CA_CERTS|NODE_OPTIONS)/.test(name),
);
const env = {
  ...Object.fromEntries(inherited),
  CHECKPOINT_DISABLE: '1',
  TF_CLI_CONFIG_FILE: '/dev/null',
  XDG_CACHE_HOME: scratch,
};
const commands = {
  clusterkit: [process.execPath, join(scratch, 'clusterkit.cjs')],
  library: [process.execPath, join(scratch, 'library.cjs')],
  ...Object.fromEntries(PEERS.map((peer) => [peer, [join(root, '.lab/bin', peer)]])),
};

function readOptions() {
  const defaults = {
    shapes: Object.keys(shapes).join(),
    sizes: '1000',
    tools: TOOLS.join(),
    runs: '3',
    timeout: '300',
  };
  const options = Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]),
  );
  const { values } = parseArgs({ options });
  const list = (name, isValid, expected) =>
    values[name].split(',').map((item) => {
      if (!isValid(item)) throw new Error(`--${name} takes ${expected}, not "${item}".`);
      return item;
    });
  const numbers = (name) => list(name, (item) => /^[1-9]\d*$/.test(item), 'whole numbers').map(Number);
  return {
    shapes: list('shapes', (item) => Object.hasOwn(shapes, item), defaults.shapes),
    tools: list('tools', (item) => TOOLS.includes(item), defaults.tools),
    sizes: numbers('sizes'),
    runs: numbers('runs')[0],
    timeoutSeconds: numbers('timeout')[0],
  };
}

function buildTools() {
  execFileSync(process.execPath, [join(root, 'packages/cli/bundle.mjs'), scratch]);
  // The library loads the lock addon as a package.
  symlinkSync(join(root, 'node_modules'), join(scratch, 'node_modules'));
  buildSync({
    entryPoints: [join(import.meta.dirname, 'library.mjs')],
    outfile: commands.library[1],
    bundle: true,
    platform: 'node',
    conditions: ['@clusterkit/source'],
    external: ['fs-native-extensions', 'cpu-features', '*.node'],
    logLevel: 'error',
  });
}

function folderWith(files) {
  const folder = mkdtempSync(join(scratch, 'run-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

function checked(tool, workload, pass) {
  const [expected, actual] = [workload, pass].map(({ added, digest }) => `${added} resources and the output ${digest}`);
  if (actual !== expected) throw new Error(`${tool} gave ${actual}, and should have given ${expected}.`);
  return pass;
}

/** One pass in a fresh folder. After a timeout, `timedOut` names the phase. */
function runOnce(tool, workload, timeoutSeconds) {
  const cwd = folderWith(workload.files);
  const run = (...args) => measure([...commands[tool], ...args], { cwd, env, timeoutSeconds });
  const phases = {};
  try {
    if (tool === 'library') return checked(tool, workload, JSON.parse(run().stdout));
    run('init', '-input=false');
    for (const [phase, args] of Object.entries(PHASES)) phases[phase] = run(...args, '-input=false', '-no-color');
    const added = Number(/Resources: (\d+) added/.exec(phases.apply.stdout)[1]);
    return checked(tool, workload, { phases, added, digest: run('output', '-raw', 'digest').stdout });
  } catch (error) {
    if (!(error instanceof Timeout)) throw error;
    return { phases, timedOut: Object.keys(PHASES).find((phase) => !phases[phase]) };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

function summarize(passes, timeoutSeconds) {
  const cells = Object.keys(PHASES).map((phase) => {
    if (passes.some(({ timedOut }) => timedOut === phase)) return { ms: timeoutSeconds * 1000, atLeast: true };
    const times = passes.flatMap(({ phases }) => phases[phase]?.ms ?? []);
    return times.length > 0 ? { ms: median(times) } : undefined;
  });
  return { cells, kib: Math.max(0, ...passes.flatMap(({ phases }) => Object.values(phases).map(({ kib }) => kib))) };
}

function compare(shape, size, { tools, runs, timeoutSeconds }) {
  const workload = shapes[shape](size);
  const passes = new Map(tools.map((tool) => [tool, []]));
  for (let round = 0; round < runs; round++) {
    for (const [tool, done] of passes) if (!done.at(-1)?.timedOut) done.push(runOnce(tool, workload, timeoutSeconds));
  }
  const rows = [...passes].map(([tool, done]) => ({ tool, ...summarize(done, timeoutSeconds) }));
  for (const { tool, cells, kib } of rows) {
    const texts = cells.map((cell, index) => {
      if (cell === undefined) return '';
      const peers = rows.filter((row) => PEERS.includes(row.tool)).flatMap((row) => row.cells[index] ?? []);
      const [best] = peers.sort((left, right) => left.ms - right.ms);
      const bound = ({ atLeast }) => (atLeast ? '>' : '');
      const ratio =
        best && !cell.atLeast && !PEERS.includes(tool) ? ` (${bound(best)}${(best.ms / cell.ms).toFixed(1)}x)` : '';
      return `${bound(cell)}${Math.round(cell.ms)}${ratio}`;
    });
    console.log(`| ${shape} | ${size} | ${tool} | ${texts.join(' | ')} | ${Math.round(kib / 1024) || ''} |`);
  }
}

function startUp() {
  const options = { cwd: folderWith(shapes.one().files), env };
  const cases = {
    'node -e 0': [process.execPath, '-e', '0'],
    'clusterkit version': [...commands.clusterkit, 'version'],
    'clusterkit plan, one resource': [...commands.clusterkit, 'plan'],
  };
  const rounds = Array.from({ length: START_UP_RUNS }, () =>
    Object.values(cases).map((command) => timed(command, options).ms),
  );
  const medians = Object.keys(cases).map((_, index) => median(rounds.map((round) => round[index])));
  console.log('\n| Command | ms | Multiple of `node -e 0` |\n|---|--:|--:|');
  Object.keys(cases).forEach((name, index) => {
    console.log(`| ${name} | ${medians[index].toFixed(1)} | ${(medians[index] / medians[0]).toFixed(2)} |`);
  });
}

try {
  const options = readOptions();
  buildTools();
  // Fills the code cache, as any earlier use would have.
  runOnce('clusterkit', shapes.pairs(2), options.timeoutSeconds);
  const versionOf = (tool) => timed([...commands[tool], 'version'], { env }).stdout.split('\n')[0];
  const versions = options.tools.filter((tool) => tool !== 'library').map(versionOf);
  console.log(
    `${[...versions, `Node ${process.version}`].join(', ')}; ${cpus().length} x ${cpus()[0].model}; median of ${options.runs}\n`,
  );
  console.log('| Shape | Size | Tool | Plan, ms | Apply, ms | Re-plan, ms | Peak MiB |');
  console.log('|---|--:|---|--:|--:|--:|--:|');
  for (const shape of options.shapes)
    for (const size of shape === 'one' ? [1] : options.sizes) compare(shape, size, options);
  if (options.shapes.includes('one')) startUp();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
