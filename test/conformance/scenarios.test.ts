import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runInProcess } from '../cli.ts';
import { agrees, play } from './drive.mjs';
import { oneLine, parse } from './exact-json.mjs';

const folder = join(import.meta.dirname, 'cases');
const topics = readdirSync(folder).filter((name) => name.endsWith('.json'));

for (const scenario of topics.flatMap((name) => parse(readFileSync(join(folder, name), 'utf8')))) {
  test.concurrent(`${scenario.id}`, async () => {
    let failure = '';
    await play(runInProcess, scenario, (step, actual, index) => {
      if (step.expect && agrees(step.expect, actual)) return true;
      failure = `step ${index + 1}: ${step.run.join(' ')}\nexpected: ${oneLine(step.expect ?? 'a recording')}\nactual:   ${oneLine(actual)}`;
      return false;
    });
    expect(failure, failure).toBe('');
  });
}
