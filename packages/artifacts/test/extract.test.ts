import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { extract } from '../src/index.ts';
import { scratch, tarGz, zip } from './fixtures.ts';

function unpack(bytes, options = {}) {
  const folder = scratch();
  const [archive, destination] = [join(folder, 'archive'), join(folder, 'out')];
  writeFileSync(archive, bytes);
  return { folder, destination, done: extract({ archive, destination, format: 'tar.gz', ...options }) };
}

async function expectRefusal(bytes, code, options) {
  const { folder, done } = unpack(bytes, options);
  await expect(done).rejects.toMatchObject({ code });
  expect(readdirSync(folder)).toEqual(['archive']);
}

const symlink = (name, linkname) => ({ name, type: 'symlink', linkname });
const large = randomBytes(1 << 20);

test('unpacks files, folders and links that stay inside', async () => {
  const { destination, done } = unpack(
    await tarGz([
      { name: './', type: 'directory' },
      { name: './bin/tool', text: 'old' },
      { name: 'bin/tool', text: 'new', mode: 0o4777 },
      { name: 'skipped', text: large },
      { name: 'kept', text: large },
      symlink('lib/soft', '../bin/tool'),
      { name: 'hard', type: 'link', linkname: 'bin/tool' },
    ]),
    { include: (path) => path !== 'skipped' },
  );
  expect(await done).toEqual(['bin/tool', 'kept', 'lib/soft', 'hard']);
  expect(['lib/soft', 'hard'].map((name) => readFileSync(join(destination, name), 'utf8'))).toEqual(['new', 'new']);
  expect(readFileSync(join(destination, 'kept')).equals(large)).toBe(true);
  expect(statSync(join(destination, 'bin/tool')).mode & 0o7122).toBe(0o100);
});

test('unpacks a zip', async () => {
  const entries = [{ name: 'a/' }, { name: 'a/b', text: 'content' }, { name: 'c', text: 'a/b', mode: 0o120777 }];
  const { destination, done } = unpack(zip(entries), { format: 'zip' });
  expect(await done).toEqual(['a/b', 'c']);
  expect(readFileSync(join(destination, 'c'), 'utf8')).toBe('content');
});

test.each([
  [[{ name: 'a/../../x' }], 'unsafe-archive'],
  [[{ name: '/x' }], 'unsafe-archive'],
  [[{ name: '..\\x' }], 'unsafe-archive'],
  [[symlink('a', '/')], 'unsafe-archive'],
  [[symlink('a/b', '../..')], 'unsafe-archive'],
  [[symlink('here', '.'), symlink('up', 'here/..')], 'unsafe-archive'],
  [[symlink('here', '.'), symlink('here/up', '..')], 'invalid-archive'],
  [[{ name: 'a', type: 'link', linkname: '../../archive' }], 'unsafe-archive'],
  [[{ name: 'a', type: 'fifo' }], 'unsafe-archive'],
  [[{ name: 'a' }, { name: 'b' }, { name: 'c' }, { name: 'd' }], 'too-large'],
  [[{ name: 'a', text: 'x'.repeat(101) }], 'too-large'],
])('refuses %j and leaves nothing', async (entries, code) => {
  await expectRefusal(await tarGz([{ name: 'first', text: '' }, ...entries]), code, { maxEntries: 4, maxBytes: 100 });
});

test.each([
  [{ name: '../x' }, 'invalid-archive'],
  [{ name: 'a', text: '..', mode: 0o120777 }, 'unsafe-archive'],
  [{ name: 'a', text: 'x', checksum: 1 }, 'invalid-archive'],
])('refuses the zip entry %j', (entry, code) => expectRefusal(zip([entry]), code, { format: 'zip' }));

test('refuses an archive that is cut short anywhere, or is none', async () => {
  const whole = await tarGz([{ name: 'a', text: large }]);
  for (const length of [0, 5, 100, whole.length >> 1, whole.length - 1])
    await expectRefusal(whole.subarray(0, length), 'invalid-archive');
  for (const format of ['tar', 'tar.gz', 'zip'])
    await expectRefusal('<html>'.repeat(200), 'invalid-archive', { format });
});
