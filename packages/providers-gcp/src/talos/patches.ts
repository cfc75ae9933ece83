import { resolve } from 'node:path';
import { ArgumentError, pathTo } from '@clusterkit/graph/provider';
import { didYouMean, numberValue, type Path } from '@clusterkit/hcl/internal';
import { readBounded } from '@clusterkit/hcl/internal/node';
import { applyOperation } from './json-patch.ts';
import { isList, isMapping, parseDocuments, sameTree, textOf, treeAt, type Mapping, type Tree } from './tree.ts';

/** Every other list is appended to. */
const REPLACED = new Set([
  'cluster.network.podSubnets',
  'cluster.network.serviceSubnets',
  'cluster.apiServer.auditPolicy',
  'NetworkRuleConfig.ingress',
  'NetworkRuleConfig.portSelector.ports',
]);

/** Items of these lists merge with an earlier one that agrees on the first of these keys that they have. */
const IDENTIFIED = new Map([
  ['machine.network.interfaces', ['interface', 'deviceSelector']],
  ['machine.network.interfaces.vlans', ['vlanId']],
  ['cluster.apiServer.admissionControl', ['name']],
  ['ExtensionServiceConfig.configFiles', ['mountPath']],
]);

/** Mappings whose values are text, so that even a bare `0` is set. */
const TEXT_MAPS = /^machine\.(?:sysctls|sysfs|node(?:Labels|Annotations|Taints))\.|\.(?:env|extraArgs)\./;

/** A node that gets its configuration from instance metadata has nobody to tell of a misspelt key. */
const SECTIONS: readonly (readonly [path: string[], keys: string])[] = [
  [[], 'version debug persist machine cluster'],
  [
    ['machine'],
    'type token ca acceptedCAs certSANs controlPlane kubelet pods network disks install files env time sysctls sysfs ' +
      'registries systemDiskEncryption features udev logging kernel seccompProfiles baseRuntimeSpecOverrides ' +
      'nodeLabels nodeAnnotations nodeTaints',
  ],
  [
    ['cluster'],
    'id secret controlPlane clusterName network token aescbcEncryptionSecret secretboxEncryptionSecret ca acceptedCAs ' +
      'aggregatorCA serviceAccount apiServer controllerManager proxy scheduler discovery etcd coreDNS ' +
      'externalCloudProvider extraManifests extraManifestHeaders inlineManifests adminKubeconfig ' +
      'allowSchedulingOnMasters allowSchedulingOnControlPlanes',
  ],
];

const kindOf = (document: Tree): string => textOf(treeAt(document, 'kind')) ?? '';
const identityOf = (document: Tree): string => `${kindOf(document)}/${textOf(treeAt(document, 'name')) ?? ''}`;
const deletes = (tree: Tree): tree is Mapping => treeAt(tree, '$patch') === 'delete';

function mergeLists(left: readonly Tree[], right: readonly Tree[], path: string): Tree[] {
  const items = [...left];
  for (const item of right) {
    const keys = deletes(item) ? [...item.keys()].filter((key) => key !== '$patch') : IDENTIFIED.get(path);
    const key = keys?.find((candidate) => treeAt(item, candidate));
    const index = key === undefined ? -1 : items.findIndex((old) => sameTree(treeAt(old, key), treeAt(item, key)));
    if (deletes(item)) {
      if (index < 0) throw new Error(`No item of ${path} matches the one that it deletes.`);
      items.splice(index, 1);
    } else if (index < 0) {
      items.push(item);
    } else {
      items[index] = merge(items[index], item, path);
    }
  }
  return items;
}

/** Talos cannot tell the number zero or an empty string from a field that is not set. */
function isUnset(tree: Tree, path: string): boolean {
  if (tree === null || typeof tree === 'string') return !tree;
  return textOf(tree) === '0' && !TEXT_MAPS.test(path);
}

function formOf(tree: Tree): string {
  if (isList(tree)) return 'a list';
  return isMapping(tree) ? 'a mapping' : 'a single value';
}

function merge(left: Tree | undefined, right: Tree, path: string): Tree {
  if (isUnset(right, path)) return left ?? right;
  if (left && formOf(left) !== formOf(right)) throw new Error(`${path} must be ${formOf(left)}.`);
  const base = REPLACED.has(path) ? undefined : left;
  if (isList(right)) return mergeLists(isList(base) ? base : [], right, path);
  if (!isMapping(right)) return right;
  const entries = new Map(isMapping(base) ? base : []);
  for (const [key, item] of right) {
    if (deletes(item)) entries.delete(key);
    else if (item !== null) entries.set(key, merge(entries.get(key), item, path ? `${path}.${key}` : key));
  }
  return entries;
}

function checkKeys(document: Tree): void {
  if (!isMapping(document)) throw new Error('Each document must be a mapping.');
  if (kindOf(document) !== '') return;
  for (const [path, keys] of SECTIONS) {
    const section = treeAt(document, ...path);
    const known = keys.split(' ');
    const stray = isMapping(section) ? [...section.keys()].find((key) => !known.includes(key)) : undefined;
    if (stray === undefined) continue;
    throw new Error(`Talos has no setting ${[...path, stray].join('.')}. ${didYouMean(stray, known).trim()}`.trim());
  }
}

function applyPatch(documents: Tree[], patch: Tree): void {
  const index = documents.findIndex((document) => identityOf(document) === identityOf(patch));
  if (deletes(patch)) {
    if (kindOf(patch) === '') throw new Error('A document that deletes must name a kind.');
    if (index >= 0) documents.splice(index, 1);
    return;
  }
  const before = documents[index];
  const after = isList(patch) ? patch.reduce(applyOperation, before ?? null) : patch;
  checkKeys(after);
  documents[index < 0 ? documents.length : index] = isList(patch) ? after : merge(before, patch, kindOf(patch));
}

/** Talos 1.12 refuses a chosen hostname beside the automatic one that it generates, so the chosen one wins. */
function settleHostname(documents: Tree[]): Tree[] {
  const machine = treeAt(
    documents.find((document) => kindOf(document) === ''),
    'machine',
  );
  const isChosen =
    treeAt(machine, 'network', 'hostname') || textOf(treeAt(machine, 'features', 'stableHostname')) === 'true';
  return documents.flatMap((document): Tree[] => {
    if (kindOf(document) !== 'HostnameConfig' || treeAt(document, 'auto') !== 'stable') return [document];
    if (treeAt(document, 'hostname')) return [new Map(document as Mapping).set('auto', 'off')];
    return isChosen ? [] : [document];
  });
}

function patchText(patch: string, directory: string): string {
  if (!patch.startsWith('@') && !/^[^\n [{][^\n ]*$/.test(patch)) return patch;
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readBounded(resolve(directory, patch.replace(/^@/, ''))));
  } catch {
    throw new Error('It starts with @ or is one word, so it names a file, which could not be read as UTF-8 text.');
  }
}

/** Applies strategic merge patches and JSON patches in order. A fault is blamed on its item of `config_patches`. */
export function withPatches(
  original: readonly Tree[],
  patches: readonly (string | null)[] | null,
  directory: string,
): Tree[] {
  const documents = [...original];
  for (const [index, patch] of (patches ?? []).entries()) {
    try {
      for (const document of parseDocuments(patchText(patch ?? '', directory))) applyPatch(documents, document);
    } catch (error) {
      const path: Path = [...pathTo('config_patches'), { kind: 'index', key: numberValue(index) }];
      throw new ArgumentError(path, `Invalid patch config_patches[${index}]`, (error as Error).message);
    }
  }
  return settleHostname(documents);
}
