import { EPHEMERAL, unknownValue, unmarkDeep, withMarks, type Diagnostics } from '@clusterkit/hcl';
import { impliedType } from '../schema/index.ts';
import { emptyState } from '../state/index.ts';
import { tasksFor } from './evaluation/declarations.ts';
import { configOf } from './evaluation/resource-config.ts';
import { Walk, type Subject } from './evaluation/walk.ts';
import type { Graph } from './graph/graph.ts';
import type { ResourceNode } from './graph/nodes.ts';
import type { ValidateOptions } from './options.ts';
import { withRun, type Run } from './run.ts';

/** Checks a configuration for every value that its variables could have. It reads no state and no remote object. */
export function validate(options: ValidateOptions): Promise<void> {
  return withRun(options, async (run) => validateGraph(run, await run.graph(emptyState(), true)));
}

export async function validateGraph(run: Run, graph: Graph): Promise<void> {
  const walk = await Walk.start(run, graph, { phase: 'validate', variables: new Map() });
  const { tasks } = tasksFor(
    walk,
    new Set(graph.nodes),
    (node) => node.kind === 'import' || validateResource(walk, node),
  );
  await run.execute(tasks);
  run.throwIfFailed();
}

async function validateResource(walk: Walk, node: ResourceNode): Promise<boolean> {
  const subjects = walk.subjects(node);
  if (!subjects) return false;
  return walk.run.operateOnEach(subjects, (subject, diagnostics) => validateInstance(walk, subject, diagnostics));
}

async function validateInstance(walk: Walk, subject: Subject, diagnostics: Diagnostics): Promise<void> {
  const { run } = walk;
  const { node, instance, member } = subject;
  const anything = unknownValue();
  instance.values.set(node.name, node.resource.mode === 'ephemeral' ? withMarks(anything, EPHEMERAL) : anything);
  walk.preconditions(subject, diagnostics);
  await configOf(walk, subject, await run.pool.describer(node.route.node.source), run.site(node, diagnostics));
  const self = unknownValue(impliedType(node.schema.block));
  walk.settle(subject, self, diagnostics);
  const scope = walk.scope(instance, member, ['self', self]);
  for (const { provisioner, config, body, connection } of node.provisioners) {
    const value = body.evaluate(scope, diagnostics);
    connection?.evaluate(scope, diagnostics);
    diagnostics.throwIfFailed();
    const site = run.site({ range: config.range, body }, diagnostics);
    site.conceal(value);
    await site.ask('Invalid provisioner configuration', () => provisioner.validate(unmarkDeep(value), site));
  }
}
