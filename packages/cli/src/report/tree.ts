// Sorts a plan's objects into their modules and resources, and links those that wait for one another.
import { declaredText, keyText } from '@clusterkit/graph/internal';
import type { Change, OutlineNode, Plan } from '@clusterkit/graph/internal';
import type { Link } from '../drawing/layout.ts';
import { directLinks } from '../drawing/links.ts';
import { singleLine } from '../render/markup.ts';
import type { Group, Leaf } from './model.ts';
import { reportedChanges } from './report.ts';

type Declaration = Pick<OutlineNode, 'text' | 'needs'>;
type Instance = readonly [entry: number, change: Change];

interface OpenGroup extends Group {
  readonly members: (Group | Leaf)[];
  readonly links: Link[];
}

/** A member's place in its module. */
interface Seat {
  readonly group: OpenGroup;
  readonly position: number;
}

/** Only the state knows what a resource waited for once it has left the configuration. */
function withRemoved(nodes: readonly OutlineNode[], { priorState }: Plan): Declaration[] {
  const all: Declaration[] = [...nodes];
  const positions = new Map(nodes.map(({ text }, position) => [text, position]));
  // The state lists every ancestor, so an ancestor has the shorter list.
  const objects = [...priorState.objects.values()].sort((a, b) => a.dependencies.length - b.dependencies.length);
  for (const { address, dependencies } of objects) {
    const text = declaredText(address);
    if (positions.has(text)) continue;
    const needs = dependencies.flatMap((needed) => positions.get(needed) ?? []);
    positions.set(text, all.push({ text, needs }) - 1);
  }
  return all;
}

function resourceOf(instances: readonly Instance[]): Group | Leaf {
  const keysOf = ({ address: { module, key }, deposed }: Change): string =>
    singleLine([...module, { key }].map((step) => keyText(step.key)).join('') + (deposed ? ' (deposed)' : ''));
  const [entry, change] = instances[0]!;
  const { mode, type, name } = change.address;
  const [title, caption] = [singleLine(name), singleLine(mode === 'managed' ? type : `${mode}.${type}`)];
  if (instances.length === 1) return { title: title + keysOf(change), caption, entry };
  const members = instances.map(([each, instance]) => ({ title: keysOf(instance) || title, caption: '', entry: each }));
  return { title, caption, members, links: [] };
}

function openGroup(title: string): OpenGroup {
  return { title: singleLine(title), caption: 'module', members: [], links: [] };
}

/** The seat of each module on the way down, and then of the resource. */
function seat(root: OpenGroup, modules: Map<string, Seat>, instances: readonly Instance[]): Seat[] {
  let [group, path] = [root, ''];
  const seats = instances[0]![1].address.module.map(({ name }) => {
    path += `.${name}`;
    const found = modules.get(path) ?? { group, position: group.members.push(openGroup(name)) - 1 };
    modules.set(path, found);
    group = group.members[found.position] as OpenGroup;
    return found;
  });
  return [...seats, { group, position: group.members.push(resourceOf(instances)) - 1 }];
}

export function treeOf(plan: Plan, nodes: readonly OutlineNode[]): Group {
  const resources = new Map<string, Instance[]>();
  const entries = new Map(reportedChanges(plan).map((change, entry) => [change, entry]));
  for (const change of plan.changes.filter((each) => entries.has(each))) {
    const [text, instance] = [declaredText(change.address), [entries.get(change)!, change] as const];
    if (!resources.get(text)?.push(instance)) resources.set(text, [instance]);
  }
  const declarations = withRemoved(nodes, plan);
  const root = openGroup('');
  const order = new Set([...declarations.map(({ text }) => text), ...resources.keys()]);
  const modules = new Map<string, Seat>();
  const seats = new Map<string, Seat[]>();
  for (const text of order) if (resources.has(text)) seats.set(text, seat(root, modules, resources.get(text)!));
  const linked = new Map<Seat, Set<Seat>>();
  for (const link of directLinks(declarations, ({ text }) => resources.has(text))) {
    const [waiter = [], needed = []] = link.map((position) => seats.get(declarations[position]!.text));
    // An arrow into or out of a module ends at the module's border.
    const depth = waiter.findIndex((each, level) => each !== needed[level]);
    linked.set(waiter[depth]!, (linked.get(waiter[depth]!) ?? new Set<Seat>()).add(needed[depth]!));
  }
  for (const [{ group, position }, needs] of linked)
    for (const needed of needs) group.links.push([position, needed.position]);
  return root;
}
