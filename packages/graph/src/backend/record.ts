// `.terraform/terraform.tfstate`, in which `init` records the backend. OpenTofu and Terraform keep the same file.
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import {
  failure,
  formatNumber,
  goQuote,
  impliedJsonType,
  parseJson,
  stringifyJson,
  stringValue,
  tupleValue,
  valueFromJson,
  valueToJson,
} from '@clusterkit/hcl/internal';
import type { Value } from '@clusterkit/hcl/internal';
import { readIfPresent, realDisk, replaceFile } from '../state/disk.ts';
import { countIn, objectIn, stringIn } from '../state/fields.ts';

export interface BackendRecord {
  readonly type: string;
  /** With what `-backend-config` added, secrets included. */
  readonly config: Value;
  /** Of the block alone. While it holds, `config` does. */
  readonly hash: number;
}

/** The text that cty hashes. */
function hashText(value: Value): string {
  const joined = (items: Iterable<Value>): string => Array.from(items, (item) => `${hashText(item)};`).join('');
  switch (value.kind) {
    case 'string':
      return goQuote(value.value);
    case 'number':
      return formatNumber(value.value);
    case 'bool':
      return value.value ? 'T' : 'F';
    case 'list':
    case 'set':
      return `[${joined(value.items)}]`;
    case 'tuple':
      return `<${joined(value.items)}>`;
    case 'object':
      return `<${joined(value.entries.values())}>`;
    case 'map':
      return `{${Array.from(value.entries, ([key, item]) => `${goQuote(key)}:${hashText(item)};`).join('')}}`;
    default:
      return '~';
  }
}

export function blockHash(type: string, config: Value): number {
  return crc32(hashText(tupleValue([stringValue(type), config])));
}

/** Undefined when no backend is recorded. */
export function readRecord(path: string): BackendRecord | undefined {
  const text = new TextDecoder().decode(readIfPresent(path)).trim();
  if (text === '') return undefined;
  try {
    const backend = objectIn(objectIn(parseJson(text), 'record').backend ?? {}, 'backend');
    if (!backend.type) return undefined;
    const config = objectIn(backend.config, 'config');
    return {
      type: stringIn(backend.type, 'type'),
      config: valueFromJson(config, impliedJsonType(config)),
      hash: countIn(backend.hash, 'hash'),
    };
  } catch {
    throw failure(
      'backend-record',
      'Damaged backend record',
      `${path} cannot be read. Run "clusterkit init -reconfigure".`,
    );
  }
}

export async function writeRecord(path: string, record: BackendRecord | undefined): Promise<void> {
  if (!record) return realDisk.remove(path);
  const backend = { ...record, config: valueToJson(record.config, record.config.type) };
  mkdirSync(dirname(path), { recursive: true });
  await replaceFile(
    realDisk,
    path,
    `${stringifyJson({ version: 3, serial: 1, lineage: randomUUID(), backend }, '    ')}\n`,
  );
}
