import { createHash } from 'node:crypto';

/** A public key is held as the base64 of its wire form, which begins with its type. */
export function keyType(key: string): string {
  const bytes = Buffer.from(key, 'base64');
  return bytes.length < 4 ? '' : bytes.toString('latin1', 4, 4 + bytes.readUInt32BE(0));
}

/** The key in a line of a `.pub` or `known_hosts` file. */
export function keyInLine(line: string): string | undefined {
  const words = line.trim().split(/\s+/);
  return words.find((word, index) => index > 0 && keyType(word) === words[index - 1]);
}

/** As `ssh-keygen -l` prints it. */
export function describeKey(key: string): string {
  const digest = createHash('sha256').update(key, 'base64').digest('base64').replace(/=+$/, '');
  return `${keyType(key)} SHA256:${digest}`;
}
