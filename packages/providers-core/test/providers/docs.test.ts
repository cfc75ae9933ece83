import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apply, loadTerraform, memoryStore, plan } from '@clusterkit/graph';
import { expect, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { coreProviders } from '../../src/index.ts';
import notes from './fixtures/notes.ts';

const read = (path: string) => readFileSync(join(import.meta.dirname, path), 'utf8');

test('the guide shows the code that runs here', () => {
  expect(read('../../../../docs/providers.md')).toContain(`\`\`\`ts\n${read('fixtures/notes.ts')}\`\`\``);
});

test('the example provider creates, mends, replaces and deletes', async () => {
  const directory = project();
  const store = memoryStore();
  const providers = new Map([...coreProviders, ['example/notes', notes]]);
  async function run(resource: string) {
    const source = `terraform {\n required_providers {\n notes = { source = "example/notes" }\n }\n}\n${resource}`;
    const configuration = await loadTerraform({ directory, files: new Map([['main.tf', source]]) });
    const options = { configuration, providers, store };
    const { added, changed, destroyed } = await apply(await plan(options), options);
    return [added, changed, destroyed];
  }

  const first = 'resource "notes_note" "a" { name = "one" }';
  expect(await run(first)).toEqual([1, 0, 0]);
  expect(await run(first)).toEqual([0, 0, 0]);
  writeFileSync(join(directory, 'one.txt'), 'edited');
  expect(await run(first)).toEqual([0, 1, 0]);
  expect(readFileSync(join(directory, 'one.txt'), 'utf8')).toBe('hello');
  expect(await run(first.replace('one', 'two'))).toEqual([1, 0, 1]);
  expect(await run('')).toEqual([0, 0, 1]);
  expect(existsSync(join(directory, 'two.txt'))).toBe(false);
});
