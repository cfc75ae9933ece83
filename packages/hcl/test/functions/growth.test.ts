// A call for each item of a collection, given that collection again, must not read all of it each time.
import { expect, test } from 'vitest';
import { operationCounter } from '../../../../test/operations.ts';

const countOperations = await operationCounter();
const hcl = await import('../../src/index.ts');

async function cost(call: string, size: number) {
  const diagnostics = new hcl.Diagnostics();
  const expression = hcl.parseExpression({ name: 'test', text: `[for i, name in names : ${call}]` }, diagnostics);
  const names = Array.from({ length: size }, (_, index) => `name-${index}`);
  const secret = (data) => hcl.withMarks(hcl.fromNative(data), hcl.SENSITIVE);
  const variables = new Map([
    ['names', hcl.fromNative(names)],
    ['secret_list', secret(names)],
    ['secret_map', secret(Object.fromEntries(names.map((name) => [name, name])))],
  ]);
  const functions = await hcl.loadFunctions(expression.calls.map(({ name }) => name));
  const count = await countOperations(() =>
    expression.evaluate(hcl.createScope({ variables, functions }), diagnostics),
  );
  diagnostics.throwIfFailed();
  return count;
}

test.each([
  'contains(names, name)',
  'contains(secret_list, name)',
  'contains(nonsensitive(secret_list), name)',
  'index(sensitive(names), name)',
  'contains(keys(secret_map), name)',
  'values(nonsensitive(secret_map))[i]',
])('%s grows linearly', async (call) => {
  const growth = (await cost(call, 400)) / (await cost(call, 100));
  expect(growth).toBeGreaterThan(3);
  expect(growth).toBeLessThan(5);
});
