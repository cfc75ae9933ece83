import { isDeepStrictEqual } from 'node:util';
import { failure, type Value } from '@clusterkit/hcl';
import type { InputValue } from '../module.ts';
import type { Plan } from '../plan/plan.ts';
import type { State } from '../state/state.ts';
import type { Application, Tally } from './applying/application.ts';
import { Recorder } from './applying/recorder.ts';
import { scheduleApply } from './applying/schedule.ts';
import { Suppliers } from './applying/suppliers.ts';
import { configurationDigest, recordedDigest } from './digest.ts';
import { settingsFor, Walk } from './evaluation/walk.ts';
import { Ancestry } from './graph/ancestry.ts';
import type { ApplyResult, RunOptions } from './options.ts';
import { evaluatedOutputs, withOutputs } from './planning/outputs.ts';
import { isTargeted } from './planning/selection.ts';
import { withState, type Run } from './run.ts';

/** Carries out a plan. When it rejects, all that was done is in the store, and a new plan goes on from there. */
export function apply(plan: Plan, options: RunOptions): Promise<ApplyResult> {
  return withState(options, 'apply', (run, state) => applyPlan(run, plan, options, state));
}

async function applyPlan(run: Run, plan: Plan, options: RunOptions, stored: State): Promise<ApplyResult> {
  refuseStale(plan, options, stored);
  const { store, harness } = options;
  run.pool.plannedAt = Date.parse(plan.timestamp);
  const graph = await run.graph(stored);
  const { mode, timestamp } = plan;
  const variables = inputsOf(plan, run);
  const walk = await Walk.start(run, graph, { phase: 'apply', timestamp, variables, ...settingsFor(mode) });
  const recorder = new Recorder(run, store, { ...plan.priorState, lineage: stored.lineage, serial: stored.serial });
  const imported = plan.changes.filter(({ importId }) => importId !== undefined).length;
  const tally: Tally = { added: 0, changed: 0, destroyed: 0, imported, forgotten: 0 };
  const application: Application = {
    plan,
    walk,
    ancestry: new Ancestry(graph),
    recorder,
    suppliers: new Suppliers(),
    tally,
    deposedKeys: new Map(),
  };
  const tasks = await run.require(() => scheduleApply(application));

  if (isTargeted(plan)) await carryOverIntents(application, stored);
  // The journal is replayed over the stored state, so that must first have the plan's moves, imports and drift.
  if (plan.changes.some(({ action }) => action !== 'no-op') && !sameObjects(stored, plan.priorState))
    await recorder.checkpoint();
  let state = stored;
  try {
    await run.execute(tasks);
  } finally {
    await recorder.drain();
    await run.reporter.attemptAsync(undefined, async () => {
      state = await recorder.checkpoint(conclude(application));
    });
  }
  run.throwIfFailed();
  await harness?.inspect?.(walk.scope(walk.root), (text) => run.redact(text));
  return { state, ...tally };
}

function refuseStale(plan: Plan, { configuration, workspace = 'default' }: RunOptions, stored: State): void {
  const stale = (what: string): Error => failure('stale-plan', 'Saved plan is stale', `${what} Make a new plan.`);
  if (plan.workspace !== workspace)
    throw stale(`The plan is for the workspace "${plan.workspace}", not "${workspace}".`);
  if (plan.stateDigest !== recordedDigest(stored)) throw stale('The state has changed since the plan was made.');
  if (plan.configurationDigest !== configurationDigest(configuration))
    throw stale('The plan was made from another configuration.');
}

function inputsOf(plan: Plan, { options, variables }: Run): Map<string, InputValue> {
  const inputs = new Map<string, InputValue>();
  for (const { name, ephemeral } of options.configuration.root.variables.values()) {
    const value = plan.variables.get(name);
    const input = ephemeral ? variables.get(name) : value && { value };
    if (input) inputs.set(name, input);
  }
  return inputs;
}

// A checkpoint forgets the intents of an earlier run, but a targeted plan may not have looked for their objects.
async function carryOverIntents({ plan, recorder }: Application, { interrupted = [], objects }: State): Promise<void> {
  if (interrupted.length === 0) return;
  const planned = new Set(plan.changes.map(({ address }) => address.text));
  // A refresh plans no change for what it found.
  for (const [key, { address, attributes }] of plan.priorState.objects)
    if (!isDeepStrictEqual(attributes, objects.get(key)?.attributes)) planned.add(address.text);
  const open = interrupted.filter(({ action, key }) => action !== 'delete' && !planned.has(key));
  await Promise.all(open.map((intent) => recorder.intend(intent)));
}

function sameObjects({ objects: left }: State, { objects: right }: State): boolean {
  return left.size === right.size && [...left].every(([key, object]) => right.get(key) === object);
}

/** The outputs and check results for the final state. */
function conclude({ plan, walk, recorder }: Application): Pick<State, 'outputs' | 'checks'> {
  const { priorState, outputs, mode } = plan;
  if (mode === 'destroy') dropSpentReads(recorder);
  const evaluated = evaluatedOutputs(walk);
  const values = outputs.flatMap(({ name, after }): [string, Value][] => {
    const value = after.whollyKnown ? after : evaluated.get(name);
    return value ? [[name, value]] : [];
  });
  return {
    outputs: withOutputs(priorState.outputs, values),
    checks: walk.checks.results(walk.graph.nodes, plan.checks),
  };
}

// What data sources returned is of no use once every object is gone.
function dropSpentReads({ objects }: Recorder): void {
  for (const { address } of objects.values()) if (address.mode === 'managed') return;
  objects.clear();
}
