import { failure, type JsonObject } from '@clusterkit/hcl';
import type { ConfigurableTable } from '../provider/configurable.ts';

/** The fields of `clear` are also written outside the encrypted data. */
export type Seal = (plain: string | Uint8Array, clear?: JsonObject) => string | Uint8Array;

/** Encrypts one kind of document. Every failure is a `DiagnosticsError`. */
export interface Cipher {
  /** Waits for the key, so that sealing itself need not. */
  sealer(): Promise<Seal>;
  /** `outdated` tells that only a fallback method could read it. */
  open(name: string, stored: Uint8Array): Promise<{ readonly bytes: Uint8Array; readonly outdated: boolean }>;
}

/** Makes keys, and finds them again from what is stored beside the data. `upstream` is the key of its `chain`. */
export interface KeySource {
  create(upstream?: Uint8Array): Promise<{ readonly key: Uint8Array; readonly metadata: JsonObject }>;
  recover(metadata: JsonObject, upstream?: Uint8Array): Promise<Uint8Array>;
}

export type KeyProviderTable = ConfigurableTable<KeySource>;

export interface Envelope {
  readonly meta?: Readonly<Record<string, unknown>>;
  readonly encrypted_data?: unknown;
  readonly encryption_version: string;
}

const MARK = '"encryption_version"';
const MARK_REACH = 4096;

/** Undefined for anything that is not encrypted. */
export function envelopeOf(stored: Uint8Array): Envelope | undefined {
  // The mark is beside the data, so a large plain state need not be parsed to rule it out.
  const bytes = Buffer.from(stored.buffer, stored.byteOffset, stored.length);
  if (!bytes.subarray(-MARK_REACH).includes(MARK) && !bytes.subarray(0, MARK_REACH).includes(MARK)) return undefined;
  try {
    const document = JSON.parse(new TextDecoder().decode(bytes)) as Envelope;
    return typeof document.encryption_version === 'string' ? document : undefined;
  } catch {
    return undefined;
  }
}

export const noCipher: Cipher = {
  sealer: async () => (plain) => plain,
  async open(name, bytes) {
    if (!envelopeOf(bytes)) return { bytes, outdated: false };
    const detail = `${name} is encrypted. Give the method that wrote it, in an "encryption" block or in TF_ENCRYPTION.`;
    throw failure('state-encrypted', 'No encryption is configured', detail);
  },
};
