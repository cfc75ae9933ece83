// Plan, apply and re-plan of one shape, by each tool in turn.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { measure, median, peakOfTree, timed, Timeout } from './measure.mjs';
import { shapes } from './shapes.mjs';
import { commands, env, folderWith, PEERS } from './tools.mjs';

export const PHASES = { plan: ['plan'], apply: ['apply', '-auto-approve'], 're-plan': ['plan', '-detailed-exitcode'] };
const QUIET = ['-input=false', '-no-color'];
/** A pass this long is not repeated. */
const LONG_PASS_MS = 10_000;

function checked(tool, workload, pass) {
  const [expected, actual] = [workload, pass].map(({ added, digest }) => `${added} resources and the output ${digest}`);
  if (actual !== expected) throw new Error(`${tool} gave ${actual}, and should have given ${expected}.`);
  return pass;
}

function withinTime(run, timeoutSeconds) {
  try {
    return run();
  } catch (error) {
    if (!(error instanceof Timeout)) throw error;
    return { ms: timeoutSeconds * 1000, kib: 0, atLeast: true };
  }
}

/** A peer whose apply timed out may still be the faster one to re-plan, so it needs a state. */
function applyInItsPlace(options) {
  for (const name of readdirSync(options.cwd)) if (name.includes('terraform.tfstate')) rmSync(join(options.cwd, name));
  timed([...commands.clusterkit, ...PHASES.apply], options);
}

/** One pass in a fresh folder. A phase that timed out has `atLeast`. */
async function runOnce(tool, workload, timeoutSeconds) {
  const options = { cwd: folderWith(workload.files), env, timeoutSeconds };
  const run = (...args) => measure([...commands[tool], ...args], options);
  const phases = {};
  try {
    if (tool === 'library') return checked(tool, workload, JSON.parse(run().stdout)).phases;
    run('init', '-input=false');
    for (const [phase, args] of Object.entries(PHASES)) {
      phases[phase] = withinTime(() => run(...args, ...QUIET), timeoutSeconds);
      if (phase === 'apply' && phases.apply.atLeast) applyInItsPlace(options);
    }
    const added = phases.apply.atLeast ? workload.added : Number(/Resources: (\d+) added/.exec(phases.apply.stdout)[1]);
    checked(tool, workload, { added, digest: run('output', '-raw', 'digest').stdout });
    if (workload.usesPlugins && PEERS.includes(tool)) {
      const { kib } = await peakOfTree([...commands[tool], 'plan', ...QUIET], options);
      phases['re-plan'].kib = Math.max(phases['re-plan'].kib, kib);
    }
  } finally {
    rmSync(options.cwd, { recursive: true });
  }
  return phases;
}

function summarize(passes) {
  const cells = Object.keys(PHASES).map((phase) => {
    const results = passes.flatMap((pass) => pass[phase] ?? []);
    return results.find(({ atLeast }) => atLeast) ?? (results[0] && { ms: median(results.map(({ ms }) => ms)) });
  });
  return { cells, mib: median(passes.map((pass) => Math.max(...Object.values(pass).map(({ kib }) => kib)))) / 1024 };
}

/** By tool: a cell with `ms` for each phase, and the peak memory. */
export async function timePhases(shape, size, tools, { runs, timeoutSeconds }) {
  const workload = shapes[shape](size);
  // Fills the code cache, as any earlier use would have.
  await runOnce('clusterkit', shapes[shape](8), timeoutSeconds);
  const passes = new Map(tools.map((tool) => [tool, []]));
  const wasLong = (pass) => Object.values(pass).reduce((sum, { ms }) => sum + ms, 0) > LONG_PASS_MS;
  for (let round = 0; round < runs; round++) {
    for (const [tool, done] of passes)
      if (!done.some(wasLong)) done.push(await runOnce(tool, workload, timeoutSeconds));
  }
  return Object.fromEntries([...passes].map(([tool, done]) => [tool, summarize(done)]));
}
