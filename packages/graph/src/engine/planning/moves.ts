import type { Diagnostics, Range } from '@clusterkit/hcl';
import { declaredText, instanceAddress, resourceText } from '../../address.ts';
import type { InstanceAddress, InstanceKey, ResourceName, Selector } from '../../address.ts';
import { objectKey, type StoredObject } from '../../state/state.ts';
import { groupBy } from '../grouping.ts';
import type { Graph } from '../graph/graph.ts';
import { placeAt, type Place } from '../graph/nodes.ts';
import { sortTopologically } from '../scheduling/topology.ts';

/** In a pattern: whichever key the object has, which it then keeps. */
const ANY = Symbol('any key');

interface Step {
  /** `module.NAME`, or the resource's text. */
  readonly name: string;
  readonly key: InstanceKey | typeof ANY;
}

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
function impliedStatements(graph: Graph, groups: Groups, written: readonly Statement[]): Statement[] {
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
  for (const group of groups.values()) {
    const [first] = group.values();
    if (!first) continue;
    const places = [
      graph.root,
      ...first.address.module.map((_, index, all) => placeAt(graph.root, all.slice(0, index + 1))),
    ];
    const name = resourceText(first.address);
    for (const { address } of group.values()) {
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
  const numbered = statements.map((statement, index) => ({ ...statement, index }));
  const bySource = groupBy(numbered, ({ from }) => declared(from));
  const followers = numbered.map(({ to, index }) =>
    (bySource.get(declared(to)) ?? []).flatMap((next) =>
      next.index !== index && startsWith(next.from, to) ? [next.index] : [],
    ),
  );
  for (const moduleMove of numbered.filter(({ resource }) => !resource)) {
    for (const other of numbered) {
      if (waitsForNested(other, moduleMove)) followers[moduleMove.index]!.push(other.index);
      if (other.resource && waitsForNested(moduleMove, other)) followers[other.index]!.push(moduleMove.index);
    }
  }
  const { order, cycle } = sortTopologically(followers);
  if (cycle) {
    const detail = `These moves form a circle, so none can go first: ${cycle.map((index) => declared(statements[index]!.from)).join(', ')}.`;
    diagnostics.error('moved-cycle', 'Cyclic dependency in move statements', detail, statements[cycle[0]!]!.range);
    diagnostics.throwIfFailed();
  }
  return order.map((index) => statements[index]!);
}

/** Objects by their address without keys, then by `objectKey`. */
type Groups = Map<string, Map<string, StoredObject>>;

function insert(groups: Groups, object: StoredObject): void {
  const text = declaredText(object.address);
  groups.set(text, (groups.get(text) ?? new Map<string, StoredObject>()).set(objectKey(object), object));
}

function objectsMatching(groups: Groups, pattern: readonly Step[], isResource: boolean): StoredObject[] {
  const text = declared(pattern);
  const candidates = isResource
    ? [groups.get(text)]
    : [...groups].map(([name, group]) => (name.startsWith(`${text}.`) ? group : undefined));
  const { key } = pattern.at(-1)!;
  return candidates
    .flatMap((group) => [...(group?.values() ?? [])])
    .filter(
      ({ address }) => (!isResource || key === ANY || key === address.key) && startsWith(stepsOf(address), pattern),
    );
}

function destinationOf({ from, to, depth, resource }: Statement, address: InstanceAddress): InstanceAddress {
  const steps = stepsOf(address);
  const keyOf = ({ key }: Step, index: number): InstanceKey =>
    key === ANY ? (steps[index < depth ? index : from.length - 1]!.key as InstanceKey) : key;
  const moved = to.map((step, index) => ({ name: step.name.slice('module.'.length), key: keyOf(step, index) }));
  if (resource) return instanceAddress(moved.slice(0, -1), resource, moved.at(-1)!.key);
  return instanceAddress([...moved, ...address.module.slice(from.length)], address, address.key);
}

/** What a statement moves as one: an instance, a resource, or an instance of a module. */
function unitOf({ to, resource }: Statement, address: InstanceAddress): string {
  const steps = stepsOf(address).slice(0, to.length);
  const keyed = resource && to.at(-1)!.key === ANY ? steps.slice(0, -1) : steps;
  return JSON.stringify(keyed.map(({ key }) => key ?? null));
}

/** Carries out every `moved` block, and the moves that a change of `count` implies, on a copy of the objects. */
export function applyMoves(graph: Graph, stored: ReadonlyMap<string, StoredObject>, diagnostics: Diagnostics): Moves {
  const written = graph.places.flatMap(writtenStatements);
  const groups: Groups = new Map();
  for (const object of stored.values()) insert(groups, object);
  const objects = new Map(stored);
  const origins = new Map<string, InstanceAddress>();

  for (const statement of inOrder([...written, ...impliedStatements(graph, groups, written)], diagnostics)) {
    const { from, to, resource, unless = [], range } = statement;
    const occupied = new Set(objectsMatching(groups, to, !!resource).map(({ address }) => unitOf(statement, address)));
    for (const object of objectsMatching(groups, from, !!resource)) {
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
      groups.get(declaredText(object.address))!.delete(objectKey(object));
      objects.delete(objectKey(object));
      insert(groups, moved);
      objects.set(objectKey(moved), moved);
      origins.set(address.text, origins.get(object.address.text) ?? object.address);
    }
  }
  return { objects, origins };
}
