import { readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { hashFile, rememberedHash } from '../src/internal.ts';
import { scratch } from './fixtures.ts';

test('a hash is remembered, but not past a change that keeps the size and the modification time', async () => {
  const cache = scratch();
  const file = join(cache, 'program');
  const write = (text) => {
    writeFileSync(file, text);
    utimesSync(file, 1, 1);
  };
  write('one');
  const [name] = await vi.waitFor(
    () => rememberedHash(file, cache).then(() => readdirSync(join(cache, 'stamps'))),
    5000,
  );
  const note = join(cache, 'stamps', name!);
  writeFileSync(note, readFileSync(note, 'utf8').replace(/\n.*/, `\n${'0'.repeat(64)}`));
  expect(await rememberedHash(file, cache)).toBe('0'.repeat(64));
  write('two');
  expect(await rememberedHash(file, cache)).toBe((await hashFile(file)).sha256);
});
