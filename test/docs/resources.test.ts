import { expect, test } from 'vitest';
import { resourceReference } from '../../scripts/resource-reference.ts';

test('docs/resources.md is current; if not, run: npm run docs:resources', async () => {
  await expect(await resourceReference()).toMatchFileSnapshot('../../docs/resources.md');
});
