import { createHash } from 'node:crypto';
import { FunctionError } from '../function.ts';
import type { HclFunction } from '../function.ts';
import { quoted, textFunction } from '../signature.ts';
import type { FunctionGroup } from '../signature.ts';
import { readChunks } from './files.ts';
import type { HostOptions } from './options.ts';

const NAMESPACES: ReadonlyMap<string, string> = new Map([
  ['dns', '6ba7b810-9dad-11d1-80b4-00c04fd430c8'],
  ['url', '6ba7b811-9dad-11d1-80b4-00c04fd430c8'],
  ['oid', '6ba7b812-9dad-11d1-80b4-00c04fd430c8'],
  ['x500', '6ba7b814-9dad-11d1-80b4-00c04fd430c8'],
]);

export function uuidText(bytes: Buffer): string {
  return bytes.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function namespaceBytes(namespace: string): Buffer {
  const uuid = NAMESPACES.get(namespace) ?? namespace.replace(/^urn:uuid:(.{36})$|^.(.{36}).$/i, '$1$2');
  if (/^([\da-f]{32}|[\da-f]{8}(-[\da-f]{4}){4}[\da-f]{8})$/i.test(uuid)) {
    return Buffer.from(uuid.replaceAll('-', ''), 'hex');
  }
  throw new FunctionError(`${quoted(namespace)} is not dns, url, oid, x500 or a UUID`, 0);
}

function nameBasedUuid(namespace: string, name: string): string {
  const bytes = createHash('sha1').update(namespaceBytes(namespace)).update(name).digest();
  bytes[6] = (bytes[6]! & 0x0f) | 0x50;
  bytes[8] = (bytes[8]! & 0x3f) | 0x80;
  return uuidText(bytes);
}

export function hashFunctions(options: HostOptions): FunctionGroup {
  const functions: Record<string, HclFunction> = { uuidv5: textFunction(['namespace', 'name'], nameBasedUuid) };
  for (const name of ['md5', 'sha1', 'sha256', 'sha512', 'base64sha256', 'base64sha512']) {
    const algorithm = name.replace('base64', '');
    const encoding = name === algorithm ? 'hex' : 'base64';
    functions[name] = textFunction(['str'], (text) => createHash(algorithm).update(text).digest(encoding));
    functions[`file${name}`] = textFunction(['path'], (path) => {
      const hash = createHash(algorithm);
      readChunks(path, options, (chunk) => hash.update(chunk));
      return hash.digest(encoding);
    });
  }
  return functions;
}
