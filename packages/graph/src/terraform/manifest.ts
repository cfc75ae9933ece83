// .terraform/modules/modules.json, in which `init` records where each call's module is.
import { posix, relative, resolve, sep } from 'node:path';
import { failure } from '@clusterkit/hcl';
import type { Range } from '@clusterkit/hcl';
import { allows, type VersionConstraint } from '../versions.ts';
import { sourceText, type PackageSource } from './module-source.ts';
import { publicRegistries } from '../provider-address.ts';

/** The manifest's name among a configuration's files, wherever the data folder is. */
export const manifestFile = '.terraform/modules/modules.json';

/** The field names are OpenTofu's. */
export interface ManifestRecord {
  readonly Key: string;
  readonly Source: string;
  readonly Version?: string;
  readonly Dir: string;
}

export interface PackageRequest {
  /** The names of the calls from the root, joined by dots. */
  readonly key: string;
  readonly source: PackageSource;
  readonly constraints: readonly VersionConstraint[];
  readonly range: Range;
}

export interface PackageLocation {
  /** The module's folder, from the root module. */
  readonly directory: string;
  /** The top folder of its package, which local paths may not leave. */
  readonly packageRoot?: string;
}

function relativePath(root: string, path: string): string {
  return relative(root, resolve(root, path)).split(sep).join('/') || '.';
}

/** Where packages are installed, as a path from the root module. */
export function modulesFolder(root: string, dataDirectory: string = '.terraform'): string {
  return posix.join(relativePath(root, dataDirectory), 'modules');
}

export function installedLocation(root: string, folder: string, { Key, Dir }: ManifestRecord): PackageLocation {
  const directory = relativePath(root, Dir);
  const top = posix.join(folder, Key);
  return { directory, packageRoot: `${directory}/`.startsWith(`${top}/`) ? top : undefined };
}

function isRecord(value: unknown): value is ManifestRecord {
  if (typeof value !== 'object' || value === null) return false;
  const { Key, Source, Dir, Version = '' }: Partial<Record<keyof ManifestRecord, unknown>> = value;
  return [Key, Source, Dir, Version].every((field) => typeof field === 'string');
}

/** A damaged manifest counts as empty, since the remedy is the same: `init` writes it again. */
export function parseManifest(text: string | undefined): Map<string, ManifestRecord> {
  let json: unknown;
  try {
    json = JSON.parse(text ?? '{}');
  } catch {
    return new Map();
  }
  const records: unknown = typeof json === 'object' && json !== null && 'Modules' in json ? json.Modules : [];
  return new Map((Array.isArray(records) ? records : []).filter(isRecord).map((record) => [record.Key, record]));
}

/** Why what is installed will not do; undefined if it will. */
export function staleness(record: ManifestRecord, { source, constraints }: PackageRequest): string | undefined {
  // Terraform records the same address under its own registry, and old releases record it without a host.
  const hostless = (text: string): string =>
    publicRegistries.reduce((rest, host) => (rest.startsWith(`${host}/`) ? rest.slice(host.length + 1) : rest), text);
  if (hostless(sourceText(source)) !== hostless(record.Source)) return 'Module source has changed';
  if (constraints.length > 0 && !allows(constraints, record.Version ?? ''))
    return 'Module version requirements have changed';
  return undefined;
}

export function notInstalled({ key, range }: PackageRequest, summary: string = 'Module not installed'): Error {
  const detail = `Run "clusterkit init" to install the module "${key}" as the configuration now asks for it.`;
  return failure('module-not-installed', summary, detail, range);
}
