// Times clusterkit beside OpenTofu and Terraform, and prints Markdown tables. See README.md.
import assert from 'node:assert/strict';
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { chart } from './chart.mjs';
import { median, timed } from './measure.mjs';
import { PHASES, timePhases } from './phases.mjs';
import { realProject } from './real-files.mjs';
import { shapes } from './shapes.mjs';
import { buildTools, commands, env, folderWith, PEERS, root, scratch } from './tools.mjs';

const CLIS = ['clusterkit', ...PEERS];
const START_UP_RUNS = 41;

const number = (value) => Math.round(value).toLocaleString('en');
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const cellText = (cell) => (cell ? `${cell.atLeast ? '>' : ''}${number(cell.ms)}` : '');

function table(...headings) {
  console.log();
  row(...headings);
  console.log(`|---|${'--:|'.repeat(headings.length - 1)}`);
}

function speedUp(own, peers) {
  const [best] = peers.filter(Boolean).sort((left, right) => left.ms - right.ms);
  if (!best || !own || own.atLeast) return undefined;
  const ratio = best.ms / own.ms;
  return { ratio, text: `${best.atLeast ? '>' : ''}${ratio.toFixed(1)}x` };
}

/** The median time of each case. The cases take turns, so that a change in the machine's pace touches them alike. */
function inTurns(runs, cases) {
  const rounds = Array.from({ length: runs + 1 }, () => cases.map((run) => run().ms)).slice(1);
  return cases.map((_, index) => ({ ms: median(rounds.map((round) => round[index])) }));
}

/** `essence` gives what must be the same in every tool's output. */
function compareCommand(line, folderOf, runs, essence) {
  const run = (tool) => timed([...commands[tool], ...line.split(' ')], { cwd: folderOf(tool), env });
  const [ours, ...theirs] = CLIS.map((tool) => essence(run(tool).stdout));
  for (const other of theirs) assert.deepEqual(ours, other, `The outputs of "${line}" differ.`);
  const [own, ...peers] = inTurns(
    runs,
    CLIS.map((tool) => () => run(tool)),
  );
  row(`\`${line}\``, `${cellText(own)} (${speedUp(own, peers).text})`, ...peers.map(cellText));
}

