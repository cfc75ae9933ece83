// .terraform.lock.hcl, which OpenTofu reads and writes too.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareStrings, decodeSource, Diagnostics, failure, parse, quote } from '@clusterkit/hcl/internal';
import type { Block } from '@clusterkit/hcl/internal';
import { systemProblem } from '../../failures.ts';
import { parseProviderSource, publicRegistries, sourceText } from '../../provider-address.ts';
import { constantString, listItems } from '../../terraform/arguments.ts';
import { parseVersion } from '../../versions.ts';
import type { Release } from './package.ts';

export const LOCK_FILE = '.terraform.lock.hcl';
const HEADER = '# Written by "clusterkit init". OpenTofu can use this file as it is.\n';

export interface Lock extends Release {
  readonly constraints: string;
  readonly hashes: readonly string[];
}

export interface LockFile {
  /** The comments that it starts with. */
  readonly header: string;
  /** By address. */
  readonly locks: ReadonlyMap<string, Lock>;
}

function readLock({ labels, body, headerRange }: Block, diagnostics: Diagnostics): Lock | undefined {
  const shape = { attributes: ['version', 'constraints', 'hashes'], required: ['version'] };
  const { attributes } = body.content(shape, diagnostics);
  const [address = ''] = labels;
  const source = parseProviderSource(address);
  const version = constantString(attributes.get('version'), diagnostics);
  const listed = attributes.get('hashes');
  const hashes = (listed ? listItems(listed, diagnostics) : []).flatMap(
    (expression) => constantString({ ...listed!, expression }, diagnostics) ?? [],
  );
  if (version === undefined) return undefined;
  if (source && sourceText(source) === address && parseVersion(version))
    return { address, version, hashes, constraints: constantString(attributes.get('constraints'), diagnostics) ?? '' };
  const detail = 'An entry needs a whole source in lower case and a version. Remove it, and run "clusterkit init".';
  diagnostics.error('invalid-lock-file', 'Invalid provider lock', detail, headerRange);
  return undefined;
}

/** Throws a `DiagnosticsError`. */
export function parseLockFile(bytes: Uint8Array): LockFile {
  const diagnostics = new Diagnostics();
  const source = decodeSource(LOCK_FILE, bytes, diagnostics);
  const body = parse(source, diagnostics);
  diagnostics.throwIfFailed();
  const locks = new Map<string, Lock>();
  for (const block of body.content({ blocks: new Map([['provider', ['source']]]) }, diagnostics).blocks) {
    const lock = readLock(block, diagnostics);
    if (lock && locks.has(lock.address))
      diagnostics.error('invalid-lock-file', 'Duplicate provider lock', 'Keep one of the two.', block.headerRange);
    if (lock) locks.set(lock.address, lock);
  }
  diagnostics.throwIfFailed();
  return { header: /^(#.*\n)+/.exec(source.text.replaceAll('\r\n', '\n'))?.[0] ?? HEADER, locks };
}

export function readLockFile(directory: string): LockFile {
  let bytes: Buffer;
  try {
    bytes = readFileSync(join(directory, LOCK_FILE));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return { header: HEADER, locks: new Map() };
    throw failure('invalid-lock-file', 'Cannot read the lock file', `${LOCK_FILE}: ${systemProblem(error)}.`);
  }
  return parseLockFile(bytes);
}

/** The entry for a source, under either public registry: Terraform's lock files name the other one. */
export function lockFor({ locks }: LockFile, source: string, registry: string | undefined): Lock | undefined {
  return [registry, ...publicRegistries].map((host) => locks.get(sourceText({ source, registry: host }))).find(Boolean);
}

function lockText({ address, version, constraints, hashes }: Lock): string {
  const lines = constraints
    ? [`version     = ${quote(version)}`, `constraints = ${quote(constraints)}`]
    : [`version = ${quote(version)}`];
  const sorted = [...new Set(hashes)].sort();
  const list = sorted.length === 0 ? [] : ['hashes = [', ...sorted.map((hash) => `  ${quote(hash)},`), ']'];
  return `\nprovider ${quote(address)} {\n${[...lines, ...list].map((line) => `  ${line}\n`).join('')}}\n`;
}

export function lockFileText({ header, locks }: LockFile): string {
  // Part by part, so that hashicorp/x comes before hashicorp-labs/x.
  const key = ({ address }: Lock): string => address.replaceAll('/', '\0');
  const sorted = [...locks.values()].sort((a, b) => compareStrings(key(a), key(b)));
  return header + sorted.map(lockText).join('');
}
