// Four times the resources may cost about four times the operations. A quadratic step would cost sixteen times.
import { expect, test } from 'vitest';
import { shapes } from '../../../bench/shapes.mjs';
import { project, runInProcess } from '../../../test/cli.ts';
import { operationCounter } from '../../../test/operations.ts';

const countOperations = await operationCounter();
const COMMANDS = [
  'plan -out=saved',
  'show -json saved',
  'apply saved',
  'plan',
  'state list',
  'show -json',
  'destroy -auto-approve',
];

async function costs(files: Record<string, string>) {
  const cwd = project(files);
  const run = async (line: string) => expect(await runInProcess(line.split(' '), { cwd })).toMatchObject({ code: 0 });
  await run('init');
  const counts: number[] = [];
  for (const line of COMMANDS) counts.push(await countOperations(() => run(line)));
  return counts;
}

// A chain is left out: state lists every ancestor of each resource, which is quadratic by format.
test.each(Object.keys(shapes).filter((name) => name !== 'chain'))('%s grows linearly', async (name) => {
  await costs(shapes[name](8).files);
  const [small, large] = [await costs(shapes[name](100).files), await costs(shapes[name](400).files)];
  const growth = COMMANDS.map((line, index) => ({ line, times: large[index]! / small[index]! }));
  expect(growth.filter(({ times }) => !(times > 1.5 && times < 4.6))).toEqual([]);
});

test('the count shows a quadratic step', async () => {
  const squared = (size: number) => ({
    'main.tf': `resource "terraform_data" "a" {
      count = ${size}
      input = length([for index in range(${size}) : index if index < count.index])
    }`,
  });
  const [[small], [large]] = [await costs(squared(50)), await costs(squared(200))];
  expect(large! / small!).toBeGreaterThan(8);
});
