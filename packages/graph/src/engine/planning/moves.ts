import type { Diagnostics, Range } from '@clusterkit/hcl';
import { declaredText, instanceAddress, moduleText, resourceText } from '../../address.ts';
import type { InstanceAddress, InstanceKey, ResourceName, Selector } from '../../address.ts';
import { objectKey, type StoredObject } from '../../state/state.ts';
import { groupBy } from '../../grouping.ts';
import type { Graph } from '../graph/graph.ts';
import { placeAt, type Place } from '../graph/nodes.ts';
import { sortTopologically } from '../scheduling/topology.ts';
import { ANY, StepTree, type Step } from './step-tree.ts';

interface Statement {
  /** How many leading steps are those of the declaring module. */
  readonly depth: number;
  readonly from: readonly Step[];
  readonly to: readonly Step[];
  /** Undefined when a module moves. */
  readonly resource: ResourceName | undefined;
  readonly range: Range | undefined;
  /** For a move that nobody wrote: the ends of written ones, which take its place where they apply. */
  readonly unless?: readonly (readonly Step[])[];
}

export interface Moves {
  readonly objects: Map<string, StoredObject>;
  /** Where each moved instance was, by the text of its new address. */
  readonly origins: ReadonlyMap<string, InstanceAddress>;
}

const declared = (steps: readonly Step[]): string => steps.map(({ name }) => name).join('.');
const moduleSteps = (steps: Selector['module']): Step[] =>
  steps.map(({ name, key }) => ({ name: `module.${name}`, key }));
const stepsOf = (address: InstanceAddress): Step[] => [
  ...moduleSteps(address.module),
  { name: resourceText(address), key: address.key },
];
const anyInstanceOf = (path: readonly string[]): Step[] => path.map((name) => ({ name: `module.${name}`, key: ANY }));

function startsWith(steps: readonly Step[], prefix: readonly Step[]): boolean {
  return prefix.every(({ name, key }, index) => {
    const step = steps[index];
    return step?.name === name && (key === step.key || key === ANY || step.key === ANY);
  });
}

function writtenStatements({ module, path }: Place): Statement[] {
  return module.moved.map(({ from, to, range }) => {
    const [source, destination] = [from, to].map((end): Step[] => [
      ...anyInstanceOf(path),
      ...moduleSteps(end.module),
      ...(end.resource ? [{ name: resourceText(end.resource), key: end.key }] : []),
    ]) as [Step[], Step[]];
    const whole = source.at(-1)!.key === undefined && destination.at(-1)!.key === undefined;
    const widen = (steps: Step[]): Step[] => (whole ? steps.with(-1, { name: steps.at(-1)!.name, key: ANY }) : steps);
    return { depth: path.length, from: widen(source), to: widen(destination), resource: to.resource, range };
  });
}

/** Adding or removing `count` moves the one instance to or from index 0. */
function impliedStatements(graph: Graph, objects: Iterable<StoredObject>, written: readonly Statement[]): Statement[] {
  // As in OpenTofu, moving a resource also mentions the module that holds it.
  const ends = written.flatMap(({ from, to, resource }) =>
    resource ? [from, to, from.slice(0, -1), to.slice(0, -1)] : [from, to],
  );
  const mentions = groupBy(ends, declared);
  const statements = new Map<string, Statement>();
  const consider = (place: Place, name: string, key: InstanceKey): void => {
    const node = key === undefined || key === 0 ? place.nodes.get(name) : undefined;
    if (node?.kind !== 'resource' && node?.kind !== 'call') return;
    const kind = (node.kind === 'call' ? node.call : node.resource).repetition?.kind;
    const wanted = kind === 'count' ? 0 : undefined;
    if (kind === 'for_each' || key === wanted || statements.has(node.text)) return;
    const end = (endKey: InstanceKey): Step[] => [...anyInstanceOf(place.path), { name, key: endKey }];
    const resource = node.kind === 'resource' ? node.resource : undefined;
    const unless = mentions.get(node.text);
    statements.set(node.text, {
      depth: place.path.length,
      from: end(key),
      to: end(wanted),
      resource,
      range: node.range,
      unless,
    });
  };
  for (const group of groupBy(objects, ({ address }) => declaredText(address)).values()) {
    const first = group[0]!;
    const places = [
      graph.root,
      ...first.address.module.map((_, index, all) => placeAt(graph.root, all.slice(0, index + 1))),
    ];
    const name = resourceText(first.address);
    for (const { address } of group) {
      address.module.forEach(
        (step, index) => places[index] && consider(places[index], `module.${step.name}`, step.key),
      );
      if (places.at(-1)) consider(places.at(-1)!, name, address.key);
    }
  }
  return [...statements.values()];
}

