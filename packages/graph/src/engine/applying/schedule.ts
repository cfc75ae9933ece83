import { failure, type Diagnostics } from '@clusterkit/hcl';
import { declaredText } from '../../address.ts';
import type { Change } from '../../plan/plan.ts';
import { objectKey } from '../../state/state.ts';
import { hasRules } from '../evaluation/conditions.ts';
import { evaluateDeclaration } from '../evaluation/declarations.ts';
import { valueSources, withNeeds } from '../graph/ancestry.ts';
import { resourceOf } from '../graph/graph.ts';
import { isPartOfCheck, type Node, type ResourceNode } from '../graph/nodes.ts';
import { groupBy } from '../../grouping.ts';
import { isReplacement } from '../planning/draft.ts';
import { select } from '../planning/selection.ts';
import { TaskGraph } from '../scheduling/task-graph.ts';
import { reachable } from '../scheduling/topology.ts';
import type { Application } from './application.ts';
import { deleteObject, forgetObject, type Deletion } from './delete.ts';
import { orderDeletes, WEIGHTS, type Operation } from './destroy-order.ts';
import { builds, ResourceApplier } from './resource.ts';

/** Every step of an apply, in an order without cycles. Throws if there is none. */
export async function scheduleApply(application: Application): Promise<TaskGraph> {
  const schedule = new Schedule(application);
  const deletions = await deletionsOf(application);
  schedule.addNodes(neededNodes(application, deletions));
  for (const deletion of deletions) schedule.addDeletion(deletion);
  return schedule.finish();
}

async function deletionsOf({ plan, walk: { graph } }: Application): Promise<Deletion[]> {
  const deletions: Deletion[] = [];
  for (const change of plan.changes) {
    if (change.action !== 'delete' && !isReplacement(change)) continue;
    const node = resourceOf(graph, change.address);
    const provider = node?.route.node ?? (await graph.storedProvider(change.provider, change.address));
    deletions.push({ change, node, provider, stored: plan.priorState.objects.get(objectKey(change))! });
  }
  return deletions;
}

/** Only what a change, a condition or a root output needs is evaluated again. */
function neededNodes({ plan, walk, ancestry }: Application, deletions: readonly Deletion[]): Set<Node> {
  const { graph, run } = walk;
  const seeds: Node[] = [...new Set(deletions.map(({ provider }) => provider))];
  if (plan.mode === 'destroy') return withNeeds(seeds);
  const busy = new Set(plan.changes.filter(builds).map(({ address }) => declaredText(address)));
  const everything = run.options.harness?.inspect !== undefined;
  for (const node of select(graph, plan, ancestry).nodes) {
    const stateless = plan.mode === 'normal' && node.kind === 'resource' && node.schema.stateless;
    if (
      everything ||
      stateless ||
      busy.has(node.text) ||
      hasRules(node) ||
      (node.kind === 'output' && !node.place.caller)
    )
      seeds.push(node);
  }
  return withNeeds(seeds);
}

class Schedule {
  private readonly application: Application;
  private readonly tasks: TaskGraph = new TaskGraph();
  /** The task after which each node's value is there. */
  private readonly ends: Map<Node, number> = new Map();
  private readonly operations: Operation[] = [];
  private readonly checkStarts: number[] = [];
  private heldByChanges: Set<Node> | undefined;
  private readonly changes: Map<string, Change[]>;

  constructor(application: Application) {
    this.application = application;
    this.changes = groupBy(application.plan.changes, ({ address }) => declaredText(address));
  }

  addNodes(nodes: ReadonlySet<Node>): void {
    const { walk } = this.application;
    for (const node of walk.graph.nodes) {
      if (!nodes.has(node)) continue;
      if (node.kind === 'resource') {
        this.addResource(node);
        continue;
      }
      const task = this.tasks.add(node.kind === 'import' ? undefined : () => evaluateDeclaration(walk, node));
      for (const needed of node.needs) this.tasks.order(this.ends.get(needed)!, task);
      this.ends.set(node, task);
    }
  }

