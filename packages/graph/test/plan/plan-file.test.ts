import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as hcl from '@clusterkit/hcl/internal';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPlanFile, readPlanFile, writePlanFile } from '../../src/plan/index.ts';
import { ValueReader, ValueWriter } from '../../src/plan/value-format.ts';
import { refusal, scratch } from '../state/samples.ts';
import { sampleFiles, samplePlan } from './sample-plan.ts';

const saved = { plan: samplePlan, files: sampleFiles };
const fixture = fileURLToPath(new URL('fixtures/format-1.plan', import.meta.url));

test('the committed plan of format 1 opens', async () => {
  expect(await readPlanFile(fixture)).toEqual(saved);
});

test('a plan comes back as it was, from a private file', async () => {
  const path = join(scratch(), 'plan');
  fs.writeFileSync(path, 'older', { mode: 0o644 });
  await writePlanFile(path, saved);
  expect(fs.statSync(path).mode & 0o777).toBe(0o600);
  expect(isPlanFile(fs.readFileSync(path))).toBe(true);
  expect(await readPlanFile(path)).toEqual(saved);
});

test.each([
  ['PK\u0003\u0004', 'plan-foreign'],
  ['{"meta":{},"encrypted_data":"AA==","encryption_version":"v0"}', 'state-encrypted'],
  ['clusterkit-plan 99\n', 'plan-version'],
  ['{"version":4}', 'plan-damaged'],
  ['', 'plan-damaged'],
])('%j is refused', async (text, code) => {
  const path = join(scratch(), 'plan');
  fs.writeFileSync(path, text);
  expect((await refusal(() => readPlanFile(path))).code).toBe(code);
});

test('a missing file or folder is a diagnostic', async () => {
  const path = join(scratch(), 'none/plan');
  expect((await refusal(() => readPlanFile(path))).code).toBe('plan-unreadable');
  expect((await refusal(() => writePlanFile(path, saved))).code).toBe('plan-write-failed');
});

test('a plan that is cut short or altered is refused', async () => {
  const bytes = fs.readFileSync(fixture);
  const path = join(scratch(), 'plan');
  for (let at = 30; at < bytes.length; at += 13) {
    for (const damaged of [bytes.subarray(0, at), Buffer.from(bytes).fill(bytes[at]! ^ 1, at, at + 1)]) {
      fs.writeFileSync(path, damaged);
      expect((await refusal(() => readPlanFile(path))).code).toBe('plan-damaged');
    }
  }
});

const numbers = fc.oneof(
  fc.double({ noNaN: true }).map((n) => hcl.numberValue(n)),
  fc.bigInt().map((n) => hcl.numberValue(n)),
  fc.nat().map(hcl.countValue),
  fc.constantFrom(-0, Infinity).map((n) => hcl.numberValue(n)),
);
const bound = fc.record({ value: numbers.map(({ value }) => value), inclusive: fc.boolean() });
const unknowns = fc.oneof(
  fc.constant(hcl.unknownValue()),
  fc.record({ notNull: fc.boolean(), prefix: fc.string() }).map((known) => hcl.unknownValue(hcl.stringType, known)),
  fc.record({ min: bound, max: bound }).map((known) => hcl.unknownValue(hcl.numberType, known)),
  fc
    .record({ minLength: fc.nat(), maxLength: fc.nat() })
    .map((known) => hcl.unknownValue(hcl.setType(hcl.boolType), known)),
);
const key = fc.oneof(fc.string(), fc.constantFrom('__proto__', '2', '10'));
const { value: values } = fc.letrec<{ value: hcl.Value }>((tie) => ({
  value: fc
    .tuple(
      fc.oneof(
        { maxDepth: 3 },
        fc.oneof(fc.string().map(hcl.stringValue), fc.boolean().map(hcl.boolValue), numbers, unknowns),
        fc.array(tie('value'), { maxLength: 3 }).map(hcl.tupleValue),
        fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map(hcl.objectValue),
        tie('value').map((each) => hcl.nullValue(each.type)),
        tie('value').map((each) => hcl.listValue(each.type, [each, hcl.nullValue(each.type)])),
        tie('value').map((each) => hcl.setValue(each.type, [each, hcl.unknownValue(each.type)])),
        fc.tuple(key, tie('value')).map((entry) => hcl.mapValue(entry[1].type, [entry])),
      ),
      fc.constantFrom(0, 0, hcl.SENSITIVE, hcl.EPHEMERAL),
    )
    .map(([each, marks]) => hcl.withMarks(each, marks)),
}));

test('any value keeps its type, marks, refinements and precision', () => {
  fc.assert(
    fc.property(values, (value) => {
      const writer = new ValueWriter();
      const [json, types] = JSON.parse(JSON.stringify([writer.value(value), writer.types]));
      expect(new ValueReader(types).value(json)).toEqual(value);
    }),
    { seed: 4, numRuns: 500 },
  );
});
