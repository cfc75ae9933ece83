import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { splitWords } from '../../packages/cli/src/flags.ts';

export const root = join(import.meta.dirname, '../..');

export const pages = [
  'README.md',
  ...readdirSync(join(root, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

export const read = (path: string): string => readFileSync(join(root, path), 'utf8');

const FENCED = /^( *)```(\w*)\n(.*?)^\1```$/gms;

export interface Block {
  readonly language: string;
  readonly text: string;
  /** The file that a comment in its first line names. */
  readonly file?: string;
}

export function blocksOf(page: string): Block[] {
  return Array.from(read(page).matchAll(FENCED), ([, , language, text]) => ({
    language,
    text,
    file: /^ *(?:#|\/\/) ([\w/.-]+\.\w+)\n/.exec(text)?.[1],
  }));
}

export const proseOf = (page: string): string => read(page).replace(FENCED, '');

/** The words of each call of clusterkit in a line of shell. */
export function callsIn(line: string): string[][] {
  const calls = line.replace(/ #.*/, '').matchAll(/(?<![\w@/.-])clusterkit ((?:'[^']*'|"[^"]*"|[^|;<>&)'"])*)/g);
  return Array.from(calls, ([, words]) => splitWords(words)!);
}
