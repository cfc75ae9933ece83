// Edits of a state that involve no provider. Each returns a new state, or throws a `DiagnosticsError`.
import { didYouMean, failure, type DiagnosticsError } from '@clusterkit/hcl/internal';
import {
  compareAddresses,
  declaredText,
  selectorText,
  selects,
  type InstanceAddress,
  type Selector,
} from '../address.ts';
import { providerSource, withProviderSource } from '../provider-address.ts';
import { sameContent } from './state-format.ts';
import { isEmpty, type State, type StoredObject } from './state.ts';

/** In address order, with instances that have only deposed objects. The default is every instance. */
export function findInstances(state: State, selector: Selector = { module: [] }): InstanceAddress[] {
  const found = new Map<string, InstanceAddress>();
  for (const { address } of state.objects.values()) if (selects(selector, address)) found.set(address.text, address);
  return [...found.values()].sort(compareAddresses);
}

/** A sentence for an address that the state lacks. */
export function addressHint(state: State, text: string): string {
  const known = new Set(
    Array.from(state.objects.values(), ({ address }) => [address.text, declaredText(address)]).flat(),
  );
  return didYouMean(text, known).trim() || '"clusterkit state list" shows what it has.';
}

/** Forgets the instances, deposed objects included. */
export function removeInstances(state: State, addresses: readonly InstanceAddress[]): State {
  const removed = new Set(addresses.map(({ text }) => text));
  return { ...state, objects: new Map([...state.objects].filter(([, { address }]) => !removed.has(address.text))) };
}

/** The instance's object that is not deposed. */
export function currentObject(state: State, address: InstanceAddress): StoredObject {
  const object = state.objects.get(address.text);
  if (object !== undefined) return object;
  if (findInstances(state, selectorOf(address)).some(({ text }) => text === address.text)) {
    const detail = `${address.text} has only a deposed object, from a replacement that did not finish. Apply first.`;
    throw failure('state-deposed-only', 'No such resource instance', detail);
  }
  const detail = `The state has no ${address.text}. ${addressHint(state, address.text)}`;
  throw failure('state-no-instance', 'No such resource instance', detail);
}

function selectorOf(address: InstanceAddress): Selector {
  return { module: address.module, resource: address, key: address.key };
}

export function taint(state: State, address: InstanceAddress): State {
  if (address.mode !== 'managed') {
    const detail = `Only a managed resource is ever replaced, and ${address.text} is not one.`;
    throw failure('state-not-managed', 'Resource instance cannot be tainted', detail);
  }
  return withObject(state, { ...currentObject(state, address), tainted: true });
}

export function untaint(state: State, address: InstanceAddress): State {
  const object = currentObject(state, address);
  if (object.tainted) return withObject(state, { ...object, tainted: false });
  throw failure('state-not-tainted', 'Resource instance is not tainted', `${address.text} has no taint to remove.`);
}

function withObject(state: State, object: StoredObject): State {
  return { ...state, objects: new Map(state.objects).set(object.address.text, object) };
}

/** `from` and `to` are whole sources. Also gives the addresses of the resources that changed. */
export function replaceProvider(state: State, from: string, to: string): { state: State; resources: string[] } {
  const objects = new Map(state.objects);
  const changed: InstanceAddress[] = [];
  for (const [key, object] of state.objects) {
    if (providerSource(object.provider) !== from) continue;
    objects.set(key, { ...object, provider: withProviderSource(object.provider, to) });
    changed.push(object.address);
  }
  const resources = changed
    .sort(compareAddresses)
    .map((address) => selectorText({ ...selectorOf(address), key: undefined }));
  return { state: { ...state, objects }, resources: [...new Set(resources)] };
}

/** Throws unless `incoming` is a later version of `stored`, or the same one. */
export function checkPush(stored: State, incoming: State): void {
  if (isEmpty(stored) || stored.lineage === '' || incoming.lineage === '') return;
  const refusal = (problem: string): DiagnosticsError =>
    failure('state-push', 'Failed to write state', `${problem} To overwrite it all the same, pass -force.`);
  if (incoming.lineage !== stored.lineage) {
    throw refusal(
      `The new state has lineage "${incoming.lineage}", and the stored one an unrelated "${stored.lineage}".`,
    );
  }
  if (incoming.serial < stored.serial) {
    throw refusal(`The new state has serial ${incoming.serial}, and the stored one the newer serial ${stored.serial}.`);
  }
  if (incoming.serial === stored.serial && !sameContent(stored, incoming)) {
    throw refusal(`The stored state also has serial ${stored.serial}, but other contents.`);
  }
}
