// For clusterkit's own packages. It may change in any release.

/** A `$2a$` hash with a fresh salt, as the `bcrypt` function makes. Only the first 72 bytes of the text count. */
export async function bcryptHash(text: string, cost: number): Promise<string> {
  return (await import('./functions/host/bcrypt.ts')).hashPassword(text, cost);
}

/** The bytes that Go's gzip writer gives at its default level, when it is written to and then closed. */
export async function gzipLikeGo(bytes: Uint8Array): Promise<Uint8Array> {
  return (await import('./functions/host/gzip.ts')).gzip(bytes, false);
}

export async function bcryptMatches(text: string, hash: string): Promise<boolean> {
  return (await import('bcryptjs')).compare(text, hash);
}
export { matches, SlowPattern } from './functions/host/backtracking.ts';
export { fileTooLarge, MAX_FILE_MIB, readBounded } from './file-bytes.ts';
