import { expect, test } from 'vitest';
import { inputsOf } from './inputs.ts';
import { targets } from './targets.ts';

const RUNS = 600;

test.each(Object.entries(targets))('%s accepts or cleanly refuses generated and damaged input', (_name, target) => {
  const input = inputsOf(target, 1);
  let accepted = 0;
  for (let number = 0; number < RUNS; number++) {
    const text = input(number);
    expect(() => (accepted += Number(target.read(text))), JSON.stringify(text.slice(0, 500))).not.toThrow();
  }
  // Inputs that were all refused, or all accepted, would show little.
  expect(accepted).toBeGreaterThan(RUNS / 10);
  expect(accepted).toBeLessThan(RUNS * 0.9);
});
