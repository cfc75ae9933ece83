// What a plugin says of itself, kept by the hash of its program. Google's is 5 MB, and takes 0.2 s to ask for.
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { readNote, rememberedHash, writeNote } from '@clusterkit/artifacts/internal';
import type { GrpcError } from '../grpc/index.ts';
import { SOCKET_VARIABLE } from './plugin-process.ts';
import type { PluginOptions } from './plugin-provider.ts';
import type { Protocol } from './protocol.ts';

const UNIMPLEMENTED = 12;
/** A flag and two lengths. */
const HEADER = 9;

export interface Description {
  readonly choosesSocket: boolean;
  /** Replies as they came. */
  readonly schemas: Uint8Array;
  readonly identities: Uint8Array;
}

export interface DescriptionCache {
  readonly found: Description | undefined;
  keep(description: Description): Promise<void>;
}

function encode({ choosesSocket, schemas, identities }: Description): Buffer {
  const header = Buffer.alloc(HEADER, Number(choosesSocket));
  header.writeUInt32BE(schemas.length, 1);
  header.writeUInt32BE(identities.length, 5);
  return Buffer.concat([header, schemas, identities]);
}

function decode(bytes: Buffer | undefined): Description | undefined {
  if (!bytes || bytes.length < HEADER) return undefined;
  const middle = HEADER + bytes.readUInt32BE(1);
  if (middle + bytes.readUInt32BE(5) !== bytes.length) return undefined;
  return { choosesSocket: bytes[0] === 1, schemas: bytes.subarray(HEADER, middle), identities: bytes.subarray(middle) };
}

export async function descriptionCache({ program, cacheDirectory }: PluginOptions): Promise<DescriptionCache> {
  if (cacheDirectory === undefined) return { found: undefined, keep: async () => {} };
  const path = join(cacheDirectory, 'plugin-schemas', await rememberedHash(program, cacheDirectory));
  return { found: decode(await readNote(path)), keep: (description) => writeNote(path, encode(description)) };
}

/** A program that does not hold the variable's name cannot read it. */
export async function choosesItsSocket(program: string): Promise<boolean> {
  let seam: Buffer = Buffer.alloc(0);
  for await (const chunk of createReadStream(program, { highWaterMark: 1 << 20 }) as AsyncIterable<Buffer>) {
    if (Buffer.concat([seam, chunk]).includes(SOCKET_VARIABLE)) return false;
    seam = chunk.subarray(-SOCKET_VARIABLE.length);
  }
  return true;
}

export async function askForDescription(protocol: Protocol, choosesSocket: boolean): Promise<Description> {
  const schemas = await protocol.exchange('GetProviderSchema');
  const identities = await protocol.exchange('GetResourceIdentitySchemas').catch((error: unknown) => {
    if ((error as GrpcError).status !== UNIMPLEMENTED) throw error;
    return new Uint8Array();
  });
  return { choosesSocket, schemas, identities };
}
