// OpenTofu's envelope: JSON with each key provider's metadata, and the nonce, ciphertext and tag of AES-GCM.
import { createCipheriv, createDecipheriv, randomBytes, type CipherGCMTypes } from 'node:crypto';
import { failure, isDiagnosticsError, stringifyJson, type JsonObject } from '@clusterkit/hcl';
import { messageOf } from '../failures.ts';
import { envelopeOf, noCipher, type Cipher, type Envelope, type KeySource, type Seal } from './cipher.ts';

const VERSION = 'v0';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface Key {
  readonly address: string;
  /** The name that its metadata is stored under. */
  readonly alias: string;
  readonly source: KeySource;
  readonly upstream?: Key;
}

export interface AesMethod {
  readonly key: Key;
  readonly aad: Uint8Array;
}

export type Method = AesMethod | 'unencrypted';

type Metadata = Readonly<Record<string, unknown>>;

async function fromSource<Result>({ address }: Key, call: () => Promise<Result>): Promise<Result> {
  try {
    return await call();
  } catch (error) {
    throw failure('encryption-key', 'Cannot get the encryption key', `${address}: ${messageOf(error)}`);
  }
}

async function createKey(key: Key): Promise<{ secret: Uint8Array; meta: Record<string, string> }> {
  const upstream = key.upstream && (await createKey(key.upstream));
  const made = await fromSource(key, () => key.source.create(upstream?.secret));
  const stored = Buffer.from(stringifyJson(made.metadata)).toString('base64');
  return { secret: made.key, meta: { ...upstream?.meta, [key.alias]: stored } };
}

/** Undefined when the document was not written with this key provider. */
async function recoverKey(key: Key, meta: Metadata): Promise<Uint8Array | undefined> {
  const stored = meta[key.alias];
  const upstream = key.upstream && (await recoverKey(key.upstream, meta));
  if (typeof stored !== 'string' || (key.upstream && !upstream)) return undefined;
  return fromSource(key, () =>
    key.source.recover(JSON.parse(Buffer.from(stored, 'base64').toString()) as JsonObject, upstream),
  );
}

function algorithmFor({ address }: Key, secret: Uint8Array): CipherGCMTypes {
  if ([16, 24, 32].includes(secret.length)) return `aes-${secret.length * 8}-gcm` as CipherGCMTypes;
  const detail = `aes_gcm needs a key of 16, 24 or 32 bytes, and ${address} gives ${secret.length}. Set its key_length.`;
  throw failure('encryption-key', 'Invalid encryption key', detail);
}

function decrypt({ key, aad }: AesMethod, secret: Uint8Array, data: Buffer): Buffer | undefined {
  const algorithm = algorithmFor(key, secret);
  try {
    const decipher = createDecipheriv(algorithm, secret, data.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAAD(aad).setAuthTag(data.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(data.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
  } catch {
    return undefined;
  }
}

/** Writes with the first method, and reads with any. Keys are made on first use, as each takes a while. */
export class MethodCipher implements Cipher {
  readonly #methods: readonly [Method, ...Method[]];
  readonly #recovered = new Map<string, Promise<Uint8Array | undefined>>();
  #created: ReturnType<typeof createKey> | undefined;

  constructor(methods: readonly [Method, ...Method[]]) {
    this.#methods = methods;
  }

  async sealer(): Promise<Seal> {
    const [method] = this.#methods;
    if (method === 'unencrypted') return noCipher.sealer();
    const { secret, meta } = await (this.#created ??= createKey(method.key));
    const algorithm = algorithmFor(method.key, secret);
    return (plain, clear) => {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(algorithm, secret, nonce).setAAD(method.aad);
      const data = Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
      return JSON.stringify({ ...clear, meta, encrypted_data: data.toString('base64'), encryption_version: VERSION });
    };
  }

  async open(name: string, stored: Uint8Array): ReturnType<Cipher['open']> {
    const envelope = envelopeOf(stored);
    if (envelope) return this.#decrypt(name, envelope);
    if (this.#methods.includes('unencrypted')) return { bytes: stored, outdated: this.#methods[0] !== 'unencrypted' };
    const detail =
      `${name} is not encrypted, or is damaged. To encrypt a plain one, declare method "unencrypted" "migrate" {}, ` +
      'add fallback { method = method.unencrypted.migrate }, and apply once.';
    throw failure('encryption-missing', 'Found unencrypted data', detail);
  }

  async #decrypt(name: string, envelope: Envelope): ReturnType<Cipher['open']> {
    const refusal = (problem: string): Error => failure('decryption-failed', 'Decryption failed', `${name} ${problem}`);
    if (envelope.encryption_version !== VERSION) throw refusal(`is not in encryption format ${VERSION}.`);
    const meta = envelope.meta ?? {};
    const data = Buffer.from(String(envelope.encrypted_data), 'base64');
    let keyFailure: Error | undefined;
    for (const [index, method] of this.#methods.entries()) {
      if (method === 'unencrypted') continue;
      const id = `${index} ${JSON.stringify(meta)}`;
      if (!this.#recovered.has(id)) this.#recovered.set(id, recoverKey(method.key, meta));
      const secret = await this.#recovered.get(id)?.catch((error: unknown) => {
        if (!isDiagnosticsError(error)) throw error;
        keyFailure ??= error;
      });
      const bytes = secret && decrypt(method, secret, data);
      if (bytes) return { bytes, outdated: index > 0 };
    }
    throw (
      keyFailure ??
      refusal(
        `was encrypted by ${Object.keys(meta).join(', ')}, and no configured method opens it. Check the passphrase ` +
          "or key, and the key provider's name. After a change of either, keep the old method as a fallback.",
      )
    );
  }
}
