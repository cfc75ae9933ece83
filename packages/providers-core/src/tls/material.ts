import { createHash } from 'node:crypto';
import { ArgumentError } from '@clusterkit/graph/provider';

/** Reads a key, a request or a certificate from an argument, and blames that argument if it cannot. */
export function parseArgument<T>(name: string, text: string, parse: (text: string) => T): T {
  try {
    return parse(text);
  } catch (error) {
    throw new ArgumentError(name, `Cannot read ${name}`, (error as Error).message);
  }
}

/** The real provider trims white space before it hashes, even from the end of DER, so the same id needs that too. */
export function stateHash(bytes: Buffer): string {
  const space = /(?:[\t-\r ]|\xc2[\x85\xa0]|\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80)+$/;
  return createHash('sha1').update(bytes.toString('latin1').replace(space, ''), 'latin1').digest('hex');
}