/** Whether `later` must wait for `earlier`, because one moves something into or out of a module that the other moves. */
function waitsForNested(later: Statement, earlier: Statement): boolean {
  const within = (inner: readonly Step[], outer: readonly Step[]): boolean =>
    inner.length > outer.length && startsWith(inner, outer);
  const nested =
    within(later.from, earlier.to) ||
    within(later.to, earlier.to) ||
    within(earlier.from, later.from) ||
    within(earlier.to, later.from);
  // A module that only changes its key matches what is declared inside it both before and after.
  return nested && (later.depth >= earlier.depth || declared(later.from) !== declared(later.to));
}

function inOrder(statements: readonly Statement[], diagnostics: Diagnostics): Statement[] {
  const [sources, destinations] = [new StepTree<number>(), new StepTree<number>()];
  statements.forEach(({ from, to }, index) => {
    sources.at(from).add(index);
    destinations.at(to).add(index);
  });
  const followers = statements.map(({ to }, index) => sources.matching(to).filter((next) => next !== index));
  statements.forEach((outer, index) => {
    if (outer.resource) return;
    const inside = [outer.from, outer.to].flatMap((end) => [...sources.under(end), ...destinations.under(end)]);
    for (const inner of new Set(inside)) {
      if (inner === index) continue;
      if (waitsForNested(statements[inner]!, outer)) followers[index]!.push(inner);
      if (waitsForNested(outer, statements[inner]!)) followers[inner]!.push(index);
    }
  });
  const { order, cycle } = sortTopologically(followers);
  if (cycle) {
    const detail = `These moves form a circle, so none can go first: ${cycle.map((index) => declared(statements[index]!.from)).join(', ')}.`;
    diagnostics.error('moved-cycle', 'Cyclic dependency in move statements', detail, statements[cycle[0]!]!.range);
    diagnostics.throwIfFailed();
  }
  return order.map((index) => statements[index]!);
}

function destinationOf({ from, to, depth, resource }: Statement, address: InstanceAddress): InstanceAddress {
  const steps = stepsOf(address);
  const keyOf = ({ key }: Step, index: number): InstanceKey =>
    key === ANY ? (steps[index < depth ? index : from.length - 1]!.key as InstanceKey) : key;
  const moved = to.map((step, index) => ({ name: step.name.slice('module.'.length), key: keyOf(step, index) }));
  if (resource) return instanceAddress(moved.slice(0, -1), resource, moved.at(-1)!.key);
  return instanceAddress([...moved, ...address.module.slice(from.length)], address, address.key);
}

/** What a statement moves as one: an instance, a resource, or the resources directly in one instance of a module. */
function unitOf({ to, resource }: Statement, { module, text }: InstanceAddress): string {
  return resource && to.at(-1)!.key !== ANY ? text : moduleText(module);
}

/** Carries out every `moved` block, and the moves that a change of `count` implies, on a copy of the objects. */
export function applyMoves(graph: Graph, stored: ReadonlyMap<string, StoredObject>, diagnostics: Diagnostics): Moves {
  const written = graph.places.flatMap(writtenStatements);
  const statements = [...written, ...impliedStatements(graph, stored.values(), written)];
  const objects = new Map(stored);
  const origins = new Map<string, InstanceAddress>();
  if (statements.length === 0) return { objects, origins };
  const tree = new StepTree<StoredObject>();
  for (const object of stored.values()) tree.at(stepsOf(object.address)).add(object);

  for (const statement of inOrder(statements, diagnostics)) {
    const { from, to, resource, unless = [], range } = statement;
    const occupied = new Set(tree.under(to).map(({ address }) => unitOf(statement, address)));
    for (const object of tree.under(from)) {
      const holder = stepsOf(object.address).slice(0, resource ? -1 : from.length);
      if (unless.some((end) => startsWith(end, holder))) continue;
      const address = destinationOf(statement, object.address);
      if (address.text === object.address.text) continue;
      if (occupied.has(unitOf(statement, address))) {
        const detail = `${object.address.text} cannot move to ${address.text}, because something is there already. It keeps its address, and may be planned for destruction; "clusterkit state mv" or "state rm" can settle this.`;
        diagnostics.warning('move-blocked', 'Unresolved resource instance address changes', detail, range);
        continue;
      }
      const moved = { ...object, address };
      tree.at(stepsOf(object.address)).delete(object);
      objects.delete(objectKey(object));
      tree.at(stepsOf(address)).add(moved);
      objects.set(objectKey(moved), moved);
      origins.set(address.text, origins.get(object.address.text) ?? object.address);
    }
  }
  return { objects, origins };
}
