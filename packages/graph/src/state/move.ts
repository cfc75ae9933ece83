// `state mv`: gives a module instance, a whole resource or one resource instance another address.
import { failure, type DiagnosticsError } from '@clusterkit/hcl';
import {
  compareModules,
  declaredText,
  instanceAddress,
  moduleText,
  selectorText,
  selects,
  type InstanceAddress,
  type Selector,
} from '../address.ts';
import { addressHint } from './operations.ts';
import { objectKey, type State, type StoredObject } from './state.ts';

export interface MoveResult {
  /** Without the moved objects, unless it is also the destination. */
  readonly source: State;
  readonly destination: State;
  /** One for each module, resource or instance that moved. */
  readonly moves: readonly { readonly from: string; readonly to: string }[];
}

interface Mapping {
  /** Undefined for an address that stays. */
  readonly target: (address: InstanceAddress) => InstanceAddress | undefined;
  /** The address of the thing that moves as one, which must be free at the destination. */
  readonly unit: (address: InstanceAddress) => string;
  /** Whether an entry of `dependencies` names what moves. */
  readonly concerns: (dependency: string) => boolean;
}

export function moveInState(source: State, from: Selector, to: Selector, destination: State = source): MoveResult {
  const mapping = from.resource === undefined ? moduleMapping(from, to) : resourceMapping(source, from, to);
  const staying = new Map<string, StoredObject>();
  const moved: StoredObject[] = [];
  const moves = new Map<string, string>();
  for (const [key, object] of source.objects) {
    const address = mapping.target(object.address);
    if (address === undefined) {
      staying.set(key, object);
    } else {
      moved.push({ ...object, address });
      moves.set(mapping.unit(object.address), mapping.unit(address));
    }
  }
  if (moved.length === 0) {
    const detail = `Nothing in the state is at ${selectorText(from)}. ${addressHint(source, selectorText(from))}`;
    throw failure('state-move-source', 'Invalid source address', detail);
  }

  const arriving = new Set(moves.values());
  const residents = new Map<string, string>();
  for (const { address, provider } of destination.objects.values()) {
    if (arriving.has(mapping.unit(address))) throw invalidTarget(from, to, `the state already has ${address.text}`);
    residents.set(resourceOf(address), provider);
  }
  const objects = new Map(destination === source ? staying : destination.objects);
  for (const object of moved) {
    // The instances of a resource share one provider configuration.
    objects.set(objectKey(object), {
      ...object,
      provider: residents.get(resourceOf(object.address)) ?? object.provider,
    });
  }
  // As in OpenTofu, a list that names the old address is dropped whole; the next apply records it again.
  for (const [key, object] of objects) {
    if (object.deposed === undefined && object.dependencies.some(mapping.concerns)) {
      objects.set(key, { ...object, dependencies: [] });
    }
  }
  const result = { ...destination, objects };
  return {
    source: destination === source ? result : { ...source, objects: staying },
    destination: result,
    moves: Array.from(moves, ([old, fresh]) => ({ from: old, to: fresh })),
  };
}

function resourceOf(address: InstanceAddress): string {
  return selectorText({ module: address.module, resource: address });
}

function invalidTarget(from: Selector, to: Selector, reason: string): DiagnosticsError {
  const detail = `Cannot move ${selectorText(from)} to ${selectorText(to)}: ${reason}.`;
  return failure('state-move-target', 'Invalid target address', detail);
}

function moduleMapping(from: Selector, to: Selector): Mapping {
  if (to.resource !== undefined) throw invalidTarget(from, to, 'a module can move only to a module');
  const depth = from.module.length;
  const prefix = `${moduleText(from.module)}.`;
  return {
    target: (address) =>
      compareModules(address.module.slice(0, depth), from.module) === 0
        ? instanceAddress([...to.module, ...address.module.slice(depth)], address, address.key)
        : undefined,
    unit: ({ module }) => moduleText(module),
    concerns: (dependency) => dependency.startsWith(prefix),
  };
}

function resourceMapping(source: State, from: Selector, to: Selector): Mapping {
  const { resource: old } = from;
  const { resource: fresh } = to;
  if (old === undefined || fresh === undefined) throw invalidTarget(from, to, 'a resource can move only to a resource');
  if (old.mode !== fresh.mode)
    throw invalidTarget(from, to, `a ${old.mode} resource cannot become a ${fresh.mode} one`);
  if (old.type !== fresh.type) throw invalidTarget(from, to, 'the resource types differ');

  const declared = declaredText({ ...old, module: from.module });
  const concerns = (dependency: string): boolean => dependency === declared;
  const fromText = selectorText(from);
  if (from.key !== undefined || [...source.objects.values()].some(({ address }) => address.text === fromText)) {
    const target = instanceAddress(to.module, fresh, to.key);
    return { target: ({ text }) => (text === fromText ? target : undefined), unit: ({ text }) => text, concerns };
  }
  return {
    target(address) {
      if (!selects(from, address)) return undefined;
      if (to.key !== undefined)
        throw invalidTarget(from, to, 'it has keys, so name one instance or give the target none');
      return instanceAddress(to.module, fresh, address.key);
    },
    unit: resourceOf,
    concerns,
  };
}
