import { expect, test } from 'vitest';
import { compareWithTofu, differs } from './generated/comparison.ts';
import { generateInputs } from './generated/inputs.ts';
import type { Subject } from './generated/outcome.ts';
import { generateExpressions } from './generated/grammar.ts';
import { crossOperands } from './generated/operands.ts';

const seed = Number(process.env.EXPRESSION_SEED ?? 1);
const count = Number(process.env.EXPRESSION_COUNT ?? 3000);

async function expectAgreement(expressions: (string | Subject)[]) {
  const comparisons = await compareWithTofu(expressions);
  expect(comparisons.filter(differs)).toEqual([]);
  // Agreement would mean little if nearly everything failed, or nothing was unknown or sensitive.
  const share = (test: (own: (typeof comparisons)[number]['own']) => unknown) =>
    comparisons.filter(({ own }) => test(own)).length / comparisons.length;
  expect(share(({ fails }) => fails)).toBeLessThan(0.6);
  expect(share(({ unknown }) => unknown?.length)).toBeGreaterThan(0.03);
  expect(share(({ sensitive }) => sensitive?.length)).toBeGreaterThan(0.03);
}

test(
  `${count} generated expressions of seed ${seed} come out as in tofu`,
  { timeout: 240_000 + count * 10 },
  async () => {
    await expectAgreement(generateExpressions(seed, count));
  },
);

test('generated inputs meet generated type constraints as in tofu', { timeout: 240_000 + count * 10 }, async () => {
  await expectAgreement(generateInputs(seed, Math.ceil(count / 6)));
});

test('every construct treats null, unknown and sensitive operands as tofu does', async () => {
  await expectAgreement(crossOperands());
});
