// Creation follows the configuration. These rules place each delete among the creates and the other deletes.
import { declaredText, type InstanceAddress } from '../../address.ts';
import { modulePrefix } from '../evaluation/expansion.ts';
import { groupBy } from '../../grouping.ts';
import type { TaskGraph } from '../scheduling/task-graph.ts';

/** Where the rules contradict one another, the lightest gives way. */
export const WEIGHTS = {
  /** Through a resource that has nothing to do. */
  idle: 1,
  /** From a dependency that is in the configuration but was not there when the object was last applied. */
  newDependency: 2,
  /** Between a create or update and the delete of another resource. */
  mixed: 3,
  /** Between deletes under different providers, one of which may be configured from the other's object. */
  acrossProviders: 4,
} as const;

export interface Operation {
  readonly task: number;
  readonly address: InstanceAddress;
  /** `delete-late` waits for the creates, as `create_before_destroy` asks. */
  readonly kind: 'create' | 'delete' | 'delete-late';
  readonly provider: string;
  readonly storedDependencies: readonly string[];
  readonly declaredDependencies: readonly string[];
}

/** Operations behind a barrier on each side, so that ordering two groups takes one edge. */
interface Group {
  readonly entry: number;
  readonly exit: number;
  readonly sample: Operation;
}

function enclose(tasks: TaskGraph, members: readonly Operation[]): Group {
  const group = { entry: tasks.add(), exit: tasks.add(), sample: members[0]! };
  for (const { task } of members) {
    tasks.order(group.entry, task);
    tasks.order(task, group.exit);
  }
  return group;
}

const moduleOf = ({ address }: Operation): string => address.module.map(({ name }) => name).join('.');
const instanceOf = ({ address }: Operation): string => modulePrefix(address.module);

/** The operations on one resource, grouped by kind on first use. */
class ResourceOperations {
  private readonly tasks: TaskGraph;
  private readonly operations: readonly Operation[];
  private readonly byInstance: Map<string, Operation[]>;
  private readonly groups: Map<string | undefined, Group[]> = new Map();

  constructor(tasks: TaskGraph, operations: readonly Operation[]) {
    this.tasks = tasks;
    this.operations = operations;
    this.byInstance = groupBy(operations, instanceOf);
  }

  /** Inside one module, a dependency is on the same instance of that module only. */
  seenFrom(dependant: Operation): Group[] {
    const instance = moduleOf(dependant) === moduleOf(this.operations[0]!) ? instanceOf(dependant) : undefined;
    if (!this.groups.has(instance)) {
      const members = instance === undefined ? this.operations : (this.byInstance.get(instance) ?? []);
      this.groups.set(
        instance,
        [...groupBy(members, ({ kind }) => kind).values()].map((same) => enclose(this.tasks, same)),
      );
    }
    return this.groups.get(instance)!;
  }
}

export function orderDeletes(tasks: TaskGraph, operations: readonly Operation[]): void {
  if (operations.every(({ kind }) => kind === 'create')) return;
  for (const atAddress of groupBy(operations, ({ address }) => address.text).values()) {
    const create = atAddress.find(({ kind }) => kind === 'create');
    for (const { kind, task } of create ? atAddress : []) {
      if (kind === 'delete') tasks.order(task, create!.task);
      if (kind === 'delete-late') tasks.order(create!.task, task);
    }
  }

  const byResource = groupBy(operations, ({ address }) => declaredText(address));
  const resources = new Map(Array.from(byResource, ([text, same]) => [text, new ResourceOperations(tasks, same)]));
  for (const [text, same] of byResource) {
    const alike = groupBy(same, (each) => [each.kind, instanceOf(each), each.storedDependencies.join()].join('\n'));
    for (const members of alike.values()) {
      const dependant = enclose(tasks, members);
      const stored = new Set(dependant.sample.storedDependencies);
      for (const dependency of new Set([...stored, ...dependant.sample.declaredDependencies])) {
        if (dependency === text) continue;
        for (const needed of resources.get(dependency)?.seenFrom(dependant.sample) ?? []) {
          orderPair(tasks, dependant, needed, stored.has(dependency));
        }
      }
    }
  }
}

function orderPair(tasks: TaskGraph, dependant: Group, needed: Group, isStored: boolean): void {
  const [upper, lower] = [dependant.sample, needed.sample];
  if (upper.kind === 'create' && lower.kind === 'create') return;
  if (upper.kind !== 'create' && lower.kind !== 'create') {
    const storedWeight = upper.provider === lower.provider ? Infinity : WEIGHTS.acrossProviders;
    return tasks.order(dependant.exit, needed.entry, isStored ? storedWeight : WEIGHTS.newDependency);
  }
  const [creates, deletes] = upper.kind === 'create' ? [dependant, needed] : [needed, dependant];
  const weight = isStored ? WEIGHTS.mixed : WEIGHTS.newDependency;
  if (deletes.sample.kind === 'delete') tasks.order(deletes.exit, creates.entry, weight);
  else tasks.order(creates.exit, deletes.entry, weight);
}