  addDeletion(deletion: Deletion): void {
    const { change, stored, node, provider } = deletion;
    const task = this.addStep(change, (diagnostics) => deleteObject(this.application, deletion, diagnostics), node);
    this.tasks.order(this.ends.get(provider)!, task);
    const late =
      change.action === 'delete'
        ? stored.createBeforeDestroy || change.deposed !== undefined
        : change.action === 'create-then-delete';
    this.note(task, change, late ? 'delete-late' : 'delete', change.deposed === undefined ? node : undefined);
  }

  finish(): TaskGraph {
    const { tasks, operations, application } = this;
    for (const change of application.plan.changes) {
      if (change.action === 'forget') this.addStep(change, () => forgetObject(application, change));
    }
    orderDeletes(tasks, operations);
    if (this.checkStarts.length > 0) {
      const changed = tasks.add();
      for (const { task, address } of operations) if (address.mode === 'managed') tasks.order(task, changed);
      for (const start of this.checkStarts) tasks.order(changed, start, WEIGHTS.idle);
    }
    const cycle = new Set(tasks.breakCycles());
    if (cycle.size === 0) return tasks;
    const members = operations.filter(({ task }) => cycle.has(task));
    const names = members
      .map(({ address, kind }) => `${address.text}${kind === 'create' ? '' : ' (destroy)'}`)
      .join(', ');
    throw failure(
      'cycle',
      `Cycle: ${names}`,
      'Each of these must wait for another. Apply part of the change first, with -target.',
    );
  }

  private addResource(node: ResourceNode): void {
    const { tasks } = this;
    const changes = this.changes.get(node.text) ?? [];
    const { stateless } = node.schema;
    const building = stateless ? [] : changes.filter(builds);
    const readsAgain = node.schema.perishable === true && !this.isHeldByChange(node);
    const applier = new ResourceApplier(this.application, node, changes, readsAgain);
    const begin = tasks.add(() => applier.begin());
    const end = tasks.add();
    tasks.order(begin, end);
    const idle =
      !stateless && building.length === 0 && !readsAgain && !hasRules(node) && node.resource.mode !== 'ephemeral';
    for (const needed of node.needs) {
      const firm = !idle || needed === node.place.caller || node.repetitionNeeds.has(needed);
      tasks.order(this.ends.get(needed)!, begin, firm ? Infinity : WEIGHTS.idle);
    }
    for (const change of building) {
      const task = this.addStep(change, (diagnostics) => applier.build(change, diagnostics), node);
      tasks.order(begin, task);
      tasks.order(task, end);
      this.note(task, change, 'create', node);
    }
    if (isPartOfCheck(node)) this.checkStarts.push(begin);
    this.ends.set(node, end);
  }

  /** Whether a node's value goes into something that is to be built, other than by configuring its provider. */
  private isHeldByChange(node: Node): boolean {
    if (this.heldByChanges) return this.heldByChanges.has(node);
    const { resources } = this.application.walk.graph;
    const building = [...this.changes].flatMap(([text, changes]) =>
      changes.some(builds) ? (resources.get(text) ?? []) : [],
    );
    this.heldByChanges = reachable<Node>(building, (user) =>
      valueSources(user).filter(({ kind }) => kind !== 'provider'),
    );
    return this.heldByChanges.has(node);
  }

  private addStep({ address }: Change, step: (diagnostics: Diagnostics) => Promise<void>, node?: ResourceNode): number {
    const { run } = this.application.walk;
    return this.tasks.add(() => run.slots.run(() => run.operate(address.text, step), node?.resource.mutex));
  }

  private note(task: number, change: Change, kind: Operation['kind'], node: ResourceNode | undefined): void {
    const { plan, ancestry } = this.application;
    const declaredDependencies = node ? ancestry.of(node) : [];
    const storedDependencies = plan.priorState.objects.get(objectKey(change))?.dependencies ?? declaredDependencies;
    this.operations.push({
      task,
      address: change.address,
      kind,
      provider: change.provider,
      storedDependencies,
      declaredDependencies,
    });
  }
}
