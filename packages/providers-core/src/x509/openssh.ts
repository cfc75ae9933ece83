import { createHash, createPrivateKey, randomBytes, type JsonWebKey, type KeyObject } from 'node:crypto';
import { algorithmOf, curveOf, parsePrivateKey } from './keys.ts';
import { decodePem, encodePem } from './pem.ts';

export interface OpensshPublicKey {
  /** A line for `authorized_keys`. */
  readonly line: string;
  readonly md5: string;
  readonly sha256: string;
}

const label = 'OPENSSH PRIVATE KEY';
const magic = Buffer.from('openssh-key-v1\0');

function uint32(number: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

function wire(fields: readonly (Buffer | string)[]): Buffer {
  return Buffer.concat(fields.flatMap((field) => [uint32(Buffer.byteLength(field)), Buffer.from(field)]));
}

const toBigInt = (bytes: Buffer): bigint => BigInt(`0x0${bytes.toString('hex')}`);

function toBytes(number: bigint, length: number = Math.ceil(number.toString(16).length / 2)): Buffer {
  return Buffer.from(number.toString(16).padStart(length * 2, '0'), 'hex');
}

/** The fields of a key in SSH's wire order, after its type's name. Undefined for P-224, which SSH lacks. */
function wireFields(key: KeyObject): { name: string; open: Buffer[]; secret: Buffer[] } | undefined {
  const curve = curveOf(key);
  if (curve === 'P224') return undefined;
  const jwk = key.export({ format: 'jwk' });
  const raw = (member: string): Buffer => Buffer.from((jwk[member] as string | undefined) ?? '', 'base64url');
  const mpint = (member: string): Buffer => {
    const number = toBigInt(raw(member));
    return toBytes(number, Math.floor(number.toString(2).length / 8) + 1);
  };
  switch (algorithmOf(key)) {
    case 'RSA':
      return { name: 'ssh-rsa', open: ['e', 'n'].map(mpint), secret: ['n', 'e', 'd', 'qi', 'p', 'q'].map(mpint) };
    case 'ED25519':
      return { name: 'ssh-ed25519', open: [raw('x')], secret: [raw('x'), Buffer.concat([raw('d'), raw('x')])] };
    case 'ECDSA': {
      const curveName = `nistp${curve!.slice(1)}`;
      const open = [Buffer.from(curveName), Buffer.concat([Buffer.of(4), raw('x'), raw('y')])];
      return { name: `ecdsa-sha2-${curveName}`, open, secret: [...open, mpint('d')] };
    }
  }
}

/** Undefined for P-224. */
export function opensshPublicKey(key: KeyObject): OpensshPublicKey | undefined {
  const fields = wireFields(key);
  if (!fields) return undefined;
  const blob = wire([fields.name, ...fields.open]);
  return {
    line: `${fields.name} ${blob.toString('base64')}\n`,
    md5: createHash('md5').update(blob).digest('hex').match(/../g)!.join(':'),
    sha256: `SHA256:${createHash('sha256').update(blob).digest('base64').replace('=', '')}`,
  };
}

/** Unencrypted. Undefined for P-224. */
export function opensshPrivateKey(key: KeyObject): string | undefined {
  const fields = wireFields(key);
  if (!fields) return undefined;
  const check = randomBytes(4);
  const secret = Buffer.concat([check, check, wire([fields.name, ...fields.secret, ''])]);
  const padding = Buffer.of(1, 2, 3, 4, 5, 6, 7).subarray(0, -secret.length & 7);
  const keys = wire([wire([fields.name, ...fields.open]), Buffer.concat([secret, padding])]);
  return encodePem(label, Buffer.concat([magic, wire(['none', 'none', '']), uint32(1), keys]));
}

class WireReader {
  #rest: Buffer;

  constructor(bytes: Buffer) {
    this.#rest = bytes;
  }

  take(length: number): Buffer {
    if (length > this.#rest.length) throw new Error('The OpenSSH private key is cut short.');
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }

  field(): Buffer {
    return this.take(this.take(4).readUInt32BE());
  }
}

function readJwk(reader: WireReader): JsonWebKey {
  const text = (bytes: Buffer): string => bytes.toString('base64url');
  const number = (): bigint => toBigInt(reader.field());
  const name = reader.field().toString();
  if (name === 'ssh-ed25519') {
    return { kty: 'OKP', crv: 'Ed25519', x: text(reader.field()), d: text(reader.field().subarray(0, 32)) };
  }
  if (name === 'ssh-rsa') {
    const [n, e, d, qi, p, q] = [number(), number(), number(), number(), number(), number()];
    const members = Object.entries({ n, e, d, qi, p, q, dp: d % (p - 1n), dq: d % (q - 1n) });
    return { kty: 'RSA', ...Object.fromEntries(members.map(([member, value]) => [member, text(toBytes(value))])) };
  }
  if (!name.startsWith('ecdsa-sha2-nistp')) throw new Error('The OpenSSH private key is not RSA, ECDSA or Ed25519.');
  const crv = reader.field().toString().replace('nistp', 'P-');
  const point = reader.field().subarray(1);
  const size = point.length >> 1;
  const [x, y] = [text(point.subarray(0, size)), text(point.subarray(size))];
  return { kty: 'EC', crv, x, y, d: text(toBytes(number(), size)) };
}

/** Reads what `ssh-keygen` writes: its own format, or PEM. */
export function parseOpensshPrivateKey(text: string): KeyObject {
  const block = decodePem(text).find((candidate) => candidate.label === label);
  if (!block) return parsePrivateKey(text);
  const reader = new WireReader(block.bytes);
  if (!reader.take(magic.length).equals(magic)) throw new Error('The text is not an OpenSSH private key.');
  const [cipher] = [reader.field(), reader.field(), reader.field()];
  if (cipher.toString() !== 'none') throw new Error('The key has a passphrase. Remove it with ssh-keygen -p.');
  // The count of keys and the public key come before the secret part, which starts with two check numbers.
  reader.take(4);
  reader.field();
  const secret = new WireReader(reader.field());
  secret.take(8);
  return createPrivateKey({ format: 'jwk', key: readJwk(secret) });
}
