import { compareStrings, didYouMean, failure, nullValue, type Diagnostics, type Value } from '@clusterkit/hcl/internal';
import { compareAddresses, declaredText, selectorText } from '../address.ts';
import { schemaKey, type Change, type OutputChange, type Plan, type PlanMode } from '../plan/plan.ts';
import { secretCopies } from '../state/secret-copies.ts';
import type { State, StoredObject } from '../state/state.ts';
import { configurationDigest, recordedDigest } from './digest.ts';
import { checkInputNames, variableValue } from './evaluation/variables.ts';
import { settingsFor, Walk } from './evaluation/walk.ts';
import { Ancestry, resourcesAmong, withNeeds } from './graph/ancestry.ts';
import { resourceOf, type Graph } from './graph/graph.ts';
import type { PlanOptions } from './options.ts';
import { selectForDestroy } from './planning/destroy-selection.ts';
import { Draft } from './planning/draft.ts';
import { checkMoves } from './planning/move-checks.ts';
import { applyMoves, type Moves } from './planning/moves.ts';
import { evaluatedOutputs, outputChanges, withOutputs } from './planning/outputs.ts';
import { fillDraft } from './planning/planner.ts';
import { dropUnconfirmed, withUnconfirmed } from './planning/recovery.ts';
import { apartFromSecrets } from './planning/secret-reach.ts';
import { isTargeted, select, selectorTest, unmatchedSelectors, type Targeting } from './planning/selection.ts';
import { schemasOf } from './providers/state-schemas.ts';
import { withState, type Run } from './run.ts';
import { validateGraph } from './validate.ts';

/** Works out what `apply` would do. It reads the real objects and changes nothing, not even the stored state. */
export function plan(options: PlanOptions): Promise<Plan> {
  return withState(options, 'plan', (run, state) => makePlan(run, options, state));
}

async function makePlan(run: Run, options: PlanOptions, state: State): Promise<Plan> {
  const {
    configuration,
    mode = 'normal',
    refresh = true,
    targets = [],
    excludes = [],
    replace = [],
    harness,
  } = options;
  const targeting = { targets, excludes };
  checkOptions(options);
  const timestamp = `${new Date().toISOString().slice(0, 19)}Z`;
  run.pool.plannedAt = Date.parse(timestamp);
  const graph = await run.graph(state);
  await validateGraph(run, graph);
  const variables = rootVariables(run);
  const moves = await run.require(async (diagnostics) => applyMoves(graph, withUnconfirmed(state), diagnostics));

  const ancestry = new Ancestry(graph);
  const selection =
    mode === 'destroy'
      ? selectForDestroy(graph, [...moves.objects.values()], targeting, ancestry, refresh)
      : select(graph, targeting, ancestry);
  const walk = await Walk.start(run, graph, { phase: 'plan', timestamp, ...settingsFor(mode) });
  const draft = new Draft({
    walk,
    ancestry,
    selection,
    moves,
    mode,
    refresh,
    replace: new Set(replace.map(({ text }) => text)),
  });
  if (isTargeted(targeting))
    await run.require(async (diagnostics) => checkTargeting(graph, moves, targeting, diagnostics));
  await fillDraft(draft);
  dropUnconfirmed(draft.objects);
  for (const { resource, schema } of graph.resources.values()) draft.schemas.set(schemaKey(resource), schema);
  await run.require(async (diagnostics) => {
    checkMoves(walk, diagnostics);
    checkReplacements(draft, diagnostics);
  });
  await harness?.inspect?.(walk.scope(walk.root), (text) => run.redact(text));

  const outputs = plannedOutputs(walk, state, targeting, mode);
  const known = outputs.filter(({ after }) => mode !== 'destroy' && after.whollyKnown);
  const priorState = {
    ...state,
    interrupted: undefined,
    objects: draft.objects,
    outputs: withOutputs(
      state.outputs,
      known.map(({ name, after }) => [name, after]),
    ),
  };
  const changes = [...draft.changes.values()].sort(compareChanges);
  return {
    mode,
    changes,
    drift: draft.drift.sort(compareChanges),
    relevantDrift: relevantDrift(draft, changes, outputs),
    outputs,
    checks: walk.checks.results(graph.nodes),
    variables,
    priorState,
    formerCopies: await formerCopies(run, state, draft),
    apartFromSecrets: apartFromSecrets(graph, [...state.objects.values(), ...draft.objects.values()], changes),
    schemas: await schemasOf(priorState, run.pool, draft.schemas, 'skip-missing'),
    targets,
    excludes,
    workspace: options.workspace ?? 'default',
    stateDigest: recordedDigest(state),
    configurationDigest: configurationDigest(configuration),
    timestamp,
  };
}

