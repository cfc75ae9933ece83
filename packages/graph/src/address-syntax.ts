import { asTraversal, Diagnostics, failure, parseExpression } from '@clusterkit/hcl';
import type { Traversal, Value } from '@clusterkit/hcl';
import { instanceAddress } from './address.ts';
import type { InstanceAddress, InstanceKey, ModuleStep, ResourceMode, ResourceName, Selector } from './address.ts';

/** An address whose keys are still of any kind: values in a traversal, expressions in an `import` block. */
export interface AddressParts<Key> {
  readonly module: readonly { readonly name: string; readonly key?: Key }[];
  readonly resource?: ResourceName;
  readonly key?: Key;
  /** The steps after the resource instance. */
  readonly rest: readonly (string | Key)[];
}

const addressForm =
  'An address is TYPE.NAME, data.TYPE.NAME or module.NAME. Each may be followed by one key, such as [0] or ["a"], and a module by an address inside it.';

/** Undefined when the names and keys do not start with an address. */
export function splitAddress<Key extends object>(steps: readonly (string | Key)[]): AddressParts<Key> | undefined {
  let at = 0;
  const takeName = (): string | undefined => {
    const step = steps[at++];
    return typeof step === 'string' ? step : undefined;
  };
  const takeKey = (): Key | undefined => {
    const step = steps[at];
    if (step === undefined || typeof step === 'string') return undefined;
    at++;
    return step;
  };

  const module: { name: string; key?: Key }[] = [];
  while (steps[at] === 'module') {
    at++;
    const name = takeName();
    if (name === undefined) return undefined;
    module.push({ name, key: takeKey() });
  }
  if (at === steps.length) return { module, rest: [] };

  const prefix = steps[at];
  const mode: ResourceMode = prefix === 'data' || prefix === 'ephemeral' ? prefix : 'managed';
  if (mode !== 'managed') at++;
  const type = takeName();
  const name = takeName();
  if (type === undefined || name === undefined) return undefined;
  const key = takeKey();
  return { module, resource: { mode, type, name }, key, rest: steps.slice(at) };
}

function isKey(value: Value | undefined): boolean {
  if (value === undefined || value.kind === 'string') return true;
  return value.kind === 'number' && Number.isSafeInteger(value.value);
}

function keyOf(value: Value | undefined): InstanceKey {
  if (value?.kind === 'string') return value.value;
  return value?.kind === 'number' && typeof value.value === 'number' ? value.value : undefined;
}

/** Reports a traversal that is no address, and returns undefined for it. */
export function selectorFromTraversal(traversal: Traversal, diagnostics: Diagnostics): Selector | undefined {
  const steps = traversal.steps.map((step) => (step.kind === 'attribute' ? step.name : step.key));
  const parts = splitAddress<Value>([traversal.root, ...steps]);
  if (parts === undefined || parts.rest.length > 0) {
    diagnostics.error('invalid-address', 'Invalid address', addressForm, traversal.range);
    return undefined;
  }
  if (!isKey(parts.key) || !parts.module.every(({ key }) => isKey(key))) {
    const detail = 'An instance key is a whole number or a quoted string.';
    diagnostics.error('invalid-address', 'Invalid address', detail, traversal.range);
    return undefined;
  }
  const module = parts.module.map(({ name, key }): ModuleStep => ({ name, key: keyOf(key) }));
  return parts.resource === undefined ? { module } : { module, resource: parts.resource, key: keyOf(parts.key) };
}

/** Reads an address as it is typed after `-target`. Throws a `DiagnosticsError`. */
export function parseSelector(text: string): Selector {
  const diagnostics = new Diagnostics();
  const traversal = asTraversal(parseExpression({ name: '<address>', text }, diagnostics));
  const selector = traversal && diagnostics.errorCount === 0 && selectorFromTraversal(traversal, diagnostics);
  if (selector) return selector;
  const hint = /\[[^"\d]/.test(text) ? " A shell removes the quotes of a key unless the whole address is in '…'." : '';
  throw failure('invalid-address', `Invalid address ${JSON.stringify(text)}`, addressForm + hint);
}

/** Throws a `DiagnosticsError`. */
export function parseInstanceAddress(text: string): InstanceAddress {
  const { module, resource, key } = parseSelector(text);
  if (resource !== undefined) return instanceAddress(module, resource, key);
  const detail = `This names a module. Name one resource instance in it, such as ${text}.TYPE.NAME.`;
  throw failure('invalid-address', `Invalid address ${JSON.stringify(text)}`, detail);
}
