import { constants, createPrivateKey, privateDecrypt } from 'node:crypto';
import type { KeyObject } from 'node:crypto';
import { fromBase64, utf8Text } from '../encodings.ts';
import { FunctionError } from '../function.ts';
import { textFunction } from '../signature.ts';
import type { FunctionGroup } from '../signature.ts';

const OPENSSH_KEY = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)-----END/;

/** Reads `count` strings, each after its 32-bit length. */
function sshFields(bytes: Buffer, start: number, count: number): Buffer[] {
  let offset = start;
  return Array.from({ length: count }, () => {
    const from = offset + 4;
    offset = from + bytes.readUInt32BE(offset);
    return bytes.subarray(from, offset);
  });
}

/** Node does not read the format that ssh-keygen writes, which OpenSSH's PROTOCOL.key describes. */
function readOpenSshKey(bytes: Buffer): KeyObject {
  // An unencrypted file starts with 39 fixed bytes. Then come the public key and the private section.
  const [, section] = sshFields(bytes, 39, 2);
  const [, ...fields] = sshFields(section!, 8, 7).map((field) => BigInt(`0x${field.toString('hex')}`));
  const [n, e, d, qi, p, q] = fields as [bigint, bigint, bigint, bigint, bigint, bigint];
  const parts = Object.entries({ n, e, d, qi, p, q, dp: d % (p - 1n), dq: d % (q - 1n) }).map(([name, integer]) => {
    const hex = integer.toString(16);
    return [name, Buffer.from(hex.length % 2 ? `0${hex}` : hex, 'hex').toString('base64url')] as const;
  });
  return createPrivateKey({ format: 'jwk', key: { kty: 'RSA', ...Object.fromEntries(parts) } });
}

function readKey(pem: string): KeyObject {
  try {
    const openSsh = OPENSSH_KEY.exec(pem)?.[1];
    // The empty passphrase keeps OpenSSL from asking for one at the terminal.
    const key = openSsh
      ? readOpenSshKey(Buffer.from(openSsh, 'base64'))
      : createPrivateKey({ key: pem, passphrase: '' });
    if (key.asymmetricKeyType === 'rsa') return key;
  } catch {
    // Reported below, in the same words as a key of another kind.
  }
  throw new FunctionError('an unencrypted RSA private key in PEM or OpenSSH format is required', 1);
}

/** Node refuses to strip PKCS #1 v1.5 padding, because a server could leak through its timing. This is no server. */
function decrypt(ciphertext: Uint8Array, key: KeyObject): Buffer | undefined {
  try {
    const block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, ciphertext);
    const separator = block.indexOf(0, 2);
    return block.readUInt16BE() === 2 && separator >= 10 ? block.subarray(separator + 1) : undefined;
  } catch {
    return undefined;
  }
}

export function rsaFunctions(): FunctionGroup {
  return {
    rsadecrypt: textFunction(['ciphertext', 'privatekey'], (ciphertext, pem) => {
      const plain = decrypt(fromBase64(ciphertext), readKey(pem));
      if (!plain) throw new FunctionError('this was not encrypted for the given key with PKCS #1 v1.5 padding', 0);
      return utf8Text(plain);
    }),
  };
}
