import { isDiagnosticsError, unknownValue, unmarkDeep } from '@clusterkit/hcl/internal';
import type { Diagnostic, Diagnostics, Value } from '@clusterkit/hcl/internal';
import { notYetKnown, type Finding } from '../provider/finding.ts';
import { impliedType } from '../schema/index.ts';
import type { StoredObject } from '../state/state.ts';
import { tasksFor } from './evaluation/declarations.ts';
import { configOf } from './evaluation/resource-config.ts';
import { REACHING, Walk, type Subject } from './evaluation/walk.ts';
import { withNeeds } from './graph/ancestry.ts';
import type { ResourceNode } from './graph/nodes.ts';
import type { RunOptions } from './options.ts';
import { applyMoves } from './planning/moves.ts';
import type { CallSite } from './providers/calls.ts';
import { decodeObject } from './providers/objects.ts';
import { withState } from './run.ts';
import { validateGraph } from './validate.ts';

export interface Examination {
  /** By subject. */
  readonly findings: readonly Finding[];
  /** Mistakes in the configuration or the state. What depends on them was not checked. */
  readonly errors: readonly Diagnostic[];
}

/** `site` is the call that they came from, if any. */
type Note = (findings: readonly Finding[], site?: CallSite) => void;

/**
 * Asks providers and provisioners to check what a run will need. It takes no lock and changes nothing. No data source
 * is read, since one may run a program, and a stored result may hold a token that has run out.
 */
export async function examine(options: Omit<RunOptions, 'lock'>): Promise<Examination> {
  const found = new Map<string, Finding>();
  let errors: readonly Diagnostic[] = [];
  try {
    await walkConfiguration(options, found);
  } catch (error) {
    if (!isDiagnosticsError(error) || options.signal?.aborted) throw error;
    errors = error.diagnostics;
  }
  return { findings: [...found.keys()].sort().map((key) => found.get(key)!), errors };
}

function walkConfiguration(options: RunOptions, found: Map<string, Finding>): Promise<void> {
  return withState({ ...options, lock: false }, 'examine', async (run, state) => {
    const note: Note = (findings, site) => {
      for (const { status, ...texts } of findings) {
        const [subject, detail] = [run.redact(texts.subject, site), run.redact(texts.detail, site)];
        found.set(`${subject}\n${status}\n${detail}`, { status, subject, detail });
      }
    };
    const graph = await run.graph(state);
    await validateGraph(run, graph);
    const { objects } = await run.require(async (diagnostics) => applyMoves(graph, state.objects, diagnostics));
    const walk = await Walk.start(run, graph, { phase: 'plan', ...REACHING });
    const nodes = withNeeds(graph.nodes.filter(({ kind }) => kind !== 'check' && kind !== 'output'));
    const { tasks } = tasksFor(walk, nodes, (node) => {
      const subjects = node.kind === 'resource' ? subjectsOf(walk, node, note) : [];
      if (!subjects) return false;
      return run.operateOnEach(subjects, (subject, diagnostics) =>
        examineInstance(walk, subject, objects.get(subject.address.text), note, diagnostics),
      );
    });
    await run.execute(tasks);
    run.throwIfFailed();
  });
}

function subjectsOf(walk: Walk, node: ResourceNode, note: Note): Subject[] | undefined {
  const subjects = walk.subjects(node);
  const uncounted = walk.instancesOf(node.place).some(({ values }) => values.get(node.name)?.kind === 'unknown');
  if (uncounted && node.resource.mode === 'managed') note([notYetKnown(node.text)]);
  return subjects;
}

async function examineInstance(
  walk: Walk,
  subject: Subject,
  stored: StoredObject | undefined,
  note: Note,
  diagnostics: Diagnostics,
): Promise<void> {
  const { node, address } = subject;
  const { schema, resource } = node;
  const site = walk.run.site(node, diagnostics);
  const { provider, settings } = walk.providers.for(subject, diagnostics);
  const config = await configOf(walk, subject, provider, site);
  const isManaged = resource.mode === 'managed';
  const prior = stored && isManaged ? (await decodeObject(stored, schema, provider, site)).value : undefined;
  if (prior) subject.expansion.set(subject.index, prior);
  if (settings) site.conceal(settings);
  const request = {
    mode: resource.mode,
    type: resource.type,
    config: unmarkDeep(config),
    prior: prior && unmarkDeep(prior),
  };
  const call = { signal: site.signal, report: site.report, address: address.text };
  const findings = await site.ask('Cannot check the resource', () => provider.examine?.(request, call));
  if (findings) note(findings, site);
  else if (isManaged && (schema.residence ?? 'remote') === 'remote')
    note([{ status: 'skipped', subject: `Provider ${node.route.node.source}`, detail: 'It has no checks.' }]);
  await examineConnections(walk, subject, prior ?? unknownValue(impliedType(schema.block)), note, diagnostics);
}

async function examineConnections(
  walk: Walk,
  { node, instance, member, address }: Subject,
  self: Value,
  note: Note,
  diagnostics: Diagnostics,
): Promise<void> {
  for (const { provisioner, connection: body, config } of node.provisioners) {
    if (!provisioner.needsConnection || !body) continue;
    const connection = body.evaluate(walk.scope(instance, member, ['self', self]), diagnostics);
    diagnostics.throwIfFailed();
    if (!connection.whollyKnown) {
      note([notYetKnown(`The connection of ${address.text}`)]);
      continue;
    }
    const site = walk.run.site({ range: config.range }, diagnostics);
    site.conceal(connection);
    const provisioners = await walk.run.provisioners();
    const findings = await site.ask('Cannot check the host', () =>
      provisioners?.examine?.(unmarkDeep(connection), site),
    );
    note(findings ?? [], site);
  }
}