const parts = {
  async engine(options) {
    table('Shape', 'Tool', 'Plan, ms', 'Apply, ms', 'Re-plan, ms', 'Peak MiB');
    const bars = [];
    for (const [shape, size] of options.cases) {
      const results = await timePhases(shape, size, [...CLIS, 'library'], options);
      const label = `${shape}, ${number(size)}`;
      const speedUps = results.clusterkit.cells.map((cell, index) =>
        speedUp(
          cell,
          PEERS.map((peer) => results[peer].cells[index]),
        ),
      );
      bars.push({ label, speedUps });
      for (const [tool, { cells, mib }] of Object.entries(results)) {
        const ratio = (index) => (tool === 'clusterkit' && speedUps[index] ? ` (${speedUps[index].text})` : '');
        row(label, tool, ...cells.map((cell, index) => cellText(cell) + ratio(index)), number(mib));
      }
    }
    if (options.chart) writeFileSync(options.chart, chart(bars, Object.keys(PHASES)));
  },

  async growth(options) {
    table('4,000 → 40,000', 'Plan, ms', 'Apply, ms', 'Re-plan, ms', 'Peak MiB');
    for (const shape of Object.keys(shapes).filter((name) => name !== 'chain')) {
      const figures = [];
      for (const size of [4000, 40_000]) {
        const { cells, mib } = (await timePhases(shape, size, ['clusterkit'], { ...options, timeoutSeconds: 600 }))
          .clusterkit;
        figures.push([...cells.map((cell) => cell?.ms), mib]);
      }
      const [small, large] = figures;
      row(
        shape,
        ...small.map((from, at) => `${number(from)} → ${number(large[at])} (${(large[at] / from).toFixed(1)}x)`),
      );
    }
  },

  start() {
    const cwd = folderWith(shapes.flat(1).files);
    const cases = {
      '`node -e 0`': [process.execPath, '-e', '0'],
      '`clusterkit version`': [...commands.clusterkit, 'version'],
      ...Object.fromEntries(CLIS.map((tool) => [`\`${tool} plan\`, one resource`, [...commands[tool], 'plan']])),
    };
    const times = inTurns(
      START_UP_RUNS,
      Object.values(cases).map((command) => () => timed(command, { cwd, env })),
    );
    table('Start-up', 'ms', 'Multiple of `node -e 0`');
    Object.keys(cases).forEach((name, at) =>
      row(name, times[at].ms.toFixed(1), (times[at].ms / times[0].ms).toFixed(2)),
    );
  },

  files({ corpus, runs }) {
    const { files, distinct, create } = realProject(corpus);
    const folders = Object.fromEntries(CLIS.map((tool) => [tool, create()]));
    for (const tool of CLIS) {
      for (const args of [['init'], ['fmt', '-recursive']])
        timed([...commands[tool], ...args], { cwd: folders[tool], env });
    }
    table(`${number(files)} files, ${distinct} of them distinct`, ...CLIS.map((tool) => `${tool}, ms`));
    compareCommand(
      'validate -no-color',
      (tool) => folders[tool],
      runs,
      (text) => text.includes('Success!'),
    );
    compareCommand('fmt -check -recursive', (tool) => folders[tool], runs, String);
  },

  state({ runs }) {
    const { files } = shapes.pairs(10_000);
    const folders = Object.fromEntries(CLIS.map((tool) => [tool, folderWith(files)]));
    timed([...commands.clusterkit, 'apply', '-auto-approve'], { cwd: folders.clusterkit, env });
    for (const peer of PEERS)
      copyFileSync(...['clusterkit', peer].map((tool) => join(folders[tool], 'terraform.tfstate')));
    table('10,000 resources in state', ...CLIS.map((tool) => `${tool}, ms`));
    const resources = (text) =>
      JSON.parse(text).values.root_module.resources.map(({ address, values }) => [address, values]);
    const essences = { output: String, 'state list': String, 'show -json': resources };
    for (const [line, essence] of Object.entries(essences))
      compareCommand(line, (tool) => folders[tool], runs, essence);
  },

  embedded() {
    table('Re-plan in a running process, 1,000 resources', 'ms');
    for (const [name, shape] of Object.entries(shapes)) {
      const { stdout } = timed([...commands.library, '--warm'], { cwd: folderWith(shape(1000).files), env });
      row(name, number(JSON.parse(stdout).warmMs));
    }
  },
};

function readOptions() {
  const defaults = {
    parts: Object.keys(parts).join(),
    cases: 'pairs:1000,for-each:1000,modules:1000,chain:1000,flat:1000,flat:10000,keys:400',
    runs: '3',
    timeout: '60',
    corpus: join(root, 'examples'),
    chart: '',
  };
  const options = Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]),
  );
  const { values } = parseArgs({ options });
  const list = (name, pattern) =>
    values[name].split(',').map((item) => {
      if (!new RegExp(`^(${pattern})$`).test(item)) throw new Error(`--${name} takes ${pattern}, not "${item}".`);
      return item;
    });
  const whole = '[1-9][0-9]*';
  return {
    parts: list('parts', Object.keys(parts).join('|')),
    cases: list('cases', `(${Object.keys(shapes).join('|')}):${whole}`)
      .map((item) => item.split(':'))
      .map(([shape, size]) => [shape, Number(size)]),
    runs: Number(list('runs', whole)[0]),
    timeoutSeconds: Number(list('timeout', whole)[0]),
    corpus: resolve(values.corpus),
    chart: values.chart,
  };
}

try {
  const options = readOptions();
  buildTools();
  const versions = CLIS.map((tool) => timed([...commands[tool], 'version'], { env }).stdout.split('\n')[0]);
  console.log(`${versions.join(', ')}, Node ${process.version}; ${cpus().length} x ${cpus()[0].model}`);
  for (const name of options.parts) await parts[name](options);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
