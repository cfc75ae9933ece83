import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { schemas } from '../../src/model/schemas.ts';

const read = (path: string) => readFileSync(new URL(path, import.meta.url), 'utf8');

test('the guide lists every type', () => {
  const guide = read('../../../../docs/gcp.md');
  const types = Object.keys({ ...schemas.managed, ...schemas.data });
  expect(types.filter((type) => !guide.includes(`\`${type.replace(/^google_(compute_)?/, '')}\``))).toEqual([]);
});
