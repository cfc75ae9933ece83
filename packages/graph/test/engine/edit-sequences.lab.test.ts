// Both tools go through the same seeded edits. Plans and states must be equal, and our operations must keep every
// order that tofu's own apply graph asks for. EDIT_SEED and EDIT_COUNT choose other sequences.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Diagnostics, isDiagnosticsError, stringifyJson } from '@clusterkit/hcl';
import { expect, test } from 'vitest';
import { project, writeFiles } from '../../../../test/cli.ts';
import { peerOutput, runPeer } from '../../../../test/lab/programs.ts';
import { coreProviders } from '../../../providers-core/src/index.ts';
import {
  apply,
  loadTerraform,
  memoryStore,
  parseSelector,
  parseState,
  plan,
  planToJson,
  serializeState,
} from '../../src/internal.ts';
import type { OperationEvent, PlanOptions, Provider, StateStore } from '../../src/internal.ts';
import { revisions, type Revision } from './edit-sequences.ts';

const firstSeed = Number(process.env.EDIT_SEED ?? 1);
const seeds = Array.from({ length: Number(process.env.EDIT_COUNT ?? 8) }, (_, index) => firstSeed + index);

const withoutIds = (json: string) => JSON.parse(json.replaceAll(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, 'ID'));

function planSummary(json: string) {
  const { resource_changes = [], output_changes = {} } = withoutIds(json);
  return {
    changes: resource_changes.map(({ address, previous_address, action_reason, change }: any) => {
      const { actions, before, after, after_unknown, replace_paths } = change;
      return { address, previous_address, action_reason, actions, before, after, after_unknown, replace_paths };
    }),
    outputs: Object.entries<any>(output_changes).map(([name, { actions }]) => [name, actions]),
  };
}

function stateSummary(json: string) {
  const { resources = [], outputs = {} } = withoutIds(json);
  for (const { instances } of resources) for (const instance of instances) delete instance.create_before_destroy;
  return { resources, outputs };
}

/** When a resource without instances forces the flag on another, tofu stores it only at the next apply. */
function replacedEarly(json: string): string[] {
  return (JSON.parse(json).resources ?? []).flatMap(({ module, name, instances }: any) =>
    instances.flatMap((each: any) => (each.create_before_destroy ? [[module, name, each.index_key].join()] : [])),
  );
}

/** Pairs of operations, such as `terraform_data.a[0] (destroy)`, of which the first must end before the second starts. */
function requiredOrder(dot: string, operations: Set<string>): [string, string][] {
  const needs = new Map<string, string[]>();
  const name = (quoted: string) =>
    quoted
      .replaceAll('\\"', '"')
      .replace('[root] ', '')
      .replace(/ deposed \w+/, '');
  for (const [, later, earlier] of dot.matchAll(/^\s*"(.*)" -> "(.*)"$/gm)) {
    needs.set(name(later), [...(needs.get(name(later)) ?? []), name(earlier)]);
  }
  return [...operations].flatMap((later) => {
    const found = new Set(needs.get(later));
    for (const node of found) for (const next of needs.get(node) ?? []) found.add(next);
    return [...found].filter((earlier) => operations.has(earlier)).map((earlier): [string, string] => [earlier, later]);
  });
}

// Uneven delays let a missing edge show as a wrong order.
function unevenlySlow(provider: Provider, seed: number): Provider {
  const applyNow = provider.apply.bind(provider);
  provider.apply = async (request, call) => {
    for (let turns = (seed = (seed * 48271) % 2147483647) % 8; turns > 0; turns--) await new Promise(setImmediate);
    return applyNow(request, call);
  };
  return provider;
}

async function ourOptions({ files, flags }: Revision, store: StateStore, seed: number): Promise<PlanOptions> {
  const selectors = (flag: string) =>
    flags.filter((each) => each.startsWith(flag)).map((each) => parseSelector(each.slice(flag.length)));
  return {
    configuration: await loadTerraform({ directory: '/project', files: new Map(Object.entries(files)) }),
    providers: { get: (source) => async (context) => unevenlySlow(await coreProviders.get(source)!(context), seed) },
    store,
    parallelism: 100,
    mode: flags.includes('-destroy') ? 'destroy' : flags.includes('-refresh-only') ? 'refresh-only' : 'normal',
    targets: selectors('-target='),
    excludes: selectors('-exclude='),
  };
}

test.each(seeds)('edit sequence %i', async (seed) => {
  const cwd = project();
  let store = memoryStore();
  for (const [index, revision] of revisions(seed).entries()) {
    const context = `step ${index} ${revision.flags.join(' ')}\n${Object.values(revision.files).join('\n# m/main.tf\n')}`;
    writeFiles(cwd, revision.files);
    if (index === 0) await peerOutput('tofu', ['get'], { cwd });
    const theirs = await runPeer('tofu', ['plan', '-no-color', '-out=plan', ...revision.flags], { cwd });
    const events: OperationEvent[] = [];
    const options = await ourOptions(revision, store, seed);
    const ours = await plan(options).catch((error: unknown) =>
      isDiagnosticsError(error) ? error : Promise.reject(error),
    );
    if (isDiagnosticsError(ours)) {
      expect(theirs.status, `${ours.message}\n${context}`).toBe(1);
      continue;
    }
    if (theirs.status !== 0) {
      // We find an order for some edits that tofu calls a cycle.
      expect(theirs.stderr, context).toMatch(/Error: Cycle/);
      await apply(ours, { ...options, store: memoryStore(await store.load(new Diagnostics())) });
      continue;
    }
    const shown = await peerOutput('tofu', ['show', '-json', 'plan'], { cwd });
    expect(planSummary(stringifyJson(planToJson(ours, options.configuration))), context).toEqual(planSummary(shown));

    const dot = await peerOutput('tofu', ['graph', '-plan=plan'], { cwd });
    const applied = await peerOutput('tofu', ['apply', '-no-color', 'plan'], { cwd });
    const { state, added, changed, destroyed } = await apply(ours, {
      ...options,
      onEvent: (event) => event.type === 'operation' && events.push(event),
    });
    const stateFile = join(cwd, 'terraform.tfstate');
    const theirState = existsSync(stateFile) ? readFileSync(stateFile, 'utf8') : '{}';
    if (!applied.includes(`${added} added, ${changed} changed, ${destroyed} destroyed`)) {
      // Of a targeted plan, tofu leaves out what only an unchanged target needs. We apply all that the plan shows.
      expect(revision.flags.join(), context).toMatch(/^-(target|exclude)/);
      store = memoryStore(parseState({ name: stateFile, text: theirState }));
      continue;
    }
    expect(stateSummary(serializeState(state)), context).toEqual(stateSummary(theirState));
    expect(replacedEarly(serializeState(state)), context).toEqual(expect.arrayContaining(replacedEarly(theirState)));

    const names = events.map(({ address, operation }) => address.text + (operation === 'delete' ? ' (destroy)' : ''));
    const broken = requiredOrder(dot, new Set(names)).filter(
      ([earlier, later]) => names.lastIndexOf(earlier) > names.indexOf(later),
    );
    expect(broken, context).toEqual([]);
  }
});
