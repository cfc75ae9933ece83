import { compareStrings } from '@clusterkit/hcl/internal';

export type ResourceMode = 'managed' | 'data' | 'ephemeral';

export const TYPE_NOUNS: Readonly<Record<ResourceMode, string>> = {
  managed: 'resource type',
  data: 'data source',
  ephemeral: 'ephemeral resource',
};

/** A `count` index, a `for_each` key, or undefined for a single instance. */
export type InstanceKey = number | string | undefined;

export interface ModuleStep {
  readonly name: string;
  readonly key: InstanceKey;
}

/** A resource as its module declares it. */
export interface ResourceName {
  readonly mode: ResourceMode;
  readonly type: string;
  readonly name: string;
}

/** One instance of a resource in one instance of a module. */
export interface InstanceAddress extends ResourceName {
  readonly module: readonly ModuleStep[];
  readonly key: InstanceKey;
  /** As Terraform prints it; the key of every map of instances. */
  readonly text: string;
}

/** A module or a resource as users write it in `-target` or `moved`. An absent key may stand for every instance. */
export interface Selector {
  readonly module: readonly ModuleStep[];
  readonly resource?: ResourceName;
  readonly key?: InstanceKey;
}

const escapes: ReadonlyMap<string, string> = new Map([
  ['\n', '\\n'],
  ['\r', '\\r'],
  ['\t', '\\t'],
  ['"', '\\"'],
  ['\\', '\\\\'],
  ['$', '$$'],
  ['%', '%%'],
]);

function escapeCharacter(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  return escapes.get(character) ?? (code > 0xffff ? `\\U${hex.padStart(8, '0')}` : `\\u${hex.padStart(4, '0')}`);
}

/** A string as an HCL literal. */
export function quoted(text: string): string {
  // Most keys are plain, and Unicode classes are slow to compile.
  if (/^[\w ./:@-]*$/.test(text)) return `"${text}"`;
  return `"${text.replace(/["\\]|[$%](?=\{)|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, escapeCharacter)}"`;
}

/** `[0]`, `["a"]`, or nothing. */
export function keyText(key: InstanceKey): string {
  if (key === undefined) return '';
  return `[${typeof key === 'number' ? key : quoted(key)}]`;
}

export function resourceText({ mode, type, name }: ResourceName): string {
  return mode === 'managed' ? `${type}.${name}` : `${mode}.${type}.${name}`;
}

/** Empty for the root module. */
export function moduleText(steps: readonly ModuleStep[]): string {
  let text = '';
  for (const { name, key } of steps) text += `${text && '.'}module.${name}${keyText(key)}`;
  return text;
}

export function selectorText({ module, resource, key }: Selector): string {
  if (resource === undefined) return moduleText(module);
  const local = resourceText(resource) + keyText(key);
  return module.length === 0 ? local : `${moduleText(module)}.${local}`;
}

export function instanceAddress(
  module: readonly ModuleStep[],
  resource: ResourceName,
  key?: InstanceKey,
): InstanceAddress {
  const { mode, type, name } = resource;
  return { module, mode, type, name, key, text: selectorText({ module, resource, key }) };
}

/** The address with no key at all, as the `dependencies` of a state have it. */
export function declaredText(
  address: ResourceName & { readonly module: readonly { readonly name: string }[] },
): string {
  let prefix = '';
  for (const { name } of address.module) prefix += `module.${name}.`;
  return prefix + resourceText(address);
}

/** No key, then indexes, then strings. */
export function compareKeys(a: InstanceKey, b: InstanceKey): number {
  if (a === b) return 0;
  if (a === undefined) return -1;
  if (b === undefined) return 1;
  if (typeof a === 'number') return typeof b === 'number' ? a - b : -1;
  return typeof b === 'number' ? 1 : compareStrings(a, b);
}

/** Shallow modules come before deep ones. */
export function compareModules(a: readonly ModuleStep[], b: readonly ModuleStep[]): number {
  if (a.length !== b.length || a === b) return a.length - b.length;
  for (let index = 0; index < a.length; index++) {
    const left = a[index]!;
    const right = b[index]!;
    const order = compareStrings(left.name, right.name) || compareKeys(left.key, right.key);
    if (order !== 0) return order;
  }
  return 0;
}

const modeOrder: Readonly<Record<ResourceMode, number>> = { ephemeral: 0, data: 1, managed: 2 };

/** The order of plans and of `state list`. */
export function compareAddresses(a: InstanceAddress, b: InstanceAddress): number {
  return (
    compareModules(a.module, b.module) ||
    modeOrder[a.mode] - modeOrder[b.mode] ||
    compareStrings(a.type, b.type) ||
    compareStrings(a.name, b.name) ||
    compareKeys(a.key, b.key)
  );
}

function sameResource(a: ResourceName, b: ResourceName): boolean {
  return a.name === b.name && a.type === b.type && a.mode === b.mode;
}

/** As `-target` matches: only the selector's last key may be left out to mean every instance. */
export function selects({ module, resource, key }: Selector, address: InstanceAddress): boolean {
  if (resource !== undefined) {
    return (
      sameResource(resource, address) &&
      (key === undefined || key === address.key) &&
      compareModules(module, address.module) === 0
    );
  }
  return module.every((step, index) => {
    const other = address.module[index];
    const anyKey = step.key === undefined && index === module.length - 1;
    return step.name === other?.name && (anyKey || step.key === other.key);
  });
}