async function formerCopies(run: Run, state: State, draft: Draft): Promise<string[] | undefined> {
  const objects = new Map<string, StoredObject>();
  state.objects.forEach((object, key) => {
    if (object.sensitivePaths.length > 0 && draft.objects.get(key) !== object) objects.set(key, object);
  });
  const schemas = await schemasOf({ ...state, objects }, run.pool, draft.schemas, 'skip-missing');
  const { texts } = secretCopies({ ...state, objects }, (address) => schemas.get(schemaKey(address))?.block);
  return texts.length > 0 ? texts : undefined;
}

function compareChanges(left: Change, right: Change): number {
  return compareAddresses(left.address, right.address) || compareStrings(left.deposed ?? '', right.deposed ?? '');
}

function checkOptions({ mode = 'normal', refresh, targets = [], excludes = [], replace = [] }: PlanOptions): void {
  const refuse = (detail: string): never => {
    throw failure('invalid-option', 'Incompatible plan options', detail);
  };
  if (targets.length > 0 && excludes.length > 0) refuse('-target and -exclude cannot be used together.');
  if (mode !== 'normal' && replace.length > 0) refuse(`-replace cannot be used in a ${mode} plan.`);
  if (mode === 'refresh-only' && refresh === false) refuse('-refresh=false leaves nothing for -refresh-only to do.');
}

/**
 * Holds every root variable to its type, also those that a targeted plan never evaluates. The plan keeps each as it
 * was given, as OpenTofu's does.
 */
function rootVariables(run: Run): Map<string, Value> {
  const { variables, options } = run;
  const { root } = options.configuration;
  const values = new Map<string, Value>();
  run.reporter.attempt(undefined, (diagnostics) => checkInputNames(root, variables, diagnostics));
  for (const variable of root.variables.values()) {
    const input = variables.get(variable.name);
    run.reporter.attempt(`var.${variable.name}`, () => void variableValue(variable, input));
    if (!variable.ephemeral) values.set(variable.name, input?.value ?? variable.default ?? nullValue());
  }
  run.throwIfFailed();
  return values;
}

function checkTargeting(
  graph: Graph,
  { origins, objects }: Moves,
  targeting: Targeting,
  diagnostics: Diagnostics,
): void {
  const detail = 'This plan covers only part of the configuration, so other changes may still be waiting.';
  diagnostics.warning('targeting', 'Resource targeting is in effect', detail);
  const unmatched = unmatchedSelectors(graph, objects.values(), targeting).map(selectorText);
  if (unmatched.length > 0) {
    const hint = didYouMean(unmatched[0]!, graph.resources.keys()) || ' Check the spelling.';
    const remedy = `Neither the configuration nor the state has ${unmatched.join(', ')}.${hint}`;
    diagnostics.warning('selector-unmatched', 'An address in -target or -exclude matches nothing', remedy);
  }
  const ends = [...origins].flatMap(([text, origin]) =>
    objects.has(text) ? [origin, objects.get(text)!.address] : [],
  );
  const namesOrSpares = selectorTest(targeting);
  const leftOut = ends.filter((address) => !namesOrSpares(address)).map(({ text }) => text);
  if (leftOut.length === 0) return;
  const remedy = `Objects are moving, so the plan must cover both their old and their new addresses: ${leftOut.join(', ')}.`;
  diagnostics.error('moved-not-targeted', 'Moved resource instances excluded by targeting', remedy);
}

function checkReplacements({ inputs, changes }: Draft, diagnostics: Diagnostics): void {
  for (const text of inputs.replace) {
    if (changes.has(text)) continue;
    const hint = didYouMean(text, changes.keys()) || ' A resource with count or for_each needs a key in brackets.';
    const detail = `-replace names ${text}, which is not an instance in this plan.${hint}`;
    diagnostics.warning('replace-unmatched', 'Incompletely-matched force-replace resource instance', detail);
  }
}

function plannedOutputs(walk: Walk, state: State, targeting: Targeting, mode: PlanMode): OutputChange[] {
  const stored = isTargeted(targeting) ? [] : [...state.outputs.keys()];
  if (mode === 'destroy') return outputChanges(state.outputs, new Map(), stored);
  const removed = stored.filter((name) => !walk.graph.root.module.outputs.has(name));
  return outputChanges(state.outputs, evaluatedOutputs(walk), removed);
}

function relevantDrift(
  { drift, inputs: { walk } }: Draft,
  changes: readonly Change[],
  outputs: readonly OutputChange[],
): string[] {
  if (drift.length === 0) return [];
  const { graph } = walk;
  const changing = new Set([
    ...changes.map(({ action, address }) => (action === 'no-op' ? undefined : resourceOf(graph, address))),
    ...outputs.map(({ action, name }) => (action === 'no-op' ? undefined : graph.root.nodes.get(`output.${name}`))),
  ]);
  const sources = withNeeds([...changing].flatMap((node) => [...(node?.needs ?? [])]));
  const texts = new Set(resourcesAmong(sources).map(({ text }) => text));
  return drift.flatMap(({ address }) => (texts.has(declaredText(address)) ? [address.text] : []));
}
