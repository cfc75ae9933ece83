// Builds a k3s cluster with k3s_cluster, and with a module under tofu, on lab hosts whose k3s is a stand-in.
// Prints a Markdown table. See README.md.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { median } from './measure.mjs';
import { loadSources } from './sources.mjs';

const SERVERS = 3;
const TOOLS = ['clusterkit', 'tofu'];
const COLUMNS = {
  connections: 'Connections',
  commands: 'Remote commands',
  seconds: 'Apply, s',
  ownSeconds: "Without the stand-in's start, s",
  planSeconds: 'Unchanged plan, s',
  planCommands: 'Its commands a host',
  planRequests: 'Its API requests',
};

const root = join(import.meta.dirname, '..');
const scratch = mkdtempSync(join(tmpdir(), 'clusterkit-bench-'));
const cli = join(scratch, 'clusterkit.cjs');

function readOptions() {
  const defaults = {
    agents: '3,50',
    tools: TOOLS.join(),
    runs: '3',
    'binary-mib': '0',
    module: join(root, 'test/lab/fixtures/k3s-module'),
  };
  const options = Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]),
  );
  const { values } = parseArgs({ options });
  const numbers = (name, least, most) =>
    values[name].split(',').map((item) => {
      if (/^\d+$/.test(item) && item >= least && item <= most) return Number(item);
      throw new Error(`--${name} takes whole numbers from ${least} to ${most}, not "${item}".`);
    });
  const tools = values.tools.split(',');
  if (!tools.every((tool) => TOOLS.includes(tool))) throw new Error(`--tools takes ${defaults.tools}.`);
  const [[runs], [binaryMib]] = [numbers('runs', 1, 20), numbers('binary-mib', 0, 200)];
  return { agents: numbers('agents', 0, 200), tools, runs, binaryMib, module: resolve(values.module) };
}

let earlierHome;

/** Each gives the function that runs the tool. */
const preparations = {
  async clusterkit({ clusterText, labSettings, nodeOn, MARKS }, { cwd, lab, servers, agents }) {
    const nodes = (machines) => machines.map((machine) => ({ ...nodeOn(machine), ...MARKS }));
    const settings = { ...labSettings(lab), channel: 'latest' };
    writeFileSync(join(cwd, 'main.tf'), clusterText(settings, nodes(servers), nodes(agents)));
    // Compiled code passes from one pass to the next, as on a machine that has run an apply before. Downloads do not.
    const code = '.cache/clusterkit/code';
    if (earlierHome) cpSync(join(earlierHome, code), join(cwd, code), { recursive: true });
    earlierHome = cwd;
    return (...args) => promisify(execFile)(process.execPath, [cli, ...args], { cwd, env: { HOME: cwd } });
  },
  async tofu({ prepareModule, runTofu }, { cwd, module, servers, agents }) {
    await prepareModule(cwd, module, servers, agents);
    return (...args) => runTofu(cwd, ...args);
  },
};

async function checkCluster(lab, { labels, annotations }) {
  const { plane } = lab.datastoreOn(lab.machines[0]);
  const nodes = await plane.client.list('/api/v1/nodes');
  const isWhole = ({ metadata, spec, status }) =>
    status.conditions.some(({ type, status: value }) => type === 'Ready' && value === 'True') &&
    Object.keys(labels).every((key) => metadata.labels[key] === labels[key]) &&
    metadata.annotations.owner === annotations.owner &&
    spec.taints?.length === 1;
  if (nodes.filter(isWhole).length !== lab.machines.length) throw new Error('The cluster is not as it was described.');
}

async function cost(lab, work) {
  const counters = () => lab.machines.map(({ host, requests }) => [host.connections, host.sessions, requests]);
  const [before, startingBefore, began] = [counters(), lab.stopwatch.milliseconds, performance.now()];
  await work();
  const seconds = (performance.now() - began) / 1000;
  const used = counters().map((row, host) => row.map((count, column) => count - before[host][column]));
  const [connections, commands, requests] = [0, 1, 2].map((column) => used.reduce((sum, row) => sum + row[column], 0));
  return {
    connections,
    commands,
    requests,
    seconds,
    ownSeconds: seconds - (lab.stopwatch.milliseconds - startingBefore) / 1000,
  };
}

async function pass(kit, lab, tool, agentCount, { module, binaryMib }) {
  const names = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}${index + 1}`);
  lab.releases.padding = Buffer.alloc(binaryMib * 2 ** 20, '\n');
  const servers = await lab.boot(names('server', SERVERS));
  const agents = await lab.boot(names('agent', agentCount));
  const cwd = mkdtempSync(join(scratch, 'pass-'));
  const run = await preparations[tool](kit, { cwd, lab, module, servers, agents });
  const apply = await cost(lab, () => run('apply', '-auto-approve'));
  await checkCluster(lab, kit.MARKS);
  const plan = await cost(lab, () => run('plan', '-detailed-exitcode'));
  return {
    ...apply,
    planSeconds: plan.seconds,
    planCommands: plan.commands / lab.machines.length,
    planRequests: plan.requests,
  };
}

async function main() {
  const options = readOptions();
  if (options.tools.includes('clusterkit'))
    execFileSync(process.execPath, [join(root, 'packages/cli/bundle.mjs'), scratch]);
  const parts = ['stand-in/lab', 'configuration', 'module'].map((name) => `export * from './test/lab/k3s/${name}.ts';`);
  const kit = await loadSources(parts.join(''), scratch);
  const row = (cells) => console.log(`| ${cells.join(' | ')} |`);
  const headings = ['Nodes', 'Tool', ...Object.values(COLUMNS)];
  row(headings);
  row(headings.map(() => '---'));
  let passes = 0;
  for (const agents of options.agents) {
    for (const tool of options.tools) {
      const results = [];
      while (results.length < options.runs) {
        const lab = await new kit.Lab(100 + (passes++ % 100)).open();
        results.push(await pass(kit, lab, tool, agents, options).finally(() => lab.close()));
      }
      const figures = Object.keys(COLUMNS).map((name) =>
        Number(median(results.map((result) => result[name])).toFixed(2)),
      );
      row([`${SERVERS} + ${agents}`, tool, ...figures]);
    }
  }
}

try {
  await main();
} catch (error) {
  console.error(`bench: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
